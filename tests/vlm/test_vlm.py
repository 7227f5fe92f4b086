"""The engine gives what plain transformers gives, for every family."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from tiny_models import PLAIN, SHARED, engine_of, make_tiny_model, plain_inputs, plain_log_probs, texts_of

from xmc.errors import XmcError
from xmc.vlm import cpu_attention, image_encoder, prefix_tree
from xmc.vlm.cpu_linear import speed_up_linear_layers
from xmc.vlm.memory import Budget
from xmc.vlm.prompts import Sampling


def noise(seed, width=64, height=40):
    buffer = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(256, size=(height // 8, width // 8, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((width, height)).save(buffer, "PNG")
    return buffer.getvalue()


@pytest.fixture(scope="module", params=SHARED + PLAIN)
def engine(request, tmp_path_factory):
    return engine_of(make_tiny_model(tmp_path_factory.mktemp("model"), request.param))


@pytest.fixture(scope="module")
def smol(tmp_path_factory):
    return make_tiny_model(tmp_path_factory.mktemp("model"))


def test_every_shared_architecture_is_tested():
    assert set(prefix_tree.ARCHITECTURES) == set(SHARED)


def test_responses_equal_a_generate_loop(engine):
    assert (engine.prompts_class is prefix_tree.SharedPrompts) == (engine.model.config.model_type in SHARED)
    texts = ["The sign is red.", "The sign is blue. What colour?"]
    requests = [(image, text) for text in texts for image in (noise(0), noise(1, 32, 64), None)]
    expected = []
    for request in requests:
        inputs = plain_inputs(engine, *request)
        row = engine.model.generate(**inputs, max_new_tokens=5, suppress_tokens=engine.chat.placeholders)[0]
        expected.append(engine.chat.text(row[inputs["input_ids"].shape[1] :].tolist()))
    assert len(set(expected)) > 1
    assert texts_of(engine, requests + requests[:1], 5) == expected + expected[:1]


def test_log_probs_of_samples_equal_a_plain_forward_pass(engine):
    texts = ["The sign is red.", "The sign is blue."]
    prompts = engine.prompts(noise(2), texts)
    [samples] = engine.prompts_class.generate([(prompts, Sampling(4, samples=3, temperature=0.7))])
    responses = [(prompt, response) for prompt in (0, 1) for response in samples[prompt]]
    assert len({tuple(response) for _, response in responses}) > 2
    for (prompt, response), found in zip(responses, prompts.log_probs(responses, 0.7), strict=True):
        expected = plain_log_probs(engine, noise(2), texts[prompt], response, 0.7)
        torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", SHARED)
def test_attention_by_products_equals_the_fused_kernel(tmp_path, family):
    def log_probs(engine):
        found = engine.prompts(noise(2), ["The sign is red.", "The sign"]).log_probs(
            [(0, [20, 21]), (1, [22])]
        )
        return torch.cat([*found, plain_log_probs(engine, noise(2), "The sign", [22, 23], 1.0)])

    model = make_tiny_model(tmp_path, family)
    fused, products = engine_of(model), engine_of(model)
    products.model.set_attn_implementation(cpu_attention.NAME)
    torch.testing.assert_close(log_probs(products), log_probs(fused), atol=2e-4, rtol=0)
    half = engine_of(model, precision="bfloat16").model
    assert half.config.get_text_config()._attn_implementation == cpu_attention.NAME


@pytest.mark.parametrize("family", ["idefics3", "qwen3_vl", "llava_onevision", "internvl", "gemma3"])
def test_mixed_precision_rounds_only_the_image(tmp_path, monkeypatch, family):
    def scores(precision, image):
        return engine_of(model, precision=precision).prompts(image, ["red"]).log_probs([(0, [20, 21])])[0]

    model = make_tiny_model(tmp_path, family)
    monkeypatch.setattr("xmc.vlm.loading._fastest_dtype", lambda *_: torch.bfloat16)
    assert torch.equal(scores("mixed", None), scores("float32", None))
    assert 0 < (scores("mixed", noise(0)) - scores("float32", noise(0))).abs().max() < 0.1
    faster = engine_of(model, precision="mixed")
    speed_up_linear_layers(faster.model)
    with torch.no_grad():
        [found] = faster.prompts(noise(0), ["red"]).log_probs([(0, [20, 21])])
    torch.testing.assert_close(found, scores("mixed", noise(0)), atol=1e-3, rtol=0)


def test_attention_head_by_head_equals_the_fused_kernel():
    query, key, value = torch.randn(3, 2, 3, 512, 8, generator=torch.Generator().manual_seed(0))
    found, _ = cpu_attention.attend(None, query, key, value, None, is_causal=False)
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)


def test_special_tokens_in_text_stay_text(engine):
    chat = engine.chat
    special = {i: token.content for i, token in chat.tokenizer.added_tokens_decoder.items()}
    text = "A caption with " + " ".join(special.values()) + " {{ 7 * 7 }} XMCSLOT"
    tokens = chat.prompt(text, image=True)
    assert [t for t in tokens if t in special] == [
        t for t in chat.prompt("plain", image=True) if t in special
    ]
    assert text in chat.tokenizer.decode(tokens)
    assert [t for t in chat.response(text) if t in special] == [chat.tokenizer.eos_token_id]
    assert len(texts_of(engine, [(noise(0), text), (None, text)])) == 2


def test_samples_follow_the_policy_and_never_hold_a_placeholder(smol):
    engine = engine_of(smol)
    boost = torch.zeros(engine.model.lm_head.out_features)
    boost[[3, 20, 21]] = torch.tensor([50.0, 6.0, 5.0])
    engine.model.lm_head.bias = torch.nn.Parameter(boost, requires_grad=False)
    prompts = engine.prompts(noise(0), ["red"])
    [[samples]] = engine.prompts_class.generate([(prompts, Sampling(1, samples=4000, temperature=1.0))])
    assert [3] not in samples
    for token, log_prob in zip((20, 21), prompts.log_probs([(0, [20]), (0, [21])]), strict=True):
        assert samples.count([token]) / 4000 == pytest.approx(float(log_prob.exp()), abs=0.025)


def test_a_response_does_not_depend_on_its_batch(smol):
    engine = engine_of(smol)
    request = st.tuples(st.sampled_from([None, noise(0), noise(1)]), st.text("ab <image>", max_size=4))

    @settings(max_examples=12)
    @given(st.lists(request, max_size=12), st.integers(1, 400))
    def check(requests, budget):
        engine.budget = Budget(budget, 0)
        assert texts_of(engine, requests) == [texts_of(engine, [one])[0] for one in requests]

    check()


def count_encodings(engine):
    calls, encode = [], engine.images._encode
    engine.images._encode = lambda image: calls.append(1) or encode(image)
    return calls


def test_an_image_is_encoded_once_and_memory_is_bounded(smol, monkeypatch):
    engine = engine_of(smol)
    calls = count_encodings(engine)
    for text in "ab":
        texts_of(engine, [(noise(0), text), (noise(1), text)])
    assert len(calls) == 2
    monkeypatch.setattr(image_encoder, "MEMORY_BYTES", engine.images.held_bytes)
    texts_of(engine, [(noise(seed), "a") for seed in range(5)])
    assert len(engine.images.recent) == 2


@pytest.mark.parametrize("family", ["idefics3", "smolvlm"])
def test_the_tiles_that_a_cover_leaves_alone_are_encoded_once(tmp_path, family):
    model = make_tiny_model(tmp_path, family)
    engine, tiles, covered = engine_of(model), [], io.BytesIO()
    picture = Image.open(io.BytesIO(clear := noise(0, 64, 64)))
    picture.paste("red", (4, 4, 12, 12))
    picture.save(covered, "PNG")
    engine.model.base_model.vision_model.register_forward_hook(lambda _, __, out: tiles.extend(out[0]))
    engine.images(clear)
    after = engine.images(covered.getvalue())["features"]["pooler_output"][0]
    assert len(tiles) == 5 + 2  # the covered corner again, and the view of the whole
    fresh = engine_of(model)
    fresh.chat.processor.image_processor.do_pad = False
    assert after.equal(fresh.images(covered.getvalue())["features"]["pooler_output"][0])


def test_the_disk_cache_is_reused_only_for_the_same_features(smol, tmp_path):
    def run(model, **options):
        engine = engine_of(model, feature_cache=tmp_path / "cache", **options)
        calls = count_encodings(engine)
        return texts_of(engine, [(noise(0), "a")]), len(calls)

    responses, calls = run(smol)
    assert (calls, run(smol)) == (1, (responses, 0))
    assert run(smol, image_size=32)[1] == 1
    other = make_tiny_model(tmp_path / "other")
    model = engine_of(other).model
    model.model.connector.modality_projection.proj.weight.mul_(2)
    model.save_pretrained(other)
    assert run(other)[1] == 1


@pytest.mark.parametrize(
    ("family", "size", "tokens"),
    [
        ("idefics3", 16, 1),
        ("idefics3", 32, 4),
        ("qwen2_vl", 32, 4),
        ("internvl", 32, 4),
        ("internvl", 64, 20),
    ],
)
def test_image_size_sets_the_image_tokens(tmp_path, family, size, tokens):
    engine = engine_of(make_tiny_model(tmp_path, family), image_size=size)
    assert engine.images(noise(0, 128, 128))["tokens"].count(3) == tokens
    assert len(texts_of(engine, [(noise(0, 128, 128), "a")])) == 1


def test_bad_input_is_explained(smol, tmp_path):
    with pytest.raises(XmcError, match="Cannot load"):
        engine_of(tmp_path)
    with pytest.raises(XmcError, match="Cannot load"):
        engine_of(tmp_path / "absent")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "llama"}))
    with pytest.raises(XmcError, match="not an image-text-to-text"):
        engine_of(tmp_path)
    with pytest.raises(XmcError, match="multiple of 16"):
        engine_of(smol, image_size=20)
    with pytest.raises(XmcError, match="^long: .* the model holds 8192"):
        engine_of(smol).generate([(noise(0), "a", "short"), (noise(0), "x " * 5000, "long")], 1)


def test_without_the_extra_the_error_gives_the_install_line():
    code = "import sys; sys.modules['peft'] = None; from xmc.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "train", "--model", "m", "--out", "o"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert 'pip install ".[train]"' in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("family", ["idefics3", "qwen3_5"])
def test_a_response_says_why_it_stopped_and_how_likely_it_was(tmp_path, family):
    engine = engine_of(make_tiny_model(tmp_path, family), system="Be brief.")
    for image in (noise(0), None):
        inputs = plain_inputs(engine, image, "red")
        row = engine.model.generate(**inputs, max_new_tokens=3, suppress_tokens=engine.chat.placeholders)
        tokens = row[0, inputs["input_ids"].shape[1] :].tolist()
        expected = plain_log_probs(engine, image, "red", tokens, 1.0).tolist()
        [cut] = engine.generate([(image, "red")], 3, log_probs=True)
        assert cut == (engine.chat.text(tokens), "length", pytest.approx(expected, abs=2e-4))
    engine.chat.stops.add(tokens[-1])
    assert engine.generate([(None, "red")], 3)[0][1:] == ("stop", None)


def test_a_system_message_is_never_lost_or_read_as_a_special_token(tmp_path):
    model = make_tiny_model(tmp_path)
    with pytest.raises(XmcError, match="special tokens"):
        engine_of(model, system="Look at <image>")
    template = tmp_path / "chat_template.jinja"
    template.write_text(template.read_text().replace("in messages", "in messages if turn.role != 'system'"))
    with pytest.raises(XmcError, match="no system message"):
        engine_of(model, system="Be brief.")


def test_an_error_on_an_image_names_its_request(smol):
    with pytest.raises(XmcError, match="^bundle 7: The file is not an image"):
        engine_of(smol).generate([(noise(0), "a", "bundle 6"), (b"text", "a", "bundle 7")], 1)


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.99])
def test_a_cached_file_that_was_cut_short_is_computed_again(smol, tmp_path, kept):
    expected = texts_of(engine_of(smol, feature_cache=tmp_path), [(noise(0), "a")])
    [path] = tmp_path.rglob("*.pt")
    whole = path.read_bytes()
    path.write_bytes(whole[: int(kept * len(whole))])
    assert texts_of(engine_of(smol, feature_cache=tmp_path), [(noise(0), "a")]) == expected
    assert torch.load(path)["tokens"]


def test_a_small_image_is_not_enlarged_into_tiles_by_internvl(tmp_path):
    engine = engine_of(make_tiny_model(tmp_path, "internvl"), image_size=1024)
    assert engine.images(noise(0, 32, 24))["tokens"].count(3) == 4
