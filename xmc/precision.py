"""The number formats that a local model runs in. Apart from xmc.vlm, so that naming one needs no torch."""

from typing import Literal

Precision = Literal["float32", "bfloat16"]
