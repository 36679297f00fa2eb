"""An LSTM in the layout of PyTorch's word-language-model example, read one token at a time by hand."""

import torch
from safetensors.torch import load_file
from torch import nn


def example_folder(folder, vocabulary, dims=5, units=7, layers=2, kind=nn.LSTM):
    torch.manual_seed(1)
    parts = {"encoder": nn.Embedding(len(vocabulary), dims), "rnn": kind(dims, units, layers)}
    model = nn.ModuleDict(parts | {"decoder": nn.Linear(units, len(vocabulary))})
    for weight in model.parameters():
        nn.init.normal_(weight)
    folder.mkdir()
    torch.save(model.state_dict(), folder / "model.pt")
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    return folder


def distributions(folder, tokens):
    """The log probability of every token, by its spelling, after each of `tokens`."""
    ours = folder / "model.safetensors"
    weights = load_file(ours) if ours.exists() else torch.load(folder / "model.pt")
    weights = {name: weight.double() for name, weight in weights.items()}
    vocabulary = (folder / "vocab.txt").read_text(encoding="utf-8").split()
    zero = torch.zeros(weights["rnn.weight_hh_l0"].shape[1], dtype=torch.double)
    states, found = [(zero, zero)] * sum("weight_hh" in name for name in weights), []
    for token in tokens:
        below = weights["encoder.weight"][vocabulary.index(token)]
        for layer, (hidden, cell) in enumerate(states):
            gates = sum(
                weights[f"rnn.weight_{side}_l{layer}"] @ source + weights[f"rnn.bias_{side}_l{layer}"]
                for side, source in (("ih", below), ("hh", hidden))
            )
            input_, forget, new, output = gates.chunk(4)
            cell = forget.sigmoid() * cell + input_.sigmoid() * new.tanh()
            below = output.sigmoid() * cell.tanh()
            states[layer] = below, cell
        logits = weights.get("decoder.weight", weights["encoder.weight"]) @ below + weights["decoder.bias"]
        found.append(dict(zip(vocabulary, logits.log_softmax(0).tolist(), strict=True)))
    return found


def log_probabilities(folder, text):
    """Of each token of `text.split()` but the first."""
    tokens = text.split()
    return [own[token] for own, token in zip(distributions(folder, tokens[:-1]), tokens[1:], strict=True)]
