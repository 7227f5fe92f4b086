"""Text matching against datasketch and rensa, from raw strings to verified pairs.

python benchmarks/leakage_text.py DATA [--texts 100000]
"""

import argparse
import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import datasketch
import rensa
from measure import measure, speedup
from planted import LONG_QUESTION, TEXT_COPIES

from xmc.leakage.text.search import holds_copy

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from text_copies import find_copies  # noqa: E402

THRESHOLD = 0.5


def real_questions(data: Path) -> list[str]:
    textvqa = json.loads((data / "textvqa/TextVQA_0.5.1_val.json").read_bytes())["data"]
    scienceqa = json.loads((data / "scienceqa/problems.json").read_bytes()).values()
    chartqa = map(json.loads, (data / "chartqa/items.jsonl").read_text().splitlines())
    return sorted({row["question"] for row in (*textvqa, *scienceqa, *chartqa)})


def invent_questions(real: list[str], count: int, rng: random.Random) -> list[str]:
    """Distinct questions with the real ones' words, lengths and stock phrases, from a chain of word pairs."""
    following = defaultdict(list)
    for question in real:
        words = ["", *question.split(), ""]
        for word, successor in zip(words, words[1:], strict=False):
            following[word].append(successor)
    questions: dict[str, None] = {}
    while len(questions) < count:
        words = [rng.choice(following[""])]
        while words[-1] and len(words) < 40:
            words.append(rng.choice(following[words[-1]]))
        if len(words) > 6:
            questions[" ".join(words).strip()] = None
    invented = list(questions)
    rng.shuffle(invented)
    return invented


def plant(references: list[str], texts: list[str], rng: random.Random) -> dict[str, set[tuple[int, int]]]:
    """Replaces one text in twenty by a copy of a reference."""
    long = [number for number, text in enumerate(references) if len(text.split()) >= LONG_QUESTION]
    planted = defaultdict(set)
    for position in range(0, len(texts), 20):
        kind = rng.choice(list(TEXT_COPIES))
        source = rng.choice(long) if kind == "one word changed" else rng.randrange(len(references))
        texts[position] = TEXT_COPIES[kind](references[source], rng)
        planted[kind].add((source, position))
    return planted


def with_xmc(originals, texts):
    holds_copy.cache_clear()
    return find_copies(originals, texts)


def shingles(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[at : at + 3]) for at in range(max(1, len(words) - 2))}


def verified(references, texts, proposals) -> list[tuple[int, int]]:
    return [
        (reference, position)
        for position, (text, proposed) in enumerate(zip(texts, proposals, strict=True))
        for reference in proposed
        if len(text & references[reference]) >= THRESHOLD * len(text | references[reference])
    ]


def with_datasketch(references: list[str], texts: list[str]) -> list[tuple[int, int]]:
    def sketch(text):
        minhash = datasketch.MinHash(num_perm=128)
        minhash.update_batch([shingle.encode() for shingle in text])
        return minhash

    ours, theirs = list(map(shingles, references)), list(map(shingles, texts))
    index = datasketch.MinHashLSH(threshold=THRESHOLD, num_perm=128)
    for number, text in enumerate(ours):
        index.insert(number, sketch(text))
    return verified(ours, theirs, (index.query(sketch(text)) for text in theirs))


def with_rensa(references: list[str], texts: list[str]) -> list[tuple[int, int]]:
    ours, theirs = list(map(shingles, references)), list(map(shingles, texts))
    index = rensa.RMinHashLSH(threshold=THRESHOLD, num_perm=128, num_bands=32)
    index.insert_many(rensa.RMinHash.from_token_sets(ours, num_perm=128, seed=1))
    return verified(
        ours, theirs, index.query_all(rensa.RMinHash.from_token_sets(theirs, num_perm=128, seed=1))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with textvqa/, scienceqa/ and chartqa/")
    parser.add_argument("--texts", type=int, default=100_000, help="a fifth as many references")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    questions = invent_questions(real_questions(options.data), options.texts * 6 // 5, rng)
    texts, references = questions[: options.texts], questions[options.texts :]
    planted = plant(references, texts, rng)
    print(f"{len(texts):,} texts against {len(references):,}")
    ours = None
    for name, match in {"xmc": with_xmc, "rensa": with_rensa, "datasketch": with_datasketch}.items():
        pairs, cost = measure(lambda match=match: match(references, texts), 1 if name == "datasketch" else 3)
        ours = ours or cost
        recall = ", ".join(
            f"{kind} {len(true & set(pairs)) / len(true):.1%}" for kind, true in sorted(planted.items())
        )
        print(f"{name}: {cost}; xmc is {speedup(ours, cost)}\n  {len(pairs):,} pairs; found: {recall}")


if __name__ == "__main__":
    main()
