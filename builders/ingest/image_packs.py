"""The one pass over the sources' images: read each, remove its metadata, fingerprint it, and keep it.

A foil comes from anywhere in its split, and Parquet cannot give up one cell without its row group. So the
bytes go into pack files, from which the shard writers take them at random.
"""

import os
import pickle
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from xmc import __version__
from xmc.display.progress import track
from xmc.errors import XmcError
from xmc.io.files import file_digest, written_whole
from xmc.io.image_refs import FileImage, ImageRef, ParquetImage, Unavailable, batch_refs, read_images
from xmc.io.images import fault_reason, read_header, stored_image
from xmc.io.records import pickle_by_fields
from xmc.leakage.images.batch import each_once
from xmc.leakage.images.fingerprints import Fingerprint, fingerprint
from xmc.leakage.images.store import load_fingerprints, save_fingerprints
from xmc.parallel import Executor

# Qwen-VL's processors refuse 200, and rounding in a resize can nearly double the ratio.
MAX_ASPECT_RATIO = 100


@dataclass(frozen=True, slots=True)
class PackedImage:
    """Equal bytes are equal, wherever they lie."""

    pack: str = field(compare=False)
    offset: int = field(compare=False)
    size: int
    digest: str

    def __bytes__(self) -> bytes:
        self.read_into(buffer := memoryview(bytearray(self.size)))
        return buffer.tobytes()

    def read_into(self, buffer: memoryview) -> None:
        with open(self.pack, "rb", buffering=0) as pack:
            pack.seek(self.offset)
            pack.readinto(buffer)
        if file_digest(buffer) != self.digest:  # type: ignore[arg-type]
            Path(self.pack).with_suffix(".prints").unlink(missing_ok=True)
            raise XmcError(f"{self.pack}, kept from an interrupted build, is damaged. Run the build again.")


pickle_by_fields(PackedImage)


class ScannedImage(NamedTuple):
    packed: PackedImage
    fingerprint: Fingerprint


def scan_images(
    refs: Iterable[ImageRef], folder: Path, executor: Executor
) -> dict[ImageRef, ScannedImage | Unavailable]:
    batches = batch_refs(refs)
    outcomes: dict[ImageRef, ScannedImage | Unavailable] = {}
    first_copies: dict[str, ScannedImage] = {}
    results = track(executor.map(partial(_scan_batch, folder), batches), len(batches), "Reading images")
    for result, batch in zip(results, batches, strict=True):
        for ref, outcome in zip(batch, result, strict=True):
            if isinstance(outcome, ScannedImage):
                outcome = first_copies.setdefault(outcome.packed.digest, outcome)
            outcomes[ref] = outcome
    return outcomes


def _scan_batch(folder: Path, refs: list[ImageRef]) -> list[ScannedImage | Unavailable]:
    if not folder.is_dir():
        raise XmcError(
            f"A worker cannot see {folder}. Every worker needs the sources and --out on a shared file "
            "system, at the same paths."
        )
    pack = folder / f"{_batch_key(refs)}.pack"
    finished = load_fingerprints(pack.with_suffix(".prints")) if pack.exists() else None
    if finished is None:
        finished = _pack_images(refs, pack)
        save_fingerprints(pack.with_suffix(".prints"), *finished)
    fingerprints, notes = finished
    name = str(pack)
    scanned = [
        ScannedImage(PackedImage(name, *image), one._replace(thumbnail=PackedImage(name, *small)))
        for one, (image, small) in zip(fingerprints, notes["spans"], strict=True)
    ]
    return [scanned[note] if isinstance(note, int) else Unavailable(*note) for note in notes["outcomes"]]


def _batch_key(refs: list[ImageRef]) -> str:
    """Changes when any of the files does, so a resumed build never uses stale work."""
    paths = dict.fromkeys(ref.path for ref in refs if isinstance(ref, FileImage | ParquetImage))
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, filter(os.path.exists, paths))]
    return file_digest(pickle.dumps((__version__, refs, stamps)))


def _pack_images(refs: list[ImageRef], pack: Path) -> tuple[list[Fingerprint], dict[str, Any]]:
    """The distinct fingerprints, the spans of each in the pack, and for each ref its index or its fault.

    Thumbnails go into the pack too, since those of a large build would fill the memory.
    """
    fingerprints: list[Fingerprint] = []
    spans: list[list[tuple[int, int, str]]] = []

    def pack_one(data: bytes) -> int | Unavailable:
        prepared = _prepare(data)
        if isinstance(prepared, Unavailable):
            return prepared
        stored, one = prepared
        fingerprints.append(one.without_thumbnail())
        parts = (stored, one.digest), (small := bytes(one.thumbnail), file_digest(small))
        spans.append([(file.tell(), file.write(part), digest) for part, digest in parts])
        return len(fingerprints) - 1

    with written_whole(pack) as unfinished, unfinished.open("wb") as file:
        outcomes = list(each_once(read_images(refs), pack_one))
    return fingerprints, {"spans": spans, "outcomes": outcomes}


def _prepare(data: bytes) -> tuple[bytes, Fingerprint] | Unavailable:
    """The bytes to store and their fingerprint, or why the image is of no use."""
    try:
        _, width, height = read_header(data)
        if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
            detail = f"{width:,} x {height:,} pixels; the limit is {MAX_ASPECT_RATIO} to 1"
            return Unavailable("extreme_aspect_ratio", detail)
        stored = stored_image(data)
        one = fingerprint(stored)
    except XmcError as error:
        return Unavailable(fault_reason(error), str(error))
    return (stored, one) if one.frames else Unavailable("blank_image", "the image is one colour")
