"""What the study found, in plain sentences for the first screen and the terminal."""

from collections.abc import Sequence

import pandas as pd

from analysis.stats.estimate import ALPHA, holm
from analysis.tasks.verification.gaps import OVER_TRAINING
from analysis.tasks.verification.networks import TrainingDesign
from analysis.tasks.verification.sentences import design_title
from stimuli.support.prose import joined

WHERE = {"english": "in English", "nonce": "with the made-up word"}
MAX_LINES = 3


def lead_design(designs: Sequence[TrainingDesign]) -> TrainingDesign:
    """The first whose networks learned a testing word. The order is the study's, and not by result."""
    return next((design for design in designs if design.learned), designs[0])


def finding(designs: Sequence[TrainingDesign], gaps: pd.DataFrame, who: str) -> list[str]:
    return [*_people(gaps, who), *_networks(designs)][:2]


def _people(gaps: pd.DataFrame, who: str) -> list[str]:
    """From each form's first contrast, which takes in all its quantifiers."""
    tested = gaps.drop_duplicates("form").dropna(subset="p")
    if tested.empty:
        return []
    reliable = holm(tested["p"]) < ALPHA
    results = [
        (f"did {abs(row.gap):.0f} points {'better' if row.gap > 0 else 'worse'}", WHERE[str(row.form)])
        for row in tested[reliable].itertuples()
    ]
    if not reliable.all():
        where = joined((WHERE[form] for form in tested["form"][~reliable]), "or")
        results.append(("did not do reliably better or worse", where))
    (result, where), *others = results
    return [
        f"{who} {result} on this study's conservative quantifiers than on its non-conservative ones {where}"
        + "".join(f", and {result} {where}" for result, where in others)
        + "."
    ]


def _networks(designs: Sequence[TrainingDesign]) -> list[str]:
    if not designs:
        return []
    lead = lead_design(designs)
    sentences = [_advantage(lead)] if lead.learned else []
    if unlearned := [design for design in designs if not design.learned and design.pair == lead.pair]:
        sentences.append(
            f"In {joined(map(_name, unlearned))}, no condition's networks beat the baselines on "
            f"“{lead.pair[0]}” or “{lead.pair[1]}”, which leaves open which is easier to learn."
        )
    return sentences


def _name(design: TrainingDesign) -> str:
    if design.name == design.run.name:
        return design.run.short_name
    kind, _, detail = design.name.replace("paper", "paper's").partition(" ")
    return f"the {kind} design {detail}".strip()


def _advantage(design: TrainingDesign) -> str:
    """By the verdicts over training, since words that both end at the ceiling may differ in speed."""
    gaps = design.gaps[design.gaps["measure"] == OVER_TRAINING].sort_values("conservative_words")
    counts = {word: gaps["conservative_words"][gaps["verdict"] == f"{word} ahead"] for word in design.pair}
    ahead = [(word, joined(map(str, found), "or")) for word, found in counts.items() if len(found)]
    start = f"Averaged over training in {_name(design)}"
    if not ahead:
        return (
            f"{start}, the networks did not do reliably better on either of “{design.pair[0]}” and "
            f"“{design.pair[1]}”, with any set of training words."
        )
    (word, count), *reverse = ahead
    other = next(name for name in design.pair if name != word)
    return (
        f"{start}, the networks did better on “{word}” than on “{other}” when {count} of their "
        f"{gaps['conservative_words'].max()} training words were conservative"
        + "".join(f", and worse when {count} were" for _, count in reverse)
        + "; this holds for these sets of words and this architecture."
    )


def score_lines(designs: Sequence[TrainingDesign]) -> list[str]:
    lines = []
    for design in designs[:MAX_LINES]:
        rows = design.by_quantifier.set_index("quantifier").loc[list(design.pair)]
        scores = ", ".join(f"“{name}” {score:.1%}" for name, score in rows["accuracy"].items())
        lines.append(f"{design_title(design)}: {scores} (majority baseline {rows['majority'].mean():.1%})")
    return lines
