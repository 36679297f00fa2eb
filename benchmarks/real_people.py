"""An LSTM beside GPT-2 and word frequency: on the 180 analogies, and on four sets of real people's answers.

DATA has the folders minimal-pairs, acceptability-norms, cloze and reading-times, each with a tidy table:
norms.csv for acceptability, and otherwise responses.csv. The manual's table is this one.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

import yoked
from analysis.baselines import FREQUENCY, KIND
from stimuli.scaffold import new_study

GPT2 = "hf:openai-community/gpt2"
Row = dict[str, Any]


def _interval(value: float | None, ends: list[float] | None, digits: int = 2) -> str:
    return (
        "–"
        if value is None or not ends
        else "{1:z.{0}f} [{2:z.{0}f}, {3:z.{0}f}]".format(digits, value, *ends)
    )


def _correct(row: Row) -> str:
    return f"{row['correct']:.0f} of {row['covered']}"


def _r(row: Row) -> str:
    return f"{_interval(row['r'], row['r_ci'])}, n = {row['r_n']}"


def _cells(
    rows: list[Row], lstm: Path, method: str, show: Callable[[Row], str], baseline: bool = True
) -> list[str]:
    """For the LSTM, GPT-2 and word frequency."""
    own = [row for row in rows if row.get("method", "") == method]
    ours = [row for row in own if row["model"] == lstm.name]
    frequency = [row for row in rows if baseline and (row["model"], row.get("method")) == (KIND, FREQUENCY)]
    return [
        show(found[0]) if found else "–"
        for found in (ours, [row for row in own if "gpt2" in row["model"]], frequency)
    ]


def _on_shared(summary: Row, lstm: Path, method: str) -> str:
    """The LSTM covers fewer items, so GPT-2's r on those is the fair match."""
    names = {f"{lstm.name}, {method}", f"{GPT2.removeprefix('hf:')}, {method}"}
    pair = next(
        row for row in summary["likeness"][0]["differences"] if {row["first"], row["second"]} == names
    )
    r = pair["r_second" if pair["first"].startswith(lstm.name) else "r_first"]
    return "" if r is None else f"{abs(r):.2f}"


def table_rows(lstm: Path, data: Path, scratch: Path) -> Iterator[list[str]]:
    def compared(name: str, file: str = "responses.csv") -> Row:
        options: Row = {"language_models": [lstm, GPT2], "out": scratch / name}
        return yoked.compare(responses=data / name / file, **options).summary

    def correlations(title: str, summary: Row, method: str) -> list[str]:
        return [title, *_cells(summary["models"], lstm, method, _r), _on_shared(summary, lstm, method)]

    study = new_study(scratch / "analogies", "analogies")
    settings = study.settings_path.read_text(encoding="utf-8")
    study.settings_path.write_text(settings.partition("[[models")[0], encoding="utf-8")
    models = yoked.compare(study.folder, vectors=[lstm, GPT2]).summary["models"]
    for method in ("baseline", "offset", "multiplication"):
        yield [f"Analogies right, by {method}", *_cells(models, lstm, method, _correct), ""]

    pairs = compared("minimal-pairs")
    yield ["Minimal pairs right", *_cells(pairs["models"], lstm, "log probability", _correct), ""]
    yield correlations("Minimal pairs: r with people's accuracy", pairs, "log probability")
    norms = compared("acceptability-norms", "norms.csv")
    yield correlations("Acceptability: r of log probability", norms, "log probability")
    yield correlations("Acceptability: r of SLOR", norms, "slor")
    cloze = compared("cloze")
    same = _cells(
        cloze["cloze"]["models"], lstm, "", lambda row: f"{row['same_word']} of {row['stems']}", False
    )
    yield ["Cloze: gives people's commonest word", *same, ""]
    yield correlations("Cloze: r of surprisal with that word's share", cloze, "surprisal")

    reading = compared("reading-times")
    yield correlations("Reading: r with the word's time", reading, "surprisal")
    for title, name, digits in (
        ("ms a bit, with spillover", "slope", 1),
        ("held-out gain, nats a word", "gain", 2),
    ):

        def show(row: Row, name: str = name, digits: int = digits) -> str:
            ends = [row[f"{name}_low"], row[f"{name}_high"]]
            return f"{_interval(row[name], ends, digits)}, n = {row['words']}"

        yield [f"Reading: {title}", *_cells(reading["reading"]["models"], lstm, "surprisal", show), ""]


@click.command(help=__doc__)
@click.argument("lstm", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(lstm: Path, data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(table_rows(lstm, data, Path(scratch)))
    for row in (
        ["", "LSTM", "GPT-2", "Word frequency", "Size of GPT-2's r on the LSTM's items"],
        ["---"] * 5,
        *rows,
    ):
        click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
