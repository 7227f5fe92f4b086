"""The least that a build must do: read each image, decode it once at reduced size, write the output."""

import io
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
from PIL import Image

PIECE_BYTES = 250 * 10**6


def decode(task: tuple[Path, int]) -> None:
    path, row_group = task
    cells = pq.ParquetFile(path).read_row_group(row_group, ["image.bytes"], use_threads=False).column(0)
    previous = None
    for cell in cells.to_pylist():
        if cell and cell["bytes"] != previous:  # a photo repeats for each of its questions
            previous = cell["bytes"]
            image = Image.open(io.BytesIO(previous))
            image.draft("RGB", (64, 64))
            image.load()


def write(task: tuple[Path, int]) -> None:
    path, size = task
    block = os.urandom(2**20)
    with path.open("wb") as file:
        for start in range(0, size, len(block)):
            file.write(block[: size - start])


def main(corpus: Path, out: Path, size: int) -> None:
    out.mkdir(parents=True)
    files = sorted(corpus.rglob("*.parquet"))
    groups = [(path, group) for path in files for group in range(pq.read_metadata(path).num_row_groups)]
    pieces = [(out / str(start), min(PIECE_BYTES, size - start)) for start in range(0, size, PIECE_BYTES)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(decode, groups))
        list(pool.map(write, pieces))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
