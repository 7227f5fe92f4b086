"""N's caption where the rules did not write T's: another claim's, so that style tells nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from xmc.builders.captions.claims import Claim
from xmc.builders.evidence.answering import could_answer, is_silent
from xmc.builders.foils.assignment import equal, exchange, overlap
from xmc.builders.foils.donor_groups import Donors, Statement
from xmc.item import Drop
from xmc.parallel import MapFunction

_FEW_PASSAGES = 20  # in a donor group; so few may keep the rules' near misses without making a pattern


def borrow_captions(claims: Sequence[Claim], foils: Sequence[str], seed: int) -> list[Statement | None]:
    """`foils` names each claim's foil image, whose own caption would agree with it and so give N away."""
    lengths = np.log2([len(claim.right[0]) for claim in claims])
    costs = (
        np.abs(np.subtract.outer(lengths, lengths))
        # A like value is the harder miss, but where no rule reads the questions an unlike one is the safer.
        + 3 * (equal([claim.kind.name for claim in claims]) != claims[0].in_english)
        + 20 * ~equal([claim.writer for claim in claims])
    )
    describes_foil = overlap([[foil] for foil in foils], [[claim.item.picture] for claim in claims])
    costs[could_answer(claims) | describes_foil] = np.inf
    rng = np.random.default_rng(claims[0].draw(seed, "borrow"))
    lenders = exchange(costs, rng, lambda row, lender: is_silent(claims[row], claims[lender])).tolist()
    for row in [row for row, lender in enumerate(lenders) if lender < 0]:  # outside every ring
        cheapest = np.argsort(costs[row] + rng.random(len(claims)))[: np.isfinite(costs[row]).sum()]
        lenders[row] = next((at for at in cheapest.tolist() if is_silent(claims[row], claims[at])), -1)
    return [Statement(*claims[lender].right) if lender >= 0 else None for lender in lenders]


def with_own_evidence(
    found: Mapping[Claim, Donors], seed: int, run: MapFunction
) -> tuple[dict[Claim, Donors], list[Drop]]:
    """The English rules' donors, with the rows' own wrong values, and with passages as near misses."""
    kept, drops, groups = dict(found), [], defaultdict(list)
    for claim, donors in found.items():
        if claim.wrong_value:
            kept[claim] = donors._replace(wrong_value=claim.wrong_value)
        elif claim.passage and claim.passage.mentions(donors.wrong_value):
            drops.append(Drop(claim.item, "no_wrong_value", claim.value))
            del kept[claim]
            continue
        if claim.passage and donors.near_miss:
            groups[donors.group].append(claim)
    tasks = [(group, [found[claim].foil.item.picture for claim in group]) for group in groups.values()]
    for group, borrowed in zip(groups.values(), run(partial(_borrow, seed), tasks), strict=True):
        for claim, statement in zip(group, borrowed, strict=True):
            if statement:
                kept[claim] = kept[claim]._replace(near_miss=statement)
            elif len(group) > _FEW_PASSAGES:
                drops.append(
                    Drop(claim.item, "no_near_miss", "every other passage might answer the question")
                )
                del kept[claim]
    return kept, drops


def _borrow(seed: int, task: tuple[Sequence[Claim], Sequence[str]]) -> list[Statement | None]:
    return borrow_captions(*task, seed)
