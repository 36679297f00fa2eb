"""Finding a model's files, and loading it if it is a language model of the kind that is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from models import lstm_folder
from models.base import ModelUnavailable
from models.hub_errors import hub_refusal
from stimuli.support.files import files_digest

HUB = "hf:"
OTHER_JOBS = ("Classification", "QuestionAnswering", "MultipleChoice")
UNSUITABLE = "it is not a causal or encoder-decoder language model"
UNSUITABLE_FOR_SCORING = "it is not a causal or masked language model"


def local_folder(source: Path | str) -> Path | None:
    """Where the files of a folder, REPO or REPO@REVISION are on this machine, if they are."""
    if isinstance(source, Path):
        return source

    from huggingface_hub import try_to_load_from_cache

    repo, _, wanted = source.partition("@")
    try:
        config = try_to_load_from_cache(repo, "config.json", revision=wanted or None)
    except ValueError:
        return None
    return Path(config).parent if isinstance(config, str) else None


def revision(name: str) -> str | None:
    """The commit of REPO or REPO@REVISION that is on this machine, if any is."""
    return folder.name if (folder := local_folder(name)) else None


def stamps(folder: Path) -> dict[str, list[int]]:
    """Changes whenever one of the model's files does."""
    if lstm_folder.is_lstm(folder):
        paths = lstm_folder.files(folder)
    elif (folder / "config.json").is_file():
        paths = sorted(folder.iterdir())
    else:
        raise ModelUnavailable(
            f"{folder}: no config.json here. The source is hf:REPO, or a folder written by save_pretrained "
            "or `yoked train-lm`."
        )
    files = {path.name: path.stat() for path in paths if path.is_file()}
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


def load(source: Path | str, on_cpu: bool, for_scoring: bool = False) -> tuple[Any, Any]:
    """The network and its tokeniser, from a folder, or from the hub's REPO or REPO@REVISION.

    Prompts need a causal or an encoder-decoder model, and scoring a causal or a masked one.
    """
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
            return _load(str(source), on_cpu, for_scoring, local_files_only=True)
        repo, _, wanted = source.partition("@")
        if revision(source):
            try:
                return _load(repo, on_cpu, for_scoring, revision=wanted or None, local_files_only=True)
            except OSError:
                pass  # The download was cut short.
        return _load(repo, on_cpu, for_scoring, revision=wanted or None)
    except ModelUnavailable:
        raise
    except Exception as error:  # Each architecture, file format and HTTP library raises its own.
        if "trust_remote_code" in str(error):
            raise ModelUnavailable("it needs code of its own, which yoked never runs.") from error
        raise ModelUnavailable(f"could not load it: {hub_refusal(error) or first_line(error)}") from error


def first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0] or type(error).__name__


def accelerator(on_cpu: bool) -> Any:
    """The GPU to use, or None."""
    import torch

    return None if on_cpu else torch.accelerator.current_accelerator(check_available=True)


def is_masked(config: Any) -> bool:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    one_way = config.is_encoder_decoder or getattr(config, "is_decoder", False)
    return type(config) in MODEL_FOR_MASKED_LM_MAPPING and not one_way


def _load(name: str, on_cpu: bool, for_scoring: bool, **where: Any) -> tuple[Any, Any]:
    import torch
    from transformers import AutoConfig, AutoTokenizer

    where["trust_remote_code"] = False
    gpu = accelerator(on_cpu)
    unsuitable = UNSUITABLE_FOR_SCORING if for_scoring else UNSUITABLE
    with _quietly():
        config = AutoConfig.from_pretrained(name, **where)
        for architecture in config.architectures or ():
            if architecture.endswith(OTHER_JOBS if for_scoring else (*OTHER_JOBS, "MaskedLM")):
                raise ModelUnavailable(f"{unsuitable}, but a {architecture}.")
        family = _family(config, for_scoring)
        tokeniser: Any = AutoTokenizer.from_pretrained(name, **where)
        # Without its files, a tokeniser comes back empty rather than failing.
        if len(tokeniser) <= len(tokeniser.all_special_ids) + 1:
            raise OSError("its tokeniser's files are missing. Save them beside the weights.")
        network, report = family.from_pretrained(
            name, dtype="auto" if gpu else torch.float32, output_loading_info=True, **where
        )
    if report["missing_keys"]:
        raise ModelUnavailable(f"{unsuitable}: it has no weights for {min(report['missing_keys'])}.")
    return network.to(gpu or "cpu").eval(), tokeniser


def _family(config: Any, for_scoring: bool) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSeq2SeqLM

    if not config.is_encoder_decoder:
        return AutoModelForMaskedLM if for_scoring and is_masked(config) else AutoModelForCausalLM
    if for_scoring:
        raise ModelUnavailable(
            "it is an encoder-decoder model, which gives a text a probability only as the reply to another. "
            "Use a causal model such as hf:openai-community/gpt2, or a masked one."
        )
    return AutoModelForSeq2SeqLM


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
