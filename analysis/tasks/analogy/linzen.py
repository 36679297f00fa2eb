"""The partial successes that Linzen, Dupoux & Spector (2016) count, and their values beside ours."""

import pandas as pd

from analysis.chapters.likeness.errors import feature_matches
from analysis.dataset import Dataset, levels_of
from analysis.report.blocks import Block, Section, Table, Text
from stimuli.answers.lexicon import Lexicon

TOP = 100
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
BEST_BY_DOMAIN = (
    "With a person as the target, the paper's best model had an accuracy of 0.73, the right answer in its "
    "top 100 for 0.87, and a mean rank of 1.31 there; with a modal verb, 0, 0.07 and 59."
)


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
        shown = table.rename(columns={run.name: run.short_name for run in dataset.runs})
        caption = (
            "Word vectors beside the mean and range of the paper's 12. The last six rows are for the offset "
            "method. Vocabularies differ, and the paper's equation for multiplication does not shift cosines."
        )
        blocks += [Table("paper_vectors", caption, table, shown), Text(BEST_BY_DOMAIN)]
    return Section("Beside the paper", blocks if len(blocks) > 1 else [])


def by_target_domain(dataset: Dataset) -> pd.DataFrame:
    """Accuracy, top-100 share and mean rank of each method that ranks a vocabulary, so not of an LSTM."""
    domain_of = dataset.items.set_index("item")["target_domain"]
    domains = levels_of(dataset.items, "target_domain", dataset.study)
    rows = []
    for model in dataset.models:
        if len(domains) < 2 or model.run.kind == "lstm" or "rank" not in model.answers:
            continue
        keyed = model.answers[model.answers["b_star"] != ""]
        groups = dict(list(keyed.groupby(keyed["item"].map(domain_of))))
        rows += [
            {
                "model": model.run.name,
                "method": model.method,
                "target_domain": domain,
                "items": groups[domain]["item"].nunique(),
                "accuracy": groups[domain]["correct"].mean(),
                **_rank_metrics(groups[domain]),
            }
            for domain in domains
            if domain in groups
        ]
    return pd.DataFrame(rows)


def _rank_metrics(answers: pd.DataFrame) -> dict[str, float]:
    """Vectors leave a rank blank beyond 100. A researcher's own table may go further."""
    ranks = answers["rank"][answers["b_star"] != ""].astype(float)
    return {"in_top_100": ranks.le(TOP).mean(), "mean_rank": ranks[ranks <= TOP].mean()}


def partial_metrics(answers: pd.DataFrame, lexicon: Lexicon) -> dict[str, float]:
    """Rates over one method's covered items. The rank is averaged over the answers in the top 100."""
    metrics = {"accuracy": answers["correct"].mean()}
    if "rank" in answers:
        metrics |= _rank_metrics(answers)
    metrics |= feature_matches(answers, "b_star", lexicon).mean().to_dict()
    if "trivial" in answers:
        metrics["trivial"] = answers["trivial"].mean()
    return metrics
