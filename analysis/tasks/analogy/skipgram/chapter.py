"""The part of the results on skip-gram sweeps."""

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Section, Text
from analysis.tasks.analogy.skipgram import paper
from analysis.tasks.analogy.skipgram.contexts import contexts
from analysis.tasks.analogy.skipgram.sizes import corpus_sizes
from analysis.tasks.analogy.skipgram.sweep import ScoredSweep, scored_sweep
from analysis.tasks.analogy.skipgram.wording import accuracy_sentence, corpus_sentence
from stimuli.support.prose import listed, plural

KINDS = {"contexts": ("Context settings", contexts), "corpus size": ("Corpus size", corpus_sizes)}


def skipgram_chapter(dataset: Dataset) -> Chapter:
    sweeps = [scored_sweep(run, dataset) for run in dataset.runs if run.is_skipgram_sweep]
    sections, summaries, headlines = [], [], {}
    for sweep in sweeps:
        title, present = KINDS[sweep.kind]
        if sum(other.kind == sweep.kind for other in sweeps) > 1:
            title += f": {sweep.run.short_name}"
        blocks, numbers = ([], {}) if sweep.answers.empty else present(sweep, dataset.measure.name)
        sentences = [corpus_sentence(sweep), accuracy_sentence(sweep, dataset.measure.name)]
        headlines[f"{sweep.run.short_name}, all settings"] = sentences
        sections.append(Section(title, [Text(" ".join(sentences)), *_left_out(sweep), *blocks]))
        corpus = sweep.run.provenance["corpus"]
        summaries.append(
            {
                "model": sweep.run.name,
                "sweep": sweep.kind,
                "corpus": {**corpus, "share_of_paper": corpus["tokens"] / paper.TOKENS},
                "skipped_sentences": sweep.run.provenance.get("skipped_sentences", []),
                "items": len(sweep.items),
                "unscored_items": sweep.unscored,
                "best_setting": sweep.best,
                **numbers,
            }
        )
    return Chapter(sections, {"skipgram": summaries} if summaries else {}, headlines)


def _left_out(sweep: ScoredSweep) -> list[Block]:
    provenance, warnings = sweep.run.provenance, []
    if skipped := provenance.get("skipped_sentences"):
        sizes = listed(f"{size:,}" for size in skipped)
        warnings.append(f"Not trained, since the corpus is too small: samples of {sizes} sentences.")
    if sweep.unscored:
        warnings.append(f"Left out, with no key and nobody's answer: {plural(sweep.unscored, 'item')}.")
    blocks: list[Block] = [Text(warning, "warning") for warning in warnings]
    if stray := provenance["corpus"].get("stray_bytes"):
        blocks.append(Text(f"The corpus has {plural(stray, 'byte')} that could not be read as text.", "note"))
    return blocks
