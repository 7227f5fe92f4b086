"""The few references with which a suspect is compared on pixels, chosen by the grids alone.

Among charts or diagrams of one template a lookalike may be a sibling of the true source, so the references
are ranked under every crop, and again under the fitted alignment.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xmc.leakage.images.alignment import Fit, Floats, Warp
from xmc.leakage.images.fingerprints import Fingerprint
from xmc.leakage.images.tiles import agree, distances, unturned_grids
from xmc.leakage.images.trials import Placed, Trial, placement
from xmc.leakage.images.verify import Frame, Grids, align, frames_of, grids_of
from xmc.leakage.images.views import TURNS, describer, descriptors, spectra, turned, unit, views

_CLOSE = 0.85  # the cosine of two descriptors, under the best crop
# Limits on the work for one image.
_POSES = 4
_SHORTLIST = 400
_LEADS = 5
_SIBLINGS = 2
_COMPARISONS = 8
_OVERLAY_COMPARISONS = 3
_GRID_NOISE = 100


class Lead(NamedTuple):
    likeness: float
    frame: int  # of our image
    turn: int
    theirs: int  # a position in the index
    warp: Warp


class Suspect(NamedTuple):
    image: Fingerprint
    leads: list[Lead]  # by the whole image's hash
    poses: set[tuple[int, int]]  # by its tiles: a frame of ours, and a turn


class Shortlister:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self._frames = frames

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker computes the rest sooner than it would receive it."""
        return Shortlister, (self._frames,)

    @cached_property
    def _grids(self) -> Grids:
        return grids_of(self._frames)

    @cached_property
    def _descriptors(self) -> Floats:
        return descriptors(spectra(self._grids))

    def trial_among(self, image: Fingerprint, among: NDArray[np.intp]) -> Trial:
        """Against the frames at these positions alone."""
        our_spectra, known = spectra(grids_of(frames_of([image]))), self._descriptors[among]
        leads = list(self._leads(our_spectra, [], among, known))
        wholes = [
            (Frame(image, 0), self._frames[at], np.eye(3)) for at in among if not self._frames[at].number
        ]
        aligned = self._aligned(image, our_spectra, leads, among, known)
        return Trial(list(islice(aligned, _COMPARISONS)), [*wholes, *self._placed(image, leads[:1])])

    def trial(self, suspect: Suspect) -> Trial:
        image, hashed, poses = suspect
        hashed = sorted(hashed, key=lambda lead: -lead.likeness)
        trial = Trial([], list(islice(self._closest_but_for_overlays(image, poses), _OVERLAY_COMPARISONS)))
        if hashed and (
            hashed[0].likeness >= _CLOSE or any(align(*placed) for placed in self._placed(image, hashed[:2]))
        ):
            our_spectra, everything = spectra(grids_of(frames_of([image]))), np.arange(len(self._frames))
            leads = list(self._leads(our_spectra, hashed, everything, self._descriptors))
            trial.aligned.extend(
                islice(self._aligned(image, our_spectra, leads, everything, self._descriptors), _COMPARISONS)
            )
            trial.rough.extend(self._placed(image, sorted(leads, key=lambda lead: -lead.likeness)[:2]))
        return trial

    def _placed(self, image: Fingerprint, leads: Iterable[Lead]) -> list[Placed]:
        return [(Frame(image, lead.frame), self._frames[lead.theirs], lead.warp) for lead in leads]

    def _closest_but_for_overlays(
        self, image: Fingerprint, poses: Iterable[tuple[int, int]]
    ) -> Iterator[Placed]:
        """A tile may be a whole template's, so all references are ranked in each pose that one suggests."""
        ranked = []
        for number, turn in poses:
            ours = unturned_grids(grids_of([Frame(image, number)]), turn)
            apart = distances(ours, self._grids)
            closest = np.argsort(apart, kind="stable")[:_OVERLAY_COMPARISONS]
            ranked += [(apart[at], number, turn, at) for at in closest[agree(ours, self._grids[closest])]]
        for apart, number, turn, at in sorted(ranked):
            if apart <= 1.3 * min(ranked)[0] + _GRID_NOISE:
                yield Frame(image, number), self._frames[at], TURNS[turn]

    def _aligned(
        self,
        image: Fingerprint,
        our_spectra: Floats,
        leads: list[Lead],
        among: NDArray[np.intp],
        known: Floats,
    ) -> Iterator[tuple[Frame, Frame, Fit]]:
        """Each lead that fits, then the references that are closest under that fit. None comes twice."""
        seen = set()

        def attempt(ours: Frame, theirs: Frame, rough: Fit | None) -> Iterator[tuple[Frame, Frame, Fit]]:
            if rough and (key := (theirs.image.digest, placement(ours, theirs, rough.warp))) not in seen:
                seen.add(key)
                yield ours, theirs, rough

        for lead in leads:
            ours = Frame(image, lead.frame)
            if not (rough := align(ours, self._frames[lead.theirs], lead.warp)):
                continue
            yield from attempt(ours, self._frames[lead.theirs], rough)
            likeness = known.dot(unit(our_spectra[lead.frame] @ describer(np.linalg.inv(rough.warp))))
            close = np.flatnonzero((likeness >= _CLOSE) & (among != lead.theirs))
            for sibling in among[close[_largest(likeness[close], _SIBLINGS)]]:
                yield from attempt(
                    ours, self._frames[sibling], align(ours, self._frames[sibling], rough.warp)
                )

    def _leads(
        self, our_spectra: Floats, hashed: list[Lead], among: NDArray[np.intp], known: Floats
    ) -> Iterator[Lead]:
        """The hash's own best leads, then the best of each crop of our image."""
        yield from (lead for lead in hashed[:2] if lead.likeness >= _CLOSE)
        poses = list(product(range(len(our_spectra)), range(len(TURNS))))
        posed = np.array([turned(our_spectra[frame], TURNS[turn]) for frame, turn in poses])
        uncropped = descriptors(posed) @ known.T
        if hashed:
            promise = uncropped.max(axis=1)
            for lead in hashed:
                pose = poses.index((lead.frame, lead.turn))
                uncropped[pose, lead.theirs], promise[pose] = 1, max(promise[pose], lead.likeness)
            chosen = sorted({*_largest(promise, _POSES), 0})
            poses, posed, uncropped = [poses[at] for at in chosen], posed[chosen], uncropped[chosen]
        shortlist = _largest(uncropped.max(axis=0), _SHORTLIST)
        warps, describers = views()
        likeness = unit(posed @ describers).reshape(-1, known.shape[1]) @ known[shortlist].T
        # The centre may not show where an image was cut, as with long bars, so even crops get their own try.
        even = np.repeat([not warp[:2, 2].any() for warp in warps], len(poses))[:, None]
        chosen_cells: dict[tuple[int, int], None] = {}
        for scores, count in ((likeness, _LEADS), (likeness * even, 2)):
            chosen_cells |= {
                (int(scores[:, at].argmax()), at): None for at in _largest(scores.max(axis=0), count)
            }
        for row, at in chosen_cells:
            if likeness[row, at] >= _CLOSE:
                (frame, turn), view = poses[row % len(poses)], warps[row // len(poses)]
                warp = np.linalg.inv(TURNS[turn] @ view)
                yield Lead(likeness[row, at], frame, turn, among[shortlist[at]], warp)


def _largest(values: Floats, count: int) -> NDArray[np.intp]:
    return np.argsort(-values, kind="stable")[:count]
