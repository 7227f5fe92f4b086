"""The model being trained: LoRA on the language model, over a frozen vision tower."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor

from xmc.bundle import Bundle
from xmc.errors import XmcError
from xmc.prompt import instances, load_prompt
from xmc.train.run_file import recorded_prompt
from xmc.train.settings import Settings
from xmc.vlm import Precision
from xmc.vlm.engine import Engine
from xmc.vlm.loading import load, locate, read_run
from xmc.vlm.prompts import Prompts, Response


def lora_targets(model: Any) -> str:
    """A pattern for the language model's linear layers, except any that route between experts."""
    names = {
        path.rpartition(".")[2]
        for path, module in model.get_decoder().named_modules()
        if type(module) is torch.nn.Linear and not path.endswith(("gate", "router"))
    }
    return rf"{re.escape(_decoder_path(model))}\..*\.({'|'.join(sorted(names))})"


def _decoder_path(model: Any) -> str:
    decoder = model.get_decoder()
    return str(next(path for path, module in model.named_modules() if module is decoder))


def _compute_in_bfloat16(decoder: Any, device: torch.device) -> None:
    """LoRA's weights stay float32. Left alone, peft would keep a float32 copy of each layer's input too."""
    for module in decoder.modules():
        if hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False
    decoder.forward = torch.autocast(device.type, torch.bfloat16, cache_enabled=False)(decoder.forward)


class Policy:
    def __init__(
        self,
        name: str,
        settings: Settings,
        device: str,
        feature_cache: Path | None,
        image_sides: Iterable[int] | None = (),
        **memory: Any,
    ) -> None:
        """A resumed run gives None for `image_sides`, and keeps its settings' size, even if that is None."""
        self.name = locate(name)
        loaded = load(name, None, settings.image_size, device, settings.precision, training_sides=image_sides)
        model, prefix = loaded.model, _decoder_path(loaded.model)
        self.image_size, self.continued = loaded.image_size, loaded.adapter is not None
        self.precision: Precision = "bfloat16" if model.dtype == torch.bfloat16 else "float32"
        self.prompt = load_prompt(
            settings.prompt or (recorded_prompt(read_run(self.name)) if self.continued else None)
        )
        self.adapter: Any = loaded.adapter
        if not self.continued:
            targets = lora_targets(model)
            torch.manual_seed(settings.seed)
            lora = LoraConfig(r=settings.lora_rank, lora_alpha=2 * settings.lora_rank, target_modules=targets)
            self.adapter = get_peft_model(model, lora).eval()
        self.weights = {
            path: weights.requires_grad_()
            for path, weights in model.named_parameters()
            if "lora_" in path and path.startswith(prefix)
        }
        if not self.weights:
            raise XmcError(f"{name} has no LoRA layers in its language model. Train from its base model.")
        if self.precision == "bfloat16":
            _compute_in_bfloat16(model.get_decoder(), model.device)
        self.engine = Engine(loaded, feature_cache, system=self.prompt.system_message, **memory)

    def prompts(self, bundle: Bundle) -> list[Prompts]:
        """A and V on the image, then T and N on the foil."""
        texts = [row["prompt"] for row in instances(bundle, self.prompt)]
        names = [f"Bundle {bundle['bundle_id']}"] * 2
        return [
            self.engine.prompts(bundle["image"], texts[:2], names),
            self.engine.prompts(bundle["foil_image"], texts[2:], names),
        ]

    def targets(self, bundle: Bundle) -> list[list[Response]]:
        """The right responses to `prompts`."""
        targets = [self.engine.chat.response(row["target"]) for row in instances(bundle, self.prompt)]
        return [list(enumerate(targets[:2])), list(enumerate(targets[2:]))]

    def snapshot(self) -> list[Tensor]:
        return [weights.detach().clone() for weights in self.weights.values()]

    def restore(self, snapshot: Sequence[Tensor]) -> None:
        for weights, saved in zip(self.weights.values(), snapshot, strict=True):
            weights.data = saved

    @contextmanager
    def acting_as(self, snapshot: Sequence[Tensor]) -> Iterator[None]:
        """Tensors are swapped, not overwritten, so a graph that awaits its backward pass stays valid."""
        current = [weights.data for weights in self.weights.values()]
        self.restore(snapshot)
        try:
            with torch.no_grad():
                yield
        finally:
            self.restore(current)
