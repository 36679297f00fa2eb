"""The way in. Importing this loads neither torch nor transformers."""

from pathlib import Path

from models import lstm_folder
from models.base import ModelUnavailable
from models.surprisal.base import GapScore, Scorer, TextScore
from models.surprisal.unigrams import slor

__all__ = ["GapScore", "Scorer", "TextScore", "open_scorer", "slor"]

MIN_CONTEXT = 8


def open_scorer(source: Path | str, on_cpu: bool = False, context_tokens: int | None = None) -> Scorer:
    """Of a folder, or of the hub's REPO or REPO@REVISION. Raises ModelUnavailable."""
    if isinstance(source, Path) and lstm_folder.is_lstm(source):
        if context_tokens is not None:
            raise ModelUnavailable("an LSTM reads a whole text, with no window. Leave out context_tokens.")

        from models.surprisal.lstm import LSTMScorer

        return LSTMScorer(lstm_folder.read(source), on_cpu)
    if context_tokens is not None and context_tokens < MIN_CONTEXT:
        raise ModelUnavailable(f"context_tokens must be at least {MIN_CONTEXT}.")

    from models.surprisal.causal import CausalScorer
    from models.surprisal.gpt2 import open_gpt2
    from models.surprisal.masked import MaskedScorer
    from models.surprisal.pretrained import open_pretrained

    network, tokeniser = open_gpt2(source, on_cpu) or open_pretrained(source, on_cpu)
    kind = MaskedScorer if network.masked else CausalScorer
    return kind(network, tokeniser, network.window(context_tokens))
