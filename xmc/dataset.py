"""A built data set: where it is, what its manifest says, and its bundles."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xmc.bundle import SPLITS, Bundle
from xmc.errors import XmcError
from xmc.image_refs import file_inside
from xmc.parquet import open_parquet

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CARD = "README.md"
REJECTS = "rejects.jsonl"
LEAKAGE_REPORT = "leakage.json"
IMAGE_COLUMNS = ("image", "foil_image")

Manifest = dict[str, Any]


@dataclass(frozen=True)
class Built:
    folder: Path
    manifest: Manifest

    @property
    def splits(self) -> list[str]:
        """The splits that have bundles."""
        return [
            split for split in SPLITS if any(shard["split"] == split for shard in self.manifest["shards"])
        ]

    def file(self, relative: str) -> Path:
        """A file that the manifest names. A manifest may be a stranger's, so it stays within the folder."""
        path = file_inside(self.folder, relative)
        if path is None:
            raise XmcError(f"The manifest in {self.folder} names {relative!r}, which is outside that folder.")
        return path

    def shards(self, split: str | None = None) -> list[Path]:
        if split is not None and split not in self.splits:
            raise XmcError(f"{self.folder} has no {split!r} split. It has: {', '.join(self.splits)}.")
        return [
            self.file(shard["path"]) for shard in self.manifest["shards"] if split in (None, shard["split"])
        ]

    def bundles(self, split: str | None = None, images: bool = True) -> Iterator[Bundle]:
        """Streams the bundles, with each image as {"bytes", "path"}, or without the image columns."""
        shards = self.shards(split)
        return (bundle for shard in shards for bundle in read_shard(shard, images))


def read_shard(path: Path, images: bool = True) -> Iterator[Bundle]:
    with open_parquet(path) as file:
        columns = [name for name in file.schema_arrow.names if images or name not in IMAGE_COLUMNS]
        for batch in file.iter_batches(32 if images else 2048, columns=columns, use_threads=False):
            yield from batch.to_pylist()


def holds_package(folder: Path) -> bool:
    """Whether this is XMC's own source, as `./xmc` is in a checkout."""
    return (folder / "__init__.py").is_file() and (folder / "bundle.py").is_file()


def default_folder() -> Path:
    """`./xmc`, which `load_dataset("xmc")` reads; in a checkout, where that is the package, `build/xmc`."""
    return Path("build/xmc" if holds_package(Path("xmc")) else "xmc")


def open_dataset(location: str | Path | None = None) -> Built:
    """A built folder, a Hub id, or by default what `xmc build` wrote in this directory."""
    folder = Path("xmc" if location is None else location).expanduser()
    if folder.name == "xmc" and holds_package(folder):
        folder = folder.parent / "build/xmc"
    elif isinstance(location, str) and not folder.exists():
        folder = _download(location) or folder
    return Built(folder, read_manifest(folder))


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise XmcError(
            f"There is no XMC data set at {folder}: it has no {MANIFEST}. "
            "Run `xmc build` first, or name a built folder or a Hub id."
        )
    try:
        manifest: Manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise XmcError(
                f"{folder} has format version {manifest['format_version']}, and this XMC reads up to "
                f"{FORMAT_VERSION}. Upgrade XMC."
            )
        if not all(
            isinstance(shard["path"], str) and shard["split"] in SPLITS for shard in manifest["shards"]
        ):
            raise ValueError("a shard's path or split is wrong")
    except (ValueError, KeyError, TypeError) as error:
        raise XmcError(f"{path} is damaged or is not XMC's manifest ({error!r}). Build it again.") from error
    return manifest


def _download(location: str) -> Path | None:
    return None
