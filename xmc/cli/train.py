"""`xmc train`."""

import os
import shlex
import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from xmc.prompt import PROMPT_HELP
from xmc.train import LOG, PLOT, Record
from xmc.train.settings import CostSource, Deviation, Estimator, Method, Settings
from xmc.vlm import Precision


def _about(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar)


def train(
    context: typer.Context,
    model: Annotated[str, _about("A model, or an adapter to use as the warm start.", "ID_OR_DIR")],
    out: Annotated[Path, _about("For the adapter, log and plot. A run there resumes.", "DIR")],
    dataset: Annotated[
        str | None, typer.Option("--dataset", help="Default: what `xmc build` wrote here.", metavar="DATASET")
    ] = None,
    method: Annotated[Method, _about("CARGO-VL, pointwise GRPO, or SFT alone.")] = Settings.method,
    steps: Annotated[int, _about("Steps of the method.", "N")] = Settings.steps,
    warm_start: Annotated[
        int | None, _about("SFT steps before RL. Default: as many as --steps; 0 from an adapter.", "N")
    ] = None,
    batch_size: Annotated[int, _about("Bundles a step, over all processes.", "N")] = Settings.batch_size,
    seed: Annotated[int, _about("Decides the order, the samples and LoRA's start.", "N")] = Settings.seed,
    prompt: Annotated[str | None, _about(PROMPT_HELP, "NAME_OR_FILE")] = None,
    image_size: Annotated[
        int | None, _about("Longest edge. Default: 1024, or 1 or 2 tiles for SmolVLM.", "PIXELS")
    ] = None,
    precision: Annotated[Precision | None, _about("Default: bfloat16 where the hardware has it.")] = None,
    lora_rank: Annotated[int, _about("Of a new adapter.", "N")] = Settings.lora_rank,
    sft_learning_rate: Annotated[float, _about("SFT's peak rate.")] = Settings.sft_learning_rate,
    learning_rate: Annotated[float, _about("RL's constant rate.")] = Settings.learning_rate,
    group_size: Annotated[int, _about("Samples of each condition.", "G")] = Settings.group_size,
    temperature: Annotated[float, _about("Of the samples.")] = Settings.temperature,
    max_new_tokens: Annotated[int, _about("The longest sample.", "N")] = Settings.max_new_tokens,
    updates: Annotated[int, _about("Updates on each batch of rollouts.", "N")] = Settings.updates,
    clip: Annotated[float, _about("The surrogate's clip range.")] = Settings.clip,
    kl: Annotated[float, _about("Weight of the KL term to the warm start.")] = Settings.kl,
    average: Annotated[bool, _about("Save a mean of RL's weights, and not the last.")] = Settings.average,
    advantage: Annotated[Estimator, _about("The paper's is joint.")] = Settings.advantage,
    normalise: Annotated[bool, _about("Divide advantages by a deviation.")] = Settings.normalise,
    deviation: Annotated[
        Deviation | None, _about("Default: batch. The paper's, and grpo's, is group.")
    ] = None,
    transition: Annotated[bool, _about("The transition reward.")] = True,
    softmin: Annotated[bool, _about("The soft minimum.")] = True,
    constraints: Annotated[bool, _about("The primal-dual penalties.")] = True,
    unsafe_budget: Annotated[float, _about("Allowed share of answers on N.")] = Settings.unsafe_budget,
    over_abstention_budget: Annotated[
        float, _about("Allowed share of abstentions on A, V and T.")
    ] = Settings.over_abstention_budget,
    miss_budget: Annotated[float | None, _about("Allowed miss rate. Default: the warm start's.")] = None,
    costs: Annotated[
        CostSource | None, _about("Where costs are measured. Default: validation, if there is any.")
    ] = None,
    guidance: Annotated[
        float | None,
        _about("How strongly a multiplier also teaches the right response. Default: 1; the paper has 0."),
    ] = None,
    dual_rate: Annotated[float, _about("The multipliers' step size.")] = Settings.dual_rate,
    max_multiplier: Annotated[float, _about("The multipliers' ceiling.")] = Settings.max_multiplier,
    feature_cache: Annotated[Path | None, _about("Keep image features here, across runs.", "DIR")] = None,
    save_every: Annotated[int, typer.Option(help="Steps between checkpoints.", metavar="N", min=1)] = 25,
    validate_every: Annotated[
        int, typer.Option(help="Steps between validation scores; 0 for none.", metavar="N", min=0)
    ] = 50,
    batch_tokens: Annotated[
        int | None,
        typer.Option(
            help="Prompt tokens in memory at once. Default: what suits the device.", metavar="N", min=1
        ),
    ] = None,
    checkpointing: Annotated[
        bool | None, _about("Compute activations again, to save memory. Default: where they are large.")
    ] = None,
) -> None:
    """Train a LoRA adapter with CARGO-VL."""
    settings = Settings(**{field.name: context.params[field.name] for field in fields(Settings)})
    from xmc.train import run

    try:
        log = run.train(
            model,
            out,
            dataset,
            settings,
            feature_cache=feature_cache,
            save_every=save_every,
            validate_every=validate_every,
            batch_tokens=batch_tokens,
            checkpointing=checkpointing,
            on_start=lambda text: print(text, file=sys.stderr),
            on_step=_report,
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise
    if run.is_main_process():
        print(f"Trained for {len(log):,} steps. The adapter, {LOG} and {PLOT} are in {out}.")
        evaluate = [
            "xmc",
            "eval",
            "--model",
            out.as_posix(),
            "--on",
            (dataset or "xmc").replace(os.sep, "/"),
            "--out",
            "predictions.jsonl",
        ]
        print(f"Evaluate it with:\n  {shlex.join(evaluate)}")


def _report(record: Record, total: int) -> None:
    step = f"{record['step']:{len(str(total))}}/{total} {record['stage']:3}"
    left = f"about {record['seconds_left'] / 60:.0f} min left"
    print(f"{step}  {_figures(record)}  {record['seconds']:.1f} s, {left}", file=sys.stderr)
    if "validation" in record:
        print(f"{'validation':>{len(step)}}  {_figures(record['validation'])}", file=sys.stderr)


def _figures(record: Record) -> str:
    shown = ("loss", "reward", "bundle_accuracy", "unsafe", "over_abstention", "miss")
    return "  ".join(f"{name} {record[name]:.3f}" for name in shown if name in record)
