"""How each quantifier is drawn, which is the same in every figure of a report."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

from analysis.report.figures import BLUE, GREEN, GREY, ORANGE

PINK, AMBER = "#CC79A7", "#E69F00"
# A training word shares its colour with its mirror image, which is dashed or hollow.
COLOURS = {
    "all": BLUE,
    "only": ORANGE,
    **dict.fromkeys(("not all", "not only"), GREEN),
    **dict.fromkeys(("most AB", "most BA"), PINK),
    **dict.fromkeys(("most A nonB", "most B nonA"), AMBER),
    **dict.fromkeys(("exactly half AB", "exactly half BA"), GREY),
}
OWN_COLOURS = ("#56B4E9", "#882255", "#999933", "#332288", "#44AA99", "#661100")


@dataclass(frozen=True)
class Style:
    colour: str
    conservative: bool

    @property
    def line(self) -> str:
        return "-" if self.conservative else "--"

    @property
    def fill(self) -> str:
        return self.colour if self.conservative else "none"


Styles = dict[str, Style]


def quantifier_styles(quantifiers: Iterable[tuple[str, bool]]) -> Styles:
    """From the name of every quantifier in the report, and whether it is conservative."""
    spare = cycle(OWN_COLOURS)
    return {name: Style(COLOURS.get(name) or next(spare), conservative) for name, conservative in quantifiers}
