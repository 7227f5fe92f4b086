"""Which items reach planning: those with a whole image and usable text, once each, in the right split.

An admitted item has its final split, its image's identity, and a `Scanned` as its image.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xmc.builders.ingest.image_packs import ScannedImage
from xmc.builders.ingest.splits import assign_images
from xmc.io.image_refs import ImageRef, Unavailable
from xmc.item import MAX_TEXT_CHARACTERS, Drop, Item
from xmc.leakage.images.duplicates import identify_images
from xmc.parallel import MapFunction


def with_images(
    items: Sequence[Item],
    scans: Mapping[ImageRef, ScannedImage | Unavailable],
    drops: list[Drop],
    run: MapFunction,
) -> tuple[list[Item], dict[str, str]]:
    """The items that have an image and usable text, and the split that keeps each image."""
    fingerprints = {
        scan.fingerprint.digest: scan.fingerprint for scan in scans.values() if isinstance(scan, ScannedImage)
    }
    identity = dict(zip(fingerprints, identify_images(list(fingerprints.values()), run), strict=True))
    with_image = []
    for item in items:
        scan = scans.get(item.image) or Unavailable("no_image", "")
        if isinstance(scan, Unavailable):
            drops.append(Drop(item, *scan))
        else:
            with_image.append((item, scan, identity[scan.fingerprint.digest]))
    # Items that are dropped later count too: upstream's test set holds their images all the same.
    split_of_image = assign_images((image, item.split) for item, _, image in with_image)
    usable = []
    for item, scan, image in with_image:
        if fault := _text_fault(item):
            drops.append(Drop(item, *fault))
        else:
            usable.append(replace(item, image=scan, picture=image, split=item.split or split_of_image[image]))
    return usable, split_of_image


def one_of_each(items: Sequence[Item], split_of_image: Mapping[str, str], drops: list[Drop]) -> list[Item]:
    """Drops items whose image another split keeps, and repeats. The order follows from content alone."""
    kept: list[Item] = []
    for item in sorted(items, key=lambda item: (_content(item), item.image.fingerprint.digest)):
        if item.split != split_of_image[item.picture]:
            drops.append(
                Drop(item, "picture_in_other_split", f"{split_of_image[item.picture]} has this image")
            )
        elif kept and _content(kept[-1]) == _content(item):
            drops.append(Drop(item, "duplicate", f"repeats {kept[-1].id}"))
        else:
            kept.append(item)
    return kept


def _content(item: Item) -> tuple[str | tuple[str, ...], ...]:
    return item.source, item.picture, item.question, item.context, item.choices, item.answers, _evidence(item)


def _evidence(item: Item) -> tuple[str, ...]:
    return item.passage, item.wrong_passage, item.wrong_answer, item.unit


def _text_fault(item: Item) -> tuple[str, str] | None:
    text = "".join(
        (item.id, item.question, item.context, item.skill, item.license, *item.choices, *item.answers)
    )
    text += "".join((*item.ocr_tokens, *item.classes, *_evidence(item)))
    if len(text) > MAX_TEXT_CHARACTERS:
        return "text_too_long", f"{len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "broken_text", "the text holds half of a Unicode surrogate pair"
    return None
