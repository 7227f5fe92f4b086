"""A split's bundles, in an order that depends only on the seed."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from xmc.bundle import FOIL_KINDS, Bundle
from xmc.dataset import IMAGE_COLUMNS, BuiltDataset
from xmc.io.image_refs import parquet_images, read_image
from xmc.io.images import read_header


class TrainingData:
    """An endless stream, in which covered and swapped bundles take turns and each kind has its own epochs.

    Text is held in memory. Images stay in the shards until a step needs them.
    """

    def __init__(self, built: BuiltDataset, seed: int, split: str = "train", shuffle: int = 0) -> None:
        self.bundles = list(built.bundles(split, images=False))
        self.locations = {
            column: [ref for shard in built.shards(split) for ref in parquet_images(shard, column)]
            for column in IMAGE_COLUMNS
        }
        shards = [shard for shard in built.manifest["shards"] if shard["split"] == split]
        self.digest = hashlib.sha256(json.dumps(shards, sort_keys=True).encode()).hexdigest()
        kinds = [bundle["foil_kind"] for bundle in self.bundles]
        by_kind = ([row for row, own in enumerate(kinds) if own == kind] for kind in FOIL_KINDS)
        self.rows_by_kind = [rows for rows in by_kind if rows]
        self.seed, self.shuffle = seed, shuffle
        self.orders: dict[tuple[int, int], list[int]] = {}

    def __getitem__(self, position: int) -> Bundle:
        """The bundle at this place in the stream, with its images as bytes."""
        row = self._row(position)
        image, foil = (read_image(self.locations[column][row]) for column in IMAGE_COLUMNS)
        return {**self.bundles[row], "image": image, "foil_image": foil}

    def text(self, position: int) -> Bundle:
        return self.bundles[self._row(position)]

    def _row(self, position: int) -> int:
        turn, kind = divmod(position, len(self.rows_by_kind))
        rows = self.rows_by_kind[kind]
        epoch, place = divmod(turn, len(rows))
        if (kind, epoch) not in self.orders:
            types = [self.bundles[row]["conflict_type"] for row in rows]
            rng = np.random.default_rng([self.seed, epoch, self.shuffle, kind])
            self.orders[kind, epoch] = stratified_order(types, rng)
        return rows[self.orders[kind, epoch][place]]


def image_sides(built: BuiltDataset) -> Iterator[int]:
    """The longest side of each training image. They are read only as far as they are asked for."""
    for bundle in built.bundles("train"):
        for image in (bundle["image"], bundle["foil_image"]):
            yield max(read_header(image["bytes"])[1:])


def stratified_order(types: list[str], rng: np.random.Generator) -> list[int]:
    """A shuffle that spreads each type evenly, so that any batch holds about the data's own mix."""
    rows = defaultdict(list)
    for row in rng.permutation(len(types)).tolist():
        rows[types[row]].append(row)
    places = [((i + 0.5) / len(own), kind, row) for kind, own in rows.items() for i, row in enumerate(own)]
    return [row for _, _, row in sorted(places)]
