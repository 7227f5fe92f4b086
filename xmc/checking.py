"""Checking a built data set, or a source, for overlap with benchmarks."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from xmc.builders.sources import NAMES, open_sources
from xmc.cache import written_whole
from xmc.dataset import IMAGE_COLUMNS, Built, open_dataset
from xmc.errors import XmcError
from xmc.hub import is_hub_id
from xmc.hub_layout import TABLE_SUFFIXES
from xmc.image_refs import parquet_images
from xmc.later_checks import record_check
from xmc.leakage.entries import Entry, bundle_entry, item_entry
from xmc.leakage.references import load_references, read_table_source
from xmc.leakage.report import Report
from xmc.leakage.scanning import scan
from xmc.leakage.store import load_dataset_fingerprints
from xmc.leakage.verdicts import check_entries
from xmc.parallel import Executor, open_executor
from xmc.progress import announce
from xmc.spec import names_one_of


def check_leakage(
    dataset: str | Path | Built | None = None,
    against: str | Sequence[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    html: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Finds what `dataset` shares with the references, by default CMC-Bench and Modality-Bias.

    `dataset` is a built folder, a Hub id, or a source such as "table=questions.csv". `columns` gives a
    table's own names for XMC's columns, and `html` a file to write the report to.
    """
    page = None if html is None else _page_path(Path(html).expanduser())
    spec = _source_spec(dataset)
    if spec:
        built, read_entries = None, _open_source(spec, columns or {})
    elif columns:
        raise XmcError("--column names the columns of a table, as in `xmc check-leakage table=FILE`.")
    else:
        built = dataset if isinstance(dataset, Built) else open_dataset(dataset)
        read_entries = _open_built(built)
    with open_executor(workers, scheduler) as executor:
        references = load_references([against] if isinstance(against, str) else against, executor)
        entries = read_entries(executor)
    announce("Comparing")
    report = check_entries(entries, references)
    if built and not (isinstance(dataset, str) and is_hub_id(dataset)):
        with suppress(OSError):  # a read-only folder can still be checked
            record_check(built, report.summary())
    if page:
        from xmc.leakage.page import render_report

        with written_whole(page) as unfinished:
            unfinished.write_text(render_report(report), encoding="utf-8")
    return report


def _page_path(path: Path) -> Path:
    """Refused before the long work, and never a data file named by mistake."""
    if path.is_dir() or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise XmcError(
            f"--html would overwrite {path}, which is not an HTML file. Give a name such as leaks.html."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _source_spec(dataset: str | Path | Built | None) -> str | None:
    if dataset is None or isinstance(dataset, Built):
        return None
    if isinstance(dataset, str) and names_one_of(dataset, NAMES):
        return None if (Path(dataset) / "manifest.json").is_file() else dataset
    name, equals, _ = str(dataset).partition("=")
    if equals and name.replace("-", "").isalpha() and not Path(dataset).exists():
        return str(dataset)  # a mistyped source, which its reader explains
    return f"table={dataset}" if str(dataset).lower().endswith(TABLE_SUFFIXES) else None


def _open_source(spec: str, columns: Mapping[str, str]) -> Callable[[Executor], list[Entry]]:
    """It is opened at once, so that a wrong path or column shows before any reference is fetched."""
    is_table = names_one_of(spec, ["table"])
    source = read_table_source(spec, columns) if is_table else open_sources([spec], columns=columns)[0]

    def read(executor: Executor) -> list[Entry]:
        items = list(source.items)
        prints = scan((item.image for item in items if item.image is not None), executor, "Pictures")
        return [item_entry(item, [prints.get(item.image)]) for item in items]

    return read


def _open_built(built: Built) -> Callable[[Executor], list[Entry]]:
    def read(executor: Executor) -> list[Entry]:
        stored = load_dataset_fingerprints(built.folder, built.shards())
        entries = [bundle_entry(one, stored.get(one["bundle_id"], ())) for one in built.bundles(images=False)]
        if all(entry.pictures for entry in entries):
            return entries
        places = [
            row
            for shard in built.shards()
            for row in zip(*(parquet_images(shard, column) for column in IMAGE_COLUMNS), strict=True)
        ]
        prints = scan((ref for row in places for ref in row), executor, "Pictures")
        return [
            entry._replace(pictures=tuple(map(prints.get, row)))
            for entry, row in zip(entries, places, strict=True)
        ]

    return read
