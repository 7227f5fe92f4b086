import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from commands import run
from tiny_models import make_tiny_model

from xmc.errors import XmcError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/training.md"])
def test_the_commands_that_train_on_the_demo(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / page).read_text("utf-8")
    build, train, evaluate = re.search(r"```sh\n(xmc build --source demo\n.*?)```", text, re.S)[
        1
    ].splitlines()
    # The last use of an option wins.
    small = f"--model {make_tiny_model(tmp_path / 'model')} --image-size 32 --warm-start 1 --steps 1"
    run(*shlex.split(f"{build} --limit 200 --workers 1")[1:])
    run(*shlex.split(f"{train} {small} --max-new-tokens 2 --miss-budget 0.5")[1:])
    with pytest.raises(XmcError, match="8 of 8 responses were cut off"):  # a random model never stops
        run(*shlex.split(f"{evaluate} --limit 2 --max-new-tokens 2")[1:])


def test_the_experiment_writes_its_tables_and_resumes(real_data, tmp_path):
    out = tmp_path / "out"
    options = f"--model {make_tiny_model(tmp_path / 'model')} --out {out} --precision float32 --image-size 16"
    options += " --sft-steps 1 --more-sft-steps 1 --steps 1 --batch-size 1 --seeds 42"
    options += " --demo 300 --limit 40 --examples 2 --max-new-tokens 1"
    options += " --chart-size 32 --chart-steps 1 --chart-examples 2"
    options += """ --rl '{"group_size": 2, "max_new_tokens": 1, "miss_budget": 0.5}'"""
    command = [sys.executable, ROOT / "benchmarks/experiment.py", real_data, *shlex.split(options)]
    subprocess.run(command, check=True)
    tables = [out / f"{question}-test.md" for question in ("recipes", "methods", "charts")]
    recipes, methods, charts = texts = [path.read_text("utf-8") for path in tables]
    assert "## demo, covered" in recipes and "## CMC-style charts" in recipes
    assert "SFT on paired minus SFT on decidable" in recipes and "0.15 minus Pointwise GRPO" in methods
    assert "Charts on paired minus Charts on decidable" in charts
    files = [path for path in (out / "runs").rglob("[!.]*") if path.is_file()]
    written = [path.stat().st_mtime_ns for path in files]
    subprocess.run(command, check=True)
    assert written == [path.stat().st_mtime_ns for path in files]
    assert [path.read_text("utf-8") for path in tables] == texts
