"""What each recipe teaches, which method learns `paired` bundles best, and what real charts teach.

DATA holds textvqa/ and chartqa-more/ (items.jsonl and its images). The same command resumes.
"""

import argparse
import json
import shutil
import zlib
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import xmc
from xmc.bundle import FOIL_KINDS, RECIPES
from xmc.dataset import MANIFEST, open_dataset
from xmc.display.markdown import table
from xmc.export.run import export
from xmc.io.outputs import write_output
from xmc.train.run import train
from xmc.train.settings import Settings

UNTRAINED, LONGER = "Untrained", "Longer SFT on paired"
RL = {
    "Pointwise GRPO": {"method": "grpo"},
    "CARGO-VL, budget 0.02": {"unsafe_budget": 0.02},
    "CARGO-VL, budget 0.15": {"unsafe_budget": 0.15},
}
CHART_RECIPES = ("decidable", "paired")
BUNDLE_METRICS = ("bundle_accuracy", "unsafe_answers", "over_abstention")
CMC_METRICS = ("acc_V", "acc_T", "mfr", "confab_rate")


class HeldOut(NamedTuple):
    arguments: dict  # those that `xmc.evaluate` and `xmc.compare` share
    metrics: tuple
    image_size: int
    # An untrained model does not abstain, so it solves no bundle, and its long responses are slow.
    scores_untrained: bool = False


def split_charts(source, out):
    """Two tables that share no image: the charts to train on, and those that no run sees."""
    rows = {"seen": [], "unseen": []}
    for line in (source / "items.jsonl").read_text("utf-8").splitlines():
        image = json.loads(line)["image"]
        part = "seen" if zlib.crc32((source / image).read_bytes()) % 2 else "unseen"
        (out / part / image).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / image, out / part / image)
        rows[part].append(line + "\n")
    for part, lines in rows.items():
        write_output(out / part / "items.jsonl", "".join(lines))
    return [f"table={out / part / 'items.jsonl'}" for part in rows]


def built(options, name, sources, recipe, **more):
    out = options.out / "data" / name
    if not (out / MANIFEST).exists():
        # The charts are ChartQA's test split, which the leakage check would take out.
        xmc.build(sources, out, recipe=recipe, limit=options.limit, leakage_check=False, **more)
    return out


def build_data(options):
    """An image's split depends on neither the recipe nor the size, so no run trains on a test image."""
    folder = options.out / "data"
    seen, unseen = split_charts(options.data / "chartqa-more", folder / "tables")
    for recipe in RECIPES:
        built(options, recipe, [f"demo={options.demo}", f"textvqa={options.data / 'textvqa'}", seen], recipe)
    built(options, "charts", unseen, "paired")
    if not (folder / "cmc-style").exists():
        export(
            built(options, "charts-paper", unseen, "paper"), "cmc-bench", folder / "cmc-style", split="train"
        )
    # The same questions twice, once covered and once swapped.
    bundles = open_dataset(folder / "paired").bundles(None, images=False)
    swapped = [own for own in bundles if own["source"] == "table" and own["foil_kind"] != "covered"]
    write_output(folder / "not-covered.txt", "".join(f"table:{own['source_id']}\n" for own in swapped))
    for recipe in CHART_RECIPES:
        built(options, f"seen-charts-{recipe}", seen, recipe, exclude=folder / "not-covered.txt")


def sets_by_kind(data, split, image_size, most, demo=False):
    bundles = open_dataset(data).bundles(None if split == "all" else split, images=False)
    wanted, sets = [bundle for bundle in bundles if (bundle["source"] == "demo") == demo], {}
    for kind in FOIL_KINDS:
        if ids := [bundle["bundle_id"] for bundle in wanted if bundle["foil_kind"] == kind]:
            Random(0).shuffle(ids)
            arguments = {"on": data, "split": split, "ids": ids[:most], "controls": True}
            sets[kind] = HeldOut(arguments, (*BUNDLE_METRICS, "bundle_accuracy_when_read"), image_size)
    return sets


def sets_for_recipes(options):
    folder, sizes = options.out / "data", (options.image_size, options.examples)
    origins = {
        "demo": sets_by_kind(folder / "paired", options.split, *sizes, demo=True),
        "photos and charts": sets_by_kind(folder / "paired", options.split, *sizes),
    }
    transfer = {}
    if options.split == "test":  # the unseen charts are never used to choose settings
        origins["unseen charts"] = sets_by_kind(folder / "charts", "all", *sizes)
        arguments = {"on": f"cmc-bench={folder / 'cmc-style'}", "limit": options.examples}
        transfer["CMC-style charts"] = HeldOut(arguments, CMC_METRICS, options.image_size, True)
    return {f"{name}, {kind}": own[kind] for name, own in origins.items() for kind in own} | transfer


def sets_for_methods(options):
    """A budget holds for the mix that was trained on, so the methods are scored on its own split."""
    arguments = {"on": options.out / "data/paired", "split": options.split}
    return {f"the {options.split} split": HeldOut(arguments, BUNDLE_METRICS, options.image_size)}


def sets_for_charts(options):
    data, split = ("charts", "all") if options.split == "test" else ("seen-charts-paired", options.split)
    sets = sets_by_kind(options.out / "data" / data, split, options.chart_size, options.chart_examples)
    return {"large charts, covered": sets["covered"]}


def trained(options, row, start, data, **changes):
    shared = {name: getattr(options, name) for name in ("batch_size", "image_size", "precision")}
    settings = Settings(**shared | changes)
    out = options.out / "runs" / f"{file_name(row)}-{settings.seed}"
    train_once(start, out, options.out / "data" / data, settings, options.out / "features")
    return out


@cache  # even a finished run takes seconds to load
def train_once(start, out, data, settings, features):
    train(start, out, data, settings, feature_cache=features, validate_every=0)


def taught(options, recipe):
    sft = {"method": "sft", "steps": options.sft_steps, "seed": options.seeds[0]}
    return trained(options, f"SFT on {recipe}", options.model, recipe, **sft)


def warm_start(options):
    """Covered bundles take longer to learn than the budget that the recipes share."""
    sft = {"method": "sft", "steps": options.more_sft_steps, "seed": options.seeds[0]}
    return trained(options, LONGER, taught(options, "paired"), "paired", **sft)


def models_by_recipe(options):
    """(row, seed, model), each trained when it is reached."""
    yield UNTRAINED, options.seeds[0], options.model
    for recipe in options.recipes:
        yield f"SFT on {recipe}", options.seeds[0], taught(options, recipe)
    yield LONGER, options.seeds[0], warm_start(options)


def models_by_method(options):
    """All share one warm start. Every row runs once before any second seed."""
    start = warm_start(options)
    yield LONGER, options.seeds[0], start
    for seed in options.seeds:
        for row, changes in RL.items():
            rl = options.rl | changes | {"steps": options.steps, "seed": seed}
            yield row, seed, trained(options, row, start, "paired", **rl)


def models_on_charts(options):
    """At a size that the model can read. Both start from `paired`, which favours the other recipe."""
    sft = {"method": "sft", "steps": options.chart_steps, "seed": options.seeds[0]}
    for recipe in CHART_RECIPES:
        row, data = f"Charts on {recipe}", f"seen-charts-{recipe}"
        run = trained(options, row, warm_start(options), data, image_size=options.chart_size, **sft)
        yield row, options.seeds[0], run


QUESTIONS = {
    "recipes": (models_by_recipe, sets_for_recipes),
    "methods": (models_by_method, sets_for_methods),
    "charts": (models_on_charts, sets_for_charts),
}


def predictions(options, name, held_out, row, seed, model):
    out = options.out / "predictions" / options.split / file_name(name) / f"{file_name(row)}-{seed}.jsonl"
    how = {"precision": options.precision, "max_new_tokens": options.max_new_tokens}
    how |= {"image_size": held_out.image_size, "feature_cache": options.out / "features"}
    xmc.evaluate(model, out=out, **how, **held_out.arguments)
    return out


def file_name(text):
    return "-".join(text.lower().replace(",", "").split())


def answer(options, question):
    """Scores each model on each set, and saves the tables after each, since a run takes hours."""
    models, sets = (own(options) for own in QUESTIONS[question])
    files, result = {name: {} for name in sets}, options.out / f"{question}-{options.split}.md"
    for row, seed, model in models:
        blocks = []
        for name, own in sets.items():
            if row != UNTRAINED or own.scores_untrained:
                files[name].setdefault(row, []).append(predictions(options, name, own, row, seed, model))
            if len(files[name]) > 1:
                found = xmc.compare(files[name], metrics=own.metrics, **own.arguments).report
                blocks += [f"## {name}, n = {found['examples']}", *tables(found, own.metrics, files[name])]
        write_output(result, "\n\n".join([f"# {question.title()}", *blocks]) + "\n")
        print(f"{row}, seed {seed}: done", flush=True)
    print(result.read_text("utf-8"))


def tables(found, metrics, models):
    """The scores, and the paired differences. A column in which no model scores is left out."""
    scores = {row: own["metrics"] for row, own in found["models"].items()}
    shown = [metric for metric in metrics if any(own[metric]["value"] for own in scores.values())]
    rows = [[row, len(models[row]), *(cell(own[metric]) for metric in shown)] for row, own in scores.items()]
    leads = {}
    for one in found["differences"]:
        leads.setdefault(f"{one['model']} minus {one['against']}", {})[one["metric"]] = one
    lead_rows = [[pair, *(cell(own.get(metric)) for metric in shown)] for pair, own in leads.items()]
    return table(["Model", "Seeds", *shown], rows), table(["Difference", *shown], lead_rows)


def cell(estimate):
    if not estimate or estimate["value"] is None:
        return "-"
    interval = "" if estimate["low"] is None else f" ({estimate['low']:.2f} to {estimate['high']:.2f})"
    return f"{estimate['value']:.2f}{interval}"


def keep_settings(options):
    """A built data set is not opened again, so a folder must hold one experiment only."""
    fixed = json.dumps({name: getattr(options, name) for name in ("demo", "limit", "examples")})
    path = options.out / "settings.json"
    if path.exists() and path.read_text("utf-8") != fixed:
        raise SystemExit(f"{options.out} holds an experiment with {path.read_text('utf-8')}. Change --out.")
    write_output(path, fixed)


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("build/experiment"))
    parser.add_argument("--questions", nargs="+", choices=QUESTIONS, default=QUESTIONS)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--precision", choices=("bfloat16", "float32"), default="bfloat16")
    parser.add_argument("--demo", type=int, default=1000, help="demo scenes beside the real questions")
    parser.add_argument("--limit", type=int, help="questions read from each source")
    parser.add_argument("--image-size", type=int, default=512)
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=RECIPES[::-1])
    parser.add_argument("--sft-steps", type=int, default=300, help="on each recipe")
    parser.add_argument("--more-sft-steps", type=int, default=400, help="on paired, before RL")
    parser.add_argument("--steps", type=int, default=30, help="RL steps of each run")
    parser.add_argument("--rl", type=json.loads, default={}, help='other settings, as {"temperature": 1.5}')
    parser.add_argument("--seeds", type=int, nargs="+", default=[42, 43, 44])
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    parser.add_argument("--examples", type=int, default=120, help="the most in each held-out set")
    parser.add_argument("--chart-size", type=int, default=1024, help="pixels, for the question on charts")
    parser.add_argument("--chart-steps", type=int, default=200)
    parser.add_argument("--chart-examples", type=int, default=60)
    parser.add_argument("--max-new-tokens", type=int, default=64, help="in evaluation")
    return parser.parse_args()


def main():
    options = read_options()
    keep_settings(options)
    build_data(options)
    for question in options.questions:
        answer(options, question)


if __name__ == "__main__":
    main()
