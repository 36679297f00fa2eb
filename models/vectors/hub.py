"""The word-embedding table of a model on the Hugging Face hub."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models.base import ModelUnavailable, pinned_commit
from models.hub_errors import hub_refusal
from models.vectors.formats import Block

TABLE_NAMES = (
    *("word_embeddings", "word_embedding", "wte", "tok_embeddings", "embed_tokens", "shared", "embed_in"),
    *("token_embedding", "tokens_embed", "input_embedding", "embeddings", "embedding"),
)
"""What architectures call the module, with the least ambiguous first."""
OTHER_TABLES = re.compile(r"(^|[._])(pos|position|positional|positions|type|patch)[._]")
# Byte-level tokenisers spell each byte as a visible character: itself, or else the next one from 256.
_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = [byte for byte in range(256) if byte not in _VISIBLE]
TO_LATIN_1 = {256 + number: byte for number, byte in enumerate(_HIDDEN)}


def download(name: str) -> tuple[Path, Path]:
    """The weights that hold the table, and the vocabulary. `name` is REPO or REPO@REVISION."""
    try:
        try:
            return _files(name, offline=True)
        except FileNotFoundError:
            return _files(name, offline=False)
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        cause = hub_refusal(error) or str(error).strip().split("\n")[0]
        raise ModelUnavailable(f"could not get it from the Hugging Face hub: {cause}") from error


def revision(name: str) -> str | None:
    """The commit that is on this machine, or else the one that the name pins."""
    try:
        return _files(name, offline=True)[0].parent.name
    except (FileNotFoundError, ValueError, ModelUnavailable):
        return pinned_commit(name)


def _files(name: str, offline: bool) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    repo, _, revision = name.partition("@")

    def first_of(*files: str) -> Path:
        for file in files:
            try:
                return Path(hf_hub_download(repo, file, revision=revision or None, local_files_only=offline))
            except LocalEntryNotFoundError:
                if not offline:
                    raise
            except EntryNotFoundError:
                continue
        raise FileNotFoundError(f"it has no {' or '.join(files)}")

    weights = first_of("model.safetensors", "model.safetensors.index.json")
    if weights.suffix == ".json":
        shards = json.loads(weights.read_bytes())["weight_map"]
        weights = first_of(shards[_table_names(list(shards))[0]])
    return weights, first_of("tokenizer.json", "vocab.txt")


def _table_names(tensors: list[str]) -> list[str]:
    found = [
        tensor
        for name in TABLE_NAMES
        for tensor in tensors
        if tensor.split(".")[-2:] == [name, "weight"] and not OTHER_TABLES.search(tensor)
    ]
    if not found:
        raise ModelUnavailable("its weights hold no word-embedding table that yoked recognises.")
    return found


def read_table(weights: Path, vocabulary: Path) -> Iterator[Block]:
    """The rows of the alphabetic tokens that are whole words."""
    from safetensors import SafetensorError

    try:
        block = _whole_word_rows(weights, vocabulary)
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise ModelUnavailable(
            f"could not read its files ({error}). If they are damaged, delete them with `hf cache rm`."
        ) from error
    if not block[0]:
        raise ModelUnavailable("its tokeniser has no whole words that yoked recognises.")
    yield block


def _whole_word_rows(weights: Path, vocabulary: Path) -> Block:
    from safetensors import safe_open

    if vocabulary.suffix == ".txt":
        tokens = dict(enumerate(vocabulary.read_text(encoding="utf-8").split("\n")))
    else:
        tokens = _whole_words(json.loads(vocabulary.read_bytes())["model"])
    with safe_open(weights, "pt") as file:
        shapes = {name: file.get_slice(name).get_shape() for name in _table_names(list(file.keys()))}
        # A tokeniser may have a few more tokens than the table has rows.
        fitting = [name for name, shape in shapes.items() if shape[0] >= 0.9 * max(tokens, default=0)]
        if not fitting:
            raise ModelUnavailable(f"its table {next(iter(shapes))} has too few rows for its vocabulary.")
        table = file.get_tensor(fitting[0])
    rows = sorted(row for row, token in tokens.items() if token.isalpha() and row < len(table))
    return [tokens[row] for row in rows], table[rows].float().numpy()


def _whole_words(tokeniser: dict[str, Any]) -> dict[int, str]:
    vocab = tokeniser["vocab"]
    if isinstance(vocab, list):
        tokens = {row: token for row, (token, _) in enumerate(vocab)}
    else:
        tokens = {row: token for token, row in vocab.items()}
    if tokeniser.get("continuing_subword_prefix"):
        return tokens  # WordPiece marks the pieces that are not words, with ##.
    if end := tokeniser.get("end_of_word_suffix"):
        words = {row: token.removesuffix(end) for row, token in tokens.items() if token.endswith(end)}
    else:
        mark = max("▁Ġ", key=lambda sign: sum(token.startswith(sign) for token in tokens.values()))
        words = {row: token[1:] for row, token in tokens.items() if token.startswith(mark)}
        if mark == "▁":
            return words
    return {
        row: word.translate(TO_LATIN_1).encode("latin-1", "replace").decode("utf-8", "replace")
        for row, word in words.items()
    }
