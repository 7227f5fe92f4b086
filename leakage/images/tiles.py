"""Finding images that lie on each other but for some places, by hashing each of sixteen tiles apart.

An overlay can change a whole image's hash beyond recognition, but it leaves most tiles as they were.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from xmc.leakage.images.fingerprints import GRID
from xmc.leakage.images.hash_index import near_hashes
from xmc.leakage.images.verify import Grids
from xmc.leakage.images.views import TURNS
from xmc.parallel import MapFunction

_SIDE = 8  # of a tile, in cells
_TILES = (GRID // _SIDE) ** 2
_FLAT = 6  # grey levels within a tile that is too plain to hash
_MAX_DISTANCE = 9  # bits of 64
_AT_A_TIME = 2048
_SAME_CELL = 8  # grey levels
_MIN_SAME_CELLS, _MIN_SAME_EDGES = 0.6, 0.45


def turned_grids(grids: Grids, turn: int) -> Grids:
    """As seen through one of TURNS."""
    across, down = TURNS[turn][:2].sum(axis=1).astype(int)
    flipped = grids[..., ::down, ::across]
    return flipped.swapaxes(-1, -2) if TURNS[turn][0, 1] else flipped


def unturned_grids(grids: Grids, turn: int) -> Grids:
    return turned_grids(grids, [np.array_equal(one.T, TURNS[turn]) for one in TURNS].index(True))


class TileIndex:
    def __init__(self, grids: Grids) -> None:
        hashed = [_tile_hashes(turned_grids(grids, turn)) for turn in range(len(TURNS))]
        self._grids, self._hashes = grids, np.concatenate([hashes for hashes, _ in hashed])
        self._owners = np.concatenate([owners + turn * len(grids) for turn, (_, owners) in enumerate(hashed)])

    def mostly_alike(self, ours: Grids, run: MapFunction) -> Iterator[tuple[int, int]]:
        """For each of our grids that mostly agrees with an indexed one: its position, and that one's turn."""
        (queries, askers), theirs = _tile_hashes(ours), self._grids
        if not (len(queries) and len(self._hashes)):
            return
        query, entry = near_hashes(queries, self._hashes, _MAX_DISTANCE, run)
        pairs = np.unique(self._owners[entry] * len(ours) + askers[query])
        turns, their_places, our_places = np.unravel_index(pairs, (len(TURNS), len(theirs), len(ours)))
        for turn in range(len(TURNS)):
            hits = np.flatnonzero(turns == turn)
            for some in np.array_split(hits, 1 + len(hits) // _AT_A_TIME):
                for at in some[agree(ours[our_places[some]], turned_grids(theirs[their_places[some]], turn))]:
                    yield int(our_places[at]), turn


def agree(ours: Grids, theirs: Grids) -> NDArray[np.bool_]:
    """Whether most cells agree, and much of what is not blank: any two charts share their white."""
    first = np.broadcast_to(ours, theirs.shape).astype(np.int16)
    alike: NDArray[np.bool_] = (np.abs(first - theirs) <= _SAME_CELL).mean(axis=(1, 2)) >= _MIN_SAME_CELLS
    one, other = _slopes(first[alike]), _slopes(theirs[alike])
    strength = np.minimum(np.abs(one), np.abs(other))
    same = ((strength >= 4) & (np.abs(one - other) <= 2 + strength // 5)).sum(axis=1)
    fewer = np.minimum((np.abs(one) >= 4).sum(axis=1), (np.abs(other) >= 4).sum(axis=1))
    alike[alike] = same >= _MIN_SAME_EDGES * np.maximum(fewer, 1)
    return alike


def distances(ours: Grids, theirs: Grids) -> NDArray[np.int64]:
    """From one grid to each of many. No cell counts for much, so an overlay adds the same to all."""
    apart = np.maximum(ours, theirs) - np.minimum(ours, theirs)
    total: NDArray[np.int64] = np.minimum(apart, 2 * _SAME_CELL).sum(axis=(1, 2), dtype=np.int64)
    return total


def _slopes(grids: NDArray[np.integer]) -> NDArray[np.int16]:
    """The steps between neighbouring cells of each grid or tile, in one row."""
    cells, count = grids.astype(np.int16), grids.shape[-1] * (grids.shape[-1] - 1)
    return np.concatenate(
        [np.diff(cells, axis=axis).reshape(*cells.shape[:-2], count) for axis in (-1, -2)], -1
    )


def _tile_hashes(grids: Grids) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """The hash of each tile that is not plain, and the position of its grid."""
    hashes, detailed = np.empty((len(grids), _TILES), np.uint64), np.empty((len(grids), _TILES), bool)
    for start in range(0, len(grids), _AT_A_TIME):
        some = np.s_[start : start + _AT_A_TIME]
        split = grids[some].reshape(-1, GRID // _SIDE, _SIDE, GRID // _SIDE, _SIDE)
        tiles = split.transpose(1, 3, 0, 2, 4).reshape(_TILES, -1, _SIDE**2)
        signs = tiles.astype(np.float32) @ _mixtures() > 0
        hashes[some] = np.packbits(signs).view(np.uint64).reshape(_TILES, -1).T
        # Reducing along the first axis is several times as fast as along a short last one.
        detailed[some] = (np.ptp(tiles.transpose(2, 0, 1).copy(), axis=0) > _FLAT).T
    return hashes[detailed], np.nonzero(detailed)[0]


@cache
def _mixtures() -> NDArray[np.float32]:
    """Random mixtures of a tile's slopes. Each place has its own, so a tile meets only its counterparts."""
    slopes = _slopes(np.eye(_SIDE**2, dtype=np.int16).reshape(-1, _SIDE, _SIDE))
    weights = np.random.RandomState(0).normal(size=(_TILES, slopes.shape[1], 64))
    return np.asarray(slopes @ weights, np.float32)
