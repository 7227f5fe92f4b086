"""Load a transformers image-text-to-text model, its processor and any LoRA adapter."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    PROCESSOR_MAPPING,
    AutoConfig,
    AutoModelForImageTextToText,
    AutoProcessor,
)
from transformers.utils import logging
from transformers.utils.import_utils import is_torchvision_available

from xmc.errors import XmcError
from xmc.io.versions import check_format_version
from xmc.vlm import Precision
from xmc.vlm.memory import out_of_memory_explained

RUN_FILE = "xmc_run.json"  # beside an adapter: the settings that it was trained with
RUN_FORMAT = 3
TRAINING_IMAGE_SIZE = 1024
TILING = ("idefics3", "smolvlm")


class LoadedModel(NamedTuple):
    model: Any  # an adapter's layers are inside it
    processor: Any
    image_size: int | None
    adapter: Any  # peft's handle on those layers, or None
    half_vision: bool = False  # a float32 model whose vision tower is to compute in bfloat16


def load(
    name: str,
    adapter: str | None = None,
    image_size: int | None = None,
    device: str | None = None,
    precision: Precision | Literal["mixed"] | None = None,
    *,
    training_sides: Iterable[int] | None = None,
) -> LoadedModel:
    """`name` is a model, or an adapter, which brings its base model and its image size.

    With no size from either, images have the model's own. A new run gives `training_sides`, the longest side
    of each of its images, and gets a size that is practical.
    "mixed" is float32, but for the vision tower where bfloat16 is faster.
    """
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    name, adapter, run = resolve(name, adapter)
    image_size, handle = image_size or run.get("settings", {}).get("image_size"), None
    with _explained(name):
        config = AutoConfig.from_pretrained(name)
        if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
            raise XmcError(
                f"{name} is a {config.model_type} model, not an image-text-to-text chat model. "
                "Name one such as HuggingFaceTB/SmolVLM-256M-Instruct."
            )
        if training_sides is not None and not (image_size or adapter):
            image_size = _training_size(config, training_sides)
        processor = load_processor(name, image_size)
        target = choose_device(device)
        fastest = _fastest_dtype(target, config)
        dtype = {None: fastest, "bfloat16": torch.bfloat16}.get(precision, torch.float32)
        model: Any = AutoModelForImageTextToText.from_pretrained(name, dtype=dtype, device_map=target)
    if adapter:
        from peft import PeftModel

        with _explained(adapter):
            handle = PeftModel.from_pretrained(model, adapter)
    half_vision = precision == "mixed" and fastest == torch.bfloat16
    return LoadedModel(model.eval().requires_grad_(False), processor, image_size, handle, half_vision)


def resolve(name: str, adapter: str | None = None) -> tuple[str, str | None, dict[str, Any]]:
    """The base model, the adapter if there is one (`name` may be it), and that adapter's run, if recorded."""
    name, adapter = locate(name), adapter and locate(adapter)
    with _explained(name):
        if adapter is None and (base := _read_json(name, "adapter_config.json")):
            name, adapter = base["base_model_name_or_path"], name
    return name, adapter, read_run(adapter) if adapter else {}


def choose_device(name: str | None) -> torch.device:
    try:
        return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise XmcError(f"{name!r} is not a device. Name one such as cpu, cuda or cuda:1.") from None


def locate(name: str) -> str:
    """A folder becomes absolute, so that an adapter finds its base model from any directory."""
    path = Path(name).expanduser()
    if path.is_dir():
        return str(path.resolve())
    if path.is_absolute() or name.startswith(".") or path.exists():
        raise XmcError(f"Cannot load {name}: it is not a folder. Name a model's folder or its Hub id.")
    return name


def load_processor(name: str, image_size: int | None = None) -> Any:
    """The model's processor, which needs no torchvision. Tiling ones are set to `image_size`."""
    config = AutoConfig.from_pretrained(name)
    kind: Any = PROCESSOR_MAPPING.get(type(config), None)
    if kind and "video_processor" in kind.get_attributes() and not is_torchvision_available():
        # Only video processors need torchvision, and XMC has no video.
        parts = [part for part in kind.get_attributes() if part != "video_processor"]
        stills = type(kind.__name__, (kind,), {"get_attributes": classmethod(lambda _: parts)})
        processor = cast(Any, stills).from_pretrained(name, video_processor=None)
    else:
        processor = AutoProcessor.from_pretrained(name)
    if not processor.chat_template:
        raise XmcError(f"{name} has no chat template. Name its instruction-tuned version.")
    if image_size and config.model_type in TILING:
        _set_tiles(processor, config, image_size)
    return processor


def read_run(adapter: str) -> dict[str, Any]:
    with _explained(adapter):
        run = _read_json(adapter, RUN_FILE)
    check_format_version(run.get("format", RUN_FORMAT), RUN_FORMAT, adapter)
    return run


def _fastest_dtype(device: torch.device, config: Any) -> torch.dtype:
    """bfloat16 where the hardware has it. A CPU uses it only for a model that was saved in it."""
    if device.type == "cuda":
        half = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        half = device.type == "cpu" and config.dtype == torch.bfloat16 and features.get("avx512_bf16", False)
    return torch.bfloat16 if half else torch.float32


def _training_size(config: Any, sides: Iterable[int]) -> int:
    """A tiling model cannot read small print that is shrunk into one tile, and would learn to guess it."""
    if config.model_type not in TILING:
        return TRAINING_IMAGE_SIZE
    tile: int = config.vision_config.image_size
    return tile if all(side <= tile for side in sides) else 2 * tile


def _set_tiles(processor: Any, config: Any, image_size: int) -> None:
    """These processors enlarge every image to many tiles, so shrinking the image would save nothing."""
    images = processor.image_processor
    images.size = type(images.size)(longest_edge=image_size)
    if image_size <= images.max_image_size["longest_edge"]:
        token_side = config.vision_config.patch_size * config.scale_factor
        if image_size % token_side:
            raise XmcError(f"This model needs an image size that is a multiple of {token_side}.")
        images.do_image_splitting = False
        images.max_image_size = {"longest_edge": image_size}
        processor.image_seq_len = (image_size // token_side) ** 2


def _read_json(location: str, filename: str) -> dict[str, Any]:
    """Empty if the folder or the Hub repository has no such file."""
    try:
        path = (
            Path(location, filename) if Path(location).is_dir() else Path(hf_hub_download(location, filename))
        )
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError, EntryNotFoundError:
        return {}


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with out_of_memory_explained(f"loading {name}", "Free the device, or choose a smaller model."):
            yield
    except (OSError, ValueError, ImportError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:400]
        raise XmcError(
            f"Cannot load {name}: {cause}\nName a model or an adapter by its folder or its Hub id."
        ) from error
