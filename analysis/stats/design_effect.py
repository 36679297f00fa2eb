"""How much the groups that items come in add to the variance of a statistic of their means.

Two things that are unrelated still correlate by chance, and do so more widely if both vary by group. As in
the modified t test of Clifford, Richardson and Hémon (1989) and Dutilleul (1993), that is allowed for by
counting fewer items. Resampling the groups would not do, since a design has so few, and they are crossed.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from analysis.stats.groups import Groups

ABSORBED = 1e-6
"""A grouping with fewer degrees of freedom than this has none beyond the controls."""


@dataclass(frozen=True)
class DesignEffect:
    factor: float = 1.0
    """Kish's (1965): the variance with the groups, over that with unrelated items. At least 1."""
    doubt: float = 0.0
    """One over Satterthwaite's degrees of freedom, for the groups' share of that variance."""


class VarianceComponents:
    """Of values by unit: a variance for each way of grouping items, one for items, and one for units.

    They solve the equations that set each grouping's sum of squares, beyond the controls, to its expected
    value (Henderson's method 1, 1953). A negative one counts as zero.
    """

    def __init__(
        self, item: np.ndarray, groups: Groups, controls: sparse.csr_array, whiten: np.ndarray
    ) -> None:
        """`item` numbers each unit's item as `groups` does. `controls @ whiten` has orthonormal columns."""
        self._controls, self._whiten = controls, whiten
        own = [item] * bool(item.max() + 1 < len(item)) + [np.arange(len(item))]
        codes = [*(group[item] for group in groups.codes.values()), *own]
        members = [sparse.csr_array((np.ones(len(item)), (code, np.arange(len(item))))) for code in codes]
        controlled = [(one @ controls) @ whiten for one in members]
        expected = np.empty((len(codes), len(codes)))
        for one, other in product(range(len(codes)), repeat=2):
            weights = 1 / np.bincount(codes[one])
            shared, first, second = members[one] @ members[other].T, controlled[one], controlled[other]
            weighted = first * weights[:, None]
            expected[one, other] = (
                weights @ (shared * shared).sum(axis=1)
                - 2 * np.vdot(weighted, shared @ second)
                + np.vdot(weighted.T @ first, second.T @ second)
            )
        kept = np.flatnonzero(expected[:, -1] > ABSORBED)
        self.counts = {name: count for at, (name, count) in enumerate(groups.counts.items()) if at in kept}
        """The groups that the controls leave something of."""
        self._codes, self._expected = [codes[at] for at in kept], expected[np.ix_(kept, kept)]

    def design_effect(self, values: np.ndarray, weights: np.ndarray) -> DesignEffect:
        """Of the sum of the `values` times the `weights`, where their variance is taken from the values."""
        groups = len(self.counts)
        if not groups:
            return DesignEffect()
        left = values - self._controls @ (self._whiten @ (self._whiten.T @ (self._controls.T @ values)))
        squares = [(np.bincount(code, left) ** 2 / np.bincount(code)).sum() for code in self._codes]
        variances = np.linalg.lstsq(self._expected, squares, rcond=1e-9)[0].clip(0)
        # For each component: how it enters the sum's variance, and how it enters the values' own.
        entering = np.array(
            [[(np.bincount(code, weights) ** 2).sum() for code in self._codes], self._expected[-1]]
        )
        unrelated = np.column_stack([entering[:, [groups] * groups], entering[:, groups:]])
        (whole, seen), (plain, plain_seen) = entering @ variances, unrelated @ variances
        if not plain * seen > 0:
            return DesignEffect()
        shares = entering[0, :groups] * variances[:groups] / whole if whole else np.zeros(groups)
        doubt = float((shares**2 / self._expected[:groups, -1].clip(1)).sum())
        return DesignEffect(max(float(whole * plain_seen / (plain * seen)), 1), doubt)
