"""Near neighbours among 64-bit hashes, without comparing all pairs."""

from collections.abc import Iterable
from functools import partial, reduce
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from xmc.parallel import MapFunction

_TABLES = 16
_TABLES_IN_A_TASK = 4  # each task carries all the hashes
_WORTH_SPREADING = 200_000  # hashes
_NEIGHBOURS = 3  # read on each side of a hash's place in a table


def near_hashes(
    queries: NDArray[np.uint64], indexed: NDArray[np.uint64], max_distance: int, run: MapFunction = map
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of each query that has a near hash in the index, and of the nearest that was found.

    Each table sorts the hashes by another selection of their bits, and a query reads only its neighbours in
    that order (Charikar 2002). So the work stays the same however many hashes crowd together.
    """
    random = np.random.RandomState(0)
    tables = [
        (sum(1 << int(bit) for bit in random.choice(64, 16, replace=False)), 1 + 64 * table // _TABLES)
        for table in range(_TABLES)
    ]
    number_bits = max(len(queries), len(indexed)).bit_length()
    run = run if len(queries) + len(indexed) > _WORTH_SPREADING else map
    search = partial(_nearest, queries, indexed, number_bits)
    best = reduce(np.minimum, run(search, batched(tables, _TABLES_IN_A_TASK, strict=True)))
    near = np.flatnonzero(best >> number_bits <= max_distance)
    return near, (best[near] & np.uint64(2**number_bits - 1)).astype(np.intp)


def _nearest(
    queries: NDArray[np.uint64],
    indexed: NDArray[np.uint64],
    number_bits: int,
    tables: Iterable[tuple[int, int]],
) -> NDArray[np.uint64]:
    """For each query, the distance of the nearest entry, followed by its position in `number_bits` bits."""
    numbers = np.uint64(2**number_bits - 1)
    best = np.full(len(queries), 2**63, np.uint64)
    for skipped, turn in tables:
        kept = ~(numbers | np.uint64(skipped))
        entries, asked = (
            np.sort((((side << turn) | (side >> 64 - turn)) & kept) | np.arange(len(side), dtype=np.uint64))
            for side in (indexed, queries)
        )
        places, askers = np.searchsorted(entries, asked), (asked & numbers).view(np.int64)
        wanted, nearest = queries[askers], best[askers]
        for offset in range(-_NEIGHBOURS, _NEIGHBOURS):
            entry = entries.take(places + offset, mode="clip") & numbers
            distance = np.bitwise_count(indexed[entry.view(np.int64)] ^ wanted).astype(np.uint64)
            np.minimum(nearest, distance << number_bits | entry, out=nearest)
        best[askers] = nearest
    return best
