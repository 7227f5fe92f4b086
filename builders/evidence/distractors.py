"""Evidence as long as a retriever's: each caption among other claims' captions, none of which answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xmc.builders.captions.claims import Claim
from xmc.builders.evidence.answering import could_answer, is_silent
from xmc.builders.foils.assignment import equal
from xmc.builders.foils.donor_groups import GROUP_SIZE, Donors
from xmc.bundle import join_passages
from xmc.errors import XmcError
from xmc.parallel import MapFunction

MOST_DISTRACTORS = 50

_Task = tuple[
    list[Claim], list[tuple[str, ...]]
]  # claims, and the wrong values that each one's bundle states


class Distractors(NamedTuple):
    before: list[str]
    after: list[str]

    def around(self, caption: str) -> str:
        return join_passages([*self.before, caption, *self.after])


def check_distractors(count: int) -> None:
    if not 0 <= count <= MOST_DISTRACTORS:
        raise XmcError(f"--distractors must be from 0 to {MOST_DISTRACTORS}, not {count}.")


def choose_distractors(
    found: Mapping[Claim, Donors], members: Sequence[Claim], count: int, seed: int, run: MapFunction
) -> dict[Claim, Distractors]:
    """`members` are one split's, in a seeded order. A claim that is missing has too few that are safe."""
    pools = defaultdict(list)
    for claim in members:
        if claim in found:
            pools[claim.item.source, claim.in_english].append(claim)
    tasks: list[_Task] = []
    for pool in pools.values():
        parts = -(-len(pool) // GROUP_SIZE)
        for group in (pool[start::parts] for start in range(parts)):
            tasks.append((group, [_wrong_values(found[claim]) for claim in group]))
    return {
        claim: one
        for (group, _), chosen in zip(tasks, run(partial(_choose, count, seed), tasks), strict=True)
        for claim, one in zip(group, chosen, strict=True)
        if one
    }


def _wrong_values(donors: Donors) -> tuple[str, ...]:
    return (donors.wrong_value, donors.near_miss.value) if donors.near_miss else (donors.wrong_value,)


def _choose(count: int, seed: int, task: _Task) -> list[Distractors | None]:
    claims, wrong_values = task
    unsafe = could_answer(claims)
    # One sentence among reports would stand out as the claim, so the same writer's come first.
    ranks = np.random.default_rng(claims[0].draw(seed, "distractors")).random(unsafe.shape)
    ranks += ~equal([claim.writer for claim in claims])
    chosen: list[Distractors | None] = []
    for row, claim in enumerate(claims):
        texts: dict[str, None] = {}
        for at in np.argsort(ranks[row]).tolist():
            if not unsafe[row, at] and is_silent(claim, claims[at], wrong_values[row]):
                texts[claims[at].right[0]] = None
                if len(texts) == count:
                    break
        rng = claim.random(seed, "place")
        shuffled, place = rng.sample(list(texts), len(texts)), rng.randrange(count + 1)
        chosen.append(Distractors(shuffled[:place], shuffled[place:]) if len(texts) == count else None)
    return chosen
