"""Donor groups: small closed sets of claims that supply each other's wrong values, near misses and foils.

Groups of bounded size keep the work linear, and give the audit folds that share no donor.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xmc.builders.captions.claims import Claim
from xmc.builders.foils.assignment import Mask, equal, exchange, flags
from xmc.builders.foils.categories import asked_for
from xmc.builders.foils.images import foil_costs, shows_subject
from xmc.builders.foils.near_misses import NearMisses
from xmc.builders.foils.near_misses import Statement as Statement
from xmc.builders.foils.plausibility import pool_of
from xmc.builders.foils.values import WrongValues
from xmc.item import Drop
from xmc.parallel import MapFunction

GROUP_SIZE = 400
_RUN = 7  # claims of one pool that stay together, so that rare kinds of value still meet
_ROUNDS = 3


class Donors(NamedTuple):
    group: str
    wrong_value: str
    near_miss: Statement | None
    foil: Claim


class _Loans(NamedTuple):
    """Donors, with the foil as its place in the group, so that no claim need come back from a worker."""

    wrong_value: str
    near_miss: Statement | None
    foil: int


def find_donors(
    claims: Sequence[Claim], seed: int, near_misses: bool, run: MapFunction
) -> tuple[dict[Claim, Donors], list[Drop]]:
    """`claims` are of one split, in a seeded order. Those left over are grouped again."""
    found: dict[Claim, Donors] = {}
    reasons: dict[Claim, str] = {}
    # Within one source, so that neither a licence nor a look crosses into another's bundles.
    sources = sorted({claim.item.source for claim in claims})
    for _ in range(_ROUNDS):
        dealt = {
            name: _deal([claim for claim in claims if claim.item.source == name and claim not in found])
            for name in sources
        }
        groups = [group for name in sources for group in dealt[name]]
        for group, verdicts in zip(
            groups, run(partial(_settle, seed=seed, near_misses=near_misses), groups), strict=True
        ):
            name = min(
                (
                    claim.key
                    for claim, loans in zip(group, verdicts, strict=True)
                    if not isinstance(loans, str)
                ),
                default="",
            )
            for claim, loans in zip(group, verdicts, strict=True):
                if isinstance(loans, str):
                    reasons[claim] = loans
                else:
                    found[claim] = Donors(name[:8], loans.wrong_value, loans.near_miss, group[loans.foil])
        sources = [name for name in sources if len(dealt[name]) > 1]
    return found, [Drop(claim.item, reasons[claim], claim.value) for claim in claims if claim not in found]


def _deal(claims: Sequence[Claim]) -> list[list[Claim]]:
    """Groups that each get a like mix of kinds and subjects."""
    groups: list[list[Claim]] = [[] for _ in range(-(-len(claims) // GROUP_SIZE))]
    pools = defaultdict(list)
    for claim in claims:
        pools[pool_of(claim)].append(claim)
    turn = 0
    for _, pool in sorted(pools.items()):
        pool.sort(key=lambda claim: (sorted(claim.subject.groups), asked_for(claim.item.question)[::-1]))
        runs = max(1, len(pool) // _RUN)
        for run in range(runs):
            groups[turn % len(groups)] += pool[run * len(pool) // runs : (run + 1) * len(pool) // runs]
            turn += 1
    return [group for group in groups if group]


def _settle(group: Sequence[Claim], seed: int, near_misses: bool) -> list[_Loans | str]:
    """Each claim's loans, or why it is dropped. A dropped claim lends nothing, so each drop starts over."""
    values = WrongValues(seed)
    rng = np.random.default_rng(group[0].draw(seed, "group"))
    shows = shows_subject(group)
    foil_cost = foil_costs(group, shows)
    misses = NearMisses(group) if near_misses else None
    same_image = equal([claim.item.picture for claim in group])
    verdicts: dict[int, _Loans | str] = {}
    alive = np.arange(len(group))

    def all_assigned(assigned: Mask, reason: str) -> bool:
        nonlocal alive
        verdicts.update(dict.fromkeys(alive[~assigned].tolist(), reason))
        alive = alive[assigned]
        return bool(assigned.all())

    all_assigned(np.isfinite(foil_cost).any(axis=1), "no_foil_image")
    while len(alive):
        claims = [group[at] for at in alive.tolist()]
        wrong = values.choose(claims)
        if not all_assigned(flags([claim in wrong for claim in claims]), "no_wrong_value"):
            continue
        costs, near = foil_cost[np.ix_(alive, alive)], {}
        if misses:
            near = misses.choose(alive.tolist(), wrong, rng)
            if not all_assigned(flags([at in near for at in alive.tolist()]), "no_near_miss"):
                continue
            # If N's caption described the foil, their agreement would tell N from T without the question.
            described = np.ix_([near[at].lender for at in alive.tolist()], alive)
            costs += 5 * shows[described]
            costs[same_image[described]] = np.inf
        foils = exchange(costs, rng)
        if all_assigned(foils >= 0, "no_foil_image"):
            for at, foil in zip(alive.tolist(), alive[foils].tolist(), strict=True):
                verdicts[at] = _Loans(wrong[group[at]], near[at].statement if near else None, foil)
            break
    return [verdicts[at] for at in range(len(group))]
