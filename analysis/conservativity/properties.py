"""What kind of quantifier each one is."""

from collections.abc import Collection, Mapping

import pandas as pd

from stimuli.tasks.verification.quantifiers import Quantifier


def properties(defined: Mapping[str, Quantifier], used: Collection[str]) -> pd.DataFrame:
    """A row for each quantifier in use, which may be the mirror image of one that the study defines."""
    known = dict(defined)
    if not set(used) <= set(known):
        mirrors = [quantifier.mirror(defined) for quantifier in defined.values()]
        known |= {mirror.name: mirror for mirror in mirrors}
    return pd.DataFrame(
        {
            "quantifier": name,
            "true_when": quantifier.expression + (", with A and B exchanged" if quantifier.mirrored else ""),
            "conservative": quantifier.conservative,
            "monotone_in_a": quantifier.monotone("A"),
            "monotone_in_b": quantifier.monotone("B"),
        }
        for name, quantifier in known.items()
        if name in used
    )
