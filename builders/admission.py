"""Which items reach planning: those with a whole picture and usable text, once each, in the right split.

An admitted item has its final split, its picture's identity, and a `Scanned` as its image.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xmc.builders.scanning import Scanned
from xmc.builders.splitting import assign_pictures
from xmc.image_refs import ImageRef, Unavailable
from xmc.item import Drop, Item
from xmc.leakage.identity import identify_pictures

MAX_TEXT_CHARACTERS = 20_000


def with_pictures(
    items: Sequence[Item], scans: Mapping[ImageRef, Scanned | Unavailable], drops: list[Drop]
) -> tuple[list[Item], dict[str, str]]:
    """The items that have a picture and usable text, and the split that keeps each picture."""
    prints = {scan.print.digest: scan.print for scan in scans.values() if isinstance(scan, Scanned)}
    identity = dict(zip(prints, identify_pictures(list(prints.values())), strict=True))
    pictured = []
    for item in items:
        scan = scans.get(item.image) or Unavailable("no_image", "")
        if isinstance(scan, Unavailable):
            drops.append(Drop(item, *scan))
        else:
            pictured.append((item, scan, identity[scan.print.digest]))
    # Items that are dropped later count too: upstream's test set holds their pictures all the same.
    keepers = assign_pictures((picture, item.split) for item, _, picture in pictured)
    usable = []
    for item, scan, picture in pictured:
        if fault := _text_fault(item):
            drops.append(Drop(item, *fault))
        else:
            usable.append(replace(item, image=scan, picture=picture, split=item.split or keepers[picture]))
    return usable, keepers


def one_of_each(items: Sequence[Item], keepers: Mapping[str, str], drops: list[Drop]) -> list[Item]:
    """Drops items whose picture another split keeps, and repeats. The order follows from content alone."""
    kept: list[Item] = []
    for item in sorted(items, key=lambda item: (_content(item), item.image.print.digest)):
        if item.split != keepers[item.picture]:
            drops.append(Drop(item, "picture_in_other_split", f"{keepers[item.picture]} has this picture"))
        elif kept and _content(kept[-1]) == _content(item):
            drops.append(Drop(item, "duplicate", f"repeats {kept[-1].id}"))
        else:
            kept.append(item)
    return kept


def _content(item: Item) -> tuple[str | tuple[str, ...], ...]:
    return item.source, item.picture, item.question, item.context, item.choices, item.answers


def _text_fault(item: Item) -> tuple[str, str] | None:
    text = "".join(
        (item.id, item.question, item.context, item.skill, item.license, *item.choices, *item.answers)
    )
    text += "".join((*item.ocr_tokens, *item.classes))
    if len(text) > MAX_TEXT_CHARACTERS:
        return "text_too_long", f"{len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "broken_text", "the text holds half of a Unicode surrogate pair"
    return None
