import pytest
import torch

from tests.models.lstm.language import grammar


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    path.write_text(grammar.corpus(8000))
    return path


@pytest.fixture(scope="session")
def short_corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "short.txt"
    path.write_text(grammar.corpus(1500))
    return path


@pytest.fixture(scope="session")
def train_lm(yoked):
    def run(corpus, out, *further, status=0, **settings):
        usual = torch.get_num_threads()
        try:
            options = [*grammar.flags(**settings), "--threads", 1, "--device", "cpu", *further]
            return yoked("train-lm", corpus, out, *options, status=status).output
        finally:
            torch.set_num_threads(usual)

    return run


@pytest.fixture(scope="session")
def trained(train_lm, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lstm") / "agreement"
    train_lm(corpus, folder, "--checkpoint", 0, epochs=5)
    return folder
