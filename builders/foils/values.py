"""Wrong values: plausible, certainly wrong, and as often right elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz

from xmc.builders.captions.claims import Claim
from xmc.builders.foils import numbers
from xmc.builders.foils.assignment import exchange
from xmc.builders.foils.categories import FAMILIES, category_of, listed_in, well_known
from xmc.builders.foils.plausibility import is_usual, lending_costs, pool_of
from xmc.builders.language import vocabulary, words
from xmc.text.matching import mentions, normalize, same_value

_SPELLING_VARIANT = 70  # rapidfuzz's ratio
_MOST_SURPLUS = 2  # how much more often a value may be right than wrong in one group
_INVENTIONS = 30


@lru_cache(maxsize=1 << 16)
def _content_words(value: str) -> frozenset[str]:
    found = [word for word in normalize(value).split() if word not in ("www", "com", "org", "net", "http")]
    return frozenset(words.singular(word) for word in found if word not in words.FUNCTION_TAGS) or frozenset(
        found
    )


@lru_cache(maxsize=1 << 16)
def _families(value: str) -> frozenset[str]:
    plain = normalize(value)
    parts = (plain, *plain.split())
    return frozenset().union(
        *(table.get(part, ()) for table in (vocabulary.OVERLAPS, FAMILIES) for part in parts)
    )


def is_wrong(claim: Claim, value: str) -> bool:
    """Whether nothing that is known of the question or its image could make the value right."""
    item, kind, known = claim.item, claim.kind.name, claim.scene.texts
    if item.choices:
        return value in item.choices and value != claim.value and not same_value(value, claim.value)
    if kind == "whether":
        return not same_value(value, claim.value)
    if mentions(item.question, value) or (item.context and mentions(item.context, value)):
        return False
    if not all(numbers.far_apart(kind, value, answer) for answer in (claim.value, *claim.aliases)):
        return False
    plain = normalize(value)
    if plain in known or any(same_value(value, answer) for answer in set(item.answers)):
        return False
    if claim.kind.family == "figure":
        return not any(mentions(text, value) for text in claim.scene.figures.splitlines())
    if kind in vocabulary.CLOSED_VALUES:
        families = {family for family in _families(value) if family.startswith(f"{kind}:")}
        return not any(families & _families(text) for text in (claim.value, *known))
    if any(_families(value) & _families(answer) for answer in set(item.answers)):
        return False
    own_words = _content_words(value) - _content_words(item.question)  # a pet shop is no joke shop
    if any(own_words & _content_words(answer) for answer in set(item.answers)):
        return False
    if len(plain) > 3 and any(fuzz.ratio(plain, text, score_cutoff=_SPELLING_VARIANT) for text in known):
        return False
    squeezed, right = plain.replace(" ", ""), normalize(claim.value).replace(" ", "")
    if min(len(squeezed), len(right)) > 2 and (squeezed in right or right in squeezed):
        return False
    return not own_words.issubset(known)


def _serves(claim: Claim, value: str) -> bool:
    is_phrase = claim.kind.name == "brand" and re.match("an? ", value)  # "the a Hamilton watch brand"
    return not is_phrase and is_usual(claim, value) and is_wrong(claim, value)


def _candidates(
    claim: Claim, others: list[str], listed: Sequence[str], surplus: Counter[str], seed: int
) -> Iterator[str]:
    """Values for a claim that no ring serves: those that have been right most often come first."""
    rng, kind = claim.random(seed, "value"), claim.kind.name
    if claim.item.choices or kind in vocabulary.CLOSED_VALUES:
        values = list(claim.item.choices) or [
            _in_case_of(claim.value, value) for value in vocabulary.CLOSED_VALUES[kind]
        ]
        rng.shuffle(values)
        yield from sorted(values, key=lambda value: -surplus[normalize(value)])
    elif claim.kind.family == "figure":
        invented = [numbers.invent(kind, claim.value, rng) for _ in range(_INVENTIONS)]
        yield from sorted(invented, key=lambda value: numbers.shape(value) != numbers.shape(claim.value))
    else:
        yield from others
        yield from (_in_case_of(claim.value, value) for value in rng.sample(listed, len(listed)))


def _lent_to(claim: Claim, value: str) -> str:
    """The value in the claim's own case: one category may be asked for as a brand or as a kind of thing."""
    return _in_case_of(claim.value, value) if listed_in(value) and category_of(claim) else value


def _in_case_of(model: str, value: str) -> str:
    if model.islower() == value.islower():
        return value
    return value.lower() if model.islower() else value.upper() if set(model) <= set("IVX") else value.title()


class WrongValues:
    """Chooses the wrong values of one donor group, again for each smaller part of it that survives."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._solved: dict[tuple[Claim, ...], dict[Claim, str]] = {}

    def choose(self, claims: Sequence[Claim]) -> dict[Claim, str]:
        pools = defaultdict(list)
        for claim in claims:
            pools[pool_of(claim)].append(claim)
        chosen: dict[Claim, str] = {}
        for pool in map(tuple, pools.values()):
            if pool not in self._solved:
                self._solved[pool] = self._solve(pool)
            chosen |= self._solved[pool]
        return chosen

    def _solve(self, pool: Sequence[Claim]) -> dict[Claim, str]:
        costs, rng = lending_costs(pool), np.random.default_rng(pool[0].draw(self._seed, "ring"))
        donors = exchange(costs, rng, lambda row, donor: _serves(pool[row], pool[donor].value)).tolist()
        chosen = {
            claim: _lent_to(claim, pool[donor].value)
            for claim, donor in zip(pool, donors, strict=True)
            if donor >= 0
        }
        has_known = any(listed_in(claim.value) for claim in pool)
        left = [row for row, donor in enumerate(donors) if donor < 0]
        owed = Counter(normalize(pool[row].value) for row in left)
        surplus: Counter[str] = Counter()
        for row in left:
            claim, right = pool[row], normalize(pool[row].value)
            if surplus[right] >= _MOST_SURPLUS:
                continue
            others = [
                _lent_to(claim, pool[at].value)
                for at in np.argsort(costs[row], kind="stable")
                if costs[row, at] < np.inf
            ]
            # Among made-up names such as "Falcon", a real one would always be the wrong one.
            is_made_up = claim.kind.name == "brand" and not has_known and words.is_word(claim.value.lower())
            listed = () if is_made_up else well_known(claim)
            for value in _candidates(claim, others, listed, owed, self._seed):
                if surplus[wrong := normalize(value)] > -_MOST_SURPLUS and _serves(claim, value):
                    chosen[claim] = value
                    surplus[right] += 1
                    surplus[wrong] -= 1
                    owed[wrong] -= 1
                    break
        return chosen
