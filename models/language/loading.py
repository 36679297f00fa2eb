"""Finding a model's files, and loading it if it is one that can continue a text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from models.base import ModelUnavailable
from models.hub_errors import hub_refusal
from stimuli.support.files import files_digest

HUB = "hf:"
OTHER_JOBS = ("MaskedLM", "Classification", "QuestionAnswering", "MultipleChoice")
UNSUITABLE = "it is not a causal or encoder-decoder language model"


def revision(name: str) -> str | None:
    """The commit of REPO or REPO@REVISION that is on this machine, if any is."""
    from huggingface_hub import try_to_load_from_cache

    repo, _, wanted = name.partition("@")
    try:
        config = try_to_load_from_cache(repo, "config.json", revision=wanted or None)
    except ValueError:
        return None
    return Path(config).parent.name if isinstance(config, str) else None


def stamps(folder: Path) -> dict[str, list[int]]:
    """Changes whenever one of the model's files does."""
    if not (folder / "config.json").is_file():
        raise ModelUnavailable(
            f"{folder}: no config.json here. The source is hf:REPO, or a folder written by save_pretrained."
        )
    files = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return {
        name: [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        for name, status in files.items()
        if not name.startswith(".")
    }


def weights_digest(folder: Path) -> str | None:
    """Unlike `stamps`, it is the same for a copy, and reads every byte."""
    try:
        return files_digest(folder / name for name in stamps(folder))
    except ModelUnavailable:
        return None


def load(source: Path | str, on_cpu: bool) -> tuple[Any, Any]:
    """The network and its tokeniser, from a folder, or from the hub's REPO or REPO@REVISION."""
    try:
        import transformers  # noqa: F401
    except ImportError as error:
        raise ModelUnavailable(
            "language models need transformers. Install it with: pip install transformers"
        ) from error
    # Otherwise transformers asks the hub to convert a repository's older weights.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        if isinstance(source, Path):
            return _load(str(source), on_cpu, local_files_only=True)
        repo, _, wanted = source.partition("@")
        if revision(source):
            try:
                return _load(repo, on_cpu, revision=wanted or None, local_files_only=True)
            except OSError:
                pass  # The download was cut short.
        return _load(repo, on_cpu, revision=wanted or None)
    except ModelUnavailable:
        raise
    except Exception as error:  # Each architecture, file format and HTTP library raises its own.
        if "trust_remote_code" in str(error):
            raise ModelUnavailable("it needs code of its own, which yoked never runs.") from error
        raise ModelUnavailable(f"could not load it: {hub_refusal(error) or first_line(error)}") from error


def first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0] or type(error).__name__


def _load(name: str, on_cpu: bool, **where: Any) -> tuple[Any, Any]:
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    where["trust_remote_code"] = False
    gpu = None if on_cpu else torch.accelerator.current_accelerator(check_available=True)
    with _quietly():
        config = AutoConfig.from_pretrained(name, **where)
        for architecture in config.architectures or ():
            if architecture.endswith(OTHER_JOBS):
                raise ModelUnavailable(f"{UNSUITABLE}, but a {architecture}.")
        tokeniser: Any = AutoTokenizer.from_pretrained(name, **where)
        # Without its files, a tokeniser comes back empty rather than failing.
        if len(tokeniser) <= len(tokeniser.all_special_ids) + 1:
            raise OSError("its tokeniser's files are missing. Save them beside the weights.")
        family: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        network, report = family.from_pretrained(
            name, dtype="auto" if gpu else torch.float32, output_loading_info=True, **where
        )
    if report["missing_keys"]:
        raise ModelUnavailable(f"{UNSUITABLE}: it has no weights for {min(report['missing_keys'])}.")
    return network.to(gpu or "cpu").eval(), tokeniser


@contextmanager
def _quietly() -> Iterator[None]:
    """What transformers would warn of while loading is checked here, and said in a line."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
