"""What a question is about, and what a picture is known to show."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from xmc.builders import skills
from xmc.builders.language import vocabulary, words
from xmc.item import Item

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


@dataclass(frozen=True, slots=True)
class Subject:
    nouns: frozenset[str]
    domains: frozenset[str]
    groups: frozenset[str]  # the closest families of the first thing named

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
    if (
        words.verb_lemma(word) in vocabulary.COMMON_VERBS
        or words.verb_lemma(word) in vocabulary.VERB_ATTRIBUTES
    ):
        return ""
    return noun if words.can_be(word, "NOUN") or not words.is_word(word) else ""


def subject_of(text: str) -> Subject:
    # "can" is a tin only after a determiner or a modifier.
    text = re.sub(r"\bcan (?=be\b|you\b|we\b|i\b|the\b|this\b|one\b)", "", text.lower())
    nouns = [noun for word in _WORD.findall(text) if (noun := _noun(word))]
    things = [noun for noun in nouns if noun in vocabulary.DOMAINS]
    return Subject(
        frozenset(nouns),
        frozenset().union(*(vocabulary.DOMAINS[thing] for thing in things)),
        min((vocabulary.GROUPS[thing] for thing in things), key=_vagueness, default=frozenset()),
    )


def _vagueness(groups: frozenset[str]) -> tuple[int, bool]:
    return len(groups), not groups.isdisjoint({"drink", "box", "device", "person"})


@dataclass(slots=True)
class Scene:
    """Everything that a source tells about one picture."""

    nouns: set[str] = field(default_factory=set)
    domains: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)  # OCR tokens, and every answer given about it
    has_classes: bool = False
    has_ocr: bool = False

    def likely_domains(self) -> set[str]:
        """Those seen, those that tend to come with them, and the common ones that nothing rules out."""
        likely = self.domains.union(*(vocabulary.BESIDE.get(domain, ()) for domain in self.domains))
        if not self.has_classes:
            likely.add("chart")  # a chart's questions name its topic, not the chart
        return likely if self.domains else likely | vocabulary.COMMON_DOMAINS


_subject_of_class = cache(subject_of)


def scenes(items: Iterable[Item]) -> dict[str, Scene]:
    found: dict[str, Scene] = defaultdict(Scene)
    for item in items:
        scene = found[item.picture]
        for subject in (subject_of(item.question), *map(_subject_of_class, item.classes)):
            scene.nouns |= subject.nouns
            scene.domains |= subject.domains
        if item.source == "scienceqa" and isinstance(skill := skills.look_up(item.skill), skills.Skill):
            scene.domains.add(skill.shows)
        scene.texts.update(item.ocr_tokens, item.answers)
        scene.has_classes |= bool(item.classes)
        scene.has_ocr |= bool(item.ocr_tokens)
    return found
