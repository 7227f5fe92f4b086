"""Donor groups: small closed sets of claims that supply each other's wrong values, near misses and foils.

Groups of bounded size keep the work linear, and give the audit folds that share no donor.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xmc.builders.claims import Claim
from xmc.builders.foils.exchange import equal, exchange
from xmc.builders.foils.near_misses import misses, near_miss_costs
from xmc.builders.foils.pictures import foil_costs, shows_subject
from xmc.builders.foils.values import WrongValues, pool_of
from xmc.builders.subjects import Scene
from xmc.item import Drop

GROUP_SIZE = 400
_RUN = 12  # claims of one pool that stay together, so that rare kinds of value still meet
_ROUNDS = 3


class Donors(NamedTuple):
    group: str
    wrong_value: str
    near_miss: Claim | None
    foil: Claim


def find_donors(
    claims: Sequence[Claim], scenes: Mapping[str, Scene], seed: int, near_misses: bool
) -> tuple[dict[Claim, Donors], list[Drop]]:
    """`claims` are of one source and split, in a seeded order. Those left over are grouped again."""
    found: dict[Claim, Donors] = {}
    reasons: dict[Claim, str] = {}
    for _ in range(_ROUNDS):
        groups = _deal([claim for claim in claims if claim not in found])
        for group in groups:
            found |= _settle(group, scenes, seed, near_misses, reasons)
        if len(groups) < 2:
            break
    return found, [Drop(claim.item, reasons[claim], claim.value) for claim in claims if claim not in found]


def _deal(claims: Sequence[Claim]) -> list[list[Claim]]:
    """Groups that each get a like mix of kinds and subjects."""
    groups: list[list[Claim]] = [[] for _ in range(-(-len(claims) // GROUP_SIZE))]
    pools = defaultdict(list)
    for claim in claims:
        pools[pool_of(claim)].append(claim)
    turn = 0
    for _, pool in sorted(pools.items()):
        pool.sort(key=lambda claim: sorted(claim.subject.groups))
        runs = max(1, len(pool) // _RUN)
        for run in range(runs):
            groups[turn % len(groups)] += pool[run * len(pool) // runs : (run + 1) * len(pool) // runs]
            turn += 1
    return [group for group in groups if group]


def _settle(
    group: Sequence[Claim],
    scenes: Mapping[str, Scene],
    seed: int,
    near_misses: bool,
    reasons: dict[Claim, str],
) -> dict[Claim, Donors]:
    """Drop claims until all the rest have all three. A dropped claim lends nothing, so each drop starts over."""
    values = WrongValues(scenes, seed)
    rng = np.random.default_rng(group[0].draw(seed, "group"))
    shows = shows_subject(group, scenes)
    foil_cost = foil_costs(group, scenes, shows)
    near_cost = near_miss_costs(group) if near_misses else None
    alive = np.arange(len(group))

    def keep(served: Sequence[bool], reason: str) -> bool:
        nonlocal alive
        reasons.update({group[at]: reason for at, ok in zip(alive, served, strict=True) if not ok})
        alive = alive[np.array(served, np.bool_)]
        return all(served)

    while len(alive):
        claims = [group[at] for at in alive]
        wrong = values.choose(claims)
        if not keep([claim in wrong for claim in claims], "no_wrong_value"):
            continue
        costs, near = foil_cost[np.ix_(alive, alive)], None
        if near_cost is not None:
            near = exchange(near_cost[np.ix_(alive, alive)], rng, partial(_misses, claims))
            if not keep((near >= 0).tolist(), "no_near_miss"):
                continue
            # If N's caption described the foil, their agreement would tell N from T without the question.
            costs += 5 * shows[np.ix_(alive[near], alive)]
            costs[equal([claim.item.picture for claim in claims])[near]] = np.inf
        foils = exchange(costs, rng)
        if keep((foils >= 0).tolist(), "no_foil_image"):
            name = min(claim.key for claim in claims)[:8]
            return {
                claim: Donors(
                    name, wrong[claim], None if near is None else claims[near[row]], claims[foils[row]]
                )
                for row, claim in enumerate(claims)
            }
    return {}


def _misses(claims: Sequence[Claim], row: int, donor: int) -> bool:
    return misses(claims[row], claims[donor])
