"""What each probe may see of a caption, a value or a picture, as a list of named features."""

import io
import math
import re
from functools import lru_cache
from itertools import pairwise

import numpy as np
from PIL import Image

from xmc.bundle import Bundle, Condition
from xmc.images import open_image

_TOKEN = re.compile(r"\w+|[^\w\s]|\s\s+")
_WORD = re.compile(r"\w+")
# The words that asking, stating, negating or fitting a value adds or removes.
_GRAMMAR = """a an the this that these those it its is are was were be been do does did has have had what
    which who whom whose when where why how many much of on in at to for by with
    from and or as s not no yes"""
_GRAMMAR_WORDS = frozenset(_GRAMMAR.split())
_GRID = 6


def wording(condition: Condition) -> list[str]:
    """Words and marks as typed, and their pairs."""
    tokens = _TOKEN.findall(condition["caption"])
    return [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))]


def value(condition: Condition) -> list[str]:
    """The value whole, its words and its letter triples."""
    text = f"^{condition['text_answer'][:60].lower()}$"
    return [f"={text}", *_WORD.findall(text), *(f"~{text[at : at + 3]}" for at in range(len(text) - 2))]


def form(condition: Condition) -> list[str]:
    """Lengths, casing, punctuation and the size of a number, with no word's identity."""
    features = []
    for part, text in (("caption", condition["caption"]), ("value", condition["text_answer"])):
        features += [f"{part} {feature}" for feature in _form(text)]
    if number := re.search(r"\d{1,15}", condition["text_answer"].replace(",", "")):
        features += [f"size {_step(int(number[0]), 2)}", f"last digit {number[0][-1]}"]
    return features


def _form(text: str) -> list[str]:
    shape = re.sub(r"[a-z]+", "a", re.sub(r"[A-Z]+", "A", re.sub(r"\d", "0", text)))
    return [
        *(f"length {_step(len(text), steps)}/{steps}" for steps in (2, 6)),
        f"words {len(text.split())}",
        f"opens {shape[:2]}",
        f"ends {shape[-2:]}",
        *(f"has {piece}" for piece in dict.fromkeys(shape.split(" "))),
    ]


def picture(data: bytes) -> list[str]:
    """How the file is encoded, its size, and its colours, sharpness and coarse layout."""
    small = open_image(data, long_side=64).resize((48, 48), Image.Resampling.BOX)
    stored = Image.open(io.BytesIO(data))
    width, height = stored.size
    colours, grey = np.asarray(small, dtype=np.float64), np.asarray(small.convert("L"), dtype=np.float64)
    cells = np.asarray(small.convert("L").resize((_GRID, _GRID), Image.Resampling.BOX)).ravel()
    corners = colours[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int) // 32
    amounts = {
        "width": width,
        "height": height,
        "aspect": 100 * width / height,
        "bytes": len(data),
        "density": 1000 * len(data) / (width * height),
        "contrast": grey.std(),
        "edges": 10 * np.abs(np.diff(grey)).mean(),
        "saturation": np.ptp(colours, axis=2).mean(),
        "brightest": 255 - grey.max(),
        "darkest": grey.min(),
    }
    return [
        f"{stored.format} {stored.mode} {sorted(map(str, stored.info))}",
        f"{stored.format} {getattr(stored, 'quantization', {}).get(0)}",
        f"{width}x{height}",
        f"cells {cells.tobytes().hex()}",
        *(f"{name} {_step(size, steps)}/{steps}" for name, size in amounts.items() for steps in (1, 4)),
        *(f"channel {index} {mean // 16}" for index, mean in enumerate(colours.mean(axis=(0, 1)))),
        *(f"corner {index} {colour}" for index, colour in enumerate(corners.tolist())),
        *(f"cell {index} {level // 52}" for index, level in enumerate(cells.tolist())),
    ]


def _step(size: float, per_doubling: int) -> int:
    return int(per_doubling * math.log2(1 + size))


@lru_cache(maxsize=1 << 16)
def content_words(text: str) -> frozenset[str]:
    """Lower case, without grammar words, and cut to a stem that "prints" and "printed" share."""
    words = (word for word in _WORD.findall(text.lower()) if word not in _GRAMMAR_WORDS)
    return frozenset(word.removesuffix("s")[:5] for word in words)


def subject(condition: Condition) -> frozenset[str]:
    """What the caption is about: its content words, less the value."""
    return content_words(condition["caption"]) - content_words(condition["text_answer"])


def word_overlap(bundle: Bundle, condition: Condition) -> float:
    """The share of the question's content words that the caption repeats."""
    asked = content_words(bundle["question"])
    return len(asked & content_words(condition["caption"])) / max(len(asked), 1)


def relation(bundle: Bundle, condition: Condition) -> list[str]:
    """How a caption stands to the question, context and options. Nothing here knows the answer."""
    asked, about = content_words(bundle["question"]), subject(condition)
    given = asked | content_words(" ".join([bundle["context"], *bundle["choices"]]))
    left_out, added = asked - content_words(condition["caption"]), about - given
    options = [choice.casefold().strip(" .") for choice in bundle["choices"]]
    return [
        *(f"overlap over {tenth}" for tenth in range(int(10 * word_overlap(bundle, condition)) + 1)),
        f"leaves out {min(len(left_out), 3)}, adds {min(len(added), 3)}",
        f"leaves out {bool(left_out)}",
        f"adds {bool(added)}",
        f"is an option {condition['text_answer'].casefold().strip(' .') in options if options else None}",
        *(f"-{word}" for word in sorted(left_out)),
        *(f"+{word}" for word in sorted(added)),
    ]
