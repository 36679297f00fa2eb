"""A sweep in sentences and in the columns of its tables."""

import math

import pandas as pd

from analysis.predictors import chance_text
from analysis.report.blocks import Table
from analysis.stats.estimate import ALPHA
from analysis.tasks.analogy.skipgram import paper
from analysis.tasks.analogy.skipgram.sweep import PairedTest, ScoredSweep, by_sample
from stimuli.support.files import file_stem
from stimuli.support.prose import plural

CONTEXTS = {False: "nonpositional", True: "positional"}
WINDOWS = {False: "dynamic", True: "static"}


def best_name(sweep: ScoredSweep) -> str:
    scores = sweep.scores
    row = scores[scores.index == sweep.best].to_dict("records")[0]
    parts = [f"window {row['window']}", CONTEXTS[row["positional"]], WINDOWS[row["static"]]]
    parts += [f"{row[column]:,} {unit}" for column, unit in varied(sweep).items()]
    ties = int(scores["offset"].eq(row["offset"]).sum()) - 1
    return ", ".join(parts) + (f", tied with {plural(ties, 'other')}" if ties else "")


def varied(sweep: ScoredSweep) -> dict[str, str]:
    """The columns, besides the context's, that tell its settings apart, with their units."""
    units = {"sentences": "sentences", "dims": "dimensions", "min_count": "occurrences or more"}
    return {column: unit for column, unit in units.items() if sweep.settings[column].nunique() > 1}


def chance(value: float) -> str:
    return "–" if math.isnan(value) else chance_text(value)


def span(values: pd.Series, style: str = ".2f") -> str:
    return " to ".join(dict.fromkeys(format(end, style) for end in (values.min(), values.max())))


def p_text(p: float) -> str:
    return "undefined" if math.isnan(p) else f"{p:.3f}" if p >= 0.001 else f"{p:.1e}"


def corpus_sentence(sweep: ScoredSweep) -> str:
    corpus = sweep.run.provenance["corpus"]
    percent = 100 * corpus["tokens"] / paper.TOKENS
    share = f"{percent:,.0f}%" if percent >= 10 else f"{percent:.2g}%" if percent >= 0.01 else "under 0.01%"
    return (
        f"The corpus has {plural(corpus['tokens'], 'token')} in {plural(corpus['sentences'], 'sentence')}: "
        f"{share} of the 3.4 billion of Linzen et al. (2016)."
    )


def accuracy_sentence(sweep: ScoredSweep, measure: str) -> str:
    scores, items = sweep.scores, plural(len(sweep.items), "item")
    if sweep.answers.empty:
        return "No item has a key, so nothing can be scored yet." if sweep.unscored else "Nothing was scored."
    odds = " to ".join(dict.fromkeys(chance(end) for end in scores["chance"].agg(["min", "max"]).dropna()))
    beside = (
        f"Chance is {odds or 'undefined'}, and a setting has the words to solve "
        f"{span(scores['solvable'], ',')} of the {items}."
    )
    settings = plural(len(scores), "setting")
    if not sweep.solved_any:
        tests = ", so every test is undefined" if sweep.kind == "contexts" else ""
        return f"No method solved any item in the {settings}{tests}. {beside}"
    if sweep.kind == "corpus size":
        sizes = "; ".join(
            f"{row.offset:.2f} ({row.baseline:.2f}) on {row.sentences:,}"
            for row in by_sample(scores).itertuples()
        )
        return f"Mean offset {measure}, with the baseline's, is {sizes} sentences. {beside}"
    best = "" if sweep.best is None else f" Best on these items: {best_name(sweep)}."
    return (
        f"Over {settings}, offset {measure} is {scores['offset'].mean():.2f} ({span(scores['offset'])}), the "
        f"baseline's {scores['baseline'].mean():.2f} and multiplication's "
        f"{scores['multiplication'].mean():.2f}.{best} {beside}"
    )


def fisher_result(scores: pd.DataFrame, first: str, second: str) -> str:
    p, gaps = scores[f"p_{first}_{second}"], scores[first] - scores[second]
    if p.isna().all():
        if not scores[[first, second]].any(axis=None):
            return "undefined: neither method solved any item"
        return "undefined: the methods solved no item or every item, or ties make their counts fractional"
    significant = p < ALPHA
    text = f"{first} ahead in {(gaps > 0).sum()} of {len(p)}, with p < 0.05 in {significant[gaps > 0].sum()}"
    if (gaps < 0).any():
        text += f"; behind in {(gaps < 0).sum()}, with p < 0.05 in {significant[gaps < 0].sum()}"
    text += f" (p = {' to '.join(dict.fromkeys(map(p_text, (p.min(), p.max()))))})"
    return text + (f"; undefined in {p.isna().sum()}" if p.isna().any() else "")


def t_result(test: PairedTest) -> str:
    if test.undefined:
        return f"undefined: {test.undefined}"
    return (
        f"t({test.df:.0f}) = {test.t:z.2f}, p = {p_text(test.p)}; mean difference {test.difference:z.3f} "
        f"[{test.low:z.3f}, {test.high:z.3f}]"
    )


LETTERS = {"baseline": "B", "offset": "O", "multiplication": "M", "offset_minus_baseline": "O\u00a0−\u00a0B"}
COVERAGE = (
    "A setting covers an item if it has a, a* and b, and the item is solvable if it has the right answer "
    "too. An item that is not solvable counts as not solved."
)


def setting_columns(sweep: ScoredSweep) -> pd.DataFrame:
    settings = sweep.settings
    return pd.DataFrame(
        {
            **{column: settings[column].map("{:,}".format) for column in varied(sweep)},
            "size": settings["window"].astype(str),
            "context": settings["positional"].map(CONTEXTS),
            "window": settings["static"].map(WINDOWS),
        }
    )


def accuracy_columns(sweep: ScoredSweep) -> pd.DataFrame:
    scores = sweep.scores
    return (
        setting_columns(sweep)
        .join(scores[["covered", "solvable"]])
        .assign(chance=scores["chance"].map(chance))
        .join(scores[list(LETTERS)].rename(columns=LETTERS))
    )


def sweep_table(
    sweep: ScoredSweep, name: str, caption: str, data: pd.DataFrame, shown: pd.DataFrame, folded: bool = False
) -> Table:
    return Table(sweep_file(sweep, name), caption, data, shown, folded, of_people=scored_by_people(sweep))


def sweep_file(sweep: ScoredSweep, name: str) -> str:
    return f"{name}_{file_stem(sweep.run.name)}"


def scored_by_people(sweep: ScoredSweep) -> bool:
    return bool(sweep.items["b_star"].eq("").any())
