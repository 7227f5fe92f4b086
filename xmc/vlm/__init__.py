"""The model engine that evaluation and training share. Importing it needs the `train` extra."""

from importlib.util import find_spec

from xmc.errors import XmcError

if _missing := [name for name in ("torch", "transformers", "peft", "accelerate") if not find_spec(name)]:
    raise XmcError(
        f"Running a model locally needs {', '.join(_missing)}. "
        'In a clone of XMC, install them with: pip install ".[train]"'
    )
