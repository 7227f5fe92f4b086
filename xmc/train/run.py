"""A training run from start to end. Importing it needs no torch."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from xmc.dataset import open_dataset
from xmc.errors import XmcError
from xmc.io.outputs import locked
from xmc.train import Record
from xmc.train.data import TrainingData, image_sides
from xmc.train.settings import Settings
from xmc.vlm import require_train_extra

if TYPE_CHECKING:
    from xmc.train.policy import Policy

LEAST_REASONING_TOKENS = 128
SMALLER = (
    "The same command resumes from the last checkpoint, and may add --checkpointing or lower --batch-tokens. "
    "A new run may lower --image-size, --group-size or --max-new-tokens. --batch-size makes no difference."
)


def train(
    model: str | Path,
    out: str | Path,
    dataset: str | Path | None = None,
    settings: Settings | None = None,
    *,
    feature_cache: Path | None = None,
    save_every: int = 25,
    validate_every: int = 50,
    batch_tokens: int | None = None,
    checkpointing: bool | None = None,
    on_start: Callable[[str], None] | None = None,
    on_step: Callable[[Record, int], None] | None = None,
) -> list[Record]:
    """Train into `out`, or resume the run there, and return the log.

    `on_start` gets a description of the run. `on_step` gets each record and the step count.
    """
    require_train_extra()
    import torch
    from accelerate import PartialState

    from xmc.train import run_file
    from xmc.train.policy import Policy
    from xmc.train.run_folder import RunFolder
    from xmc.train.trainer import Trainer
    from xmc.vlm.memory import out_of_memory_explained

    out, settings, built = Path(out).expanduser(), settings or Settings(), open_dataset(dataset)
    built.shard_names("train")  # refused before the model loads, if there is none
    if settings.costs == "validation" and "validation" not in built.splits:
        raise XmcError("The data set has no validation split. Build a larger one, or give --costs batch.")
    processes = PartialState(cpu=not torch.cuda.is_available())
    if settings.batch_size < processes.num_processes:
        raise XmcError(
            f"--batch-size counts bundles over all processes: give at least {processes.num_processes}."
        )
    with (
        locked(out, "training") if processes.is_main_process else nullcontext(),
        out_of_memory_explained("training", SMALLER),
    ):
        earlier = run_file.run_to_resume(out)
        settings = run_file.inherit(settings, earlier) if earlier else settings
        memory = {"batch_tokens": batch_tokens, "checkpointing": checkpointing}
        sides = None if earlier else image_sides(built)
        policy = Policy(str(model), settings, str(processes.device), feature_cache, sides, **memory)
        # With the same order, a run would begin on the very bundles that its warm start has learnt.
        data = TrainingData(built, settings.seed, shuffle=int(policy.continued))
        held_out = TrainingData(built, settings.seed, "validation") if "validation" in built.splits else None
        settings = _completed(settings, policy, held_out is not None)
        run = run_file.describe_run(policy.name, data.digest, settings)
        folder = RunFolder(out, run, Trainer(policy, data, settings, processes, held_out))
        if earlier:
            run_file.check_same_run(out, earlier, run)
            folder.resume()
        processes.wait_for_everyone()
        if on_start and processes.is_main_process:
            on_start(_description(policy, data, processes.num_processes, len(folder.log)))
        for record in folder.steps(save_every, validate_every):
            if on_step:
                on_step(record, folder.trainer.total_steps)
        processes.wait_for_everyone()
    return folder.log


def is_main_process() -> bool:
    from accelerate import PartialState

    return bool(PartialState().is_main_process)


def _completed(settings: Settings, policy: Policy, has_validation: bool) -> Settings:
    """With a value for each setting whose default depends on the model, the data or another setting."""
    # The targets of SFT and of guidance are bare answers, which would train reasoning away.
    is_rl, reasons = settings.method != "sft", policy.prompt.reasoning
    if is_rl and reasons and settings.max_new_tokens < LEAST_REASONING_TOKENS:
        raise XmcError(
            f"The prompt {policy.prompt.name} asks for reasoning, which {settings.max_new_tokens} tokens "
            "would cut off. Give --max-new-tokens 512, say."
        )
    if is_rl and settings.warm_start is None:
        settings = replace(settings, warm_start=0 if policy.continued or reasons else settings.steps)
    return replace(
        settings,
        image_size=policy.image_size,
        precision=policy.precision,
        prompt=policy.prompt,
        deviation=settings.deviation or ("group" if settings.method == "grpo" else "batch"),
        guidance=float(not reasons) if settings.guidance is None else settings.guidance,
        costs=(settings.costs or "validation") if has_validation else "batch",
    )


def _description(policy: Policy, data: TrainingData, processes: int, done: int) -> str:
    kinds = Counter(bundle["foil_kind"] for bundle in data.bundles)
    counts = " and ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
    size = f"at most {policy.image_size} pixels" if policy.image_size else "the model's own size"
    return (
        f"{f'Resuming after step {done:,}' if done else 'Training'} on {policy.engine.model.device}"
        f"{f' ({processes} processes)' if processes > 1 else ''} in {policy.precision}, "
        f"with {counts} bundles{', drawn evenly' if len(kinds) > 1 else ''}. Images have {size}."
    )
