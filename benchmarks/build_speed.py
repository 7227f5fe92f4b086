"""Times `xmc build`, leakage check included, on corpora from make_corpus.py.

    python benchmarks/build_speed.py compare CORPUS    --recipe decidable, against the floor and the usual way
    python benchmarks/build_speed.py covering CORPUS   the default recipe, against the floor with its OCR
    python benchmarks/build_speed.py grow SMALL LARGE  how each command's time and memory grow with the rows

Every run starts with empty caches. Scratch files go beside the corpus, and need about five times its size.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Cost, measure_command, speedup

from xmc.dataset import BuiltDataset, open_dataset
from xmc.display.markdown import table
from xmc.evaluation.suite import CONTROLS
from xmc.prompt import ABSTENTION

HERE = Path(__file__).parent
XMC = [sys.executable, "-m", "xmc"]


def sources(corpus: Path) -> list[str]:
    return [f"--source={name}={corpus / name}" for name in ("textvqa", "scienceqa")]


def against(corpus: Path) -> str:
    return f"--against=table={corpus / 'reference'}"


def build(corpus: Path, scratch: Path, recipe: str = "decidable") -> tuple[Cost, int]:
    """The cost, and the bytes that were written."""
    out = scratch / "built"
    command = [*XMC, "build", *sources(corpus), against(corpus), f"--recipe={recipe}", f"--out={out}"]
    cost = measure_command(command, env={"XMC_CACHE": str(scratch / "cache")})
    built = open_dataset(out)
    size = sum(shard["bytes"] for shard in built.manifest["shards"])
    rows = sum(source["items"] for source in built.manifest["sources"])
    leaks = built.manifest["leakage"]["leaking"]
    print(f"xmc build  {cost}; {rows:,} rows, {leaks:,} leaks, {built.size:,} bundles, {size / 1e9:.2f} GB")
    print(
        f"           {cost.main_cpu / cost.cpu:.1%} of its CPU time is in the main process (target: under 5%)"
    )
    return cost, size


def emptied(scratch: Path) -> Path:
    shutil.rmtree(scratch)
    scratch.mkdir()
    return scratch


def against_floor(corpus: Path, scratch: Path, recipe: str) -> Cost:
    ours, size = build(corpus, scratch, recipe)
    shutil.rmtree(scratch / "built")
    arguments = [corpus, scratch / "floor", str(size), scratch / "cache"]
    floor = measure_command([sys.executable, HERE / "build_floor.py", *arguments])
    print(f"floor      {floor}; xmc takes {speedup(floor, ours)} (target: at most 1.5x)")
    return ours


def covering(corpora: list[Path], scratch: Path) -> None:
    against_floor(*corpora, scratch, "paired")
    print(f"Each read the text of {len(list(scratch.glob('cache/ocr/*/*/*.json'))):,} images")


def compare(corpora: list[Path], scratch: Path) -> None:
    (corpus,) = corpora
    ours = against_floor(corpus, scratch, "decidable")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(emptied(scratch) / "hub")}
    usual = measure_command([sys.executable, HERE / "build_usual.py", corpus, scratch / "usual"], env=offline)
    print(f"usual way  {usual}; {usual.output.strip()}; xmc is faster {speedup(ours, usual)} (target: 2x)")


def grow(corpora: list[Path], scratch: Path) -> None:
    small, large = (command_costs(corpus, emptied(scratch)) for corpus in corpora)
    rows = [[name, small[name], large[name], f"{large[name].cpu / small[name].cpu:.1f}"] for name in small]
    print(table(["Command", "Small", "Large", "Times the CPU time"], rows))
    print("Targets for ten times the rows: at most 12 times the time, and 2.5 GB for the build.")


def command_costs(corpus: Path, scratch: Path) -> dict[str, Cost]:
    """Each Python function does the work of the command of its name."""
    costs = {"build": build(corpus, scratch)[0]}
    caches = {"XMC_CACHE": str(scratch / "cache"), "HF_HOME": str(scratch / "hub"), "HF_HUB_OFFLINE": "1"}
    built = open_dataset(scratch / "built")
    for name in ("caption", "text_answer"):
        write_predictions(built, name, scratch / f"{name}.jsonl")
    scenes = built.size // 20
    commands = {
        "build the demo, covered": ["build", f"--source=demo={scenes}", "--distractors=2", "--out=demo"],
        "preview --drops": ["preview", *sources(corpus), "--drops"],
        "validate": ["validate", "built"],
        "audit --html": ["audit", "built", "--html=audit.html"],
        "check-leakage": ["check-leakage", "built", against(corpus)],
        "export": ["export", "built", "--format=instances", "--split=test", "--out=instances"],
        "score, with every file": [
            *("score", "caption.jsonl", "--on=built"),
            *("--rows=rows.csv", "--html=page.html", "--suspects=suspects.txt", "--plot=plot.png"),
        ],
        "compare": ["compare", "caption.jsonl", "text_answer.jsonl", "--on=built"],
    }
    lines = {name: [*XMC, *arguments] for name, arguments in commands.items()}
    lines["load_dataset"] = [sys.executable, "-c", "import datasets; datasets.load_dataset('built')"]
    for name, line in lines.items():
        is_a_check = name in ("audit --html", "check-leakage")
        costs[name] = measure_command(line, cwd=scratch, env=caches, statuses=(0, 1) if is_a_check else (0,))
        print(f"{name}: {costs[name]}")
    return costs


def write_predictions(built: BuiltDataset, copied: str, predictions: Path) -> None:
    """A model that copies this field of each condition, and declines each control."""
    with predictions.open("w", encoding="utf-8") as file:
        for bundle in built.bundles("test", images=False):
            responses = {one["condition"]: one[copied] for one in bundle["conditions"]}
            for condition, response in (responses | dict.fromkeys(CONTROLS, ABSTENTION)).items():
                row = {"bundle_id": bundle["bundle_id"], "condition": condition, "response": response}
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (compare, covering, grow)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("corpora", type=lambda text: Path(text).resolve(), nargs="+")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with TemporaryDirectory(dir=options.corpora[0].parent) as folder:
        modes[options.mode](options.corpora, Path(folder))
