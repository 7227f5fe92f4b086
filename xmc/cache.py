"""Where XMC keeps what it can fetch or compute again."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xmc.errors import XmcError


def cache_folder(name: str) -> Path:
    """A folder under XMC_CACHE, which by default is ~/.cache/xmc."""
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    folder = Path(os.environ.get("XMC_CACHE") or shared / "xmc").expanduser().absolute() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise XmcError(
            f"Cannot make the cache ({error}). Set XMC_CACHE to a folder you can write to."
        ) from error
    return folder


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` only if the block ends well."""
    unfinished = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
