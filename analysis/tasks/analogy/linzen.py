"""The partial successes that Linzen, Dupoux & Spector (2016) count, and their values beside ours."""

import pandas as pd

from analysis.chapters.likeness.errors import feature_matches
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Section, Table, Text
from stimuli.answers.lexicon import Lexicon

DOMAINS = {"person", "object", "place", "time", "modal", "modal verb"}
PEOPLE = {"mean": "0.68", "median": "0.69", "std": "0.17", "min": "0.22", "max": "1.00"}
PEOPLE_LABELS = {"mean": "mean accuracy", "median": "median", "std": "SD", "min": "lowest", "max": "highest"}
# Means over the paper's 12 skip-gram models. Those of the baseline and multiplication come from its Table 2.
VECTORS = {
    ("baseline", "accuracy"): ("baseline accuracy", "0.09 (0.03 to 0.17)"),
    ("offset", "accuracy"): ("offset accuracy", "0.29 (0.23 to 0.35)"),
    ("multiplication", "accuracy"): ("multiplication accuracy", "0.30 (0.24 to 0.36)"),
    ("offset", "in_top_100"): ("answer in the top 100", "0.70"),
    ("offset", "quantificational"): ("guess is quantificational", "0.61"),
    ("offset", "domain"): ("… with the right domain", "0.93"),
    ("offset", "polarity"): ("… with the right polarity", "0.72"),
    ("offset", "force"): ("… with the right force", "0.54"),
    ("offset", "trivial"): ("nearest word is trivial", "1.00"),
}


def beside_the_paper(dataset: Dataset) -> Section:
    """Empty unless the items are the paper's, since the comparison would otherwise mislead."""
    if set(dataset.items["target_domain"]) != DOMAINS or dataset.measure.name != "accuracy":
        return Section("")
    people, accuracy = dataset.people.participants, dataset.people.means
    cells = dataset.group_means(dataset.human)
    rows = [("excluded", "4 of 50", f"{(~people['included']).sum()} of {len(people)}")]
    if not cells.empty:
        rows += [
            (PEOPLE_LABELS[name], value, f"{accuracy.agg(name):.2f}".replace("nan", "–"))
            for name, value in PEOPLE.items()
        ]
        rows.append(("hardest domain pair", "0.45 or more", f"{cells.min():.2f}"))
        for side, paper in (("source", "modal, modal verb"), ("target", "modal, modal verb, then time")):
            hardest = cells.groupby(f"{side}_domain").mean().nsmallest(paper.count(",") + 1)
            rows.append((f"hardest {side} domains", paper, ", ".join(hardest.index)))
    blocks: list[Block] = [
        Text(
            "Linzen, Dupoux & Spector (2016) tested 50 people, and 12 skip-gram models trained on 3.4 "
            "billion words."
        )
    ]
    if dataset.answered:
        both = pd.DataFrame(rows, columns=["measure", "paper", "here"])
        blocks.append(Table("paper_people", "The paper's participants, and those here.", both))
    if dataset.people.simulated:
        caveat = "Simulated people are built to resemble the paper's, so a match here replicates nothing."
        blocks.append(Text(caveat, "warning"))
    table = pd.DataFrame(VECTORS.values(), columns=["measure", "paper"])
    for run in (run for run in dataset.runs if run.kind == "vectors" and not run.is_skipgram_sweep):
        models = (model for model in dataset.models if model.run is run)
        metrics = {model.method: partial_metrics(model.answers, dataset.study.lexicon) for model in models}
        table[run.name] = [metrics.get(method, {}).get(name) for method, name in VECTORS]
    if table.shape[1] > 2:
        caption = "Word vectors: the paper's mean and range. The last six rows are for the offset method."
        blocks.append(Table("paper_vectors", caption, table))
    return Section("Beside the paper", blocks if len(blocks) > 1 else [])


def partial_metrics(answers: pd.DataFrame, lexicon: Lexicon) -> dict[str, float]:
    """Rates over one method's covered items. The rank is averaged over the answers in the top 100."""
    metrics = {"accuracy": answers["correct"].mean()}
    if "rank" in answers:
        ranks = answers["rank"][answers["b_star"] != ""]
        metrics |= {"in_top_100": ranks.notna().mean(), "mean_rank": ranks.mean()}
    metrics |= feature_matches(answers, "b_star", lexicon).mean().to_dict()
    if "trivial" in answers:
        metrics["trivial"] = answers["trivial"].mean()
    return metrics
