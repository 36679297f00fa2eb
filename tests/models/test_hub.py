"""Finding the word table in real architectures, and the hub's refusals from a stand-in on loopback."""

import json

import numpy as np
import pytest
from flask import Flask
from huggingface_hub import constants
from safetensors.numpy import save_file

from experiment.web.server import running
from models import loading
from models.base import ModelUnavailable
from models.vectors import hub

SMALL = {"vocab_size": 8, "hidden_size": 8, "num_hidden_layers": 1, "intermediate_size": 8}
SMALL |= dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)


def read(folder):
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {"Ġtea": 2, "Ġcup": 7}}}))
    [(words, matrix)] = hub.read_table(folder / "model.safetensors", folder / "tokenizer.json")
    assert words == ["tea", "cup"]
    return matrix


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["modernbert", "mamba", "clip_text_model"])
def test_the_table_is_the_networks_input_table(tmp_path, kind):
    from transformers import AutoConfig, AutoModel

    network = AutoModel.from_config(AutoConfig.for_model(kind, num_attention_heads=2, **SMALL))
    network.save_pretrained(tmp_path)
    np.testing.assert_array_equal(read(tmp_path), network.get_input_embeddings().weight.detach()[[2, 7]])


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("position_embedding.weight", 512, "no word-embedding table"),
        ("pos_encoder.embedding.weight", 512, "no word-embedding table"),
        ("speaker.embedding.weight", 2, "too few rows"),
    ],
)
def test_no_other_table_is_taken_for_the_words(tmp_path, name, rows, cause):
    save_file({name: np.ones((rows, 4), np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(ModelUnavailable, match=cause):
        read(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("load", [hub.download, lambda name: loading.load(name, True)], ids=["table", "lm"])
@pytest.mark.parametrize(
    ("status", "code", "message"),
    [
        (401, "GatedRepo", "gated. Accept its terms.*hf auth login"),
        (401, "RepoNotFound", "Check the spelling"),
        (404, "RevisionNotFound", "no such revision"),
    ],
)
def test_a_refusal_gives_the_cause_and_the_fix(tmp_path, monkeypatch, load, status, code, message):
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**20
    app.add_url_rule("/<path:_>", "refuse", lambda _: ("", status, {"X-Error-Code": code}))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with running(app) as url:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        with pytest.raises(ModelUnavailable, match=message):
            load("someone/model")
