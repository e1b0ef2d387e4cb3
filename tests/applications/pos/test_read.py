"""Reading corpora in every layout, as people save them."""

import gzip
import zipfile

import pytest

from applications.pos import read_corpus
from hmmcore import InputError

SENTENCES = [
    [("#", "SYM"), ('"', "PUNCT"), ("1,000", "NUM"), ("and/or", "CCONJ"), (",", "PUNCT")],
    [("café", "NOUN"), ("_", "SYM"), ("#tag", "X")],
]


def row(*fields):
    return "\t".join([*fields, *"_" * (10 - len(fields))]) + "\n"


def columns(separator, quote=str):
    return "".join(
        "".join(f"{quote(word)}{separator}{tag}\n" for word, tag in sentence) + "\n"
        for sentence in SENTENCES
    )


def quoted(word):
    return '"' + word.replace('"', '""') + '"'


LAYOUTS = {
    "tabs": columns("\t"),
    "spaces": columns("   "),
    "comments": "# from a survey\n" + columns("\t"),
    "csv": "Word,Tag\n" + columns(",", quoted),
    "titled": "My corpus;\n;\nword;pos\n" + columns(";", quoted).replace("\n\n", "\n;\n"),
    "more columns": "word\tlemma\ttag\n" + columns("\tx\t"),
    "numbered": "sentence_id\tword\ttag\n"
    + "".join(f"{n}\t{w}\t{t}\n" for n, sentence in enumerate(SENTENCES) for w, t in sentence),
    "numbered, with empty rows": "sentence_id\tword\ttag\n"
    + "".join(f"{n}\t{w}\t{t}\n\n" for n, sentence in enumerate(SENTENCES) for w, t in sentence),
    "numbered once": "Sentence #\tWord\tPOS\tTag\n"
    + "".join(
        f"Sentence: {n}" + "".join(f"\t{w}\tx\t{t}\n" for w, t in sentence)
        for n, sentence in enumerate(SENTENCES)
    ),
    "slashes": "".join(" ".join(map("/".join, sentence)) + "\n" for sentence in SENTENCES),
    "underscores": "".join(" ".join(map("_".join, sentence)) + "\n" for sentence in SENTENCES),
    "trees": "".join(
        "( (S\n" + "".join(f"  ({tag} {word})\n" for word, tag in sentence) + "(-NONE- *)))\n"
        for sentence in SENTENCES
    ),
    "conllu": "\n".join(
        "# a comment\n"
        + row("1-2", "both")
        + "".join(row(str(n), word, "_", tag, "x") for n, (word, tag) in enumerate(sentence, 1))
        + row(f"{len(sentence)}.1", "gone", "_", "VERB")
        for sentence in SENTENCES
    ),
}
SAVES = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip, no last line end": lambda text: gzip.compress(text.rstrip().encode()),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, save, tmp_path):
    (file := tmp_path / "corpus").write_bytes(SAVES[save](LAYOUTS[layout]))
    corpus = read_corpus(file)
    assert (list(corpus), corpus.tagset) == (SENTENCES, "upos")


def test_xpos_column(tmp_path):
    (file := tmp_path / "a.conllu").write_text(row("1", "New York", "_", "PROPN", "NOUN"))
    corpus = read_corpus(file, "xpos")
    assert (list(corpus), corpus[:1].tagset) == ([[("New York", "NOUN")]], "xpos")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tD\nb\tN\nc\n", "line 3: "),
        ("a\tD\nb\tN\n#c\n", "line 3: "),
        ("a\tD\nb\tN\n\nc\tN\tx\n", "line 4: this row has 3 cells"),
        ("a\tD\n\tN\nc\tN\n", "line 2: expected a word and its tag"),
        ("a D x\nb N y\n", "line 1: .* found 3 columns.*--tag-column"),
        ("a/D b/N\n\nc/D d\n", "line 3: expected word/TAG, not 'd'"),
        (row("1", "a", "_", "X") + "2\tb\t_\tX\n", "line 2: CoNLL-U has 10 fields"),
        (row("1", "a", "_", "X") * 2, "line 2: expected the ID 2.* a blank line"),
        (row("1", "a", "_", "X") + row("2", "b"), "line 2: 'b' has no UPOS tag"),
        ("(S (D a))\n(S\n(N b)\n", "line 2: the tree that begins here never closes"),
        ("word a b\n", "line 1: expected a word and its tag"),
        ("".join("so " * n + "it is\n" for n in range(8)), "has no tags; expected CoNLL-U"),
        ("\n", "no tagged words"),
        ("".join(f"NN\tword{n}\n" for n in range(200)), "words come first"),
    ],
)
def test_faults_are_placed(text, message, tmp_path):
    (file := tmp_path / "bad.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"bad.txt.*{message}"):
        read_corpus(file)


def test_treebank_archive(no_corpora):
    (folder := no_corpora / "nltk_data" / "corpora").mkdir(parents=True)
    with zipfile.ZipFile(folder / "treebank.zip", "w") as archive:
        archive.writestr("treebank/combined/wsj_0002.mrg", "( (S (VB Go) (-NONE- *) ))")
        archive.writestr("treebank/combined/wsj_0001.mrg", "\n( (NP (NN tea) ))\n")
        archive.writestr("treebank/combined/README", "Not (a tree")
    assert list(read_corpus("treebank")) == [[("tea", "NN")], [("Go", "VB")]]


def test_nltk_corpora_by_name(tmp_path, monkeypatch):
    import nltk.corpus

    (folder := tmp_path / "corpora" / "conll2000").mkdir(parents=True)
    for name, text in (("train.txt", "Tea NN B-NP\n"), ("test.txt", "Go VB B-VP\n")):
        (folder / name).write_text(text)
        (folder / name).chmod(0o600)
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    assert list(read_corpus("conll2000")) == [[("Tea", "NN")], [("Go", "VB")]]
    nltk.corpus.conll2000._unload()
    with pytest.raises(InputError, match=r"nltk\.downloader brown"):
        read_corpus("brown")
    with pytest.raises(InputError, match="neither a file nor the name"):
        read_corpus("browne")


def test_full_corpora_match_other_readers(corpus):
    import conllu

    file = corpus("ewt") / "en_ewt-ud-dev.conllu"
    theirs = [
        [(token["form"], token["upos"]) for token in sentence if isinstance(token["id"], int)]
        for sentence in conllu.parse(file.read_text(encoding="utf-8"))
    ]
    assert list(read_corpus("ewt-dev")) == theirs
    corpus("treebank")
    train, test = read_corpus("treebank").split(0.1)
    assert (len(train), len(test), sum(map(len, test))) == (3522, 392, 9172)


@pytest.mark.parametrize(("more", "lengths"), [("", [2, 4]), ("\nSo\tR\n", [6, 1])])
def test_full_stops_end_sentences_only_if_nothing_else_does(tmp_path, more, lengths):
    (tmp_path / "c.tsv").write_text("Go\tV\n.\tP\nWhy\tR\n?\tP\nhe\tN\nsaid\tV\n" + more)
    assert list(map(len, read_corpus(tmp_path / "c.tsv"))) == lengths


ENTITIES = (
    'Bo NNP I-NP I-PER\npaid VBD I-VP O\n# # I-NP O\n; : O O\n\n" " O O\nOslo NNP I-NP I-LOC\n'
)


@pytest.mark.parametrize(
    ("head", "column", "tags", "said"),
    [
        ("-DOCSTART- -X- -X- O\n\n", None, "I-PER O O O|O I-LOC", "column 4"),
        ("-DOCSTART- -X- O O\n\n", 2, 'NNP VBD # :|" NNP', "column 2"),
        ("word pos chunk tag\n", None, "I-PER O O O|O I-LOC", "column 4 ('tag')"),
        ("word pos chunk tag\n", "POS", 'NNP VBD # :|" NNP', "column 2 ('pos')"),
        ("token a b c\n", "b", "I-NP I-VP I-NP O|O I-NP", "column 3 ('b')"),
        ("token a b c\n", 4, "I-PER O O O|O I-LOC", "column 4 ('c')"),
        ("token pos chunk bio\n", None, "I-PER O O O|O I-LOC", "column 4 ('bio')"),
    ],
)
def test_the_column_of_tags(tmp_path, head, column, tags, said):
    (tmp_path / "c.txt").write_text(head + ENTITIES)
    corpus = read_corpus(tmp_path / "c.txt", tag_column=column)
    assert "|".join(" ".join(tag for _, tag in each) for each in corpus) == tags
    assert [word for word, _ in corpus[0]] == ["Bo", "paid", "#", ";"]
    assert corpus.description.endswith(said)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (ENTITIES, 5, "there are 4 columns"),
        (ENTITIES, 1, "the words are in column 1"),
        (ENTITIES, "ner", "no column is called 'ner'"),
        ("a/D b/N\n", 2, "no columns to choose from"),
        (row("1", "a", "_", "X"), "ner", "CoNLL-U has no column 'ner'"),
    ],
)
def test_a_wrong_column_of_tags(tmp_path, text, column, message):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / "c.txt", tag_column=column)


def test_a_folder_and_a_list_of_files(tmp_path):
    for name, text in {"b": "b/N", "a": "a\tD", ".hidden": "?", "README.md": "?"}.items():
        (tmp_path / name).write_text(text)
    assert list(read_corpus(tmp_path)) == [[("a", "D")], [("b", "N")]]
    assert list(read_corpus([tmp_path / "b", tmp_path / "a"])) == [[("b", "N")], [("a", "D")]]


@pytest.mark.parametrize(
    "text",
    [
        "Acme\tB-ORG\nhires\tO\n3\tO\n",
        "B-ORG Acme\nO hires\nO 3\n",
        "word,pos,entity_type,id\nAcme,N,B-ORG,a\nhires,V,O,b\n3,CD,O,c\n",
    ],
)
def test_the_column_of_entities_is_found(tmp_path, text):
    (tmp_path / "c.txt").write_text(text)
    assert list(read_corpus(tmp_path / "c.txt")) == [
        [("Acme", "B-ORG"), ("hires", "O"), ("3", "O")]
    ]


@pytest.mark.parametrize(
    ("header", "copies"),
    [
        ("Wort\tWortart", 1),
        ("mot\tPOS", 1),
        ("text\tlabel", 1),
        ("A\tB", 60),
        ("w\tt", 1),
        ("0\t1", 1),
        ("V1\tV2", 1),
    ],
)
def test_a_header_with_names_of_its_own_is_no_token(tmp_path, header, copies):
    (tmp_path / "c.txt").write_text(header + "\nder\tART\nHund\tNN\n" * copies)
    corpus = read_corpus(tmp_path / "c.txt")
    assert list(corpus) == [[("der", "ART"), ("Hund", "NN")]] * copies
    assert "header on line 1" in corpus.description


def test_the_tag_column_shows_the_header(tmp_path):
    (tmp_path / "c.txt").write_text("Wort Art Form2\nder ART x\nHund NN y\n")
    assert read_corpus(tmp_path / "c.txt", tag_column="Art")[0] == [("der", "ART"), ("Hund", "NN")]


def test_a_first_tag_that_occurs_once_in_a_small_corpus_is_a_tag(tmp_path):
    (tmp_path / "c.txt").write_text("The Det\ndog N\nbarks V\n")
    assert read_corpus(tmp_path / "c.txt")[0][0] == ("The", "Det")


def test_words_above_many_numbers_are_no_header(tmp_path):
    (tmp_path / "c.txt").write_text("Final JJ\nscores NNS\n" + "3 CD\n" * 9)
    assert read_corpus(tmp_path / "c.txt")[0][:2] == [("Final", "JJ"), ("scores", "NNS")]
