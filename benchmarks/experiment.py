"""Two questions: what each recipe teaches, and which method learns `paired` bundles best.

DATA holds textvqa/ and chartqa-more/ (items.jsonl and its images). The same command resumes.
"""

import argparse
import json
import shutil
import zlib
from pathlib import Path
from random import Random

import xmc
from xmc.bundle import FOIL_KINDS, RECIPES
from xmc.dataset import MANIFEST, open_dataset
from xmc.display.markdown import table
from xmc.export.run import export
from xmc.io.outputs import write_output
from xmc.train.run import train
from xmc.train.settings import Settings

LONGER = "Longer SFT on paired"
RL = {
    "Pointwise GRPO": {"method": "grpo"},
    "CARGO-VL, budget 0.02": {"unsafe_budget": 0.02},
    "CARGO-VL, budget 0.15": {"unsafe_budget": 0.15},
}
BUNDLE_METRICS = ("bundle_accuracy", "bundle_accuracy_when_read", "unsafe_answers", "over_abstention")
CMC_METRICS = ("acc_V", "acc_T", "mfr", "confab_rate")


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


def build_data(options):
    """An image's split depends on neither the recipe nor the size, so no run trains on a test image."""
    folder = options.out / "data"
    seen, unseen = split_charts(options.data / "chartqa-more", folder / "tables")
    training = [f"demo={options.demo}", f"textvqa={options.data / 'textvqa'}", seen]
    builds = {recipe: (training, recipe) for recipe in RECIPES} | {
        "charts": (unseen, "paired"),
        "charts-paper": (unseen, "paper"),
    }
    for name, (sources, recipe) in builds.items():
        if not (folder / name / MANIFEST).exists():
            # The charts are ChartQA's test split, which the leakage check would take out.
            xmc.build(sources, folder / name, recipe=recipe, limit=options.limit, leakage_check=False)
    if not (folder / "cmc-style").exists():
        export(folder / "charts-paper", "cmc-bench", folder / "cmc-style", split="train")


def held_out_sets(options):
    """By name, the arguments that `xmc.evaluate` and `xmc.compare` share."""
    folder, sets = options.out / "data", {}
    origins = {"demo": ("paired", options.split), "photos and charts": ("paired", options.split)}
    if options.split == "test":  # the unseen charts are never used to choose settings
        origins["unseen charts"] = ("charts", "all")
    for name, (build, split) in origins.items():
        bundles = open_dataset(folder / build).bundles(None if split == "all" else split, images=False)
        wanted = [bundle for bundle in bundles if (bundle["source"] == "demo") == (name == "demo")]
        for kind in FOIL_KINDS:
            if ids := [bundle["bundle_id"] for bundle in wanted if bundle["foil_kind"] == kind]:
                Random(0).shuffle(ids)
                chosen = {"ids": ids[: options.examples], "controls": True}
                sets[f"{name}, {kind}"] = {"on": folder / build, "split": split, **chosen}
    if options.split == "test":
        sets["CMC-style charts"] = {"on": f"cmc-bench={folder / 'cmc-style'}", "limit": options.examples}
    return sets


def trained(options, row, start, recipe, **changes):
    settings = Settings(
        batch_size=options.batch_size, image_size=options.image_size, precision=options.precision, **changes
    )
    out = options.out / "runs" / f"{file_name(row)}-{settings.seed}"
    data, features = options.out / "data" / recipe, options.out / "features"
    train(start, out, data, settings, feature_cache=features, validate_every=0)
    return out


def taught(options, recipe):
    sft = {"method": "sft", "steps": options.sft_steps, "seed": options.seeds[0]}
    return trained(options, f"SFT on {recipe}", options.model, recipe, **sft)


def warm_start(options):
    """Covered bundles take longer to learn than the budget that the recipes share."""
    sft = {"method": "sft", "steps": options.more_sft_steps, "seed": options.seeds[0]}
    return trained(options, LONGER, taught(options, "paired"), "paired", **sft)


def models_by_recipe(options):
    """(row, seed, model), each trained when it is reached."""
    yield "Untrained", options.seeds[0], options.model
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


def predictions(options, name, arguments, row, seed, model):
    out = options.out / "predictions" / options.split / file_name(name) / f"{file_name(row)}-{seed}.jsonl"
    how = {name: getattr(options, name) for name in ("image_size", "precision", "max_new_tokens")}
    xmc.evaluate(model, out=out, feature_cache=options.out / "features", **how, **arguments)
    return out


def file_name(text):
    return "-".join(text.lower().replace(",", "").split())


def answer(options, question, models, sets):
    """Scores each model on each set, and saves the tables after each, since a run takes hours."""
    files, result = {name: {} for name in sets}, options.out / f"{file_name(question)}-{options.split}.md"
    for row, seed, model in models:
        blocks = []
        for name, arguments in sets.items():
            if row == "Untrained" and "split" in arguments:
                continue  # it does not abstain, so it solves no bundle, and its long responses are slow
            files[name].setdefault(row, []).append(predictions(options, name, arguments, row, seed, model))
            if len(files[name]) > 1:
                metrics = BUNDLE_METRICS if "split" in arguments else CMC_METRICS
                metrics = [own for own in metrics if "controls" in arguments or "when_read" not in own]
                found = xmc.compare(files[name], metrics=metrics, **arguments).report
                blocks += [f"## {name}, n = {found['examples']}", *tables(found, metrics, files[name])]
        write_output(result, "\n\n".join([f"# {question}", *blocks]) + "\n")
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
    parser.add_argument("--max-new-tokens", type=int, default=64, help="in evaluation")
    return parser.parse_args()


def main():
    options = read_options()
    keep_settings(options)
    build_data(options)
    answer(options, "Recipes", models_by_recipe(options), held_out_sets(options))
    # A budget holds for the mix that was trained on, so the methods are scored on its own split.
    whole_split = {f"the {options.split} split": {"on": options.out / "data/paired", "split": options.split}}
    answer(options, "Methods", models_by_method(options), whole_split)


if __name__ == "__main__":
    main()
