"""Comparing an image on pixels with the few references that the search put forward."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from xmc.leakage.images.alignment import Fit, Warp
from xmc.leakage.images.fingerprints import Fingerprint
from xmc.leakage.images.verify import Frame, same_pixels

Placed = tuple[Frame, Frame, Warp]  # ours, theirs, and roughly how one lies on the other


class Trial(NamedTuple):
    aligned: list[tuple[Frame, Frame, Fit]]  # may be the same in every detail
    rough: list[Placed]  # may be the same but for an overlay

    def with_images(self, ours: Fingerprint, theirs: Mapping[str, Fingerprint]) -> Trial:
        """The same trial, of these fingerprints. `theirs` is by digest."""

        def restored[Place](pairs: list[tuple[Frame, Frame, Place]]) -> list[tuple[Frame, Frame, Place]]:
            return [
                (Frame(ours, one.number), Frame(theirs[other.image.digest], other.number), place)
                for one, other, place in pairs
            ]

        return Trial(restored(self.aligned), restored(self.rough))


class Match(NamedTuple):
    source: str | None  # the digest of the reference that the image copies
    nearly: tuple[str, ...] = ()  # those from which it differs only in one part or a few details


def judge(trial: Trial) -> Match:
    for ours, theirs, rough in trial.aligned:
        if same_pixels(ours, theirs, rough):
            return Match(theirs.image.digest)
    from xmc.leakage.images.likeness import Likeness, likeness  # OpenCV is slow to load

    nearly, tried = [], set()
    for ours, theirs, warp in [
        *trial.rough,
        *((one, other, fit.warp) for one, other, fit in trial.aligned[:1]),
    ]:
        if (attempt := (theirs.image.digest, placement(ours, theirs, warp))) not in tried:
            tried.add(attempt)
            found = likeness(ours, theirs, warp)
            if found == Likeness.COPY:
                return Match(theirs.image.digest)
            nearly += [theirs.image.digest] * (found == Likeness.NEARLY_SAME)
    return Match(None, tuple(dict.fromkeys(nearly)))


def placement(ours: Frame, theirs: Frame, warp: Warp) -> bytes:
    """Roughly where one whole image lies on the other, whichever of their frames were aligned."""
    between_wholes = theirs.in_whole() @ warp @ np.linalg.inv(ours.in_whole())
    return np.asarray((between_wholes[:2] * 25).round(), int).tobytes()
