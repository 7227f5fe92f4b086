"""Each image goes through the processor and the frozen vision tower once."""

import hashlib
import inspect
import math
import pickle
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict

import torch
from PIL import Image

from xmc.errors import XmcError
from xmc.io.files import written_whole
from xmc.io.images import open_image
from xmc.vlm.chat import Chat
from xmc.vlm.cpu_tiles import TileEncoder
from xmc.vlm.loading import TILING, LoadedModel

MEMORY_BYTES = 2 << 30
CACHE_FORMAT = 2


class EncodedImage(TypedDict):
    """The head of a prompt: all of it up to the end of the image. Its tensors are on the CPU."""

    tokens: list[int]
    replaces: int  # how many of the template's tokens the head stands for
    positions: torch.Tensor  # (token,), or (axis, token) where rotary positions have several axes
    per_token: dict[str, torch.Tensor]  # such as token types; one entry longer, for the text that follows
    inputs: dict[str, Any]  # the processor's other outputs
    features: dict[str, Any]  # the vision tower's output, if the model can take it in place of pixels


class ImageEncoder:
    def __init__(self, loaded: LoadedModel, chat: Chat, folder: Path | None = None) -> None:
        self.model, self.processor, self.image_size, _, self.half_vision = loaded
        self.chat = chat
        self.folder = folder / self._identity() if folder else None
        self.recent: OrderedDict[str, EncodedImage] = OrderedDict()
        self.held_bytes = 0

    def __call__(self, image: bytes | None) -> EncodedImage:
        if image is None:
            none = torch.arange(0)
            return EncodedImage(tokens=[], replaces=0, positions=none, per_token={}, inputs={}, features={})
        key = hashlib.sha256(image).hexdigest()
        if key not in self.recent:
            self.recent[key] = self._stored(key, image)
            self.held_bytes += _size(self.recent[key])
        self.recent.move_to_end(key)
        while self.held_bytes > MEMORY_BYTES and len(self.recent) > 1:
            self.held_bytes -= _size(self.recent.popitem(last=False)[1])
        return self.recent[key]

    def _stored(self, key: str, image: bytes) -> EncodedImage:
        if self.folder is None:
            return self._encode(image)
        path = self.folder / f"{key}.pt"
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):  # absent, or cut short
            stored: EncodedImage = torch.load(path, weights_only=True)
            return stored
        encoded = self._encode(image)
        self.folder.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as unfinished:
            torch.save(encoded, unfinished)
        return encoded

    @torch.no_grad()
    def _encode(self, image: bytes) -> EncodedImage:
        upright = open_image(image)
        if self.image_size:
            upright.thumbnail((self.image_size,) * 2, Image.Resampling.LANCZOS, reducing_gap=None)
        try:
            inputs, length, replaces = self.chat.around(upright, **self._tile_limit(upright))
        except ValueError as error:
            raise XmcError(
                f"The model cannot take a {upright.width} x {upright.height} image: {error}"
            ) from error
        inputs = dict(inputs.to(self.model.device, self.model.dtype))
        core = self.model.base_model
        positions = torch.arange(length)
        if hasattr(core, "get_rope_index"):
            positions = core.get_rope_index(**_accepted(core.get_rope_index, inputs))[0][:, 0, :length]
        tokens = inputs.pop("input_ids")
        per_token = {
            name: inputs.pop(name)[:, [*range(length), -1]]
            for name in list(inputs)
            if torch.is_tensor(inputs[name]) and inputs[name].shape[:2] == tokens.shape
        }
        features = {}
        if "mm_encoder_outputs" in inspect.signature(self.model.forward).parameters:
            with torch.autocast("cpu", torch.bfloat16, enabled=self.half_vision):
                output = self._tower(**_accepted(self._tower, inputs))
            unused = ("hidden_state", "attentions")
            features = {name: output[name] for name in output if not any(part in name for part in unused)}
            features = moved(features, self.model.dtype) if self.half_vision else features
            inputs = {name: inputs[name] for name in inputs if not name.startswith("pixel_")}
        return EncodedImage(
            tokens=tokens[0, :length].tolist(),
            replaces=replaces,
            positions=positions.cpu(),
            per_token=moved(per_token, "cpu"),
            inputs=moved(inputs, "cpu"),
            features=moved(features, "cpu"),
        )

    @cached_property
    def _tower(self) -> Callable[..., Any]:
        core = self.model.base_model
        if self.model.config.model_type in TILING and self.model.device.type == "cpu":
            return TileEncoder(core)
        return partial(core.get_image_features, return_dict=True)

    def _tile_limit(self, image: Image.Image) -> dict[str, int]:
        """InternVL enlarges any image to as many as twelve tiles, unless held to those that it fills."""
        images = self.processor.image_processor
        if not (self.image_size and hasattr(images, "max_patches")):
            return {}
        filled = math.prod(math.ceil(side / images.size["height"]) for side in image.size)
        return {"max_patches": min(filled, images.max_patches)}

    def _identity(self) -> str:
        """Differs whenever the features could: by template, image settings or vision weights."""
        settings = (
            CACHE_FORMAT,
            self.image_size,
            self.processor.image_processor,
            self.processor.chat_template,
            self.chat.system,
            self.half_vision,
        )
        digest = hashlib.sha256(repr((settings, self.model.dtype)).encode())
        language = {*self.model.get_decoder().parameters()}
        for weights in self.model.base_model.parameters():
            if weights not in language:
                digest.update(
                    weights.flatten()[:: weights.numel() // 997 + 1].float().numpy(force=True).tobytes()
                )
        return digest.hexdigest()[:16]


def _accepted(function: Any, inputs: dict[str, Any]) -> dict[str, Any]:
    return {name: inputs[name] for name in inspect.signature(function).parameters if name in inputs}


def moved(tensors: Any, to: Any) -> Any:
    """A tensor, or dicts and lists of them, on another device or in another dtype."""
    if isinstance(tensors, dict):
        return {name: moved(part, to) for name, part in tensors.items()}
    if isinstance(tensors, list | tuple):
        return type(tensors)(moved(part, to) for part in tensors)
    return tensors.to(to) if torch.is_tensor(tensors) else tensors


def _size(tensors: Any) -> int:
    if isinstance(tensors, dict | list | tuple):
        return sum(map(_size, tensors.values() if isinstance(tensors, dict) else tensors))
    return tensors.nbytes if torch.is_tensor(tensors) else 0
