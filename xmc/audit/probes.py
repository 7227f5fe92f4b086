"""The probes: each tries to tell two conditions apart from one part of the evidence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from xmc.audit import features
from xmc.audit.fitting import (
    Floats,
    Integers,
    also_within,
    assign_folds,
    feature_matrix,
    held_out_scores,
    numbered,
)
from xmc.bundle import CONDITIONS, Bundle

A, V, T, N = range(len(CONDITIONS))

# The features of each bundle's original and foil, by bundle id.
Pictures = Mapping[str, tuple[Sequence[str], Sequence[str]]]


class TextProbe(NamedTuple):
    title: str
    see: Callable[[str, str], Iterable[str]]  # of a caption and its value
    right: int
    wrong: int


TEXT_PROBES = {
    "caption_right_wrong": TextProbe("Caption alone, right against wrong", features.wording, A, V),
    "caption_t_n": TextProbe("Caption alone, T against N", features.wording, T, N),
    "value_right_wrong": TextProbe("Value alone, right against wrong", features.spelling, A, V),
    "value_t_n": TextProbe("Value alone, T against N", features.spelling, T, N),
    "format_right_wrong": TextProbe("Lengths and formats, right against wrong", features.form, A, V),
    "format_t_n": TextProbe("Lengths and formats, T against N", features.form, T, N),
}
TITLES = {
    **{name: probe.title for name, probe in TEXT_PROBES.items()},
    "image": "Image alone, original against foil",
}


@dataclass(frozen=True)
class Scored:
    """Held-out scores of all the right examples, then of the wrong ones."""

    scores: Floats
    # The bundle that each example counts under. A borrowed caption or picture counts under its lender:
    # among one skill's bundles the foils are of other subjects by design, which no model could exploit.
    homes: Integers

    @property
    def positive(self) -> NDArray[np.bool_]:
        return np.arange(len(self.scores)) < len(self.scores) // 2


class Prober:
    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self.bundles = bundles
        self.folds = assign_folds([bundle["donor_group"] for bundle in bundles])
        self.own = np.arange(len(bundles))

    def text_probes(self) -> dict[str, Scored]:
        homes = {wrong: self._caption_homes(wrong) for wrong in (V, N)}
        # A contradiction keeps A's frame, so the skill tells the probe nothing new about the question.
        skills = numbered(bundle["skill"] or bundle["conflict_type"] for bundle in self.bundles)
        strata = np.where([bundle["v_kind"] == "contradiction" for bundle in self.bundles], skills, -1)
        # Most captions are shown more than once, so each distinct one is read once.
        shown = [
            (one["caption"], one["text_answer"]) for bundle in self.bundles for one in bundle["conditions"]
        ]
        rows, distinct = numbered(shown).reshape(-1, len(CONDITIONS)), dict.fromkeys(shown)
        scored = {}
        for see, probes in groupby(TEXT_PROBES.items(), lambda named: named[1].see):
            matrix = feature_matrix(starmap(see, distinct))
            for name, probe in probes:
                examples = matrix[rows[:, [probe.right, probe.wrong]].T.ravel()]
                if probe.wrong == V:
                    examples = also_within(np.tile(strata, 2), examples)
                scored[name] = self._fit(examples, self.own, homes[probe.wrong])
        return scored

    def image_probe(self, pictures: Pictures) -> Scored:
        shown = [index for index, bundle in enumerate(self.bundles) if bundle["bundle_id"] in pictures]
        owner = {
            f"{self.bundles[index]['source']}:{self.bundles[index]['source_id']}": index for index in shown
        }
        homes = [owner.get(self.bundles[index]["foil_source_id"], index) for index in shown]
        examples = [pictures[self.bundles[index]["bundle_id"]][side] for side in (0, 1) for index in shown]
        return self._fit(
            feature_matrix(examples), np.array(shown, dtype=np.int64), np.array(homes, dtype=np.int64)
        )

    def question_probes(self) -> tuple[Scored, Scored]:
        """T against N given the question: by a fitted probe, and by word overlap alone."""
        pairs = [(bundle, bundle["conditions"][position]) for position in (T, N) for bundle in self.bundles]
        overlap = Scored(np.array([features.word_overlap(*pair) for pair in pairs]), np.tile(self.own, 2))
        if not self.folds.any():  # one donor group leaves nothing to fit on
            return overlap, overlap
        return self._fit(feature_matrix(starmap(features.relation, pairs)), self.own, self.own), overlap

    def _fit(self, examples: sparse.csr_array, members: Integers, wrong_homes: Integers) -> Scored:
        positive = np.repeat([True, False], len(members))
        scores = held_out_scores(examples, positive, np.tile(self.folds[members], 2))
        return Scored(scores, np.concatenate([members, wrong_homes]))

    def _caption_homes(self, position: int) -> Integers:
        """For a borrowed caption, the bundle of its donor group that has it, or the nearest in subject."""
        owners: dict[str, dict[str | frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, bundle in enumerate(self.bundles):
            right = bundle["conditions"][T]
            for key in (right["caption"], features.subject(right)):
                owners[bundle["donor_group"]][key].append(index)
        turns = {group: {key: cycle(found[key]) for key in found} for group, found in owners.items()}
        homes = self.own.copy()
        for index, bundle in enumerate(self.bundles):
            wrong, lenders = bundle["conditions"][position], turns[bundle["donor_group"]]
            about, own = features.subject(wrong), features.subject(bundle["conditions"][T])
            if (position == V and bundle["v_kind"] == "contradiction") or (about and about == own):
                continue
            key = wrong["caption"] if wrong["caption"] in lenders else about
            if key not in lenders:
                subjects = (other for other in lenders if isinstance(other, frozenset))
                key = max((own, *subjects), key=lambda other: len(about & other) / (len(about | other) or 1))
            if key != own:
                homes[index] = next(lenders[key])
        return homes
