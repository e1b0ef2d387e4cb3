"""What the tags of the Penn Treebank and of Universal Dependencies mean."""

from collections.abc import Iterable

PENN = {
    "CC": "coordinating conjunction (and)",
    "CD": "number",
    "DT": "determiner (the)",
    "EX": 'existential "there"',
    "FW": "foreign word",
    "IN": "preposition or subordinating conjunction (of, because)",
    "JJ": "adjective",
    "JJR": "comparative adjective (bigger)",
    "JJS": "superlative adjective (biggest)",
    "LS": "list marker",
    "MD": "modal verb (can)",
    "NN": "noun, singular or mass",
    "NNS": "noun, plural",
    "NNP": "proper noun, singular",
    "NNPS": "proper noun, plural",
    "PDT": "predeterminer (all the)",
    "POS": "possessive ending ('s)",
    "PRP": "personal pronoun (she)",
    "PRP$": "possessive pronoun (my)",
    "RB": "adverb",
    "RBR": "comparative adverb (sooner)",
    "RBS": "superlative adverb (most)",
    "RP": "particle (give up)",
    "SYM": "symbol",
    "TO": 'the word "to"',
    "UH": "interjection",
    "VB": "verb, base form (take)",
    "VBD": "verb, past tense (took)",
    "VBG": "verb, gerund or present participle (taking)",
    "VBN": "verb, past participle (taken)",
    "VBP": "verb, present tense (they take)",
    "VBZ": "verb, present tense, third person singular (takes)",
    "WDT": "wh-determiner (which)",
    "WP": "wh-pronoun (who)",
    "WP$": "possessive wh-pronoun (whose)",
    "WRB": "wh-adverb (when)",
    ".": "end of a sentence",
    ",": "comma",
    ":": "colon, semicolon or dash",
    "``": "opening quotation mark",
    "''": "closing quotation mark",
    "-LRB-": "opening bracket",
    "-RRB-": "closing bracket",
    "(": "opening bracket",
    ")": "closing bracket",
    "$": "currency sign",
    "#": "pound sign",
    "ADD": "web or email address",
    "AFX": "affix written apart (pre)",
    "GW": "part of a word that was split by mistake",
    "HYPH": "hyphen",
    "NFP": "other punctuation, or an emoticon",
}
UNIVERSAL = {
    "ADJ": "adjective",
    "ADP": "preposition or postposition",
    "ADV": "adverb",
    "AUX": "auxiliary verb (is, has, can)",
    "CCONJ": "coordinating conjunction (and)",
    "DET": "determiner (the)",
    "INTJ": "interjection",
    "NOUN": "noun",
    "NUM": "number",
    "PART": "particle (not, 's)",
    "PRON": "pronoun",
    "PROPN": "proper noun",
    "PUNCT": "punctuation",
    "SCONJ": "subordinating conjunction (because)",
    "SYM": "symbol",
    "VERB": "verb",
    "X": "other",
}


def tag_meanings(tags: Iterable[str]) -> dict[str, str]:
    """Return the meaning of each Penn or universal tag among `tags`.

    Example:
        >>> tag_meanings(["NNS", "mine", "ADV"])
        {'NNS': 'noun, plural', 'ADV': 'adverb'}
    """
    meanings = PENN | UNIVERSAL
    return {tag: meanings[tag] for tag in tags if tag in meanings}
