"""Greedy replies from a transformers model in this process."""

from collections.abc import Sequence
from pathlib import Path

from xmc.vlm.engine import Engine, Request
from xmc.vlm.loading import load


class LocalModel:
    """`model` may be an adapter, which brings its base model and the image size that it was trained with."""

    def __init__(
        self,
        model: str | Path,
        adapter: str | Path | None = None,
        *,
        image_size: int | None = None,
        max_new_tokens: int = 32,
        device: str | None = None,
        feature_cache: Path | None = None,
    ) -> None:
        self.engine = Engine(
            load(str(model), str(adapter) if adapter else None, image_size, device), feature_cache
        )
        self.max_new_tokens = max_new_tokens

    def reply(self, requests: Sequence[Request]) -> list[str]:
        """One reply for each (image bytes, prompt). Prompts that share an image share its work."""
        return self.engine.reply(requests, self.max_new_tokens)
