"""Give a lower-case answer the capitals that a writer would."""

import re
from collections.abc import Iterable

from xmc.builders import kinds
from xmc.builders.language import vocabulary, words

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_CAMEL_CASE = re.compile(r"(?:[A-Z][a-z]+|[ie])[A-Z][a-z]{2,}")
_MINOR = frozenset("a an and the of in on at to for or by de la le du del von van der".split())
_KEPT_LOWER = frozenset(
    {"website", "color", "direction", "compass", "drink", "beer", "flavor", "whether", "time"}
)
_SHORT_PHRASE = 4


def printed_forms(ocr_tokens: Iterable[str]) -> dict[str, str]:
    """Each printed word as running text would have it. Signs shout, so capitals alone prove nothing."""
    return {token.lower(): token if _CAMEL_CASE.fullmatch(token) else "" for token in sorted(ocr_tokens)}


def _name(word: str, printed: dict[str, str]) -> str:
    if printed.get(word):
        return printed[word]
    unpronounceable = not re.search("[aeiouyà-ÿ]", word) and word not in (
        "mr",
        "mrs",
        "dr",
        "st",
        "jr",
        "rd",
        "ltd",
    )
    if (
        word in vocabulary.ACRONYMS
        and word != "us"
        or re.fullmatch(r"[a-z]{1,2}\d+[a-z]?|x{0,2}(?:ii+|iv|vi+|ix)", word)
    ):
        return word.upper()
    if (
        word.isalpha()
        and not words.is_word(word)
        and (
            unpronounceable
            or len(word) <= 3
            and not re.fullmatch(
                "[^aeiou]{1,2}[aeiouy][^aeiou]?|[aeiou][^aeiou][aeiouny]|[^aeiou][aeiou]{2}", word
            )
        )
    ):
        return word.upper()
    return word.capitalize()


def recase(value: str, kind: str, printed: dict[str, str]) -> str:
    if kind in _KEPT_LOWER or kind in kinds.QUANTITIES or kind in vocabulary.COUNTABLE:
        return value
    if kind in ("letter", "code") or (kind in ("country", "state") and len(value.replace(".", "")) <= 3):
        return value.upper()
    if kind in kinds.TEMPORAL:
        return re.sub(r"\b[a-z]{3,}", lambda word: word[0].capitalize(), value)
    is_name = kind in kinds.NAMES or kind in ("language", "wine", "key", "model")
    if is_name or (kind in kinds.SCENE_TEXT and len(value.split()) <= _SHORT_PHRASE):
        return _WORD.sub(
            lambda word: word[0] if word.start() and word[0] in _MINOR else _name(word[0], printed), value
        )
    value = _WORD.sub(lambda word: word[0] if _is_common(word[0]) else _name(word[0], printed), value)
    if kind in kinds.SCENE_TEXT:
        return re.sub(r"(?:^|(?<=[.!?] ))\w", lambda letter: letter[0].upper(), value)
    return value


def _is_common(word: str) -> bool:
    stem = re.sub(r"n't$|'\w+$", "", word)
    return (
        stem != "i"
        and stem not in vocabulary.PROPER
        and (words.is_word(stem) or stem in ("ca", "wo") or stem[:1].isdigit())
    )
