"""Fingerprinting many pictures, over all workers, with a cache for those of the references."""

from collections.abc import Iterable
from contextlib import suppress

from xmc.cache import cache_folder
from xmc.errors import XmcError
from xmc.image_refs import ImageRef, Unavailable, batch_refs, read_images
from xmc.leakage.fingerprints import Fingerprint, file_digest, fingerprint
from xmc.leakage.store import load_fingerprints, save_fingerprints
from xmc.parallel import Executor
from xmc.progress import track


def scan(
    refs: Iterable[ImageRef], executor: Executor, description: str, *, cached: bool = False
) -> dict[ImageRef, Fingerprint]:
    """The fingerprint at each location that holds a whole picture. Equal files share one."""
    batches = batch_refs(refs)
    results = executor.map(_scan_through_cache if cached else _scan, batches)
    distinct: dict[str, Fingerprint] = {}
    return {
        ref: distinct.setdefault(one.digest, one)
        for batch, prints in track(zip(batches, results, strict=True), len(batches), description)
        for ref, one in zip(batch, prints, strict=True)
        if one
    }


def _scan(batch: list[ImageRef]) -> list[Fingerprint | None]:
    known: dict[str, Fingerprint] = {}
    digests = []
    for data in read_images(batch):
        digests.append(digest := _digest(data))
        if digest not in known and isinstance(data, bytes):
            with suppress(XmcError):
                known[digest] = fingerprint(data)
    return list(map(known.get, digests))


def _scan_through_cache(batch: list[ImageRef]) -> list[Fingerprint | None]:
    """The key is the batch's content, so an edited picture is never answered from the cache."""
    digests = list(map(_digest, read_images(batch)))
    path = cache_folder("fingerprints") / file_digest(" ".join(digests).encode())
    if stored := load_fingerprints(path):
        return list(map({one.digest: one for one in stored[0]}.get, digests))
    prints = _scan(batch)
    save_fingerprints(path, dict.fromkeys(filter(None, prints)))
    return prints


def _digest(data: bytes | Unavailable) -> str:
    return file_digest(data) if isinstance(data, bytes) else ""
