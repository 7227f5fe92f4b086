"""The record that every source yields and every building step passes on."""

from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Item:
    source: str
    id: str
    question: str
    answers: tuple[str, ...]  # one for each annotator; for multiple choice, the right option's text
    split: str | None = None
    choices: tuple[str, ...] = ()
    context: str = ""
    license: str = ""
    image: Any = None  # where the picture's bytes are; None when it is absent
    picture: str = ""  # equal for items that show the same picture: the source's key, then pixel identity
    ocr_tokens: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # objects in the picture
    skill: str = ""


class Drop(NamedTuple):
    """An item that gives no bundle, and why."""

    item: Item
    reason: str
    detail: str = ""
