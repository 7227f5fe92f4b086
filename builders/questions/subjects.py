"""What a question is about, and what an image is known to show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from xmc.builders.language import vocabulary, words
from xmc.builders.questions import scienceqa_skills
from xmc.io.records import shared
from xmc.item import Item
from xmc.text.matching import normalize

_FIGURE = re.compile(r"[\d$€£¥¢%©]|www|\.\w|copyright|photo", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


@dataclass(frozen=True, slots=True)
class Subject:
    nouns: frozenset[str]
    domains: frozenset[str]
    groups: frozenset[str]  # the closest families of the most specific thing named
    goods: str  # the domain of the first branded thing named, or ""

    @property
    def names_a_topic(self) -> bool:
        """Whether it has a noun of its own, such as "Norway", and not only everyday things."""
        return not self.nouns <= vocabulary.DOMAINS.keys()


@cache
def _noun(word: str) -> str:
    """The word in the singular if it can name a subject, else ""."""
    noun = words.singular(word)
    if noun in vocabulary.DOMAINS:
        return noun
    if (
        len(noun) < 2
        or noun in words.FUNCTION_TAGS
        or noun in vocabulary.VAGUE
        or noun in vocabulary.NOUN_ATTRIBUTES
    ):
        return ""
    if words.verb_lemma(word) in vocabulary.COMMON_VERBS or words.verb_lemma(word) in vocabulary.AGENTS:
        return ""
    return noun if words.can_be(word, "NOUN") or not (words.is_word(word) or word.endswith("most")) else ""


def subject_of(text: str) -> Subject:
    # "can" is a tin only after a determiner or a modifier.
    text = re.sub(r"\bcan (?=be\b|you\b|we\b|i\b|the\b|this\b|one\b)", "", text.lower())
    nouns = [noun for word in _WORD.findall(text) if (noun := _noun(word))]
    things = [noun for noun in nouns if noun in vocabulary.DOMAINS]
    return Subject(
        shared(frozenset(nouns)),
        shared(frozenset().union(*(vocabulary.DOMAINS[thing] for thing in things))),
        min((vocabulary.GROUPS[thing] for thing in things), key=_vagueness, default=shared(frozenset())),
        next(
            (
                domain
                for thing in things
                for domain in vocabulary.GOODS
                if domain in vocabulary.DOMAINS[thing]
            ),
            "",
        ),
    )


def _vagueness(groups: frozenset[str]) -> tuple[int, bool]:
    return len(groups), not groups.isdisjoint({"drink", "box", "device", "person"})


@dataclass(frozen=True, slots=True)
class Scene:
    """Everything that a source tells about one image."""

    nouns: frozenset[str]
    domains: frozenset[str]  # those seen, those that come with them, and common ones that nothing rules out
    texts: tuple[str, ...]  # normalised OCR tokens, and every answer about it; a set is five times the size
    figures: str  # those texts that hold digits, addresses or credits, as printed, one a line
    has_classes: bool
    has_ocr: bool


_subject_of_class = cache(subject_of)


def describe(items: Sequence[Item]) -> Scene:
    """The scene of one image, from all the items that show it."""
    named = [subject_of(item.question) for item in items]
    named += map(_subject_of_class, {name for item in items for name in item.classes})
    named += map(subject_of, {answer for item in items if not item.classes for answer in item.answers})
    known = {scienceqa_skills.look_up(item.skill) for item in items if item.skill_is_listed}
    shown = {
        what
        for skill in known
        if isinstance(skill, scienceqa_skills.Skill)
        for what in (skill.shows, *skill.also_shows)
    }
    has_classes = bool(shown) or any(item.classes for item in items)
    seen = shown.union(*(subject.domains for subject in named))
    domains = seen.union(*(vocabulary.BESIDE.get(domain, ()) for domain in seen)) or {
        *vocabulary.COMMON_DOMAINS
    }
    if not has_classes and not any(subject.domains for subject in named[: len(items)]):
        domains |= {*vocabulary.COMMON_DOMAINS, "print", "media"}  # its text must be on something
    if not has_classes:
        domains.add("chart")  # a chart's questions name its topic, not the chart
    texts = {text for item in items for text in (*item.ocr_tokens, *item.answers)}
    return Scene(
        shared(frozenset().union(*(subject.nouns for subject in named))),
        shared(frozenset(domains)),
        tuple(sorted(set(map(normalize, texts)))),
        "\n".join(sorted(filter(_FIGURE.search, texts))),
        has_classes,
        any(item.ocr_tokens for item in items),
    )
