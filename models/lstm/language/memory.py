"""How much memory training takes, and whether there is that much."""

from bisect import bisect_left
from collections.abc import Iterator

import psutil
import torch

from models.lstm.language.network import SCORED_LOGITS
from models.lstm.language.settings import PASSAGE, TrainingSettings
from models.skipgram.memory import available_bytes, gigabytes
from stimuli.support.errors import UserError

PROGRAM_BYTES = 600 * 10**6
"""Python, torch and the tokeniser."""
BYTES_PER_KEPT_WORD = 200


def bytes_needed(settings: TrainingSettings, words: int) -> int:
    """The peak of a process that trains on a corpus with so many distinct words, erring high."""
    rows, dims = min(settings.vocabulary, words), settings.dims
    tokens, sample = settings.batch_size * settings.bptt, min(settings.samples, rows)
    tables, layers = (1 + settings.untied) * dims, settings.layers * 8 * dims * (dims + 1)
    # Weights, gradients, Adam's two moments and oneDNN's copies. Saving and resuming copy most once more.
    kept = 2 * rows * tables + 9 * layers
    step = tokens * (6 * sample + 30 * settings.layers * dims) + 5 * (tokens + sample) * tables
    scoring = 3 * max(SCORED_LOGITS, rows) + 12 * settings.batch_size * PASSAGE * dims
    return PROGRAM_BYTES + rows * BYTES_PER_KEPT_WORD + 4 * (kept + max(step, scoring))


def _remedies(settings: TrainingSettings, words: int, room: int) -> Iterator[str]:
    """For each setting, the smallest change that is enough by itself."""
    for name in ("dims", "layers", "vocabulary", "batch_size", "samples"):
        values = range(getattr(settings, name) - 1, 0, -1)
        first = bisect_left(
            values,
            True,
            key=lambda value: bytes_needed(settings.model_copy(update={name: value}), words) <= room,
        )
        if first < len(values):
            yield f"--{name.replace('_', '-')} {values[first]}"


def check_fits(settings: TrainingSettings, words: int, device: torch.device) -> None:
    """With `words` at 1 it can refuse before the corpus is read. Other GPUs than CUDA's share the memory."""
    if device.type == "cuda":
        room, where = torch.cuda.mem_get_info(device)[0], " on the GPU"
    else:
        # The estimate includes the program, which is loaded already.
        room, where = available_bytes() + min(psutil.Process().memory_info().rss, PROGRAM_BYTES), ""
    if (needed := bytes_needed(settings, words)) <= room:
        return
    # With a margin, since what is free changes from one run to the next.
    remedies = "; ".join(_remedies(settings, words, int(0.95 * room)))
    advice = (
        f"Any one of these would fit: {remedies}."
        if remedies
        else "No single change is enough: lower --dims, --vocabulary and --batch-size."
    )
    raise UserError(
        f"Training needs {gigabytes(needed)} of memory, and {gigabytes(room)} is free{where}. {advice}"
    )
