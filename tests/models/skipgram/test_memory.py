import re
import tracemalloc

import pytest

from models.skipgram import memory
from models.skipgram.corpus import tokenise
from models.skipgram.settings import SkipGramSettings
from models.skipgram.training import train
from stimuli.support.errors import UserError


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zipf")
    words = [f"w{rank}" for turn in range(1, 2000) for rank in range(20_000 // turn)]
    (folder / "text.txt").write_text(" ".join(words))
    return tokenise(folder / "text.txt", folder / "corpus")


def test_a_run_too_large_is_refused_with_settings_that_fit(corpus, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 500 * 10**6)
    settings = SkipGramSettings(min_count=1, window=10, positional=True, dims=1000)
    with pytest.raises(UserError, match=r"needs 2\.\d\d GB.*no --positional") as refusal:
        memory.check_fits(corpus, settings)
    remedies = dict(re.findall(r"--([a-z-]+) (\d+)", refusal.value.message))
    assert list(remedies) == ["min-count", "dims", "window"]
    for flag, value in remedies.items():
        memory.check_fits(corpus, settings.model_copy(update={flag.replace("-", "_"): int(value)}))


@pytest.mark.parametrize("changes", [{"dims": 200, "positional": True}, {"dims": 8, "exact": True}])
def test_the_estimate_is_a_little_above_the_peak(corpus, changes):
    settings = SkipGramSettings(min_count=1, subsample=0, negatives=1, **changes)
    train(corpus, settings.model_copy(update={"min_count": 1900}))  # The compiler counts as program.
    tracemalloc.start()
    try:
        train(corpus, settings)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < memory.bytes_needed(corpus, settings) - memory.PROGRAM_BYTES < peak + 50 * 10**6


@pytest.mark.parametrize(
    ("line", "root", "limit", "used", "prefix", "unlimited"),
    [
        ("0::/job/step", "", "memory.max", "memory.current", "", "max"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_", 2**63),
    ],
)
def test_the_limit_of_an_enclosing_control_group_counts(
    tmp_path, monkeypatch, line, root, limit, used, prefix, unlimited
):
    (tmp_path / "own").write_text(f"2:cpu:/other\n{line}\n")
    for group, most in (("job", 9000), ("job/step", unlimited)):
        folder = tmp_path / root / group
        folder.mkdir(parents=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / used).write_text("5000\n")
        (folder / "memory.stat").write_text(f"{prefix}active_file 100\n{prefix}inactive_file 200\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    assert memory.available_bytes() == 4300
