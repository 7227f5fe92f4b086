"""From items to each split's claims, with their conflict types and frames, on all workers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import batched

from xmc.builders.captions.claims import Claim, read_claims
from xmc.builders.captions.frames import CaptionFrame, with_opening
from xmc.builders.foils.rewording import reworded
from xmc.builders.stratify import assign_types
from xmc.io.records import without_cycle_collection
from xmc.item import Drop, Item
from xmc.parallel import MapFunction

_BATCH = 500  # images


@without_cycle_collection()
def understand(
    items: Sequence[Item], seed: int, exclude: frozenset[str], run: MapFunction
) -> tuple[dict[str, list[Claim]], list[Drop], frozenset[str]]:
    """The claims by split in a seeded order, the drops, and the exclusions that named an item.

    In both claims and drops an item's place stands in for its image, which workers have no use for.
    """
    light = [item.with_image(at) for at, item in enumerate(items)]
    images = grouped(light, lambda item: item.picture or item.id).values()
    verdicts = [
        (_without_copy(verdict, light), class_frame)
        for batch in run(partial(_read, seed), batched(images, _BATCH, strict=False))
        for verdict, class_frame in batch
    ]
    claims, drops, excluded = _sift((verdict for verdict, _ in verdicts), exclude)
    claims.sort(key=lambda claim: claim.draw(seed, "order"))
    splits = grouped(claims, lambda claim: claim.item.split or "")
    for members in splits.values():
        assign_types(members)
    for claim, class_frame in verdicts:
        if isinstance(claim, Claim) and class_frame and claim.conflict_type == "granularity":
            claim.frame = class_frame
    return splits, drops, excluded


@without_cycle_collection()
def _read(seed: int, images: Sequence[Sequence[Item]]) -> list[tuple[Claim | Drop, CaptionFrame | None]]:
    """Each verdict with its frame for a granularity conflict, since types are given out only later."""

    def frame(claim: Claim, clauses: Sequence[str]) -> CaptionFrame:
        clause = reworded(clauses[claim.draw(seed, "clause") % len(clauses)], claim, seed)
        return with_opening(clause, claim.draw(seed, "opening"))

    verdicts = read_claims(images)
    claims = [one for one in verdicts if isinstance(one, Claim) and one.in_english]
    for claim in claims:
        claim.frame = frame(claim, claim.clauses)
    return [
        (one, frame(one, one.rules) if isinstance(one, Claim) and one.rules else None) for one in verdicts
    ]


def _without_copy(verdict: Claim | Drop, items: Sequence[Item]) -> Claim | Drop:
    """What comes from a worker brings its own copy of the item, which would double their memory."""
    if (item := items[verdict.item.image]) != verdict.item:
        return verdict
    if isinstance(verdict, Drop):
        return verdict._replace(item=item)
    verdict.item = item
    return verdict


def _sift(
    verdicts: Iterable[Claim | Drop], exclude: frozenset[str]
) -> tuple[list[Claim], list[Drop], frozenset[str]]:
    """An excluded claim lends nothing."""
    claims, drops, excluded = [], [], set()
    for verdict in verdicts:
        names = [f"{verdict.item.source}:{verdict.item.id}"]
        names += [f"xmc-{verdict.key}"] if isinstance(verdict, Claim) else []
        excluded.update(named := sorted(exclude.intersection(names)))
        if isinstance(verdict, Drop):
            drops.append(verdict)
        elif named:
            drops.append(Drop(verdict.item, "excluded", named[0]))
        else:
            claims.append(verdict)
    return claims, drops, frozenset(excluded)


def grouped[Member](members: Iterable[Member], key: Callable[[Member], str]) -> dict[str, list[Member]]:
    parts = defaultdict(list)
    for member in members:
        parts[key(member)].append(member)
    return dict(sorted(parts.items()))
