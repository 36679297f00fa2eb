"""The peer of benchmarks/skipgram.py: gensim's fastest route, set to do the work of `yoked train-vectors`.

Arguments: a file of tokenised sentences, the .bin file to write, and the settings as JSON.
"""

import json
import sys

import numpy as np
from gensim.models import Word2Vec


def main(corpus: str, out: str, settings: dict[str, float]) -> None:
    model = Word2Vec(
        sg=1,
        shrink_windows=False,
        vector_size=settings["dims"],
        window=settings["window"],
        negative=settings["negatives"],
        ns_exponent=settings["smoothing"],
        min_count=settings["min_count"],
        sample=settings["subsample"],
        alpha=settings["learning_rate"],
        # On this route each thread divides its own words by all the corpus's, so the rate goes only
        # 1/threads of the way to min_alpha. This makes it end at 0, as ours does.
        min_alpha=settings["learning_rate"] * (1 - settings["threads"]),
        workers=settings["threads"],
        seed=settings["seed"],
    )
    model.build_vocab(corpus_file=corpus)
    if settings["subsample"]:
        # gensim would keep a word with chance √(t/f) + t/f, and so have more pairs to train on than we do.
        counts = model.wv.expandos["count"]
        chances = np.minimum(np.sqrt(settings["subsample"] * counts.sum() / counts), 1)
        model.wv.expandos["sample_int"][:] = chances * (2**32 - 1)
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=1)
    model.wv.save_word2vec_format(out, binary=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
