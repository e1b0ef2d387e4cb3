import pytest

from applications.generic import Layout, read_symbols
from hmmcore import InputError


@pytest.fixture
def read(tmp_path):
    def sequences(text, alphabet=None, encoding="utf-8", **layout):
        file = tmp_path / "x.txt"
        file.write_bytes(text.encode(encoding))
        data = read_symbols(file, Layout(**layout), alphabet)
        return [[[*data.symbols, None][code] for code in codes] for codes in data.codes]

    return sequences


@pytest.mark.parametrize(
    "text",
    [
        "HTT\nTH\n",
        "\ufeffHTT  \r\n\r\n  TH",
        "H T  T\nT H",
        "H,T,T\nT,H,\n,,\n",
        "H, T, T\rT, H\r",
        "H;T;T\nT;H",
        "H\tT\tT\nT\tH\t",
        '"H"|"T"|"T"\n"T"|"H"',
        '"HTT"\n"TH"\n',
        "['H', 'T', 'T']\n['T', 'H']\n",
        "[H T T]\n[T H]",
        "sep=;\nH;T;T\nT;H",
    ],
)
@pytest.mark.parametrize("alphabet", [None, ["H", "T"]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_layouts_of_the_same_sequences(read, text, alphabet, encoding):
    if encoding == "utf-16":
        text = text.lstrip("\ufeff")
    assert read(text, alphabet, encoding) == [list("HTT"), list("TH")]


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        ("light rain,sun\nsun,,sun", {}, [["light rain", "sun"], ["sun", None, "sun"]]),
        ("1,5;2,5;1,5", {}, [["1,5", "2,5", "1,5"]]),
        ("so it is, and so it was", {}, [["so", "it", "is,", "and", "so", "it", "was"]]),
        ("a b", {"unit": "characters"}, [["a", " ", "b"]]),
        ("\xe9e\u0301", {}, [["\xe9", "\xe9"]]),
        ("a\xa0b,\u200ba b\xa0,a  b", {}, [["a b"] * 3]),
        ("1 \uff11 2", {}, [["1", "1", "2"]]),
        ("1\n6\n6\n", {}, [["1", "6", "6"]]),
        ("10\n2\n2\n7\n", {}, [["10", "2", "2", "7"]]),
        ('a\n""\nb\n', {}, [["a", None, "b"]]),
        ('10\n""\n2\n', {}, [["10", None, "2"]]),
        ("1,2\n2,1\n", {}, [["1", "2"], ["2", "1"]]),
        ("".join(f"{n},5\n" for n in range(12)), {}, [[f"{n},5" for n in range(12)]]),
        ("sun\nrain\n", {"unit": "tokens"}, [["sun", "rain"]]),
        ("AN?C", {"missing": ["N", "?"]}, [["A", None, None, "C"]]),
        ("Log\n\nday;Sky\n1;sun\n2;\n3;fog", {"column": "sky"}, [["sun", None, "fog"]]),
        ("id,x\na,1\nb,2\na,3", {"column": "x", "by": "id"}, [["1", "3"], ["2"]]),
    ],
)
def test_what_a_symbol_is(read, text, layout, expected):
    assert read(text, **layout) == expected


def test_a_models_symbols_settle_the_reading(read):
    assert read("sun\nrain", ["rain", "sun"]) == [["sun", "rain"]]
    assert read(" a b", ["a", "b", " "]) == [[" ", "a", " ", "b"]]
    assert read("a,b", ["a", "b", ","]) == [["a", ",", "b"]]


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        (" \n", {}, "empty"),
        (",,\n", {}, "empty"),
        ("x\n", {"column": "x"}, "no symbols"),
        ("Coin tosses\n" + "HTHTTHTHHT\n" * 4, {}, "line 1: this line has spaces"),
        ("day,sky\n1,sun\n2,fog\n3,sun", {}, "line 1: .* --column"),
        ("roll\n1\n6\n2\n", {}, "line 1: .* header"),
        ("roll\n1\n6\nroll\n2\n", {}, "line 1: .* header"),
        (">chr1\n" + "ACGTACGT\n" * 4, {}, "line 1: .* header"),
        ('a,"b\nc,d', {}, "line 1: a quotation"),
        ("a,b\n1,2", {"column": "c"}, "no column is called 'c'"),
        ("a,b\n1,2\n,3", {"column": "b", "by": "a"}, "line 3: the row has no 'a'"),
        ("a,b\n1,2", {"by": "a"}, "--column"),
    ],
)
def test_a_doubtful_file_is_refused(read, text, layout, message):
    with pytest.raises(InputError, match=message):
        read(text, **layout)


@pytest.mark.parametrize(
    "text",
    [
        "day,sky,mm\n1,a,0\n2,b,4\n3,a,1\nTotal,,5\n",
        "day,sky,mm\n1,a,0\n2,b,4\n3,a,1\nSum:,3,5\nSource: the roof\n",
        "day,sky,mm\n-,kind,mm\n1,a,0\n2,b,4\n3,a,1\n",
        "day,sky,mm\n1,a,0\nday,sky,mm\n2,b,4\n3,a,1\n",
    ],
)
def test_rows_that_are_no_data_are_left_out_with_a_note(read, text):
    with pytest.warns(UserWarning, match=r"left out"):
        assert read(text, column="sky") == [["a", "b", "a"]]


def test_data_that_resemble_a_footer_are_kept(read):
    assert read("x\naverage\nlow\naverage\n", column="x") == [["average", "low", "average"]]
    assert read("x,remark\na,odd\nb\nc\n", column="x") == [["a", "b", "c"]]
    assert read("n,x\n1,a\n2,b\n3,\n4\n", column="x") == [["a", "b", None, None]]
