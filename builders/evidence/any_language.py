"""Donors for claims in a language that the rules do not know, by what holds in any language."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from xmc.builders.captions.claims import Claim
from xmc.builders.evidence.answering import shared_wording, shares_answers
from xmc.builders.evidence.lending import borrow_captions
from xmc.builders.foils import numbers
from xmc.builders.foils.assignment import Costs, equal, exchange, flags, overlap
from xmc.builders.foils.donor_groups import GROUP_SIZE, Donors, Statement
from xmc.builders.foils.values import is_wrong
from xmc.item import Drop
from xmc.parallel import MapFunction
from xmc.text.matching import mentions, normalize
from xmc.text.words import scripts_of, split_pieces

_RUN = 12  # claims of one question that stay together, to lend each other their values
_MOST_SURPLUS = 2  # how much more often a value may be right than wrong in one group
_INVENTIONS = 30
_ALIKE = 0.4  # the share of its wording that a question has in common with one of its sort

_Loans = tuple[str, Statement | None, int]  # the wrong value, the near miss, and the foil's place


def find_donors_in_any_language(
    claims: Sequence[Claim], seed: int, near_misses: bool, run: MapFunction
) -> tuple[dict[Claim, Donors], list[Drop]]:
    """`claims` are of one split, in a seeded order. A claim that is its own foil gets a blank one."""
    ordered = sorted(claims, key=lambda claim: claim.item.question)
    groups: list[list[Claim]] = [[] for _ in range(-(-len(claims) // GROUP_SIZE))]
    for at, claim in enumerate(ordered):
        groups[at // _RUN % len(groups)].append(claim)
    found, drops = {}, []
    for group, verdicts in zip(groups, run(partial(_settle, seed, near_misses), groups), strict=True):
        name = min(claim.key for claim in group)[:8]
        for claim, loans in zip(group, verdicts, strict=True):
            if isinstance(loans, str):
                drops.append(Drop(claim.item, loans, claim.value))
            else:
                wrong_value, near_miss, foil = loans
                found[claim] = Donors(name, wrong_value, near_miss, group[foil])
    return found, drops


def _settle(seed: int, near_misses: bool, group: Sequence[Claim]) -> list[_Loans | str]:
    wrong = _wrong_values(group, seed)
    verdicts: list[_Loans | str] = ["no_wrong_value"] * len(group)
    if not (served := sorted(wrong)):
        return verdicts
    claims = [group[at] for at in served]
    donors = exchange(_foil_costs(claims), np.random.default_rng(group[0].draw(seed, "foil"))).tolist()
    foils = [served[donor] if donor >= 0 else at for at, donor in zip(served, donors, strict=True)]
    pictures = [group[foil].item.picture for foil in foils]
    misses = borrow_captions(claims, pictures, seed) if near_misses else [None] * len(claims)
    for at, miss, foil in zip(served, misses, foils, strict=True):
        verdicts[at] = (wrong[at], miss, foil) if miss or not near_misses else "no_near_miss"
    return verdicts


def _foil_costs(claims: Sequence[Claim]) -> Costs:
    """Any other scan answers "which organ is largest?", and the words do not show that.

    So another image serves only where `classes` says that it lacks the thing that the question names.
    """
    classes = [set(map(normalize, claim.item.classes)) for claim in claims]
    names_one = [any(mentions(claim.item.question, name) for name in claim.item.classes) for claim in claims]
    answers = [[normalize(value) for value in (claim.value, *claim.aliases)] for claim in claims]
    shown = [split_pieces(" ".join((claim.item.question, *claim.item.classes))) for claim in claims]
    named = [split_pieces(" ".join(claim.item.classes)) for claim in claims]
    unsafe = overlap(classes, classes) | overlap(
        [{one for one in own if len(one) > 1} for own in named], shown
    )
    unsafe |= overlap(answers, [claim.scene.texts for claim in claims])
    unsafe |= equal([claim.item.picture for claim in claims])
    return np.where(np.outer(flags(names_one), flags(classes)) & ~unsafe, 0.0, np.inf)


def _wrong_values(group: Sequence[Claim], seed: int) -> dict[int, str]:
    """By place. Values go round in rings, so that each is as often wrong as right."""
    costs = _lending_costs(group)
    rng = np.random.default_rng(group[0].draw(seed, "ring"))
    donors = exchange(costs, rng, lambda row, donor: _is_another_answer(group[row], group[donor].value))
    chosen = {row: group[donor].value for row, donor in enumerate(donors.tolist()) if donor >= 0}
    chosen |= {row: claim.wrong_value for row, claim in enumerate(group) if claim.wrong_value}
    left = [row for row in range(len(group)) if row not in chosen]
    # By question, since it is beside its question that a value could be known for the right one.
    surplus: dict[str, Counter[str]] = defaultdict(Counter)
    for row in left:
        claim, counts = group[row], surplus[group[row].item.question]
        if counts[claim.value] >= _MOST_SURPLUS:
            continue
        lenders = np.argsort(costs[row] + rng.random(len(group)))[: np.isfinite(costs[row]).sum()]
        for value in dict.fromkeys(_candidates(claim, [group[at].value for at in lenders], seed)):
            if counts[value] > -_MOST_SURPLUS and _is_another_answer(claim, value):
                chosen[row] = value
                counts.update({claim.value: 1, value: -1})
                break
    return chosen


def _lending_costs(group: Sequence[Claim]) -> Costs:
    """A plausible wrong value answers the same question on another image, or a question of its sort."""
    values = [normalize(claim.value) for claim in group]
    is_figure = flags([claim.kind.family == "figure" for claim in group])
    alike = shared_wording(group)[0]
    sizes = np.array([numbers.size(one.kind.name, one.value) + np.log2(len(one.value) + 1) for one in group])
    gaps = np.abs(np.subtract.outer(sizes, sizes))
    plausible = (shares_answers(group) | (alike >= _ALIKE)) & (gaps <= 1.5 + is_figure)
    plausible &= equal([(claim.kind.name, bool(claim.item.choices)) for claim in group])
    # Words that are both true of one image, as "head" and "brain" may be, need not exclude each other.
    true_of = overlap([[value] for value in values], [claim.scene.texts for claim in group]).astype(
        np.float32
    )
    together = (true_of @ true_of.T > 0) & ~is_figure
    has_own = flags([claim.wrong_value for claim in group])
    return np.where(
        plausible & ~together & ~equal(values) & ~has_own[:, None], 8 * (1 - alike) + gaps, np.inf
    )


def _candidates(claim: Claim, lent: Sequence[str], seed: int) -> Iterator[str]:
    rng = claim.random(seed, "value")
    yield from rng.sample(claim.item.choices, len(claim.item.choices))
    yield from claim.suggested
    yield from lent
    if claim.kind.family == "figure" and not claim.item.choices:
        yield from (numbers.invent(claim.kind.name, claim.value, rng) for _ in range(_INVENTIONS))


def _is_another_answer(claim: Claim, value: str) -> bool:
    if not is_wrong(claim, value) or (claim.passage and claim.passage.mentions(value)):
        return False
    if claim.item.choices or claim.kind.family == "figure":
        return True
    return not any(_may_be_one(value, answer) for answer in (claim.value, *claim.aliases))


def _may_be_one(first: str, second: str) -> bool:
    """In another script it may be a translation or an abbreviation, and with the same root a synonym."""
    scripts = [{"CJK" if name == "JAPANESE" else name for name in scripts_of(one)} for one in (first, second)]
    if scripts[0].isdisjoint(scripts[1]):
        return True
    first, second = normalize(first), normalize(second)
    if first[-1] == second[-1]:  # a shared ending names the class, as 色 does in 黑色 and 白色
        first, second = first[:-1], second[:-1]
    return not (first and second) or not split_pieces(first).isdisjoint(split_pieces(second))
