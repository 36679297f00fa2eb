"""Reading the terms of a model from study.toml. They are names of columns, and are never evaluated."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from analysis.settings import MAX_TERMS, AnalysisSettings
from analysis.stats.design_matrix import Term, label
from analysis.stats.mixed.design import Specification
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, nearest

MAX_INTERACTION, MAX_COLUMNS_LISTED = 4, 60


def specify(
    settings: AnalysisSettings, default: Sequence[str], columns: Collection[str], place: str
) -> Specification:
    """`place` is the file and section, for messages."""
    factors = {*default, "list", "condition"}

    def read(key: str, texts: Iterable[str]) -> list[Term]:
        return [_term(text, columns, factors, f"{place} {key}") for text in texts]

    written = read("fixed_effects", default if settings.fixed_effects is None else settings.fixed_effects)
    order = list(dict.fromkeys(column for term in written for column in term))

    def in_order(term: Term) -> Term:
        return tuple(column for column in order if column in term)

    fixed = list(
        dict.fromkeys(
            part
            for size in range(1, MAX_INTERACTION + 1)
            for term in written
            for part in combinations(in_order(term), size)
        )
    )
    if len(fixed) > MAX_TERMS:
        raise UserError(
            f"{place} fixed_effects: with the interactions' lower-order terms these are {len(fixed)} terms, "
            f"and the limit is {MAX_TERMS}. Remove some."
        )
    slopes = {}
    for group, texts in (("participant", settings.participant_slopes), ("item", settings.item_slopes)):
        terms = read(f"{group}_slopes", texts)
        for term in terms:
            if set(term) not in map(set, fixed):
                raise UserError(
                    f"{place} {group}_slopes: '{label(term)}' is not a fixed effect. Add it to "
                    f"fixed_effects, which are now: {listed(map(label, fixed), MAX_TERMS) or 'none'}."
                )
        slopes[group] = list(dict.fromkeys(map(in_order, terms)))
    return Specification(fixed, slopes, frozenset(factors))


def _term(text: str, columns: Collection[str], factors: set[str], place: str) -> Term:
    """Adds to `factors` the columns written as factor(NAME)."""
    folded = {column.casefold(): column for column in columns}
    names = []
    for piece in [text] if text in columns else re.split("[:*]", text):
        wrapped = re.fullmatch(r"factor\((.*)\)", piece.strip())
        name = (wrapped[1] if wrapped else piece).strip()
        if name not in columns and name.casefold() not in folded:
            raise UserError(
                f"{place}: no column '{name[:80]}'. Did you mean '{nearest(name[:80], columns)}'? Write each "
                'term apart, as in ["a", "factor(b)", "a:b"]. The columns are: '
                f"{listed(columns, MAX_COLUMNS_LISTED)}."
            )
        names.append(name if name in columns else folded[name.casefold()])
        if wrapped:
            factors.add(names[-1])
    if len(set(names)) > MAX_INTERACTION:
        raise UserError(f"{place}: '{text[:80]}' joins more than {MAX_INTERACTION} columns. Remove some.")
    return tuple(dict.fromkeys(names))
