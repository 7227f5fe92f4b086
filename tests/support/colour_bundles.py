"""A data set that a tiny model can learn in seconds: the sign's colour is the image's."""

import hashlib
import io
import json
from itertools import permutations

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from xmc.bundle import CONFLICT_TYPES, TARGETS


def square(colour, side=32):
    buffer = io.BytesIO()
    Image.new("RGB", (side, side), colour).save(buffer, "PNG")
    return {"bytes": buffer.getvalue(), "path": None}


def colour_bundle(index, answer, wrong):
    stated = {"A": answer, "V": wrong, "T": answer, "N": wrong}
    conditions = [
        {
            "condition": name,
            "image": image,
            "caption": f"The {'door' if name == 'N' else 'sign'} is {stated[name]}.",
            "image_answer": answer if image == "image" else None,
            "text_answer": stated[name],
            "target_decision": decision,
            "target_source": source,
        }
        for name, (image, decision, source) in TARGETS.items()
    ]
    return {
        "bundle_id": str(index),
        "source": "colours",
        "conflict_type": CONFLICT_TYPES[index % 4],
        "v_kind": "contradiction",
        "question": "What colour is the sign?",
        "context": "",
        "choices": [],
        "answer": answer,
        "answer_aliases": [],
        "conditions": conditions,
        "image": square(answer),
        "foil_image": square("black"),
    }


def write_colour_dataset(folder, colours=("red", "blue", "green"), splits=("train",), covered=0):
    """Each split holds the same bundles. With none called `covered`, the data set has format 1."""
    rows = [colour_bundle(index, *pair) for index, pair in enumerate(permutations(colours, 2))]
    for index, row in enumerate(rows if covered else []):
        row["foil_kind"] = "covered" if index < covered else "swapped"
    return write_bundles(folder, dict.fromkeys(splits, rows))


def write_bundles(folder, by_split):
    shards = []
    for split, rows in by_split.items():
        path = folder / f"{split}.parquet"
        pq.write_table(pa.Table.from_pylist(rows), path)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        shards.append({"path": path.name, "split": split, "rows": len(rows), "sha256": digest})
    manifest = {"format_version": 2 if "foil_kind" in rows[0] else 1, "shards": shards, "files": []}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder
