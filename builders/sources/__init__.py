"""Sources of questions. Each is the module of its name, with a `read(request) -> Source`.

Tables are the exception: they are read together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from xmc.builders.sources import table
from xmc.builders.sources.reading import Request, Source
from xmc.errors import XmcError
from xmc.io.hub_splits import TABLE_SUFFIXES
from xmc.io.question_table import digest_of_files
from xmc.io.spec import parse_spec
from xmc.io.tables import TableLocation
from xmc.item import Item
from xmc.parallel import MapFunction

NAMES = ("textvqa", "scienceqa", "demo", "table")
DEFAULT_SOURCES = ("textvqa", "scienceqa")

# "NAME" or "NAME=LOCATION", a table's path, a table in memory, or several of these. None is the default pair.
type Sources = TableLocation | Sequence[TableLocation] | None


def open_sources(
    specs: Sources,
    *,
    limit: int | None = None,
    columns: Mapping[str, str] | None = None,
    images: bool = True,
    run: MapFunction = map,
) -> list[Source]:
    if limit is not None and limit < 1:
        raise XmcError(f"--limit must be at least 1, not {limit}.")
    request = Request(None, limit, columns or {}, images)
    parsed = _parse(specs)
    tables = iter(table.read_together([location for name, location in parsed if name == "table"], request))
    return [
        next(tables) if name == "table" else _open(name, replace(request, location=location), run)
        for name, location in parsed
    ]


def read_items(
    specs: Sources,
    *,
    limit: int | None = None,
    columns: Mapping[str, str] | None = None,
    images: bool = True,
) -> list[Item]:
    """At most `limit` items from each source. With `images=False` no image is touched."""
    sources = open_sources(specs, limit=limit, columns=columns, images=images)
    return [item for source in sources for item in source.items]


def _parse(specs: Sources) -> list[tuple[str, Any]]:
    """Each source's name and location, once."""
    given = () if specs is None else specs if isinstance(specs, list | tuple) else [specs]
    parsed: dict[object, tuple[str, Any]] = {}
    for spec in given or DEFAULT_SOURCES:
        if not isinstance(spec, str):
            parsed[spec if isinstance(spec, Path) else id(spec)] = "table", spec
            continue
        is_file = spec.lower().endswith(TABLE_SUFFIXES) and "=" not in spec
        named = parse_spec(f"table={spec}" if is_file else spec, NAMES, "source")
        if named == ("table", None):
            raise XmcError("The table source needs a location, as in --source table=questions.csv.")
        parsed[named] = named
    return list(parsed.values())


def _open(name: str, request: Request, run: MapFunction) -> Source:
    source: Source = import_module(f"{__name__}.{name}").read(request)
    path = Path(request.location or "").expanduser()
    if name == "demo" or source.hub_id or not (request.location and request.images and path.exists()):
        return source
    files = sorted([*path.glob("*.json"), *path.rglob("*.parquet")]) if path.is_dir() else [path]
    return source._replace(digest=digest_of_files(files, run), local_name=path.absolute().name)
