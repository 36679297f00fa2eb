"""Named sources, and the cache of parsed vectors."""

import gzip
import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from gensim import downloader
from safetensors.numpy import save_file

from models.base import ModelUnavailable
from models.vectors import hub, store
from tests.editing import append, replace


@pytest.fixture
def gensim_data(tmp_path, monkeypatch):
    """An empty gensim-data folder, whose catalogue is the file `catalogue.json` served on loopback."""
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        url = f"http://127.0.0.1:{server.server_port}/catalogue.json"
        monkeypatch.setattr(downloader, "_load_info", partial(downloader._load_info, url))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield tmp_path / "gensim-data"
        server.shutdown()


def test_a_model_in_the_gensim_data_folder(vector_study, gensim_data, yoked):
    (gensim_data / "tiny").mkdir(parents=True)
    (gensim_data / "tiny" / "tiny.gz").write_bytes(gzip.compress((vector_study / "ideal.txt").read_bytes()))
    replace(vector_study / "study.toml", "ideal.txt", "gensim:tiny")
    output = yoked("predict", vector_study).stdout
    assert "gensim:tiny: covers 180" in output
    assert "offset 180" in output


def test_without_gensims_catalogue_the_run_goes_on(vector_study, gensim_data, tmp_path, yoked):
    append(vector_study / "study.toml", '[[models.vectors]]\nsource = "gensim:absent"')
    result = yoked("predict", vector_study)
    assert "Missing model gensim:absent: could not download" in result.stderr
    assert "offset 180" in result.stdout
    (tmp_path / "catalogue.json").write_text('{"models": {}, "corpora": {}}')
    assert "no model called 'absent'" in yoked("predict", vector_study).stderr


@pytest.mark.slow
def test_without_the_hub_the_run_goes_on(vector_study, tmp_path):
    source = "hf:sentence-transformers/all-MiniLM-L6-v2"
    replace(vector_study / "study.toml", "[[models", f'[[models.vectors]]\nsource = "{source}"\n[[models')
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "models", vector_study]
    result = subprocess.run(command, env=offline, capture_output=True, text=True, check=True)
    assert f"Missing model {source}: could not get it" in result.stderr
    assert "Traceback" not in result.stderr
    assert "offset 180" in result.stdout
    assert len(list((vector_study / "predictions").glob("*.csv"))) == 1


def hub_files(folder, tokeniser):
    save_file({"wte.weight": np.eye(4, dtype=np.float16)}, folder / "model.safetensors")
    (folder / "tokenizer.json").write_text(json.dumps({"model": tokeniser}))
    return folder / "model.safetensors", folder / "tokenizer.json"


@pytest.mark.parametrize(
    "tokeniser",
    [
        {"continuing_subword_prefix": "##", "vocab": {"##s": 0, "café": 1, "[CLS]": 2, "tea": 3}},
        {"vocab": {"s": 0, "ĠcafÃ©": 1, "Ġ12": 2, "Ġtea": 3}},
        {"vocab": [["s", 0], ["▁café", 0], ["▁", 0], ["▁tea", 0]]},
        {"end_of_word_suffix": "</w>", "vocab": {"s": 0, "cafÃ©</w>": 1, "1</w>": 2, "tea</w>": 3}},
    ],
    ids=["wordpiece", "byte-level", "sentencepiece", "suffix"],
)
def test_only_whole_words_come_from_a_hub_table(tmp_path, tokeniser):
    [(words, matrix)] = hub.read_table(*hub_files(tmp_path, tokeniser))
    assert words == ["café", "tea"]
    np.testing.assert_array_equal(matrix, np.eye(4)[[1, 3]])


@pytest.mark.parametrize("damaged", [0, 1])
def test_a_damaged_hub_model_is_missing(tmp_path, damaged):
    files = hub_files(tmp_path, {"vocab": {"Ġtea": 0}})
    files[damaged].write_bytes(files[damaged].read_bytes()[:-5])
    with pytest.raises(ModelUnavailable, match="could not read its files"):
        list(hub.read_table(*files))


@pytest.fixture
def vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("YOKED_CACHE", str(tmp_path / "cache"))
    (tmp_path / "vectors.txt").write_text("a 1 0\nb 0 1\n")
    store.open_space(str(tmp_path / "vectors.txt"))
    return tmp_path / "vectors.txt"


def test_a_file_is_parsed_once(vectors, monkeypatch):
    monkeypatch.setattr(store, "read_vector_file", lambda path: pytest.fail("parsed again"))
    assert store.open_space(str(vectors)).words == ["a", "b"]


def test_a_changed_file_replaces_its_cached_copy(vectors):
    vectors.write_text("new 1 0\n")
    assert store.open_space(str(vectors)).words == ["new"]
    assert len(list(store.cache_folder().rglob("vectors.f32"))) == 1


@pytest.mark.parametrize("name", ["vectors.f32", "words.txt", "facts.json"])
def test_a_damaged_cache_is_made_again(vectors, name):
    next(store.cache_folder().rglob(name)).write_bytes(b"a")
    space = store.open_space(str(vectors))
    assert (space.words, space.vectors.tolist()) == (["a", "b"], [[1, 0], [0, 1]])
