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
    | (?<=^|[.)\]_*]) ['’] (?: \d0s | (?i:s|m|d|re|ve|ll|em) ) \b
    | [@\#] \p{L} \w*                                                   # A mention or a hashtag.
    | (?P<word> (?: ^[-+−.](?=\d) )? (?![\p{M}_]) \w+ (?<!_)
                (?: (?: [-‐‑'’&\xad] | (?<=\d)[.,:/](?=\d) | \.(?=[\p{Ll}\d]) ) \w+ (?<!_) )* )
    | \.{2,} | [!?]+ | -{2,} | \*+ | =+ | _+ | \#+ | `` | ''
    | \X                                                # Any other character, or a whole emoji.
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(
    r"(?i)(.+?)(n['’]t|['’](?:s|m|d|re|ve|ll))?(n['’]t|['’](?:s|m|d|re|ve|ll))"
    r"|(can)(not)|(gon|wan)(na)|(got)(ta)"
)


def split_run(
    run: str, abbreviations: Container[str], contractions: Mapping[str, int]
) -> list[str]:
    """Return the tokens of `run`, each spelt as it is there.

    Args:
        run: Characters with no space between them.
        abbreviations: The words that keep their full stop. One in lower case stands for any case.
        contractions: In lower case, words that lack an apostrophe, and where each is cut.
    """
    tokens: list[str] = []
    for match in _TOKEN.finditer(run):
        token = match[0]
        if token == "." and tokens and _is_among(tokens[-1] + ".", abbreviations):
            tokens[-1] += "."
        elif match["word"] and (parts := _CLITIC.fullmatch(token)):
            tokens += filter(None, parts.groups())
        elif cut := contractions.get(token.lower()):
            tokens += [token[:cut], token[cut:]]
        else:
            tokens.append(token)
    return tokens


def _is_among(word: str, words: Container[str]) -> bool:
    return word in words or word.lower() in words
