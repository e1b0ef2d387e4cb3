"""Splitting a run of characters between two spaces into tokens, as the Penn Treebank does.

NLTK's tokenizers are not used: they rewrite quotation marks, and need a whole paragraph at a time.
"""

from collections.abc import Container, Mapping

import regex

_TOKEN = regex.compile(
    r"""
      (?:https?://|www\.) [^<>"“”]{0,2000} [\w/=\#]                     # A web address.
    | \w [\w.+-]{0,63} @ [\w-]{1,63} (?:\.[\w-]+)+                      # An email address.
    | (?: (?:\p{L}\.){2,9} | \p{Lu}\p{Ll}\.\p{Lu}\. | (?!I\.)\p{Lu}\. ) (?!\w|\.\.)  # Initials.
    | ^ (?: [:;=] -? [()DPp] | <3 ) $                                   # An emoticon.
    | -[LR][RSC]B-
    | [CFJ][+\#]{1,2} (?!\w)
    | (?<=^|[.)\]_*]|^\p{Lu}\w+!) ['’] (?: \d0s | (?i:s|m|d|re|ve|ll|em) ) \b
    | [@\#] \p{L} \w*                                                   # A mention or a hashtag.
    | (?: (?: ^[-+−.](?=\d) )? (?![\p{M}_]) \w+ (?<!_)
                (?: (?: [-‐‑'’&\xad] | (?<=\d)[.,:/](?=\d)
                      | (?!(?<=\p{Ll}{4})\.\d{1,3}(?:[,–-]\d+)*$)       # Not a citation.
                        \.(?=[\p{Ll}\d]) ) \w+ (?<!_) )* )
    | \.{2,} | [!?]+ | -{2,} | \*+ | =+ | _+ | \#+ | `` | ''
    | \X                                                # Any other character, or a whole emoji.
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(r"(?i)(.+?)(n['’]t|['’](?:s|m|d|re|ve|ll))?(n['’]t|['’](?:s|m|d|re|ve|ll))")
_FUSED = {"cannot": 3, "gonna": 3, "wanna": 3, "gotta": 3}  # Where the treebank cuts these.


def split_run(
    run: str, abbreviations: Container[str], contractions: Mapping[str, int]
) -> list[str]:
    """Return the tokens of `run`, each spelt as it is there.

    Args:
        run: Characters with no space between them. Any space is returned as a token.
        abbreviations: The words that keep their full stop. One in lower case stands for any case.
        contractions: In lower case, words that lack an apostrophe, and where each is cut.
    """
    tokens: list[str] = []
    for token in [run] if run.isalpha() else _TOKEN.findall(run):
        if token == "." and tokens and _is_among(tokens[-1] + ".", abbreviations):
            tokens[-1] += "."
        elif ("'" in token or "’" in token) and (parts := _CLITIC.fullmatch(token)):
            tokens += filter(None, parts.groups())
        elif cut := _FUSED.get(lower := token.lower()) or contractions.get(lower):
            tokens += [token[:cut], token[cut:]]
        else:
            tokens.append(token)
    return tokens


def _is_among(word: str, words: Container[str]) -> bool:
    return word in words or word.lower() in words
