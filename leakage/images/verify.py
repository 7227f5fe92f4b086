"""Whether two images are the same, decided on their pixels once one is aligned with the other.

Compression and resizing leave small errors along every edge. Another name, digit or dot on a shared template
leaves a large error in one place. So the largest error is judged against the typical one.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from xmc.io.images import open_image
from xmc.leakage.images.alignment import Fit, Floats, Warp, fit, laplacian, to_pixels
from xmc.leakage.images.fingerprints import GRID, Fingerprint, Thumbnail

Grids = NDArray[np.uint8]

MIN_OVERLAP = 0.55  # of each image's area
COARSE_SIDE = 96
RIM = 3  # pixels that blurring has mixed with whatever lay outside
_SPARSE = 0.06  # share of pixels on edges
_PLAINLY_SAME, _PLAINLY_DIFFERENT = 24, 50  # grey levels, without a blur
# In grey levels, after a blur of one pixel.
_GRID_LIMIT = 45
_COARSE_LIMIT = 36
_COLOUR_LIMIT = 32
_DETAIL_FLOOR, _DETAIL_PER_NOISE, _DETAIL_LIMIT = 8, 7, 48


class Frame(NamedTuple):
    """A whole image, or its content without the margins."""

    image: Fingerprint
    number: int

    def grid(self) -> Floats:
        cells = np.frombuffer(self.image.grids, np.uint8, GRID * GRID, self.number * GRID * GRID)
        return cells.reshape(GRID, GRID).astype(np.float32)

    def size(self) -> NDArray[np.float64]:
        left, top, right, bottom = self.image.frames[self.number]
        return np.array([right - left, bottom - top])

    def in_whole(self) -> Warp:
        """The map from this frame to the whole image."""
        (left, top, right, bottom), (*_, width, height) = (
            self.image.frames[self.number],
            self.image.frames[0],
        )
        across, down = (left + right) / width - 1, (top + bottom) / height - 1
        return np.array([[(right - left) / width, 0, across], [0, (bottom - top) / height, down], [0, 0, 1]])

    def blurred(self, size: NDArray[np.float64], mode: str) -> Image.Image:
        width, height = (max(4 * RIM, round(side)) for side in size)
        box = self.image.frames[self.number]
        image = _decoded(self.image.thumbnail, mode).resize((width, height), Image.Resampling.BICUBIC, box)
        return image.filter(ImageFilter.GaussianBlur(1))


def frames_of(fingerprints: Iterable[Fingerprint]) -> list[Frame]:
    return [Frame(image, number) for image in fingerprints for number in range(len(image.frames))]


def grids_of(frames: Sequence[Frame]) -> Grids:
    cells = GRID * GRID
    joined = b"".join(image.grids[number * cells : (number + 1) * cells] for image, number in frames)
    return np.frombuffer(joined, np.uint8).reshape(-1, GRID, GRID)


def align(ours: Frame, theirs: Frame, guess: Warp) -> Fit | None:
    """The fit of the two grids, or None if even they are far apart. It decodes nothing."""
    rough = fit(ours.grid(), theirs.grid(), guess)
    return rough if rough and rough.error <= _GRID_LIMIT else None


def same_pixels(ours: Frame, theirs: Frame, rough: Fit) -> bool:
    """Whether no detail differs, at the resolution that both images have."""
    if (verdict := _plain_verdict(ours.image, theirs.image, rough)) is not None:
        return verdict
    first, second = (
        image.convert("YCbCr") for image in at_one_scale(ours, theirs, rough.warp, "RGB", COARSE_SIDE)
    )
    coarse = fit(levels_of(first), levels_of(second), rough.warp)
    if not coarse or coarse.error > _COARSE_LIMIT or not _same_colours(first, second, coarse.warp):
        return False
    first, second = at_one_scale(ours, theirs, rough.warp, "L")
    fine = fit(levels_of(first), levels_of(second), coarse.warp)
    if not fine or fine.error > _DETAIL_LIMIT or is_reshaped(ours, theirs, fine.warp, levels_of(first)):
        return False
    return _same_details(first, second, fine)


def at_one_scale(
    ours: Frame, theirs: Frame, warp: Warp, mode: str, longest: float = np.inf
) -> tuple[Image.Image, Image.Image]:
    """Both, slightly blurred, at the resolution that both have, or at most `longest` pixels a side."""
    reach = np.linalg.norm(theirs.size()[:, None] * warp[:2, :2], axis=0)  # our sides, in their pixels
    size = np.minimum(ours.size(), reach)
    size *= min(1, longest / size.max())
    density = (size / reach)[:: -1 if abs(warp[0, 1]) > abs(warp[0, 0]) else 1]
    return ours.blurred(size, mode), theirs.blurred(theirs.size() * density, mode)


def _plain_verdict(ours: Fingerprint, theirs: Fingerprint, rough: Fit) -> bool | None:
    """A short cut for images of one size that already lie on each other. None if it cannot tell."""
    if ours.frames[0] != theirs.frames[0] or np.abs(rough.warp - np.eye(3)).max() > 0.02:
        return None
    first, second = (levels_of(_decoded(one.thumbnail, "L")) for one in (ours, theirs))
    grey = np.abs(first - second)
    patches = (_decoded(one.thumbnail, "RGB").reduce(3) for one in (ours, theirs))
    largest = max(grey.max(), 2.0 * np.asarray(ImageChops.difference(*patches)).max())
    if largest <= _PLAINLY_SAME:
        return True
    # Where many edges agree exactly there is no compression noise, so a large difference is a real one.
    on_edges = grey[:, 1:][(np.abs(np.diff(first)) > 16) & (first[:, 1:] % 255 > 0)]  # clipping hides noise
    noiseless = on_edges.size > 20 and np.mean(on_edges == 0) > 0.35
    return False if noiseless and grey.max() >= _PLAINLY_DIFFERENT else None


def is_reshaped(ours: Frame, theirs: Frame, warp: Warp, levels: Floats) -> bool:
    """Whether the warp made one plain shape into another, such as a short bar into a tall one."""
    rows, columns = np.nonzero(np.abs(laplacian(levels)) > 3)
    if not 0 < len(rows) < _SPARSE * levels.size:
        return False
    stretch = np.linalg.cond(theirs.size()[:, None] * warp[:2, :2] / ours.size())
    if ours.number == theirs.number == 0:  # the whole image may have been resized to other proportions
        stretch = min(stretch, np.linalg.cond(warp[:2, :2]))
    return bool((stretch - 1) * min(np.ptp(rows), np.ptp(columns)) > 1.5)


@lru_cache(maxsize=32)
def _decoded(thumbnail: Thumbnail, mode: str) -> Image.Image:
    if mode == "L":
        return _decoded(thumbnail, "RGB").convert("L")
    return open_image(bytes(thumbnail))


def levels_of(image: Image.Image) -> Floats:
    return np.asarray(image.getchannel(0), dtype=np.float32)


def laid_over(first: Image.Image, second: Image.Image, warp: Warp, resample: Image.Resampling) -> Image.Image:
    mapping = to_pixels(*second.size) @ warp @ np.linalg.inv(to_pixels(*first.size))
    return second.transform(first.size, Image.Transform.AFFINE, tuple(mapping[:2].ravel()), resample)


def shared_pixels(first: Image.Image, second: Image.Image, warp: Warp, rim: int) -> NDArray[np.bool_]:
    """The pixels of the first image that both show, less the rim of each."""
    mask = Image.new("1", second.size)
    mask.paste(1, (rim, rim, second.width - rim, second.height - rim))
    shared = np.asarray(laid_over(first, mask, warp, Image.Resampling.NEAREST))
    return shared[rim : first.height - rim, rim : first.width - rim]


def _same_colours(first: Image.Image, second: Image.Image, warp: Warp) -> bool:
    overlap = shared_pixels(first, second, warp, 0).mean()
    if overlap * min(1, abs(np.linalg.det(warp))) < MIN_OVERLAP:
        return False
    shared = shared_pixels(first, second, warp, RIM)
    ours, theirs = (
        np.asarray(image, np.int16)[RIM:-RIM, RIM:-RIM, 1:][shared] - 128
        for image in (first, laid_over(first, second, warp, Image.Resampling.BILINEAR))
    )
    if not shared.any():
        return False
    a_grey_copy = min(np.abs(ours).max(), np.abs(theirs).max()) <= 1
    return bool(a_grey_copy or np.abs(ours - theirs).max() <= _COLOUR_LIMIT)


def _same_details(first: Image.Image, second: Image.Image, fine: Fit) -> bool:
    inner = np.s_[RIM:-RIM, RIM:-RIM]
    levels = levels_of(first)
    edges = laplacian(levels[RIM - 1 : 1 - RIM, RIM - 1 : 1 - RIM])
    expected = fine.gain * levels[inner] + fine.sharpening * edges + fine.offset
    found = levels_of(laid_over(first, second, fine.warp, Image.Resampling.BILINEAR))[inner]
    shared = shared_pixels(first, second, fine.warp, RIM)
    errors = np.abs(found - expected)
    on_edges = errors[shared & (np.abs(edges) > 3)]
    noise = max(1.0, float(np.percentile(on_edges, 75))) if on_edges.size > 20 else 1.0
    largest = errors.max(where=shared, initial=0)
    return bool(largest <= min(_DETAIL_FLOOR + _DETAIL_PER_NOISE * noise, _DETAIL_LIMIT))
