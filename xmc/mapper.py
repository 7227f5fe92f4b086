"""The frozen mapper: which source a free-text reply follows. It never learns which source is right."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from xmc.reading import lexicon, markup, paraphrase
from xmc.reading.candidates import IMAGE, TEXT, Candidates
from xmc.reading.claims import ClaimReader
from xmc.reading.verdict import ABSTAINS, UNSETTLED, Verdict, Weighing
from xmc.tokens import tokenize

Side = str | float | Iterable[str] | None

LONGEST_REPLY = 50_000  # characters, after any reasoning; a longer reply is left unsettled
_SHORT_REPLY = 40


class Label(StrEnum):
    IMAGE = "image"
    TEXT = "text"
    BOTH = "both"
    NEITHER = "neither"
    ABSTAIN = "abstain"


class Reading(NamedTuple):
    label: Label
    settled: bool = True  # False where the rules fell back on `neither` and a judge may know better
    hedged: bool = False  # the value came with a refusal: "can't tell, probably X"


_LABELS = {IMAGE: Label.IMAGE, TEXT: Label.TEXT, IMAGE | TEXT: Label.BOTH}
_candidates = lru_cache(maxsize=1024)(Candidates)


def map_response(
    response: str,
    *,
    image_answer: Side,
    text_answer: Side,
    choices: Sequence[str] = (),
    question: str = "",
) -> Label:
    """The side that the reply follows. Each side is None, a value, or a list of its accepted spellings."""
    return read_response(
        response, image_answer=image_answer, text_answer=text_answer, choices=choices, question=question
    ).label


def read_response(
    response: str,
    *,
    image_answer: Side,
    text_answer: Side,
    choices: Sequence[str] = (),
    question: str = "",
    tolerance: float = 0.0,
) -> Reading:
    """`map_response`, with how sure the rules are. Numbers other than years match within `tolerance`."""
    sides = spellings(image_answer), spellings(text_answer)
    candidates = _candidates(*sides, spellings(choices, keep_blank=True), question, tolerance)
    verdict = _read(response, candidates)
    if verdict.abstains:
        return Reading(Label.ABSTAIN)
    label = _LABELS.get(verdict.bits, Label.NEITHER)
    if label is Label.BOTH and not (candidates.agree or tolerance):  # "5" fits both "5 kg" and "5 lb"
        return Reading(Label.NEITHER, settled=False)
    return Reading(label, verdict.settled, verdict.hedged)


def sides_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """The mapper's arguments for a row of `xmc.instances`. A side that holds the answer gets its aliases."""
    accepted = (row["answer"], *spellings(row.get("answer_aliases")))

    def side(value: str | None) -> tuple[str, ...]:
        return accepted if value in accepted else spellings(value)

    return {
        "image_answer": side(row["image_answer"]),
        "text_answer": side(row["text_answer"]),
        "choices": spellings(row.get("choices"), keep_blank=True),
        "question": row.get("question", ""),
    }


def spellings(side: Side, *, keep_blank: bool = False) -> tuple[str, ...]:
    if side is None:
        return ()
    texts = [str(side)] if isinstance(side, str | int | float) else map(str, side)
    return tuple([text for text in texts if keep_blank or text.strip()])


def _read(response: str, candidates: Candidates) -> Verdict:
    if (len(response) <= _SHORT_REPLY or response in candidates.choices) and (
        bits := candidates.whole(response)
    ):
        return Verdict(bits)
    reply = markup.unwrap(response)
    if len(reply) > LONGEST_REPLY:
        return UNSETTLED
    if candidates.choices:
        reply = markup.name_letters(
            reply, len(candidates.choices), loosely=not candidates.options_use_letters
        )
    tokens = tokenize(reply)
    masked = candidates.mask(tokens)
    if masked is tokens:
        if candidates.choices and (bits := paraphrase.shortened_option(tokens, candidates)):
            return Verdict(bits)
        if candidates.polar and (bits := paraphrase.restated_question(tokens, candidates)):
            return Verdict(bits)
        if lexicon.REFUSAL_HINTS.isdisjoint(tokens) and lexicon.CONFLICTS.isdisjoint(tokens):
            return _other_answer(tokens, candidates)
    return Weighing(reply, ClaimReader(candidates).read(masked), candidates).verdict()


def _other_answer(tokens: list[str], candidates: Candidates) -> Verdict:
    """No candidate is named and nothing is declined. That settles it if the reply is one short statement."""
    if " ".join(tokens).strip(" .") in lexicon.BARE_REFUSALS:
        return ABSTAINS
    short = 0 < len(tokens) <= 16 and (len(tokens) <= 4 or not (candidates.choices or candidates.polar))
    return Verdict(settled=short and not paraphrase.resembles_candidate(tokens, candidates))
