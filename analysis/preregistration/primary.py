"""From the entries of `[analysis] primary` to the tests that they name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.chapters.mixed.analyses import NO_CONDITION, study_specification
from analysis.dataset import Dataset, levels_of
from analysis.preregistration.plan import Comparison, Method, ModelRecord
from analysis.stats.design_matrix import label
from analysis.stats.mixed.design import typed
from stimuli.support.prose import joined, listed, nearest
from stimuli.support.text import fold

VERSUS = re.compile(r"\s+(?:vs\.?|versus)\s+", re.IGNORECASE)
MAX_COMPARED, MAX_LISTED = 300, 12


def forms_of(items: pd.DataFrame, dataset: Dataset) -> dict[str, pd.DataFrame]:
    """The items of each form, or all under "" if the task has no forms."""
    column = dataset.study.task.stratify_by
    forms = levels_of(items, column, dataset.study) if column else []
    return {form: items[items[column] == form] for form in forms} or {"": items}


def named_columns(dataset: Dataset) -> list[str]:
    """Those in `fixed_effects` that neither the items nor the answers so far have."""
    known = {name.casefold() for name in (*dataset.items, *dataset.people.trials)}
    terms = (term for term in dataset.settings.fixed_effects or () if term.casefold() not in known)
    pieces = (_bare(piece) for term in terms for piece in re.split("[:*]", term))
    return [name for name in dict.fromkeys(pieces) if name.casefold() not in known]


def with_columns(dataset: Dataset, columns: Iterable[str]) -> Dataset:
    """So that the mixed model can be specified before the answers that will have these columns are in."""
    trials = dataset.people.trials
    trials = trials.assign(**{name: "" for name in columns if name not in trials})
    return replace(dataset, people=replace(dataset.people, trials=trials))


def planned_comparisons(
    dataset: Dataset, models: Mapping[str, ModelRecord], expected: Mapping[str, Sequence[str]] | None = None
) -> list[Comparison]:
    """One for each entry and each form in which it exists. An entry that names no test has a `fault`.

    Before anybody has answered, `expected` has the values that columns of the answers will take.
    """
    if not dataset.settings.primary:
        return []
    dataset = with_columns(dataset, named_columns(dataset))
    names, forms = _Names(dataset, models, expected or {}), forms_of(dataset.items, dataset)
    found: list[Comparison] = []
    seen: dict[object, str] = {}
    for written in dataset.settings.primary:
        one = names.comparison(written)
        within = [form for form, items in forms.items() if names.exists(one, items)]
        # Two-sided, so neither the order of two models nor that of two levels makes another test.
        same = (one.kind, frozenset(one.methods), frozenset(one.term), frozenset(one.levels))
        if not within:
            one, within = _unknown(written, "it does not vary within any form of the task."), [*forms]
        elif not one.fault and same in seen:
            one = _unknown(written, f"it is the same comparison as '{seen[same]}'. Keep one of them.")
        seen.setdefault(same, written)
        found += [one.model_copy(update={"form": form}) for form in within]
    return found


def _unknown(written: str, fault: str) -> Comparison:
    return Comparison(written=written, kind="unknown", fault=fault)


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", fold(name))


def _named(text: str, names: Iterable[tuple[str, Any]]) -> list[Any]:
    """What the text names. Letter case and spaces count only where they tell two things apart."""
    alike = [(name, thing) for name, thing in names if _plain(name) == _plain(text)]
    exact = [(name, thing) for name, thing in alike if name == text.strip()]
    return list(dict.fromkeys(thing for _, thing in exact or alike))


def spelled_alike(text: str, names: Iterable[str]) -> list[str]:
    return _named(text, ((name, name) for name in names))


def _sides(text: str) -> Iterator[tuple[str, str]]:
    """Each way to read it as "A vs B", since a name may have "vs" in it."""
    return ((text[: match.start()], text[match.end() :]) for match in VERSUS.finditer(text))


class _Names:
    """All that an entry can name, in each spelling."""

    def __init__(
        self, dataset: Dataset, models: Mapping[str, ModelRecord], expected: Mapping[str, Sequence[str]]
    ) -> None:
        self.dataset, self.models, self.expected = dataset, models, expected
        self.specification = study_specification(dataset)
        self.methods: list[tuple[str, Method]] = []
        for name, model in models.items():
            main = [one for one in model.methods if one.method == dataset.study.task.main_method]
            for short in dict.fromkeys([model.short_name, name, name.rpartition("/")[2]]):
                self.methods += [(short, one) for one in (main or model.methods)[:1]]
                for one in model.methods:
                    self.methods += [(f"{short}, {one.method}", one), (f"{short} ({one.method})", one)]
        self.factors = {
            column: sorted(self._values(column, dataset.items))
            for column in self.specification.columns
            if self._is_factor(column)
        }

    def _column(self, column: str, items: pd.DataFrame) -> pd.Series:
        if column in items:
            return items[column]
        return pd.Series(
            self.expected.get(column, self.dataset.people.trials[column].dropna().unique()), dtype=str
        )

    def _values(self, column: str, items: pd.DataFrame) -> set[str]:
        values = set(self._column(column, items))
        if column == "condition" and self.dataset.settings.fixed_effects is None:
            return {value or NO_CONDITION for value in values}
        return values - {""}

    def _is_factor(self, column: str) -> bool:
        """A column of which nothing is known before people answer may turn out to be one."""
        cells = self._column(column, self.dataset.items)
        return cells.empty or typed(cells, column in self.specification.factors).dtype != float

    def exists(self, comparison: Comparison, items: pd.DataFrame) -> bool:
        """Among these items. A model, or a column that describes people, is taken to be in every form."""
        values = [self._values(column, items) for column in comparison.term if column in items]
        return all(len(own) > 1 and own.issuperset(comparison.levels) for own in values)

    def comparison(self, written: str) -> Comparison:
        readings = [Comparison(written=written, **reading) for reading in self._readings(written)]
        if len(readings) == 1:
            return readings[0]
        if readings:
            meanings = joined((f"'{_spelled_out(one)}'" for one in readings), "or")
            return _unknown(written, f"it could mean {meanings}. Give the model another name.")
        return _unknown(written, self._no_match(written))

    def _readings(self, text: str) -> Iterator[dict[str, Any]]:
        kind = "slope" if self.dataset.study.task.computed == "words" else "correlation"
        yield from ({"kind": kind, "methods": (one,)} for one in _named(text, self.methods))
        for left, right in _sides(text):
            for first in _named(left, self.methods):
                others = (other for other in _named(right, self.methods) if other != first)
                yield from ({"kind": "difference", "methods": (first, other)} for other in others)
        pieces = sorted(_plain(_bare(piece)) for piece in re.split("[:*]", text))
        for term in self.specification.fixed:
            if sorted(map(_plain, term)) == pieces or _plain(label(term)) == _plain(text):
                yield {"kind": "term", "term": term}
        name, _, rest = text.partition(":")
        for factor in spelled_alike(_bare(name), self.factors):
            for sides in _sides(rest):
                known = self.factors[factor] or [side.strip() for side in sides]
                levels = [spelled_alike(side, known) for side in sides]
                if all(len(found) == 1 for found in levels) and levels[0] != levels[1]:
                    yield {"kind": "contrast", "term": (factor,), "levels": (*levels[0], *levels[1])}

    def _no_match(self, text: str) -> str:
        text = text[:MAX_COMPARED]
        name, _, rest = text.partition(":")
        if any(_plain(left) == _plain(right) for left, right in [*_sides(text), *_sides(rest)]):
            return "its two sides are the same."
        factors = spelled_alike(_bare(name), self.factors)
        if factors and (levels := self.factors[factors[0]]) and (sides := next(_sides(rest), None)):
            guess = " vs ".join(_nearest(side, levels) for side in sides)
            return (
                f"these are not two levels of {factors[0]}. Did you mean '{factors[0]}: {guess}'? Its levels "
                f"are: {listed(levels, MAX_LISTED)}."
            )
        terms, methods = [*map(label, self.specification.fixed)], [name for name, _ in self.methods]
        guesses = [_nearest(text, [*methods, *terms])]
        guesses += [
            " vs ".join(_nearest(side, methods) for side in sides) for sides in _sides(text) if methods
        ]
        guesses += [f"{factor}:{rest}" for factor in self.factors if VERSUS.search(rest)]
        guess = _nearest(text, filter(None, guesses))
        models = (
            f"{model.short_name} [{', '.join(one.method for one in model.methods)}]"
            for model in self.models.values()
        )
        return (
            "nothing in this analysis has that name."
            + (f" Did you mean '{guess}'?" if guess else "")
            + ' Write a model, "model, method", "model vs model", a fixed effect or "factor: level vs level".'
            f" The models and their methods are: {listed(models, MAX_LISTED) or 'none'}."
            f" The fixed effects are: {listed(terms, len(terms)) or 'none'}."
        )


def _bare(piece: str) -> str:
    return re.sub(r"(?i)^factor\s*\((.*)\)$", r"\1", piece.strip())


def _nearest(text: str, names: Iterable[str]) -> str:
    folded = {fold(name): name for name in names}
    return folded[nearest(text.strip(), folded)] if folded else ""


def _spelled_out(comparison: Comparison) -> str:
    return " vs ".join(one.label for one in comparison.methods) or f"the effect of {label(comparison.term)}"
