"""From items to bundles without their pixels: screen, understand, stratify, write captions, find donors."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from xmc.builders.assembly import bundle_of
from xmc.builders.captions.claims import Claim, Writer
from xmc.builders.evidence.any_language import find_donors_in_any_language
from xmc.builders.evidence.distractors import Distractors, check_distractors, choose_distractors
from xmc.builders.evidence.lending import with_own_evidence
from xmc.builders.foils.donor_groups import Donors, find_donors
from xmc.builders.understanding import grouped, understand
from xmc.bundle import CONFLICT_TYPES, RECIPES, Bundle
from xmc.errors import XmcError
from xmc.io.records import without_cycle_collection
from xmc.item import Drop, Item
from xmc.parallel import Executor, MapFunction

if TYPE_CHECKING:
    from xmc.builders.covering.run import Covered, Coverer

_NEAR_MISS_IN_V = 4  # one bundle in this many
_WORTH_SPREADING = 6000  # items; below that, workers spend longer loading the dictionary than reading


class Draft(NamedTuple):
    bundle: Bundle
    item: Item
    foil: Item  # the item itself, if the foil is covered or blank
    covered: Covered | None = None


class Plan(NamedTuple):
    drafts: list[Draft]
    drops: list[Drop]
    writer_counts: dict[str, int]  # bundles, by who wrote their captions
    excluded: frozenset[str] = frozenset()  # the exclusions that named something


def plan(
    items: Sequence[Item],
    *,
    recipe: str = "paired",
    seed: int = 42,
    per_type: int | None = None,
    distractors: int = 0,
    writer: Writer | None = None,
    executor: Executor | None = None,
    coverer: Coverer | None = None,
    exclude: frozenset[str] = frozenset(),
) -> Plan:
    """The same content and seed give the same plan, whatever the items' ids and order.

    Without a `coverer` no image is touched, and every bundle is swapped.
    """
    check_recipe(recipe)
    check_distractors(distractors)
    run: MapFunction = executor.map if executor and len(items) > _WORTH_SPREADING else map
    splits, drops, excluded = understand(items, seed, exclude, run)
    if writer:
        writer([claim for members in splits.values() for claim in members])
    choices = _Choices(items, recipe, seed, distractors, coverer, run)
    drafts, writer_counts = [], Counter[str]()
    for split, members in {"train": [], **splits}.items():
        found, dropped = (
            _per_type(members, per_type, choices.assign)
            if per_type and split == "train"
            else choices.assign(members)
        )
        drafts += choices.drafts([claim for claim in members if claim in found], found)
        drops += dropped
        writer_counts.update(claim.writer for claim in found)
    drops.sort(key=lambda drop: drop.item.image)
    drops = [drop._replace(item=items[drop.item.image]) for drop in drops]
    return Plan(drafts, drops, dict(sorted(writer_counts.items())), excluded)


@dataclass
class _Choices:
    """Gives claims their foils, wrong values, near misses and distractors."""

    items: Sequence[Item]
    recipe: str
    seed: int
    distractors: int
    coverer: Coverer | None
    run: MapFunction
    covered: dict[Claim, Covered] = field(default_factory=dict)
    padding: dict[Claim, Distractors] = field(default_factory=dict)

    def assign(self, members: Sequence[Claim]) -> tuple[dict[Claim, Donors], list[Drop]]:
        """Covered where that is sound, and otherwise swapped."""
        found = self._cover(members, self.coverer) if self.coverer else {}
        wrong = self.coverer.contradicted(members) if self.coverer else {}
        swapped, drops = self._swap([claim for claim in members if claim not in found and claim not in wrong])
        found, drops = found | swapped, [*wrong.values(), *drops]
        if not self.distractors:
            return found, drops
        self.padding = choose_distractors(found, members, self.distractors, self.seed, self.run)
        drops += [Drop(claim.item, "too_few_distractors") for claim in found if claim not in self.padding]
        return {claim: found[claim] for claim in self.padding}, drops

    def _cover(self, members: Sequence[Claim], coverer: Coverer) -> dict[Claim, Donors]:
        from xmc.builders.covering.wrong_values import choose_wrong_values  # a preview does without it

        patched = coverer(members, [self.items[claim.item.image] for claim in members])
        wrong = choose_wrong_values({claim: one.cover for claim, one in patched.items()}, members, self.seed)
        self.covered = {claim: patched[claim] for claim in wrong}
        return {claim: Donors(*wrong[claim], None, claim) for claim in wrong}

    @without_cycle_collection()
    def _swap(self, claims: Sequence[Claim]) -> tuple[dict[Claim, Donors], list[Drop]]:
        seed, near_misses, run = self.seed, self.recipe != "paper", self.run
        found, drops = find_donors([one for one in claims if one.in_english], seed, near_misses, run)
        found, refused = with_own_evidence(found, seed, run)
        others = [claim for claim in claims if not claim.in_english]
        more, unserved = find_donors_in_any_language(others, seed, near_misses, run)
        return found | more, drops + refused + unserved

    @without_cycle_collection()
    def drafts(self, claims: Sequence[Claim], found: Mapping[Claim, Donors]) -> list[Draft]:
        """For claims that the last `assign` served."""
        # A row's own wrong value is there to be shown, so its V is never a near miss.
        free = {claim: one for claim, one in found.items() if one.near_miss and not claim.wrong_value}
        missing = {claim for place, claim in _numbered(claims, free) if place % _NEAR_MISS_IN_V == 0}
        drafts = []
        for claim in claims:
            donors, patched = found[claim], self.covered.get(claim)
            cover = patched.cover if patched else None
            bundle = bundle_of(claim, donors, claim in missing, cover, self.padding.get(claim))
            drafts.append(
                Draft(bundle, self.items[claim.item.image], self.items[donors.foil.item.image], patched)
            )
        return drafts


def check_recipe(recipe: str) -> None:
    if recipe not in RECIPES:
        raise XmcError(f"Unknown recipe {recipe!r}. Choose one of: {', '.join(RECIPES)}.")


def _numbered(members: Sequence[Claim], found: Mapping[Claim, Donors]) -> Iterator[tuple[int, Claim]]:
    """Served claims in order, each with its place among those of its type, from 1."""
    seen: Counter[str] = Counter()
    for claim in members:
        if claim in found:
            seen[claim.conflict_type] += 1
            yield seen[claim.conflict_type], claim


def _per_type(
    members: Sequence[Claim],
    wanted: int,
    assign: Callable[[Sequence[Claim]], tuple[dict[Claim, Donors], list[Drop]]],
) -> tuple[dict[Claim, Donors], list[Drop]]:
    """Donors come from as few spare claims as will do, so that the bundles kept still balance each other."""
    types = grouped(members, lambda claim: claim.conflict_type)
    tried = dict.fromkeys(CONFLICT_TYPES, wanted)
    while True:
        found, drops = assign(
            [claim for name in CONFLICT_TYPES for claim in types.get(name, [])[: tried[name]]]
        )
        supply = Counter(claim.conflict_type for claim in found)
        short = [name for name in CONFLICT_TYPES if supply[name] < wanted]
        spare = [name for name in CONFLICT_TYPES if tried[name] < len(types.get(name, []))]
        if not short:
            break
        if not spare:
            supplies = ", ".join(f"{name} has {supply[name]}" for name in short)
            raise XmcError(
                f"--per-type {wanted} needs {wanted} training bundles of each type, but {supplies}. "
                f"Ask for {min(supply[name] for name in short)} or fewer, add data, or leave the option out."
            )
        for name in [name for name in short if name in spare] or spare:
            tried[name] += tried[name] // 3 + 5
    kept = {claim: found[claim] for place, claim in _numbered(members, found) if place <= wanted}
    explained = {id(drop.item) for drop in drops}
    unused = [claim for claim in members if claim not in kept and id(claim.item) not in explained]
    return kept, drops + [Drop(claim.item, "beyond_per_type", claim.conflict_type) for claim in unused]
