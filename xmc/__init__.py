"""XMC: matched image-text conflict bundles for vision-language models."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Resolved on first use, so that `import xmc` loads nothing heavy.
_HOMES = {
    "XmcError": "xmc.errors",
    "build": "xmc.builders.pipeline",
    "bundle_reward": "xmc.rewards",
    "check_leakage": "xmc.checking",
    "instances": "xmc.prompt",
    "map_response": "xmc.mapper",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xmc' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value
