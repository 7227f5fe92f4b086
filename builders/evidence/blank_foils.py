"""A foil for a question that any real image might answer: one so far out of focus that it shows nothing."""

import io
from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
from PIL import Image

from xmc.builders.ingest.image_packs import PackedImage
from xmc.io.files import file_digest, written_whole
from xmc.parallel import Executor

_BATCH = 200
_CELLS = 6
_LONGEST_SIDE = 1024


def blank_foils(
    originals: Sequence[PackedImage], folder: Path, executor: Executor
) -> dict[PackedImage, PackedImage]:
    distinct = list(dict.fromkeys(originals))
    batches = batched(distinct, _BATCH, strict=False)
    drawn = (foil for batch in executor.map(partial(_draw_batch, folder), batches) for foil in batch)
    return dict(zip(distinct, drawn, strict=True))


def _draw_batch(folder: Path, originals: Sequence[PackedImage]) -> list[PackedImage]:
    pack = folder / f"{file_digest(repr([one.digest for one in originals]).encode())}.blank"
    foils = []
    with written_whole(pack) as unfinished, unfinished.open("wb") as file:
        for original in originals:
            data = _draw(Image.open(io.BytesIO(bytes(original))).size, original.digest)
            foils.append(PackedImage(str(pack), file.tell(), file.write(data), file_digest(data)))
    return foils


def _draw(size: tuple[int, int], digest: str) -> bytes:
    """It takes only its shape from the original, since even a blur of that would keep colours and layout."""
    shades = np.random.default_rng(list(digest.encode())).integers(90, 166, (_CELLS, _CELLS), np.uint8)
    scale, buffer = min(1, _LONGEST_SIDE / max(size)), io.BytesIO()
    width, height = (max(1, round(side * scale)) for side in size)
    image = Image.fromarray(shades).resize((width, height), Image.Resampling.BICUBIC)
    image.convert("RGB").save(buffer, "JPEG", quality=90, comment=digest)
    return buffer.getvalue()
