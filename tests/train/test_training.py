"""The trainer on tiny random models: its gradient, its learning, its checkpoints and its command."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import weakref
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from accelerate import PartialState
from colour_bundles import colour_bundle, square, write_bundles, write_colour_dataset
from peft import PeftModel
from PIL import Image
from safetensors.torch import load_file
from tiny_models import engine_of, make_tiny_model, plain_log_probs, texts_of
from transformers import AutoModelForImageTextToText
from typer.testing import CliRunner

import xmc
from xmc.cli import app
from xmc.dataset import open_dataset
from xmc.errors import XmcError
from xmc.io.outputs import locked
from xmc.train import trainer as trainer_module
from xmc.train.data import TrainingData
from xmc.train.objective import Surrogate
from xmc.train.policy import Policy
from xmc.train.run import train
from xmc.train.settings import Settings, option
from xmc.train.trainer import Trainer
from xmc.vlm import prefix_tree
from xmc.vlm.prompts import Sampling

QUICK = {
    "batch_size": 2,
    "image_size": 16,
    "max_new_tokens": 5,
    "sft_learning_rate": 1e-2,
    "learning_rate": 3e-3,
}
SHORT = {**QUICK, "warm_start": 6, "steps": 3}


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    return write_colour_dataset(tmp_path_factory.mktemp("colours"), ("red", "blue"), ("train", "validation"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def finished(tiny, colours, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    train(tiny, out, colours, Settings(**SHORT))
    return out


def read_log(out):
    return [{**json.loads(line), "seconds": 0} for line in (out / "log.jsonl").read_text().splitlines()]


def weights(out):
    return load_file(out / "adapter_model.safetensors")


def as_options(settings):
    return [f"{option(name)}={value}" for name, value in settings.items()]


def requests():
    return [(row["image"]["bytes"], row["prompt"]) for row in xmc.instances(colour_bundle(0, "red", "blue"))]


def trainer_of(model, dataset, memory=None, **changes):
    settings = Settings(**QUICK | {"warm_start": 0, "miss_budget": 0.1} | changes)
    data = TrainingData(open_dataset(dataset), 0)
    return Trainer(
        Policy(str(model), settings, "cpu", None, **memory or {}), data, settings, PartialState(cpu=True)
    )


@pytest.mark.parametrize(
    ("family", "checkpointing"),
    [
        ("idefics3", False),
        ("qwen2_5_vl", False),
        ("qwen3_vl", True),
        ("gemma3", True),
        ("llava_onevision", True),
        ("qwen3_5", True),
    ],
)
def test_gradient_equals_the_plain_computation(tmp_path, monkeypatch, family, checkpointing):
    """Against one full pass for each sample, from pixels. The second update is off-policy, and clips."""
    settings = Settings(kl=0.3, temperature=0.8, clip=0.05)
    policy = Policy(make_tiny_model(tmp_path, family), settings, "cpu", None, checkpointing=checkpointing)
    monkeypatch.setattr(prefix_tree, "SCORED_TOGETHER", 4 if checkpointing else 256)
    engine, parameters = policy.engine, list(policy.weights.values())

    def shake(size=0.1 if family == "gemma3" else 0.01):
        policy.restore([own + size * torch.randn_like(own) for own in policy.snapshot()])

    def plain():
        asked = [(prompt, response) for prompt, responses in enumerate(samples) for response in responses]
        return [
            plain_log_probs(engine, image, texts[prompt], response, settings.temperature)
            for prompt, response in asked + [right for right, _ in guides]
        ]

    image, texts = requests()[0][0], ["The sign is red.", "The sign is blue.", "No advantage"]
    reference = policy.snapshot()
    shake()
    prompts = engine.prompts(image, texts)
    [drawn] = engine.prompts_class.generate([(prompts, Sampling(3, 2, 1.0))])
    samples = [[one, one, other, one[:2]] for one, other in drawn]  # a repeat and a shared prefix
    advantages = np.array([[1.0, -0.4, -1.5, 0.9], [-0.3, -0.3, 1.1, -0.5], [0, 0, 0, 0]])
    guides = [((0, samples[0][0]), 0.7), ((2, [20, 21]), 0.4)]  # one that was sampled, and one that was not
    surrogate = Surrogate(prompts, samples, advantages, settings, guides)
    assert len(surrogate.responses) <= 10
    with policy.acting_as(reference):
        anchors = plain()
    olds, clipped = [log_probs.detach() for log_probs in plain()], 0
    for _ in range(2):
        found_kl = surrogate.backward(partial(policy.acting_as, reference), scale=1 / 8)
        loss = kl = 0
        terms = [(credit, True) for credit in advantages.flat] + [(credit, False) for _, credit in guides]
        for new, old, anchor, (advantage, sampled) in zip(plain(), olds, anchors, terms, strict=True):
            ratio = (new - old).exp()
            gain = torch.minimum(ratio * advantage, ratio.clamp(0.95, 1.05) * advantage)
            distance = sampled * ((anchor - new).exp() - (anchor - new) - 1)
            loss += (0.3 * distance - gain).sum() / 8
            kl += distance.sum().item()
            clipped += (gain < ratio * advantage).sum()
        expected = torch.cat([part.flatten() for part in torch.autograd.grad(loss, parameters)])
        found = torch.cat([own.grad.flatten() for own in parameters])
        assert (found - expected).norm() < 1e-3 * expected.norm()
        assert found_kl == pytest.approx(kl, rel=1e-2)
        engine.model.zero_grad()
        shake()
    assert clipped


def test_a_bf16_model_trains_fp32_adapters(tmp_path, colours):
    model = make_tiny_model(tmp_path / "qwen", "qwen3_vl")
    log = train(model, tmp_path / "out", colours, Settings(**SHORT | {"steps": 1, "precision": "bfloat16"}))
    assert log[5]["loss"] < log[0]["loss"] / 2 and log[6]["gradient_norm"] > 0
    assert {own.dtype for own in weights(tmp_path / "out").values()} == {torch.float32}


def test_without_kl_prompts_with_no_signal_are_skipped(tiny):
    prompts = Policy(tiny, Settings(), "cpu", None).engine.prompts(None, ["a", "b", "c"])
    samples = [[[20], [20]], [[20], [21]], [[20], [21]]]
    surrogate = Surrogate(prompts, samples, np.array([[1.0, -1], [0, 0], [1, -1]]), Settings(kl=0))
    assert surrogate.responses == [(2, [20]), (2, [21])]


def test_the_multipliers_reach_the_gradient(colours, finished):
    def after_a_step(price):
        trainer = trainer_of(finished / "warm-start", colours, group_size=16, guidance=0)
        trainer.controller.multipliers["unsafe"] = price
        trainer.step()
        return torch.nn.utils.parameters_to_vector(trainer.weights)

    free = after_a_step(0.0)
    assert torch.equal(free, after_a_step(0.0))
    assert (free - after_a_step(5.0)).abs().max() > 1e-3


def test_guidance_teaches_an_abstention_that_is_never_sampled(colours, tiny):
    def gain(guidance):
        trainer = trainer_of(tiny, colours, guidance=guidance, kl=0, max_new_tokens=1)
        policy, bundle = trainer.policy, trainer.data[0]
        trainer.controller.multipliers["unsafe"] = 1.0
        scores = []
        for _ in range(2):
            scores.append(policy.prompts(bundle)[1].log_probs(policy.targets(bundle)[1])[1].sum().item())
            assert trainer.step()["unsafe"] > 0.5
        return scores[1] - scores[0]

    assert gain(1) > gain(0) + 2


def test_each_update_is_an_optimiser_step(colours, finished):
    trainer = trainer_of(finished / "warm-start", colours, updates=3)
    trainer.step()
    assert {int(state["step"]) for state in trainer.optimizer.state.values()} == {3}


def test_the_kl_term_refers_to_the_warm_start(finished):
    reference = torch.load(finished / "checkpoint.pt")["reference"]
    assert sorted(own.sum() for own in reference) == sorted(
        own.sum() for own in weights(finished / "warm-start").values()
    )
    first, second, third = (record["kl"] for record in read_log(finished)[6:])
    assert first < 1e-6 and min(second, third) > 1e-3


def test_budgets_and_multipliers_follow_held_out_rollouts(tiny, colours, tmp_path, monkeypatch):
    def spy(policy, data, positions, settings, use):
        found = roll_out(policy, data, positions, settings, use)
        costs[use.name] = {
            name: np.mean([own.group.summary()[name] for own in found]) for name in ("unsafe", "miss")
        }
        sources[use.name] = data
        return found

    costs, sources, roll_out = {}, {}, trainer_module.roll_out
    monkeypatch.setattr(trainer_module, "roll_out", spy)
    last = train(tiny, tmp_path, colours, Settings(**SHORT | {"steps": 1, "warm_start": 14}))[-1]
    assert sources["CALIBRATION"] is sources["COSTS"] is sources["VALIDATION"] is not sources["TRAINING"]
    assert last["budgets"]["miss"] == pytest.approx(costs["CALIBRATION"]["miss"])
    assert costs["CALIBRATION"]["miss"] != costs["CALIBRATION"]["unsafe"]
    assert costs["COSTS"]["unsafe"] != costs["TRAINING"]["unsafe"]
    assert last["multipliers"]["unsafe"] == pytest.approx(0.2 * (costs["COSTS"]["unsafe"] - 0.02))
    assert last["validation"]["miss"] == pytest.approx(costs["VALIDATION"]["miss"])


class Held:
    """Counts the bytes that autograd holds for backward passes."""

    def __init__(self):
        self.now = self.peak = 0

    def pack(self, tensor):
        box = partial(lambda kept: kept, tensor.detach())
        self.add(tensor.nbytes)
        weakref.finalize(box, self.add, -tensor.nbytes)
        return box

    def add(self, size):
        self.now += size
        self.peak = max(self.peak, self.now)

    def during(self, trainer):
        with torch.autograd.graph.saved_tensors_hooks(self.pack, lambda box: box()):
            trainer.step()
        assert self.now == 0
        return self.peak


@pytest.mark.parametrize("family", ["idefics3", "qwen3_5"])
def test_memory_follows_the_token_budget_and_not_the_batch(tmp_path, colours, family):
    def peak(checkpointing=False, **changes):
        memory = {"batch_tokens": 1, "checkpointing": checkpointing}
        small = {"max_new_tokens": 1, "group_size": 2, "batch_size": 1} | changes
        return Held().during(trainer_of(model, colours, memory, **small))

    model = make_tiny_model(tmp_path, family)
    one = peak()
    assert peak(batch_size=3, group_size=4) < 1.1 * one
    assert peak(batch_size=3, kl=0) < 1.1 * one  # every prompt is skipped, so no backward pass frees a graph
    assert peak(checkpointing=True) < 0.3 * one
    peak(checkpointing=True, kl=0)


@pytest.fixture(scope="module")
def learned(colours, tmp_path_factory):
    """The RL records of a run whose warm start teaches the form of a response, and not the task."""
    model = make_tiny_model(tmp_path_factory.mktemp("sharp"), sharpness=2)
    settings = Settings(
        **QUICK, warm_start=10, steps=24, group_size=16, kl=0, miss_budget=0.08, costs="batch"
    )
    settings = replace(settings, image_size=32, learning_rate=2e-3)
    return train(model, tmp_path_factory.mktemp("learned"), colours, settings)[10:]


def test_rl_alone_raises_bundle_accuracy(learned):
    accuracy = [record["bundle_accuracy"] for record in learned]
    assert np.mean(accuracy[:4]) < 0.6 < 0.85 < np.mean(accuracy[-4:])


def test_a_multiplier_rises_while_over_budget_and_then_falls(learned):
    path = np.array([0] + [record["multipliers"]["miss"] for record in learned])
    over = np.array([record["miss"] > record["budgets"]["miss"] for record in learned])
    assert over[0] and not over[-1]
    assert (np.diff(path)[over] > 0).all() and (np.diff(path)[~over] <= 0).all()
    assert path[-1] < path.max() / 2


def test_a_run_resumes_exactly_from_either_stage(tiny, colours, finished, tmp_path):
    def interrupt(record, _):
        steps.append(record["step"])
        if len(steps) in (3, 9):
            raise KeyboardInterrupt

    steps = []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train(
                tiny, tmp_path, colours, Settings(**SHORT), save_every=2 + 5 * bool(steps), on_step=interrupt
            )
    assert steps == [1, 2, 3, 3, 4, 5, 6, 7, 8]
    train(tiny, tmp_path, colours, Settings(**SHORT))
    assert read_log(tmp_path) == read_log(finished)
    torch.testing.assert_close(weights(tmp_path), weights(finished), rtol=0, atol=0)


def test_the_adapter_is_the_weighted_mean_of_the_rl_steps(tiny, colours, finished, tmp_path):
    by_step = []
    settings = Settings(**SHORT, average=False)
    train(
        tiny, tmp_path, colours, settings, save_every=1, on_step=lambda *_: by_step.append(weights(tmp_path))
    )
    first, second, third = by_step[-3:]
    expected = {name: (2 * first[name] + 6 * second[name] + 12 * third[name]) / 20 for name in first}
    torch.testing.assert_close(weights(finished), expected)
    assert max((third[name] - expected[name]).abs().max() for name in third) > 1e-3
    torch.testing.assert_close(weights(finished / "warm-start"), by_step[5], rtol=0, atol=0)
    assert read_log(finished) == read_log(tmp_path)


def test_a_format_1_run_resumes_when_given_its_own_settings(tiny, tmp_path):
    colours = write_colour_dataset(tmp_path, splits=("train", "validation"))
    own = Settings(**SHORT | {"warm_start": 4, "batch_size": 4}, unsafe_budget=0.1, average=False)
    old = replace(own, deviation="group", costs="batch", guidance=0)
    unbroken, out = tmp_path / "unbroken", tmp_path / "out"
    train(tiny, unbroken, colours, old, validate_every=0)
    train(tiny, out, colours, replace(old, steps=1), validate_every=0)
    run, state = json.loads((out / "xmc_run.json").read_text()), torch.load(out / "checkpoint.pt")
    for name in ("average", "normalise", "deviation", "costs", "guidance", "prompt"):
        del run["settings"][name]
    del state["average"]
    run["format"], run["settings"]["precision"] = 1, None
    (out / "xmc_run.json").write_text(json.dumps(run))
    torch.save(state, out / "checkpoint.pt")

    with pytest.raises(XmcError, match="--batch-size was 4; it had --no-average"):
        train(tiny, out, colours, replace(own, batch_size=8, average=True))
    for steps in (2, 3):
        train(tiny, out, colours, replace(own, steps=steps), validate_every=0)
    assert read_log(out) == read_log(unbroken)
    torch.testing.assert_close(weights(out), weights(unbroken), rtol=0, atol=0)


def test_a_run_resumes_in_its_own_precision(tiny, colours, finished, monkeypatch):
    monkeypatch.setattr("xmc.vlm.loading._fastest_dtype", lambda *_: torch.bfloat16)
    assert len(train(tiny, finished, colours, Settings(**SHORT))) == 9
    with pytest.raises(XmcError, match="--precision was float32"):
        train(tiny, finished, colours, Settings(**SHORT, precision="bfloat16"))


def test_more_steps_extend_a_run_with_the_default_warm_start(tiny, colours, tmp_path):
    for steps in (1, 2):
        log = train(tiny, tmp_path, colours, Settings(steps=steps, batch_size=1, max_new_tokens=2))
    assert [record["stage"] for record in log] == ["sft", "rl", "rl"]
    assert engine_of(tmp_path).images(requests()[0][0])["tokens"].count(3) == 4  # one tile, and not five


def test_an_image_larger_than_a_tile_is_not_shrunk_into_one(tiny, tmp_path):
    bundles = [colour_bundle(index, "red", "blue") for index in range(3)]
    bundles[-1]["foil_image"] = square("black", side=48)
    data = write_bundles(tmp_path, {"train": bundles})
    train(tiny, tmp_path / "run", data, Settings(method="sft", steps=1, batch_size=1))
    assert engine_of(tmp_path / "run").images(requests()[0][0])["tokens"].count(3) == 5 * 4


def test_a_run_keeps_its_prompt(tiny, colours, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text('template = "{caption} | {question}"\nsystem = "Be brief."\nabstentions = ["Unklar"]')
    settings, out = Settings(**QUICK, method="sft", steps=1, prompt=path), tmp_path / "out"
    train(tiny, out, colours, settings)
    policy = Policy(str(out), Settings(), "cpu", None)
    bundle = TrainingData(open_dataset(colours), 0)[0]
    foil, decode = policy.prompts(bundle)[1], policy.engine.chat.text
    assert decode(foil.image["tokens"]).startswith("system:Be brief.")
    assert "| What colour" in decode(foil.tails[1])
    assert decode(policy.targets(bundle)[1][1][1]) == "Unklar"
    assert len(train(tiny, out, colours, replace(settings, prompt=path.rename(tmp_path / "new.toml")))) == 1
    with pytest.raises(XmcError, match="--prompt was own.toml"):
        train(tiny, out, colours, replace(settings, prompt="rule"))
    with pytest.raises(XmcError, match="--max-new-tokens 512"):
        train(tiny, tmp_path / "other", colours, Settings(prompt="reasoning"))


def test_two_processes_match_one(tiny, colours, finished, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "xmc",
        "train",
        f"--model={tiny}",
        f"--dataset={colours}",
        f"--out={tmp_path}",
    ]
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "2",
    }
    shared |= {
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    ranks = [
        subprocess.Popen(
            command + as_options(SHORT), env={**os.environ, **shared, "RANK": n, "LOCAL_RANK": n}
        )
        for n in "01"
    ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    two, one = read_log(tmp_path), read_log(finished)
    assert one[-1]["multipliers"]["unsafe"] > 0
    for name in ("multipliers", "budgets"):
        assert two[-1][name] == pytest.approx(one[-1][name])
    assert [r["gradient_norm"] for r in two] == pytest.approx([r["gradient_norm"] for r in one], rel=1e-2)


def test_the_adapter_loads_in_plain_peft_and_brings_its_image_size(tiny, finished):
    engine = engine_of(finished)
    assert engine.images.image_size == 16
    plain = PeftModel.from_pretrained(AutoModelForImageTextToText.from_pretrained(tiny), finished)
    tokens = torch.tensor([[20, 21, 22]])
    torch.testing.assert_close(plain(input_ids=tokens).logits, engine.model(input_ids=tokens).logits)
    assert not torch.allclose(plain(input_ids=tokens).logits, engine_of(tiny).model(tokens).logits)
    assert all("text_model" in name for name in weights(finished))
    assert Image.open(io.BytesIO((finished / "training.png").read_bytes())).width > 1000


@pytest.mark.parametrize("method", ["sft", "grpo", "cargo"])
def test_the_command_trains_qwen_on_the_demo(demo_dataset, tmp_path, method):
    model = make_tiny_model(tmp_path / "qwen", "qwen3_vl")
    options = {"model": model, "dataset": demo_dataset, "out": tmp_path / "out", "method": method, "steps": 1}
    options |= {"batch_size": 1, "max_new_tokens": 3, "miss_budget": 0.1, "updates": 2, "validate_every": 0}
    result = CliRunner().invoke(app, ["train", *as_options(options)], catch_exceptions=False)
    assert "xmc eval --model" in result.stdout
    assert (
        result.stderr.startswith("Training on cpu in float32") and "min left" in result.stderr.splitlines()[1]
    )
    assert [r["stage"] for r in read_log(tmp_path / "out")] == ["sft", "rl"][: 1 + (method != "sft")]
    assert len(texts_of(engine_of(tmp_path / "out"), requests())) == 4


def test_an_adapter_serves_as_the_warm_start(colours, finished, tiny, tmp_path):
    settings = Settings(**QUICK | {"image_size": None, "learning_rate": 0}, steps=1)
    [record] = train(finished / "warm-start", tmp_path, colours, settings)
    assert (record["stage"], record["kl"]) == ("rl", pytest.approx(0, abs=1e-6))
    torch.testing.assert_close(weights(tmp_path), weights(finished / "warm-start"))
    assert engine_of(tmp_path).images.image_size == 16


def test_a_folder_is_never_overwritten_by_another_run(tiny, colours, finished, tmp_path):
    before, settings = (finished / "checkpoint.pt").read_bytes(), Settings(**SHORT)
    with pytest.raises(XmcError, match="--seed was 42"):
        train(tiny, finished, colours, replace(settings, seed=1))
    with pytest.raises(XmcError, match="--dataset"):
        train(tiny, finished, write_colour_dataset(tmp_path), settings)
    with pytest.raises(XmcError, match="not a training run's"):
        train(tiny, tmp_path, colours, settings)
    assert len(train(tiny, finished, colours, settings)) == 9
    assert (finished / "checkpoint.pt").read_bytes() == before


def test_an_adapter_without_a_checkpoint_is_not_trained_over(tiny, colours, finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    (tmp_path / "checkpoint.pt").unlink()
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for out, cause in ((tmp_path, "holds an adapter"), (tmp_path / "warm-start", "is the warm start")):
        with pytest.raises(XmcError, match=cause):
            train(tiny, out, colours, Settings(**SHORT, seed=1))
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_two_trainings_do_not_share_a_folder(tiny, colours, tmp_path):
    def second(*_):
        with pytest.raises(XmcError, match="Another training"):
            train(tiny, tmp_path, colours, settings)

    settings = Settings(**QUICK, method="sft", steps=1)
    assert len(train(tiny, tmp_path, colours, settings, on_step=second)) == 1
    with locked(tmp_path, "training"):
        second()


@pytest.mark.parametrize("where", ["torch.load", "xmc.train.trainer.Trainer.step"])
def test_running_out_of_memory_is_explained(tiny, colours, finished, tmp_path, monkeypatch, where):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(where, lambda *_, **__: torch.empty(1 << 58))
    with pytest.raises(XmcError, match="^Ran out of memory") as caught:
        train(tiny, tmp_path, colours, Settings(**SHORT | {"steps": 4}))
    assert "damaged" not in str(caught.value)


def test_the_function_explains_a_missing_extra():
    code = "import sys; sys.modules['torch'] = None; from xmc.train.run import train; train('m', 'o')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "XmcError: Running a model locally needs torch" in done.stderr


def test_damaged_and_newer_checkpoints_are_refused(tiny, colours, finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    (tmp_path / "checkpoint.pt").write_bytes((finished / "checkpoint.pt").read_bytes()[:1000])
    with pytest.raises(XmcError, match="damaged"):
        train(tiny, tmp_path, colours, Settings(**SHORT))
    (tmp_path / "xmc_run.json").write_text('{"format": 99}')
    with pytest.raises(XmcError, match="newer XMC"):
        train(tiny, tmp_path, colours, Settings(**SHORT))
    with pytest.raises(XmcError, match="newer XMC"):
        engine_of(tmp_path)


def test_a_continued_run_does_not_replay_its_warm_start(tiny, demo_dataset, tmp_path, monkeypatch):
    seen, read = [], TrainingData.__getitem__
    monkeypatch.setattr(TrainingData, "__getitem__", lambda *at: seen.append(read(*at)) or seen[-1])
    settings = Settings(method="sft", steps=2, batch_size=2, image_size=16)
    train(tiny, tmp_path / "first", demo_dataset, settings, validate_every=0)
    train(tmp_path / "first", tmp_path / "second", demo_dataset, settings, validate_every=0)
    assert len(seen) == 8 and seen[:4] != seen[4:]
