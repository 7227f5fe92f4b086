"""Making and sending many small records at once."""

import copyreg
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import Any


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Python scans all live objects again and again while their number grows, and records hold no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@lru_cache(maxsize=8192)
def shared(words: frozenset[str]) -> frozenset[str]:
    """One object for equal sets. Each takes hundreds of bytes, and most recur in thousands of records."""
    return words


def pickle_by_fields(record: type[Any]) -> None:
    """A data class with slots otherwise looks its fields up anew for each instance that goes to a worker."""
    values = attrgetter(*(field.name for field in fields(record)))
    copyreg.pickle(record, lambda instance: (record, values(instance)))
