"""Wrong values: plausible, certainly wrong, and as often right elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz

from xmc.builders.claims import Claim
from xmc.builders.foils import figures
from xmc.builders.foils.exchange import Costs, equal, exchange, overlap
from xmc.builders.language import vocabulary, words
from xmc.builders.subjects import Scene
from xmc.matching import mentions, normalize, same_value

# A beer's brand is no plausible brand for a phone, while any sponsor may stand in for another.
_TIED_TO_SUBJECT = frozenset({"brand", "type", "model", "flavor"})
_SPELLING_VARIANT = 70  # rapidfuzz's ratio
_MOST_SURPLUS = 2  # how much more often a value may be right than wrong in one group
_INVENTIONS = 30


def pool_of(claim: Claim) -> tuple[str, str]:
    """Claims of one pool can lend each other their values."""
    kind = claim.kind
    if claim.item.choices:
        return "option", kind.attribute
    if kind.family == "figure":
        return kind.name, figures.shape(claim.value)
    if kind.name == "letter":
        return kind.name, re.sub(r"\w", "a", claim.value)
    if kind.name in _TIED_TO_SUBJECT:
        return kind.name, min(claim.subject.domains or claim.subject.nouns, key=_products_first, default="")
    return kind.name, "one word" if kind.name == "word" and " " not in claim.value else ""


def _products_first(domain: str) -> tuple[bool, bool, str]:
    return domain in vocabulary.COMMON_DOMAINS, domain in ("container", "appliance"), domain


@lru_cache(maxsize=1 << 16)
def _content_words(value: str) -> frozenset[str]:
    found = normalize(value).split()
    return frozenset(words.singular(word) for word in found if word not in words.FUNCTION_TAGS) or frozenset(
        found
    )


@lru_cache(maxsize=1 << 16)
def _families(value: str) -> frozenset[str]:
    plain = normalize(value)
    return frozenset().union(*(vocabulary.OVERLAPS.get(part, ()) for part in (plain, *plain.split())))


def is_wrong(claim: Claim, value: str, scene: Scene) -> bool:
    """Whether nothing that is known of the question or its picture could make the value right."""
    item, kind = claim.item, claim.kind.name
    if item.choices:
        return value in item.choices and value != claim.value and not same_value(value, claim.value)
    if kind == "whether":
        return not same_value(value, claim.value)
    if mentions(item.question, value) or (item.context and mentions(item.context, value)):
        return False
    if not all(figures.far_apart(kind, value, answer) for answer in (claim.value, *claim.aliases)):
        return False
    plain = normalize(value)
    known = {normalize(text) for text in scene.texts}
    if plain in known or any(same_value(value, answer) for answer in set(item.answers)):
        return False
    if claim.kind.family == "figure":
        return not any(mentions(text, value) for text in scene.texts if any(map(str.isdigit, text)))
    if not _families(value).isdisjoint(_families(claim.value)):
        return False
    if kind in vocabulary.CLOSED_VALUES:
        return not any(_families(value) & _families(text) for text in scene.texts)
    if any(_content_words(value) & _content_words(answer) for answer in set(item.answers)):
        return False
    if len(plain) > 3 and any(fuzz.ratio(plain, text, score_cutoff=_SPELLING_VARIANT) for text in known):
        return False
    squeezed, right = plain.replace(" ", ""), normalize(claim.value).replace(" ", "")
    if min(len(squeezed), len(right)) > 2 and (squeezed in right or right in squeezed):
        return False
    return not _content_words(value) <= known


def _costs(pool: Sequence[Claim]) -> Costs:
    """How implausible each column's value is for each row's question."""
    first = pool[0]
    costs = np.where(
        equal([claim.item.picture for claim in pool]) | equal([normalize(claim.value) for claim in pool]),
        np.inf,
        0,
    )
    if first.item.choices:
        return np.where(
            overlap([claim.item.choices for claim in pool], [[claim.value] for claim in pool]), costs, np.inf
        )
    groups = [claim.subject.groups or claim.subject.nouns for claim in pool]
    other_group = ~overlap(groups, groups)
    costs += 3 * other_group + 2 * ~equal([claim.kind.attribute for claim in pool])
    if first.kind.family == "figure":
        sizes = np.array([figures.size(first.kind.name, claim.value) for claim in pool])
        gaps = np.abs(np.subtract.outer(sizes, sizes))
        return np.where(gaps > 1, np.inf, costs + 2 * gaps)
    lengths = np.log2([len(claim.value.split()) for claim in pool])
    gaps = np.abs(np.subtract.outer(lengths, lengths))
    costs += 3 * gaps + 4 * ~equal([claim.value.islower() for claim in pool])
    if first.kind.name == "type":
        costs[other_group] = np.inf
    return np.where(gaps > 1.6, np.inf, costs)


def _candidates(claim: Claim, surplus: Counter[str], seed: int) -> Iterator[str]:
    """Values for a claim that no ring serves: those that have been right most often come first."""
    rng, kind = claim.random(seed, "value"), claim.kind.name
    if claim.item.choices or kind in vocabulary.CLOSED_VALUES:
        values = list(claim.item.choices) or [
            _cased_like(claim.value, value) for value in vocabulary.CLOSED_VALUES[kind]
        ]
        rng.shuffle(values)
        yield from sorted(values, key=lambda value: -surplus[normalize(value)])
    elif claim.kind.family == "figure":
        invented = [figures.invent(kind, claim.value, rng) for _ in range(_INVENTIONS)]
        yield from sorted(invented, key=lambda value: figures.shape(value) != figures.shape(claim.value))


def _cased_like(model: str, value: str) -> str:
    return value if model.islower() else value.title()


class WrongValues:
    """Chooses the wrong values of one donor group, again for each smaller part of it that survives."""

    def __init__(self, scenes: Mapping[str, Scene], seed: int) -> None:
        self._scenes, self._seed = scenes, seed
        self._solved: dict[tuple[Claim, ...], dict[Claim, str]] = {}

    def choose(self, claims: Sequence[Claim]) -> dict[Claim, str]:
        pools = defaultdict(list)
        for claim in claims:
            pools[pool_of(claim)].append(claim)
        chosen: dict[Claim, str] = {}
        for pool in map(tuple, pools.values()):
            if pool not in self._solved:
                self._solved[pool] = self._fill_gaps(pool, self._lend(pool))
            chosen |= self._solved[pool]
        return chosen

    def _is_wrong(self, claim: Claim, value: str) -> bool:
        return is_wrong(claim, value, self._scenes[claim.item.picture])

    def _lend(self, pool: Sequence[Claim]) -> dict[Claim, str]:
        if len(pool) < 2:
            return {}
        rng = np.random.default_rng(pool[0].draw(self._seed, "ring"))
        donors = exchange(_costs(pool), rng, lambda row, donor: self._is_wrong(pool[row], pool[donor].value))
        return {claim: pool[donor].value for claim, donor in zip(pool, donors, strict=True) if donor >= 0}

    def _fill_gaps(self, pool: Sequence[Claim], chosen: dict[Claim, str]) -> dict[Claim, str]:
        left = [claim for claim in pool if claim not in chosen]
        owed = Counter(normalize(claim.value) for claim in left)
        surplus: Counter[str] = Counter()
        for claim in left:
            right = normalize(claim.value)
            if surplus[right] >= _MOST_SURPLUS:
                continue
            usable = (
                value
                for value in _candidates(claim, owed, self._seed)
                if surplus[normalize(value)] > -_MOST_SURPLUS
            )
            if wrong := next((value for value in usable if self._is_wrong(claim, value)), None):
                chosen[claim] = wrong
                surplus[right] += 1
                surplus[normalize(wrong)] -= 1
                owed[normalize(wrong)] -= 1
        return chosen
