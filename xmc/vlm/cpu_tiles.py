"""SmolVLM's vision tower on a CPU, a tile at a time. The two images of a covered bundle share many tiles."""

import hashlib
from typing import Any

import torch
from torch import Tensor


class TileEncoder:
    """Stands in for the model's `get_image_features`, and remembers the tiles of the last image.

    A tile always runs alone, so its features do not depend on what was remembered.
    """

    def __init__(self, core: Any) -> None:
        self.core = core
        self.last: dict[bytes, Tensor] = {}

    def __call__(self, pixel_values: Tensor, pixel_attention_mask: Tensor | None = None) -> dict[str, Any]:
        if pixel_attention_mask is None:  # the processor does not pad
            pixel_attention_mask = torch.ones_like(pixel_values[:, :, 0], dtype=torch.bool)
        keys = []
        for tile, mask in zip(pixel_values.split(1, 1), pixel_attention_mask.split(1, 1), strict=True):
            key = hashlib.sha256(tile.float().numpy().tobytes() + mask.numpy().tobytes()).digest()
            if key not in self.last:
                self.last[key] = self.core.get_image_features(tile, mask, return_dict=True).pooler_output[0]
            keys.append(key)
        self.last = {key: self.last[key] for key in keys}
        return {"pooler_output": [torch.cat([self.last[key] for key in keys])]}
