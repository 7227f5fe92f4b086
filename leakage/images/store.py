"""Fingerprints on disk. Each can be made again from its image, so a file that cannot be used is ignored."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.ipc

from xmc.io.files import written_whole
from xmc.leakage.images.fingerprints import Fingerprint

# Raise it whenever `fingerprint` changes what it returns.
FORMAT_VERSION = 1
# Not Parquet, so that nothing mistakes it for a shard of the data set.
DATASET_FILE = "fingerprints.xmc"
_SCHEMA = pa.schema(
    {
        "digest": pa.string(),
        "frames": pa.list_(pa.list_(pa.float64(), 4)),
        "grids": pa.binary(),
        "thumbnail": pa.binary(),
    }
)


def save_fingerprints(path: Path, fingerprints: Iterable[Fingerprint], notes: Any = None) -> None:
    """Writes the file whole or not at all. `notes` is any JSON value that goes with the fingerprints."""
    schema = _SCHEMA.with_metadata({"version": str(FORMAT_VERSION), "notes": json.dumps(notes)})
    remaining = iter(fingerprints)
    with (
        written_whole(path) as unfinished,
        pa.OSFile(str(unfinished), "wb") as file,
        pyarrow.ipc.new_stream(file, schema) as writer,
    ):
        while batch := list(islice(remaining, 1000)):
            *columns, thumbnails = zip(*batch, strict=True)
            writer.write_batch(pa.record_batch([*columns, list(map(bytes, thumbnails))], schema=schema))


def load_fingerprints(path: Path) -> tuple[list[Fingerprint], Any] | None:
    """The fingerprints and their notes, or None if the file is absent, damaged or of another version."""
    fingerprints: list[Fingerprint] = []
    try:
        with pa.OSFile(str(path)) as file, pyarrow.ipc.open_stream(file) as reader:
            metadata = reader.schema.metadata or {}
            if metadata.get(b"version") != str(FORMAT_VERSION).encode() or reader.schema != _SCHEMA:
                return None
            for batch in reader:
                batch.validate(full=True)
                for digest, frames, grids, thumbnail in zip(*batch.to_pydict().values(), strict=True):
                    fingerprints.append(Fingerprint(digest, tuple(map(tuple, frames)), grids, thumbnail))
        return fingerprints, json.loads(metadata[b"notes"])
    except OSError, ValueError, pa.ArrowException:
        return None


def save_dataset_fingerprints(
    folder: Path, shards: Iterable[Path], by_bundle: Mapping[str, tuple[Fingerprint, Fingerprint]]
) -> Path:
    """Stores each bundle's image and foil, so that a later check of the data set reads no image."""
    distinct = {one.digest: one for pair in by_bundle.values() for one in pair}
    notes = {
        "shards": _sizes(shards),
        "bundles": {name: [one.digest for one in pair] for name, pair in sorted(by_bundle.items())},
    }
    save_fingerprints(folder / DATASET_FILE, sorted(distinct.values()), notes)
    return folder / DATASET_FILE


def load_dataset_fingerprints(folder: Path, shards: Iterable[Path]) -> dict[str, list[Fingerprint]]:
    """Each bundle's image and foil; nothing if the shards have changed since they were stored."""
    fingerprints, notes = load_fingerprints(folder / DATASET_FILE) or ([], {})
    by_digest = {one.digest: one for one in fingerprints}
    try:
        if notes["shards"] != _sizes(shards):
            return {}
        return {name: [by_digest[digest] for digest in pair] for name, pair in notes["bundles"].items()}
    except KeyError, TypeError:
        return {}


def _sizes(shards: Iterable[Path]) -> dict[str, int]:
    return {shard.name: shard.stat().st_size for shard in sorted(shards)}
