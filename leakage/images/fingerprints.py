"""What is kept of an image once it is decoded: enough to find its copies and to check them on pixels."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from xmc.io.files import file_digest
from xmc.io.images import encode_jpeg, open_image, read_header

GRID = 32
# Drawings of one template differ in a digit or a letter, so they keep more pixels than photographs.
_DRAWING_SIDE = 448
PHOTO_SIDE = 176
_PHOTO_BYTES_PER_PIXEL = 0.12
_FLAT_SHARE = 0.13  # a drawing has more than this of white, or of any one grey level
_MARGIN_TOLERANCE = 24  # grey levels within one line of a margin
_SMALLEST_CONTENT = 8  # pixels
_BLANK_RANGE = 6

Box = tuple[float, float, float, float]


class Thumbnail(Protocol):
    """A JPEG's bytes, or the place on disk where a build keeps them."""

    def __bytes__(self) -> bytes: ...
    def __hash__(self) -> int: ...


class Fingerprint(NamedTuple):
    digest: str  # of the file's bytes
    # Boxes in the thumbnail: the whole image, then its content if margins surround it. None if it is blank.
    frames: tuple[Box, ...]
    grids: bytes  # each frame in grey, GRID by GRID
    thumbnail: Thumbnail

    def without_thumbnail(self) -> Fingerprint:
        """Only the check on pixels reads it, and it would weigh down the tasks of other steps."""
        return self._replace(thumbnail=b"")


def fingerprint(data: bytes) -> Fingerprint:
    """Raises XmcError if the bytes are not a whole image."""
    image, drawing = _decode(data)
    factor = -(-max(image.size) // (_DRAWING_SIDE if drawing else PHOTO_SIDE))
    whole = (0.0, 0.0, image.width / factor, image.height / factor)
    if factor > 1:
        image = image.reduce(factor)
    grey = image.convert("L")
    pixels = np.asarray(grey)
    frames: tuple[Box, ...] = ()
    if np.ptp(pixels) > _BLANK_RANGE:
        content = _content_box(pixels)
        frames = (whole,) if content is None else (whole, content)
    grids = b"".join(grey.resize((GRID, GRID), Image.Resampling.BILINEAR, box).tobytes() for box in frames)
    return Fingerprint(file_digest(data), frames, grids, encode_jpeg(image, 88 if drawing else 80))


def _decode(data: bytes) -> tuple[Image.Image, bool]:
    """The image at no more than the scale that its kind needs, and whether it is a drawing.

    A JPEG with many bytes for each pixel is nearly always a photograph, so only a rare one is decoded twice.
    """
    kind, width, height = read_header(data)
    dense = kind == "JPEG" and len(data) > _PHOTO_BYTES_PER_PIXEL * width * height
    image = open_image(data, long_side=_DRAWING_SIDE // (4 if dense else 2))
    counts = np.array(image.convert("L").histogram()) / (image.width * image.height)
    flat = np.convolve(counts, [1, 1, 1]).max() / (2 if dense else 1)  # a clear sky is flat too
    drawing = max(counts[250:].sum(), flat) > _FLAT_SHARE
    if drawing and max(image.size) < min(max(width, height), _DRAWING_SIDE // 2):
        image = open_image(data, long_side=_DRAWING_SIDE // 2)
    return image, bool(drawing)


def _content_box(pixels: NDArray[np.uint8]) -> Box | None:
    """What is left when plain lines of any colour are peeled off the edges, or None if none are."""
    left, top, inside = 0, 0, pixels
    while min(inside.shape) >= _SMALLEST_CONTENT:
        # The ends of a line are skipped, because there it meets the blurred edge of another margin.
        edges = (inside[0, 2:-2], inside[-1, 2:-2], inside[2:-2, 0], inside[2:-2, -1])
        if all(edge.max() - edge.min() > _MARGIN_TOLERANCE for edge in edges):
            break
        rows = np.flatnonzero(np.ptp(inside[:, 2:-2], axis=1) > _MARGIN_TOLERANCE)
        columns = np.flatnonzero(np.ptp(inside[2:-2], axis=0) > _MARGIN_TOLERANCE)
        if not (rows.size and columns.size) or min(np.ptp(rows), np.ptp(columns)) < _SMALLEST_CONTENT:
            break
        left, top = left + int(columns[0]), top + int(rows[0])
        inside = inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if inside.shape == pixels.shape or np.ptp(inside[2:-2, 2:-2]) <= _MARGIN_TOLERANCE:
        return None
    return left, top, left + inside.shape[1], top + inside.shape[0]
