"""The user's own questions, as items."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, islice, takewhile
from pathlib import Path

from xmc.io.answer_options import as_option_text
from xmc.io.columns import UNKNOWN, Columns
from xmc.io.files import file_digest
from xmc.io.hub import HubDataset
from xmc.io.hub_splits import answers_file_of, split_named_in
from xmc.io.image_refs import FileImage, ImageRef
from xmc.io.question_layouts import ALIASES, FAULT, MADE_FROM, SPELLINGS, in_our_columns, with_cells
from xmc.io.table_splits import settle_splits
from xmc.io.tables import BASE64_IMAGE, Table, TableLocation, TableRow
from xmc.item import Item
from xmc.parallel import MapFunction

OPTIONAL = (
    *("id", "choices", "split", "context", "license", "skill", "ocr_tokens", "classes"),
    *("passage", "wrong_passage", "wrong_answer", "unit"),
)
_CHUNK_KEYS = ("text", "content", "page_content")
_NAMES_AN_IMAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|bmp|tiff?|avif)['\"\]]*(?:\?\S*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class QuestionTable:
    items: list[Item]
    table: Table
    columns: Mapping[str, str] | None = None  # in a check, those of the `--column` options that apply to it

    @property
    def hub(self) -> HubDataset | None:
        return self.table.hub

    @property
    def digest(self) -> str:
        """Of a local table's files, or of the rows of one in memory."""
        if not self.table.files:
            return _digest_of(repr(replace(item, image=None)) for item in self.items)
        files = [self.table.folder / file.name for file in self.table.files]
        return digest_of_files([*files, *filter(None, map(answers_file_of, files))])

    @property
    def outside_images(self) -> int:
        """How many image files lie outside the table's folder, by their paths or through a link."""
        if self.hub:
            return 0
        inside, real_folder = os.path.join(self.table.folder.resolve(), ""), cache(os.path.realpath)
        named = {item.image.path for item in self.items if isinstance(item.image, FileImage)}
        folders = (
            real_folder(os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path))
            for path in filter(os.path.isfile, named)
        )
        return sum(not os.path.join(folder, "").startswith(inside) for folder in folders)


def read_question_tables(
    locations: Sequence[TableLocation], columns: Mapping[str, str], limit: int | None, images: bool
) -> list[QuestionTable]:
    """Tables are read together, since each one's name bears on the splits of the others."""
    tables = [Table(location) for location in locations]
    rows = [_rows(table, _wanted(columns, needs_image=images), limit, images) for table in tables]
    rows = settle_splits(tables, rows)
    # In order of name, so that the order of the options changes no id.
    order = sorted(range(len(tables)), key=lambda number: tables[number].name)
    items = iter(_items([rows[number] for number in order]))
    read = {number: QuestionTable(list(islice(items, len(rows[number]))), tables[number]) for number in order}
    return [read[number] for number in range(len(tables))]


def read_for_check(location: TableLocation, columns: Mapping[str, str], *, reference: bool) -> QuestionTable:
    """Unlike a build, a check needs no images and no splits. A reference shares another table's `columns`."""
    wanted = replace(_wanted(columns, needs_image=False), renames_may_miss=reference, sought="image")
    table = Table(location, may_be_built=True)
    read = _rows(table, wanted, None, images=False)
    rows = [one for row in read for one in _one_for_each_image(row)]
    table.fetch_images(rows)
    for _, part in groupby(rows, lambda row: row.part):
        _refuse_unread_images(list(part))
    return QuestionTable(_items([rows]), table, wanted.applied)


def digest_of_files(files: Sequence[Path], run: MapFunction = map) -> str:
    """For one file, what `sha256sum` prints."""
    digests = list(run(_sha256, [file.absolute() for file in files]))
    return f"sha256:{digests[0]}" if len(digests) == 1 else _digest_of(digests)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _digest_of(lines: Iterable[str]) -> str:
    return "sha256:" + hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _wanted(columns: Mapping[str, str], needs_image: bool) -> Columns:
    required = ("question", "answer", "image") if needs_image else ("question", "answer")
    return Columns(required, OPTIONAL if needs_image else ("image", *OPTIONAL), columns, ALIASES, MADE_FROM)


def _rows(table: Table, wanted: Columns, limit: int | None, images: bool) -> list[TableRow]:
    def in_parts() -> Iterator[TableRow]:
        for _, part in groupby(table.rows(wanted), lambda row: row.part):
            # Only a file that has an index is read whole, since a row may borrow its image from a later one.
            kept = takewhile(
                lambda one: not limit or one[0] < limit or "index" in one[1].cells, enumerate(part)
            )
            yield from in_our_columns([row for _, row in kept], wanted.renamed or {})

    rows = list(islice(in_parts(), limit))
    if images:
        table.fetch_images(rows)
    return rows


def _one_for_each_image(row: TableRow) -> list[TableRow]:
    images = row.values("image")
    return [with_cells(row, image=image) for image in images if image] if any(images[1:]) else [row]


def _refuse_unread_images(rows: Sequence[TableRow]) -> None:
    """Or the table would pass for one without images, and copies of them would go unseen."""
    if any("image" in row.cells for row in rows):
        return
    for row in rows:
        for name, cell in row.cells.items():
            if name.startswith(UNKNOWN) and _is_an_image(cell):
                theirs = name.removeprefix(UNKNOWN)
                raise row.error(f"the column {theirs!r} holds an image. Say so with --column image={theirs}.")


def _is_an_image(cell: object) -> bool:
    if isinstance(cell, list | dict):
        return any(map(_is_an_image, cell.values() if isinstance(cell, dict) else cell))
    if isinstance(cell, str | Path):
        text = str(cell).strip()
        return bool(_NAMES_AN_IMAGE.search(text[-300:]) or BASE64_IMAGE.match(text.lstrip("['\"")))
    return isinstance(cell, bytes)


def _ids(rows: Iterable[TableRow]) -> Iterator[str]:
    """The row's id, or its number. An id that repeats, as an image's does, gets "#2" and so on."""
    seen: Counter[str] = Counter()
    for number, row in enumerate(rows, 1):
        name = row.text("id") or str(number)
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}"


def _items(tables: Sequence[Sequence[TableRow]]) -> list[Item]:
    ids = _ids(row for rows in tables for row in rows)
    parts = (list(part) for rows in tables for _, part in groupby(rows, lambda row: row.part))
    items = [item for part in parts for item in _part_items(part, ids)]
    # Images are named without the folder that they share, so that moving it changes no preview.
    shared = len(os.path.commonprefix([one.image.path for one in items if isinstance(one.image, FileImage)]))
    return [replace(item, picture=_image_key(item.image, shared) or f"table:{item.id}") for item in items]


def _image_key(image: ImageRef | None, shared: int) -> str | None:
    if isinstance(image, FileImage):
        return f"file:{image.path[shared:]}"
    return f"bytes:{file_digest(image)}" if isinstance(image, bytes) else None


def _part_items(rows: Sequence[TableRow], ids: Iterator[str]) -> Iterator[Item]:
    choices = [_choices(row) for row in rows]
    given = (row.texts("answer") for row in rows)
    answers = [some[:1] if len(set(some)) == 1 else some for some in given]  # ten alike are one answer
    chosen = as_option_text(answers, choices, rows)
    for index, row in enumerate(rows):
        fault, option = row.cells.get(FAULT), chosen.get(index)
        if index in chosen and option is None:
            where = f"{row.file.name}, {row.place}"
            fault = (
                "bad_options",
                f"{where} answers {answers[index][0]!r} among {len(choices[index])} options",
            )
        yield Item(
            source="table",
            id=next(ids),
            question=row.text("question"),
            answers=answers[index] if option is None else (option,),
            answers_are_spellings=row.cells[SPELLINGS] and len(answers[index]) > 1,
            any_wording=True,
            known_fault=fault,
            split=split_named_in(row.text("split")) or row.split,
            choices=choices[index],
            context=row.text("context"),
            license=row.text("license"),
            image=row.image(),
            ocr_tokens=row.texts("ocr_tokens", "|"),
            classes=row.texts("classes", "|"),
            skill=row.text("skill"),
            passage=_passage(row, "passage"),
            wrong_passage=_passage(row, "wrong_passage"),
            wrong_answer=row.text("wrong_answer"),
            unit=row.text("unit"),
        )


def _passage(row: TableRow, column: str) -> str:
    """A retriever's log has a list of chunks, or of objects that hold them. Together they are one passage."""
    cell = row.cells.get(column)
    if cell is None or (isinstance(cell, str) and not re.match(r"""\s*\[\s*(?:['"{]|\]\s*$)""", cell)):
        return row.text(column).replace("\r\n", "\n")
    chunks = [
        next((one[key] for key in _CHUNK_KEYS if key in one), one) if isinstance(one, dict) else one
        for one in row.values(column)
    ]
    return "\n\n".join(text for one in chunks if (text := row.as_text(one, column)) not in ("", "[]"))


def _choices(row: TableRow) -> tuple[str, ...]:
    cell = row.cells.get("choices")
    separator = next(
        (mark for mark in ("|", "\n", ";", ", ") if isinstance(cell, str) and mark in cell), None
    )
    choices = row.texts("choices", separator)
    if len(choices) == 1 and isinstance(cell, str):
        raise row.error(f"the choices {choices[0][:60]!r} are one option. Separate options with |.")
    return choices
