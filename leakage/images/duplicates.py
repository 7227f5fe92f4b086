"""Which files show the same image, so that none is in two splits or serves as its own foil."""

from collections.abc import Iterator, Sequence
from itertools import batched, compress

import numpy as np
from numpy.typing import NDArray

from xmc.leakage.images.alignment import Floats
from xmc.leakage.images.fingerprints import Fingerprint, Thumbnail
from xmc.leakage.images.verify import Frame, align, frames_of, grids_of, same_pixels
from xmc.leakage.images.views import descriptors, spectra
from xmc.parallel import MapFunction, map_in_batches

_TREES = 5
_LEAF = 200
_NEAREST = 2
_PAIRS_IN_A_TASK = 200
_MIN_LIKENESS = 0.95  # the cosine of two descriptors
_GRID_LIMIT = 16  # grey levels; copies that lie on each other differ by far less


def identify_images(fingerprints: Sequence[Fingerprint], run: MapFunction = map) -> list[str]:
    """A name for each fingerprint, shared by re-encoded, resized and padded copies. Order plays no part.

    A mirrored or cropped image keeps its own name: in a diagram, either can change the answer.
    """
    by_thumbnail: dict[Thumbnail, Fingerprint] = {}
    for one in sorted(fingerprints):
        by_thumbnail.setdefault(one.thumbnail, one)
    parents = {one.digest: one.digest for one in by_thumbnail.values()}

    def name(digest: str) -> str:
        while parents[digest] != digest:
            parents[digest] = parents[parents[digest]]
            digest = parents[digest]
        return digest

    pairs = _close_pairs(frames_of(by_thumbnail.values()))
    for pair in compress(pairs, map_in_batches(run, _are_copies, pairs, _PAIRS_IN_A_TASK)):
        first, second = sorted(name(frame.image.digest) for frame in pair)
        parents[second] = first
    return [name(by_thumbnail[one.thumbnail].digest) for one in fingerprints]


def _are_copies(pair: tuple[Frame, Frame]) -> bool:
    rough = align(*pair, np.eye(3))
    return bool(rough and rough.error <= _GRID_LIMIT and same_pixels(*pair, rough))


def _close_pairs(frames: list[Frame]) -> list[tuple[Frame, Frame]]:
    """Each frame with its nearest neighbours in a forest of random splits."""
    if not frames:
        return []
    parts = batched(frames, 4096, strict=False)  # spectra are the largest of the three
    points = np.concatenate([descriptors(spectra(grids_of(part))) for part in parts])
    random = np.random.RandomState(0)
    pairs: set[tuple[int, int]] = set()
    for _ in range(_TREES if len(frames) > _LEAF else 1):
        for leaf in _leaves(points, np.arange(len(frames)), random):
            likeness = points[leaf] @ points[leaf].T
            np.fill_diagonal(likeness, 0)
            for row in np.flatnonzero(likeness.max(axis=1) >= _MIN_LIKENESS):
                nearest = np.argsort(-likeness[row], kind="stable")[:_NEAREST]
                close = leaf[nearest[likeness[row, nearest] >= _MIN_LIKENESS]]
                pairs.update((min(leaf[row], other), max(leaf[row], other)) for other in close)
    both = ((frames[ours], frames[theirs]) for ours, theirs in sorted(pairs))
    return [(ours, theirs) for ours, theirs in both if ours.image is not theirs.image]


def _leaves(
    points: Floats, members: NDArray[np.intp], random: np.random.RandomState
) -> Iterator[NDArray[np.intp]]:
    """Halves the members along the line through two of them, which parts even images of one template."""
    if len(members) <= _LEAF:
        yield members
        return
    first, second = points[members[random.randint(len(members), size=2)]]
    order = np.argsort(points[members] @ (first - second), kind="stable")
    for half in np.array_split(members[order], 2):
        yield from _leaves(points, half, random)
