"""Final splits: upstream's where there are any, and never one picture in two."""

import zlib
from collections.abc import Iterable

from xmc.bundle import SPLITS


def assign_pictures(uses: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """The split that keeps each picture, given every (picture, upstream split) in which it appears.

    Test keeps a picture before validation, and validation before train.
    """
    ranks: dict[str, int] = {}
    for picture, split in uses:
        ranks[picture] = max(ranks.get(picture, -1), -1 if split is None else SPLITS.index(split))
    return {picture: SPLITS[rank] if rank >= 0 else _by_hash(picture) for picture, rank in ranks.items()}


def _by_hash(picture: str) -> str:
    """80, 10 and 10 in a hundred. It takes no seed, so no build trains on another's test pictures."""
    return {0: "test", 1: "validation"}.get(zlib.crc32(picture.encode()) % 10, "train")
