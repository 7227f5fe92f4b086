"""XMC: matched image-text conflict bundles for vision-language models."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.2"
__all__ = [
    "XmcError",
    "build",
    "bundle_reward",
    "check_leakage",
    "compare",
    "evaluate",
    "instances",
    "map_response",
    "preview",
    "score",
]

# In a clone without symbolic links, as on Windows, builders/, leakage/ and schemas/ are found beside xmc/.
if not os.path.isdir(os.path.join(__path__[0], "builders")):
    __path__.append(os.path.dirname(__path__[0]))

if TYPE_CHECKING:
    from xmc.builders.pipeline import build
    from xmc.builders.preview import preview_table as preview
    from xmc.errors import XmcError
    from xmc.evaluation.api import compare, evaluate, score
    from xmc.leakage_check import check_leakage
    from xmc.mapper import map_response
    from xmc.prompt import instances
    from xmc.rewards import bundle_reward
else:
    # Resolved on first use, so that `import xmc` loads nothing heavy.
    _MODULES = {
        "XmcError": "xmc.errors",
        "build": "xmc.builders.pipeline",
        "bundle_reward": "xmc.rewards",
        "check_leakage": "xmc.leakage_check",
        **dict.fromkeys(("compare", "evaluate", "score"), "xmc.evaluation.api"),
        "instances": "xmc.prompt",
        "map_response": "xmc.mapper",
        "preview": "xmc.builders.preview:preview_table",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'xmc' has no attribute {name!r}")
        module, _, attribute = _MODULES[name].partition(":")
        value = globals()[name] = getattr(import_module(module), attribute or name)
        return value
