"""Descriptors and hashes of a frame's centre, as it would look after a crop, a turn or a mirroring."""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from xmc.leakage.images.alignment import Floats, Warp
from xmc.leakage.images.fingerprints import GRID
from xmc.leakage.images.verify import Grids

_SPECTRUM = 18  # frequencies kept along each axis of a grid
_DESCRIPTOR = 12
_HASHED = 8
_CENTRE = 0.8  # what is left when a tenth is cropped from each side
_SAMPLES = 24
_FAINT = np.float32(1e3)  # a descriptor this short is a blank centre, which resembles nothing
_CROPS = (0.0, 0.05, 0.1)
_DEGREES = (-8, -5, -2.5, 2.5, 5, 8)
_ASPECTS = (0.65, 1.1, 1.6, 2.7)

# The eight quarter turns and mirrorings, the plain one first.
TURNS = [
    np.diag([x, y, 1.0])[order] for order in ([0, 1, 2], [1, 0, 2]) for x, y in product((1, -1), repeat=2)
]


def _cosines(count: int, places: NDArray[np.float64]) -> NDArray[np.float64]:
    """The DCT's basis at places from -1 to 1, one row a frequency."""
    basis: NDArray[np.float64] = np.cos(np.outer(np.arange(count), places + 1) * (np.pi / 2))
    basis[0] *= 0.5**0.5
    return basis


def _cell_centres(count: int) -> NDArray[np.float64]:
    return (2 * np.arange(count) + 1) / count - 1


def spectra(grids: Grids) -> Floats:
    basis = _cosines(_SPECTRUM, _cell_centres(GRID)).astype(np.float32)
    result = np.empty((len(grids), _SPECTRUM, _SPECTRUM), np.float32)
    for start in range(0, len(grids), 1024):
        result[start : start + 1024] = basis @ grids[start : start + 1024].astype(np.float32) @ basis.T
    return result.reshape(len(grids), _SPECTRUM**2)


@cache
def _analysis() -> tuple[NDArray[np.float64], Floats]:
    """Points in the centre, and the map from an image's levels there to its descriptor."""
    along = _cell_centres(_SAMPLES)
    x, y = np.meshgrid(_CENTRE * along, _CENTRE * along)
    basis = _cosines(_DESCRIPTOR, along)
    # Most of the energy is at low frequencies; this weight gives each one a say, and the mean none.
    weight = np.hypot(*np.indices((_DESCRIPTOR, _DESCRIPTOR))).ravel()
    return np.stack([x.ravel(), y.ravel(), np.ones(x.size)]), (np.kron(basis, basis).T * weight).astype(
        np.float32
    )


def describer(warp: Warp) -> Floats:
    """The matrix that turns a frame's spectrum into the descriptor of its centre, as seen through `warp`."""
    points, analysis = _analysis()
    across, down = (
        _cosines(_SPECTRUM, places).astype(np.float32) for places in (warp @ points)[:2].clip(-1, 1)
    )
    return np.asarray((down[:, None] * across[None]).reshape(_SPECTRUM**2, -1) @ analysis)


def unit(descriptors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", descriptors, descriptors))[..., None]
    scaled: Floats = descriptors / (lengths + _FAINT)
    return scaled


def descriptors(frame_spectra: Floats) -> Floats:
    return unit(frame_spectra @ turn_describers()[0])


@cache
def turn_describers() -> Floats:
    return np.array([describer(turn) for turn in TURNS])


def turned(frame_spectra: Floats, turn: Warp) -> Floats:
    """The spectra of the frames as seen through one of TURNS."""
    square = frame_spectra.reshape(-1, _SPECTRUM, _SPECTRUM)
    across, down = (
        np.float32(sign) ** np.arange(_SPECTRUM, dtype=np.float32) for sign in turn[:2].sum(axis=1)
    )
    square = square * np.outer(down, across)
    return np.reshape(square.transpose(0, 2, 1) if turn[0, 1] else square, frame_spectra.shape)


@cache
def views() -> tuple[list[Warp], Floats]:
    """Where a copy's frame may lie in its source's, the plain place first, and their describers."""
    spans = [(1 - start - end, start - end) for start, end in product(_CROPS, repeat=2)]
    crops = [
        np.array([[wide, 0, x], [0, high, y], [0, 0, 1]]) for (wide, x), (high, y) in product(spans, repeat=2)
    ]
    turns = []
    for angle, aspect in product(np.radians(_DEGREES), _ASPECTS):
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, -sin / aspect, 0], [sin * aspect, cos, 0], [0, 0, 1]])
        turns += [turn, turn * np.abs(turn).sum(axis=1)]  # cut to its old size, or on a canvas that grew
    # Either of the two may be the cropped one.
    warps: list[Warp] = [*crops, *map(np.linalg.inv, crops[1:]), *turns]
    return warps, np.array([describer(warp) for warp in warps])


def hashes_of_views(grids: Grids) -> NDArray[np.uint64]:
    return hashes(spectra(grids), views()[1])


def hashes(frame_spectra: Floats, describers: Floats) -> NDArray[np.uint64]:
    """A 64-bit perceptual hash for each frame and describer: the signs of mixtures of its low frequencies."""
    low = (np.indices((_DESCRIPTOR, _DESCRIPTOR)).max(axis=0) < _HASHED).ravel()
    mixtures = np.linalg.qr(np.random.RandomState(0).normal(size=(64, 64)))[0][: low.sum()].astype(np.float32)
    projection = np.hstack(list(describers[:, :, low] @ mixtures))
    result = np.empty((len(frame_spectra), len(describers)), np.uint64)
    for start in range(0, len(result), 512):
        signs = frame_spectra[start : start + 512] @ projection > 0
        result[start : start + 512] = np.packbits(signs, axis=1).view(np.uint64)
    return result
