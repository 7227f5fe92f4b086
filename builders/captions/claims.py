"""A claim is a screened item, understood: its kind of value, its subject, and the clauses that state it."""

import hashlib
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from xmc.builders.captions import any_language, casing, frames, options, paraphrases, passages, scale
from xmc.builders.captions.frames import CaptionFrame
from xmc.builders.captions.passages import Passage
from xmc.builders.language import statements, tagging, vocabulary
from xmc.builders.language.plain import quoting_clause
from xmc.builders.language.spans import SLOT, WHEN, ParsedQuestion
from xmc.builders.questions import answer_kinds, scienceqa_skills
from xmc.builders.questions.attributes import attribute_of
from xmc.builders.questions.common_knowledge import why_no_image_is_needed
from xmc.builders.questions.context import without_image_descriptions
from xmc.builders.questions.faults import fault_of
from xmc.builders.questions.screening import ScreenedItem, screen
from xmc.builders.questions.subjects import Scene, Subject, describe, subject_of
from xmc.io.records import pickle_by_fields, shared
from xmc.item import Drop, Item

# Who wrote a claim's captions, as the build's summary counts them.
BY_RULES, BY_LLM, BY_PLAIN_FRAME = "by the rules", "by the LLM", "by the question-and-answer frame"
BY_RULES_AFTER_LLM = "by the rules after a refused frame"
FROM_PASSAGES = "from the table's passages"

_LONGEST_QUESTION = 60  # words; the grammar's patterns backtrack, and longer sentences defeat them anyway
_LONGEST_ANSWER = 1000  # characters
# "What is written in red?" names no subject, but it does pick out one piece of text.
_LOCATES = re.compile(
    r"\b(?:left|right|top|bottom|middle|corner|bold|circle|above|below|under|after|next to)\b"
)


@dataclass(slots=True, eq=False)
class Claim:
    item: Item
    scene: Scene
    key: str  # from the content alone, so that neither ids nor order change a build
    value: str
    aliases: tuple[str, ...]
    kind: answer_kinds.Kind
    subject: Subject
    needs: frozenset[str]  # the domains in which an image could answer the question
    clauses: list[str]
    rules: list[str]  # clauses on the thing's whole class, for granularity conflicts
    conflict_type: str = ""
    frame: CaptionFrame = CaptionFrame("")
    in_english: bool = True  # if not, it has no subject, needs, clauses or frame
    passage: Passage | None = None  # takes the frame's place in this claim's own captions
    writer: str = BY_RULES
    wrong_value: str = ""  # the user's own
    suggested: tuple[str, ...] = ()  # wrong values by the LLM writer

    def caption(self, value: str) -> str:
        return (self.passage or self.frame)(value)

    @property
    def right(self) -> tuple[str, str]:
        """The right caption, and the spelling of the answer that it states."""
        given = self.passage.given if self.passage else ()
        value = given[0][0] if given and given[0][0] in self.aliases else self.value
        return self.caption(value), value

    def draw(self, seed: int, purpose: str) -> int:
        return int.from_bytes(
            hashlib.blake2b(f"{seed} {purpose} {self.key}".encode(), digest_size=8).digest()
        )

    def random(self, seed: int, purpose: str) -> random.Random:
        return random.Random(self.draw(seed, purpose))


for _record in (Claim, Item, Scene, Subject, CaptionFrame, Passage):
    pickle_by_fields(_record)

# Replaces the claims' frames where it can.
Writer = Callable[[Sequence[Claim]], None]


def read_claims(images: Sequence[Sequence[Item]]) -> list[Claim | Drop]:
    """A claim or a drop for each item. Items come grouped by the image that they show."""
    verdicts: list[Claim | Drop] = []
    for items in images:
        screened, drops = screen(items)
        verdicts += drops
        if screened:
            scene = describe(items)
            verdicts += [_understand(one, scene) for one in screened]
    return verdicts


def _understand(screened: ScreenedItem, scene: Scene) -> Claim | Drop:
    item = screened.item
    if frames.MARKERS.search(item.question + screened.answer + item.unit + item.wrong_answer):
        return Drop(item, "question_not_understood")
    if max(len(screened.answer), len(item.wrong_answer)) > _LONGEST_ANSWER:
        return Drop(item, "answer_not_of_asked_kind", f"the answer has over {_LONGEST_ANSWER:,} characters")
    in_english = not item.any_wording or any_language.is_english(item.question)
    claim = _in_english(screened, scene) if in_english else _in_any_language(screened, scene)
    return _with_own_evidence(claim) if isinstance(claim, Claim) else claim


def _with_own_evidence(claim: Claim) -> Claim | Drop:
    item, accepted = claim.item, (claim.value, *claim.aliases)
    if isinstance(wrong := passages.own_wrong_value(item, accepted), Drop):
        return wrong
    is_yes_or_no = any_language.is_yes_or_no(item.question, claim.value)
    if isinstance(own := passages.read_passage(item, accepted, wrong, claim.in_english, is_yes_or_no), Drop):
        return own
    claim.wrong_value = wrong
    if own:
        claim.passage, claim.writer, claim.rules = own, FROM_PASSAGES, []
    return claim


def _in_any_language(screened: ScreenedItem, scene: Scene) -> Claim | Drop:
    item, value, aliases = screened.item, screened.answer, screened.aliases
    if any_language.is_yes_or_no(item.question, value):
        # An image without the subject answers "is there one?", and yes has many words.
        return Drop(item, "question_not_understood", "a yes/no question that is not in English")
    if any_language.is_long_list(value) and not item.choices:
        return Drop(item, "several_answers", "the answer is a long list")
    kind, subject = any_language.kind_by_form(value), Subject(frozenset(), frozenset(), frozenset(), "")
    claim = Claim(item, scene, _key(item), value, aliases, kind, subject, frozenset(), [], [])
    claim.in_english, claim.writer = False, BY_PLAIN_FRAME
    claim.passage = any_language.question_and_answer(item.question, value, item.unit)
    return claim


def _in_english(screened: ScreenedItem, scene: Scene) -> Claim | Drop:
    item = screened.item
    question = options.main_question(item.question)
    if len(question.split()) > _LONGEST_QUESTION:
        return Drop(item, "question_not_understood")
    claim = _multiple_choice(screened, scene) if item.choices else _open_answer(screened, scene, question)
    if isinstance(claim, Drop):
        return claim
    if not (claim.subject.nouns or claim.needs):
        asked = question.lower()
        if not _LOCATES.search(asked) and vocabulary.COLORS.isdisjoint(re.findall(r"\w+", asked)):
            return Drop(item, "any_picture_answers", "the question names no subject")
        claim.needs = frozenset(vocabulary.BESIDE)  # any other image might answer, so it can only be covered
    if item.context:
        claim.item = replace(item, context=without_image_descriptions(item.context))
    return claim


def _key(item: Item) -> str:
    content = (item.source, item.question, item.context, item.choices, sorted(item.answers), item.picture)
    evidence = filter(None, (item.passage, item.wrong_passage, item.wrong_answer, item.unit))
    return hashlib.blake2b(repr((*content, *evidence)).encode(), digest_size=10).hexdigest()


def _needs(subject: Subject, kind: answer_kinds.Kind) -> frozenset[str]:
    named = shared(subject.domains | vocabulary.IMPLIED_DOMAINS.get(kind.attribute, frozenset()))
    return named if named or subject.nouns else vocabulary.IMPLIED_WHEN_UNNAMED.get(kind.attribute, named)


def _open_answer(screened: ScreenedItem, scene: Scene, question: str) -> Claim | Drop:
    item, value, aliases, _ = screened
    printed = casing.printed_forms(item.ocr_tokens)
    tokens = tagging.tidy(question, printed)
    reading = statements.read(tokens)
    tidied = " ".join(tokens)
    subject = subject_of(tidied)
    reading = reading if reading and reading.clauses else None
    kind = answer_kinds.kind_of(attribute_of(reading, subject), value) if reading else None
    # A search query or an order has no grammar to go by, and a passage vouches for an answer that looks odd.
    if item.any_wording and tokens and not kind and (not reading or item.passage or item.wrong_passage):
        kind = answer_kinds.kind_of("answer", value)
        reading = ParsedQuestion((quoting_clause(tokens),), (), "") if kind else None
    if reading is None:
        return Drop(item, "question_not_understood")
    if kind is None:
        return Drop(item, "answer_not_of_asked_kind", value)
    if fault := fault_of(screened, tidied, reading, kind.name):
        return fault
    if item.lower_cased:
        value = casing.recase(value, kind.name, printed)
    plain, rules = paraphrases.paraphrase(tidied, kind.name)
    plain = [*reading.clauses, *plain]
    if kind.name == "instruction" and re.match(r"(?:don'?t|do not|never)\b", value, re.IGNORECASE):
        plain = [quoting_clause(tokens)]  # "tells you to don't walk"
    if item.is_garbled:
        plain, rules = [quoting_clause(tokens)], []
    if kind.name in answer_kinds.QUANTITIES and scale.is_bare_number(value):
        plain, rules = _with_scale(plain, rules, tokens, value, item.unit.strip())
    plain, rules = ([frames.finish(clause, kind, value) for clause in group] for group in (plain, rules))
    # None of these reads well at the head of a sentence.
    if kind.family == "figure" or kind.name in ("team", "website"):
        plain = [clause for clause in plain if SLOT not in clause[:3]] or plain
    return Claim(item, scene, _key(item), value, aliases, kind, subject, _needs(subject, kind), plain, rules)


def _with_scale(
    plain: list[str], rules: list[str], tokens: list[str], value: str, unit: str
) -> tuple[list[str], list[str]]:
    if unit:
        return [scale.with_unit(clause, unit) for clause in plain], [
            scale.with_unit(rule, unit) for rule in rules
        ]
    if not scale.scale_is_unknown(" ".join(tokens), value):
        return list(map(scale.with_asked_scale, plain)), rules
    reported = list(filter(None, map(scale.without_scale, plain)))
    return reported or [scale.without_scale(quoting_clause(tokens))], []


def _multiple_choice(screened: ScreenedItem, scene: Scene) -> Claim | Drop:
    item, value, aliases, _ = screened
    found = options.option_clauses(item.question, item.choices)
    if not found and item.any_wording and not any_language.is_yes_or_no(item.question, value):
        found = [quoting_clause(tagging.tidy(options.main_question(item.question), {}))]
    if not found:
        return Drop(item, "question_not_understood")
    if item.skill_is_listed and isinstance(
        skill := scienceqa_skills.look_up(item.skill), scienceqa_skills.Skill
    ):
        subject = Subject(frozenset({skill.subject}), frozenset({skill.subject}), frozenset(), "")
        kind, needs = answer_kinds.Kind(skill.subject, skill.kind), frozenset({skill.shows})
        if skill.bare_nouns:
            found = [clause.replace(SLOT, f"the {SLOT}") for clause in found]
    else:
        # Options that are sentences name the subject when the question does not.
        subject = subject_of(" ".join([item.question, *item.choices]) if found == [SLOT] else item.question)
        tokens = tagging.tidy(options.main_question(item.question), {})
        if why := why_no_image_is_needed(" ".join(tokens), value):
            return Drop(item, "image_not_evidence", why)
        reading = statements.read(tokens)
        attribute = attribute_of(reading, subject) if reading and reading.clauses else "option"
        kind = answer_kinds.kind_of(attribute, value) or answer_kinds.Kind(attribute, "option")
        needs = _needs(subject, kind)
    if all(answer_kinds.is_moment(choice) for choice in item.choices):
        kind = kind._replace(name="date")
    found = [clause.replace(WHEN, answer_kinds.preposition(kind.name, value)) for clause in found]
    return Claim(item, scene, _key(item), value, aliases, kind, subject, needs, found, [])
