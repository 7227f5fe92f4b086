"""Finding copies of reference images: re-encoded, resized, padded, mirrored, turned, cropped or marked.

Hashes tell which images look like some reference; most look like none. Each suspect then gets a shortlist of
references, with which it is compared on pixels.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from xmc.leakage.images.fingerprints import Fingerprint
from xmc.leakage.images.hash_index import near_hashes
from xmc.leakage.images.shortlist import Lead, Shortlister, Suspect
from xmc.leakage.images.tiles import TileIndex
from xmc.leakage.images.trials import Match, judge
from xmc.leakage.images.verify import Grids, frames_of, grids_of
from xmc.leakage.images.views import TURNS, hashes, hashes_of_views, spectra, turn_describers, unit, views
from xmc.parallel import Executor, MapFunction, map_in_batches

_MAX_DISTANCE = 14  # bits of 64
_LOOKALIKE = 0.62  # the cosine of two descriptors, as the hash paired them
# At a time, to bound memory.
_INDEXED_FRAMES, _IMAGES = 20_000, 50_000
# In one worker's task.
_HASHED_FRAMES, _SUSPECTS, _TRIALS = 2500, 100, 50


class ImageIndex:
    def __init__(self, fingerprints: Iterable[Fingerprint], executor: Executor | None = None) -> None:
        self._run: MapFunction = executor.map if executor else map
        self._images = {one.digest: one for one in fingerprints}
        self._frames = frames_of(map(Fingerprint.without_thumbnail, self._images.values()))
        self._grids = grids_of(self._frames)
        self._positions: dict[str, list[int]] = {}
        for position, frame in enumerate(self._frames):
            self._positions.setdefault(frame.image.digest, []).append(position)

    def find_matches(self, fingerprints: Iterable[Fingerprint]) -> dict[str, Match]:
        """By digest, for each image that looks like some indexed one."""
        distinct = {one.digest: one for one in fingerprints}
        matches = {digest: Match(digest) for digest in distinct if digest in self._positions}
        unknown = [one for digest, one in distinct.items() if digest not in matches and one.frames]
        for some in batched(unknown if self._frames else (), _IMAGES, strict=False):
            if not (suspects := self._suspects(some)):
                continue
            size = _SUSPECTS + len(self._frames) // 100  # each task carries the index
            shortlists = map_in_batches(self._run, self._shortlister.trial, suspects, size)
            trials = {
                image.digest: trial.with_images(distinct[image.digest], self._images)
                for (image, _, _), trial in zip(suspects, shortlists, strict=True)
                if trial.aligned or trial.rough
            }
            matches |= zip(trials, map_in_batches(self._run, judge, trials.values(), _TRIALS), strict=True)
        return matches

    def match_among(self, image: Fingerprint, digests: Iterable[str]) -> Match:
        """How this image stands to a few indexed ones. The hashes play no part in this."""
        among = np.array([position for digest in digests for position in self._positions[digest]])
        return judge(self._shortlister.trial_among(image, among).with_images(image, self._images))

    @cached_property
    def _shortlister(self) -> Shortlister:
        return Shortlister(self._frames)

    @cached_property
    def _tiles(self) -> TileIndex:
        return TileIndex(self._grids)

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        parts = np.array_split(self._grids, 1 + len(self._grids) // _HASHED_FRAMES)
        return np.concatenate(list(self._run(hashes_of_views, parts)))

    def _suspects(self, images: Sequence[Fingerprint]) -> list[Suspect]:
        frames = frames_of(images)
        grids, leads, poses = grids_of(frames), defaultdict(list), defaultdict(set)
        for at, likeness, turn, theirs, view in self._lookalikes(grids):
            warp = views()[0][view] @ TURNS[turn].T
            leads[frames[at].image.digest].append(Lead(likeness, frames[at].number, turn, theirs, warp))
        for at, turn in self._tiles.mostly_alike(grids, self._run):
            poses[frames[at].image.digest].add((frames[at].number, turn))
        return [
            Suspect(one.without_thumbnail(), leads[one.digest], poses[one.digest])
            for one in images
            if one.digest in leads or one.digest in poses
        ]

    def _lookalikes(self, grids: Grids) -> Iterator[tuple[int, float, int, int, int]]:
        """Our grid's position, the likeness, our turn, their frame's position, and their view."""
        _, describers = views()
        our_spectra = spectra(grids)
        queries = hashes(our_spectra, turn_describers()).ravel()
        for start in range(0, len(self._frames), _INDEXED_FRAMES):
            part = np.s_[start : start + _INDEXED_FRAMES]
            their_spectra = spectra(self._grids[part])
            query, entry = near_hashes(queries, self._hashes[part].ravel(), _MAX_DISTANCE, self._run)
            (ours, turns), (theirs, seen) = np.divmod(query, len(TURNS)), np.divmod(entry, len(describers))
            for view, turn in set(zip(seen.tolist(), turns.tolist(), strict=True)):
                hits = np.flatnonzero((seen == view) & (turns == turn))
                asked = unit(our_spectra[ours[hits]] @ turn_describers()[turn])
                likeness = (asked * unit(their_spectra[theirs[hits]] @ describers[view])).sum(axis=1)
                for at in np.flatnonzero(likeness >= _LOOKALIKE):
                    yield ours[hits[at]], likeness[at], turn, start + theirs[hits[at]], view
