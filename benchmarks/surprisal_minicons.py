"""minicons's side of benchmarks/surprisal.py: REPO FILE BATCH_SIZE OUT. It runs in minicons's environment.

Writes a line of JSON for each text, with its tokens and their surprisals in bits.
"""

import json
import sys
from pathlib import Path

from minicons import scorer  # type: ignore[import-not-found]


def main(repo: str, file: str, batch_size: str, out: str) -> None:
    model = scorer.IncrementalLMScorer(repo, "cpu")
    texts, size = Path(file).read_text(encoding="utf-8").splitlines(), int(batch_size)
    with Path(out).open("w", encoding="utf-8") as output:
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            for tokens in model.token_score(batch, surprisal=True, base_two=True, bos_token=True):
                print(json.dumps(tokens[1:]), file=output)


if __name__ == "__main__":
    main(*sys.argv[1:])
