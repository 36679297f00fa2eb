"""The mixed models' part of the results, with their trials as CSV and an R script that refits each."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from analysis.chapters.mixed import sentences
from analysis.chapters.mixed.analyses import Analysis, analyse, study_specification
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.report.figures import BLUE, GREY, panels
from analysis.stats.design_matrix import Coded, column_name, label
from analysis.stats.estimate import ALPHA
from analysis.stats.mixed.design import MixedDesign
from analysis.stats.mixed.model import Family, MixedFit
from stimuli.support.prose import joined
from stimuli.support.tables import table_file_text, table_text

# Names that R's formulas or this script need for themselves.
TAKEN = re.compile(r"if|else|repeat|while|function|for|next|break|in|data|(column|slope)_\d+")


MAX_POINTS = 11


def r_text(text: str) -> str:
    """A string literal in plain ASCII. In a comment too, it cannot end the line."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: f"\\U{{{ord(found[0]):x}}}", text) + '"'


def refit_files(design: MixedDesign, binary: bool, name: str, simulated: bool = False) -> dict[str, str]:
    """By file name. Users' levels appear only as strings, and their columns by name only if that is plain."""
    names = {
        column: column
        if re.fullmatch("[a-z][a-z0-9_]*", column) and not TAKEN.fullmatch(column)
        else f"column_{at}"
        for at, column in enumerate(design.table, 1)
    }
    table = design.table.rename(columns=names)
    lines = [
        f"# Refits the mixed model{' of SIMULATED people' if simulated else ''}.",
        f"# Run it in this folder: Rscript {name}.R",
        "library(lme4)",
        f'trials <- read.csv({r_text(f"{name}_trials.csv")}, colClasses = "character",',
        '                   na.strings = character(), encoding = "UTF-8")',
        'names(trials)[1] <- "participant"  # without the byte-order mark, if there is one',
        f"trials${design.outcome} <- as.numeric(trials${design.outcome})",
    ]
    for (column,) in (term for term in design.terms if len(term) == 1):
        own = f"trials${names[column]}"
        if names[column] != column:
            lines.append(f"# {names[column]} is {r_text(column)}")
        if column in design.levels:
            levels = ", ".join(map(r_text, _as_read(design.levels[column])))
            lines.append(f"{own} <- factor({own}, c({levels}))")
        else:
            lines.append(f"{own} <- as.numeric({own}) - mean(as.numeric({own}))")
    parts = [label(names[column] for column in term) for term in design.terms] or ["1"]
    slopes: dict[Coded, str] = {}
    for term in design.random.terms:
        if term.slope and term.slope not in slopes:
            slope = slopes[term.slope] = f"slope_{len(slopes) + 1}"
            table[slope] = design.values(term.slope, centred=True)
            lines.append(
                f"trials${slope} <- as.numeric(trials${slope})  # {r_text(column_name(term.slope))}, centred"
            )
        effect = f"0 + {slopes[term.slope]}" if term.slope else "1"
        parts.append(f"({effect} | {label(names[column] for column in term.grouping)})")
    lines += [
        f"# {names[group]} is {r_text(group)}"
        for group in design.random.allowed
        if names[group] != group and (group,) not in design.terms
    ]
    lines += [
        f"trials${names[group]} <- factor(trials${names[group]})"
        for group in dict.fromkeys(term.group for term in design.random.terms if term.within)
    ]
    function, options = (
        ("glmer", 'family = binomial, control = glmerControl("bobyqa", tolPwrss = 1e-10)')
        if binary
        else ("lmer", 'REML = FALSE, control = lmerControl("bobyqa")')
    )
    lines += [
        f"model <- {function}({design.outcome} ~ {' + '.join(parts)},",
        f"  trials, na.action = na.fail, {options})",
        "print(summary(model), correlation = FALSE)",
    ]
    table = table.assign(data="SIMULATED") if simulated else table
    scripts = {name: lines}
    if is_ordinal(design, binary):
        scripts[f"{name}_ordinal"] = [
            lines[0].replace(
                "Refits the mixed model", "Fits the same terms as a cumulative link mixed model"
            ),
            f"# Run it in this folder: Rscript {name}_ordinal.R",
            "library(ordinal)",
            *lines[3:-3],
            f"trials${design.outcome} <- ordered(trials${design.outcome})",
            *(f"trials${names[group]} <- factor(trials${names[group]})" for group in design.random.allowed),
            f"model <- clmm({design.outcome} ~ {' + '.join(parts)}, data = trials)",
            "print(summary(model))",
        ]
    files = {f"{stem}.R": "\n".join(script) + "\n" for stem, script in scripts.items()}
    return {f"{name}_trials.csv": table_file_text(table), **files}


def is_ordinal(design: MixedDesign, binary: bool) -> bool:
    """Whether the answers are a few points of a scale, whose steps a reviewer may doubt are equal."""
    points = design.table[design.outcome].unique()
    return not binary and 2 < len(points) <= MAX_POINTS and bool((points == points.round()).all())


def _as_read(levels: Sequence[str]) -> list[str]:
    """As R finds them in the file, where a level that looks like a spreadsheet formula is marked as text."""
    written = table_text(pd.DataFrame({"level": levels}))
    return [row[0] for row in csv.reader(io.StringIO(written, newline=None))][1:]


TITLE = "Mixed models"
MAX_CONTRASTS_SHOWN = 1000


def mixed_chapter(dataset: Dataset) -> Chapter:
    if dataset.people.tests.empty:
        return Chapter()
    if dataset.people.norms:
        why = "No mixed model was fitted: norms have no participants."
        summary = _summary([], "") | {"mixed_notes": [why], "mixed_by_form": []}
        return Chapter([Section(TITLE, [Text(why, "note")])], {"regression": summary})
    specification, measure = study_specification(dataset), dataset.measure.name
    shown = [one for form, within in dataset.strata.items() for one in analyse(within, specification, form)]
    pooled = [] if "" in dataset.strata else analyse(dataset, specification, "", pooled=True)
    introduction = (
        "Answers from one person, or to one item, are not independent. These models allow for that, and "
        "each test says what it generalises over."
    )
    if pooled:
        introduction += " The forms are different tasks, and each has its own models."
    sections = [Section(TITLE, [Text(introduction)])]
    sections += [
        Section(sentences.outcome_name(one, dataset), _blocks(one, dataset), level=3) for one in shown
    ]
    headlines = [
        f"{sentences.outcome_name(one, dataset)}: {sentences.headline(one.fit, measure)}"
        for one in shown
        if one.fit and not one.trimmed
    ]
    files = {
        f"tables/{name}": text
        for one in [*shown, *pooled]
        if one.fit
        for name, text in refit_files(
            one.fit.design, one.fit.family.binary, _name(one), dataset.people.simulated
        ).items()
    }
    summary = _summary([*shown, *pooled], "")
    summary["mixed_by_form"] = [{"form": form} | _summary(shown, form) for form in dataset.strata if form]
    return Chapter(
        sections=sections,
        summary={"regression": summary},
        headlines={TITLE: headlines} if headlines else {},
        methods={"analysis": sentences.methods(shown, dataset)},
        files=files,
        finding=[text for one in shown if not one.trimmed and (text := sentences.finding(one, dataset))],
        warnings=[
            f"{sentences.outcome_name(one, dataset)}: {one.fit.warnings[0]}"
            for one in shown
            if one.fit and one.fit.simplified
        ],
    )


def _summary(analyses: Sequence[Analysis], form: str) -> dict[str, Any]:
    keys: dict[str, Any] = {"mixed": None, "mixed_notes": [], "mixed_rt": None, "mixed_rt_notes": []}
    for one in analyses:
        if one.form == form:
            key = "mixed_rt" if one.trimmed else "mixed"
            keys |= {key: one.summary, f"{key}_notes": one.remarks}
    return keys


def _name(analysis: Analysis) -> str:
    form = re.sub("[^a-z0-9]", "_", analysis.form)
    return "_".join(filter(None, ["mixed", "rt" if analysis.trimmed else "", form]))


def _blocks(analysis: Analysis, dataset: Dataset) -> list[Block]:
    fit, name = analysis.fit, _name(analysis)
    trimming = [Text(analysis.trimmed.sentence)] if analysis.trimmed else []
    if fit is None:
        return [*trimming, *(Text(note, "warning") for note in analysis.notes)]
    words = sentences.words_for(fit.family, dataset.measure.name)
    blocks: list[Block] = [
        *(Text(warning, "warning") for warning in fit.warnings),
        Text(
            f"A {words.model}, with {sentences.structure(fit.design)}: {sentences.size(fit, dataset)}, "
            f"log-likelihood {fit.log_likelihood:.1f}."
        ),
        *trimming,
        *_tables(fit, name, words),
        *(Text(note, "note") for note in analysis.notes),
        Text(f"To refit it in R: tables/{name}.R, which reads tables/{name}_trials.csv.", "note"),
    ]
    if is_ordinal(fit.design, fit.family.binary):
        blocks.append(
            Text(
                f"It takes the scale's steps to be equal. tables/{name}_ordinal.R does not.",
                "note",
            )
        )
    return blocks


def _tables(fit: MixedFit, name: str, words: sentences.FamilyWords) -> list[Block]:
    ratio, unit, meaning = fit.family.ratio.replace("_", " "), words.scale, words.direction
    blocks: list[Block] = []
    if len(fit.tests):
        caption = "Does each predictor matter? Likelihood-ratio tests against the model without it."
        if fit.design.specification.by_design:
            caption += " p is that of F, which allows for how few groups there are."
        tests = fit.tests.assign(predictor=fit.tests["predictor"].map(sentences.in_words))
        page = tests[["predictor", "p", "chi_square", "df"]].rename(columns={"chi_square": "χ²"})
        if np.isfinite(tests["denominator_df"]).all():
            page = page.assign(F=tests["f"], **{"error df": tests["denominator_df"].astype(int)})
        blocks.append(Table(f"{name}_tests", caption, fit.tests, page))
        blocks += [
            Text(f"The test of {joined(names)} generalises over {over}.", "note")
            for over, names in tests.groupby("over", sort=False)["predictor"]
        ]
    effects = fit.terms[1:]
    if len(effects) > 1:
        effect = ratio or "estimate"
        caption = f"Each term's {effect} and 95% interval, a level against its factor's reference."
        caption += f" {meaning}"
        blocks.append(Picture(name, caption, lambda: effects_figure(effects, fit.family, unit)))
    ratios = f"and as {ratio}s " if ratio else ""
    caption = f"Fixed effects in {unit}, {ratios}with 95% intervals. The intercept's is {words.intercept}."
    blocks.append(Table(f"{name}_terms", caption, fit.terms, _readable(fit.terms), folded=len(effects) > 1))
    if len(fit.contrasts):
        contrasts = fit.contrasts
        differing = int((contrasts["p"] < ALPHA).sum())
        caption = (
            f"Pairwise contrasts as {ratio or 'difference'}s: {differing:,} of {len(contrasts):,} with p < "
            f"{ALPHA:g}. Within each factor, p has Holm's correction and the 95% intervals Bonferroni's. "
            f"{meaning}"
        )
        page = _readable(contrasts.drop(columns=["p_uncorrected", "over"])[:MAX_CONTRASTS_SHOWN])
        blocks.append(Table(f"{name}_contrasts", caption, contrasts, page, folded=True, grouped=True))
    names = [term.words for term in fit.design.random.terms] + ["residual"] * (not fit.family.binary)
    page = pd.DataFrame({"random effect": names, "SD": fit.variances["sd"]})
    caption = f"How much each random effect varies, in {unit}."
    blocks.append(Table(f"{name}_variances", caption, fit.variances, page))
    return blocks


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """The page rounds to two decimals, which would hide the effect of a covariate with small units."""
    table = table.assign(se=table["se_adjusted"]).drop(columns=["se_adjusted", "df"])
    if (table["se"] >= 0.01).all():
        return table
    numbers = table.select_dtypes(float).columns.drop("p")
    return table.assign(**{name: table[name].map("{:.5g}".format) for name in numbers})


MAX_LABEL, WIDEST_RATIO = 36, 1e4


def effects_figure(terms: pd.DataFrame, family: Family, scale: str) -> Figure:
    """Each term's effect and interval. Ratios are on a log scale."""
    figure, (axes,) = panels(1, 1, width=4.6, height=1.1 + 0.22 * len(terms))
    limits = (1 / WIDEST_RATIO, WIDEST_RATIO) if family.ratio else (None, None)
    middle, low, high = (terms[name].clip(*limits) for name in (family.effect, "low", "high"))
    rows = np.arange(len(terms))
    axes.axvline(1 if family.ratio else 0, color=GREY, linestyle="--", linewidth=0.8)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(middle, rows, "o", color=BLUE, markersize=4)
    axes.set_yticks(
        rows,
        [
            term if len(term) <= MAX_LABEL else f"{term[:MAX_LABEL]}…"
            for term in terms["term"].map(sentences.in_words).str.replace(r"\[(.*?)\]", r": \1", regex=True)
        ],
    )
    axes.set(ylim=(len(terms) - 0.5, -0.5), xlabel=f"effect, in {scale}")
    if not family.ratio:
        return figure
    axes.set(xscale="log", xlabel=f"{family.ratio.replace('_', ' ')} (log scale)")
    span = max(high.max(), 1) / min(low.min(), 1)
    steps = (1, 2, 5) if span < 1000 else (1,)
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]) if span < 8 else LogLocator(subs=steps))
    if span < 8:  # The reference needs a tick, whatever the others.
        ticks, (left, right) = axes.get_xticks(), axes.get_xlim()
        ticks = np.append(ticks[abs(ticks - 1) > (ticks[1] - ticks[0]) / 2], 1)
        axes.set_xticks(ticks[(left <= ticks) & (ticks <= right)])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure
