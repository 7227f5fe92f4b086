"""Judgements within one clause: is a value denied, is it part of a longer name, is another one offered?"""

from xmc.reading import lexicon as lex
from xmc.reading.candidates import Candidates
from xmc.tokens import UNITS, is_numeric

_OPINIONS = frozenset(["think", "believe", "say", "sure", "true", "mean", "that", "if", "whether"])
_VERDICTS = lex.RIGHT | frozenset(["answer", "shown", "visible", "supported", "it", "there", "present"])
_BEFORE_VALUE = (
    lex.ARTICLES | lex.GUESSES | lex.EMPHASIS | frozenset(["also", "either", "just", "even", "most"])
)
_INSIDE_NAME = frozenset(["of", "the", "a", "'s"])
_LONGEST_VALUE = 5


def is_negated(words: list[str], start: int, end: int) -> bool:
    before, after = words[:start], words[end:]
    for at in range(start - 1, -1, -1):
        if before[at] in lex.NEGATIONS:
            between = before[at + 1 :]
            if between[:1] in (["doubt"], ["only"]) or before[at:] == ["no"]:
                break
            # In "the one that is not red is X" the denial ends at the next verb.
            if lex.COPULAS.isdisjoint(between[1:]) or not _OPINIONS.isdisjoint(between):
                return True
            break
    if "not" in after[:3] and after[0] != "not":
        denied = after[after.index("not") + 1 :]
        return not denied or not _VERDICTS.isdisjoint(denied[:3])
    if after and after[0] == "not":
        return False
    return not lex.WRONG.isdisjoint(before[-6:] + after[:5])


def stands_alone(quoted: list[str], nth: int, candidates: Candidates) -> bool:
    """Whether the clause's nth candidate is a value by itself, not a word of a longer name or of a list."""
    if len(quoted) == 1:
        return True
    at = [at for at, word in enumerate(quoted) if word[0] == "@"][nth]
    padded = [".", ".", ".", *quoted, ".", ".", "."]
    before, after = padded[at + 2], padded[at + 4]
    if candidates.numeric:
        bound = before in lex.BOUNDS and before not in candidates.asked
        return not (bound or is_numeric(before) or is_numeric(after))
    light, topic = candidates.light, candidates.topic
    for word in (before, after):
        if not (word in light or word in topic or word[0] == "@" or _is_inflected(word)):
            return False
    if candidates.choices:
        return True
    strange = [word for word in quoted if word not in light and word not in topic and word[0] != "@"]
    if not strange:
        return True
    # Statements run together: "it is Dell it is HP".
    if any(
        word == before != '"' and quoted[i + 1] in strange and _ends_alike(quoted, at, i + 1)
        for i, word in enumerate(quoted[:-1])
    ):
        return False
    if len(strange) == 1:
        return not lex.VERBS.isdisjoint(quoted) or not lex.ARTICLES.isdisjoint(quoted)
    # Values strung on small words: "Dell with HP with Acer".
    beside = [(before, after), (after, padded[at + 6]), (before, padded[at])]
    if any(one == other and one not in '."*' for one, other in beside):
        return False
    return not lex.ARTICLES.isdisjoint(quoted) or (len(strange) < 3 and not lex.VERBS.isdisjoint(quoted))


def _ends_alike(words: list[str], one: int, other: int) -> bool:
    """Whether two places in a clause are led up to by the same words, the first from the clause's start."""
    first, second = sorted((one, other))
    return words[:first] == words[second - first : second]


def _is_inflected(word: str) -> bool:
    return len(word) > 5 and word.endswith(("ed", "ing", "ly"))


def unknown_value(words: list[str], places: list[int], candidates: Candidates) -> list[tuple[int, int]]:
    """Where the clause may offer a value that is no candidate."""
    if candidates.numeric:
        numbers = [at for at, word in enumerate(words) if is_numeric(word) and word not in candidates.asked]
        spans = [(at, at + 1 + (words[at + 1 : at + 2] != [] and words[at + 1] in UNITS)) for at in numbers]
        spans = [
            (a, b) for a, b in spans if lex.COUNTED.isdisjoint(words[b : b + 1]) and words[a - 1] != "step"
        ]
        if spans or places:
            return spans
    elif places:
        return []
    start = len(words)
    while start and words[start - 1] not in lex.SLOT_OPENERS and len(words) - start <= _LONGEST_VALUE + 1:
        start -= 1
    while start < len(words) - 1 and words[start] in _BEFORE_VALUE:
        start += 1
    value = words[start:]
    if not value or len(value) > _LONGEST_VALUE or (start and len(value) == 1 and _is_inflected(value[0])):
        return []
    light, topic = candidates.light, candidates.topic
    if len(words) == 1 and words[0] in lex.FUNCTION_WORDS:  # "up", "a" and "off" can be answers
        return [] if words[0] in lex.FILLERS or words[0] in lex.SLOT_OPENERS else [(0, 1)]
    if value[0] in lex.FUNCTION_WORDS or not _INSIDE_NAME.issuperset(lex.FUNCTION_WORDS.intersection(value)):
        return []
    if all(word in light or word in topic or word in lex.QUALITIES for word in value):
        return []
    return [(start, len(words))]
