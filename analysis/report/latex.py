"""A table of the report as LaTeX, to \\input in a paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from analysis.report.blocks import Table
from analysis.report.cells import Cell, Grid

MAX_ROWS_IN_A_FLOAT = 40
MAX_UNWRAPPED_CHARACTERS = 60
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the line break or rule before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\N{NO-BREAK SPACE}": "~",
        # The signs that our own text uses and pdfLaTeX does not know.
        "−": "$-$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "≈": r"$\approx$",
        "→": r"$\rightarrow$",
        "✓": r"$\surd$",
        "✗": r"$\times$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        "σ": r"$\sigma$",
        "χ": r"$\chi$",
        "Δ": r"$\Delta$",
    }
)


def escaped(text: str) -> str:
    """Plain text on one line, since a blank line would end the caption or cell."""
    printable = "".join(" " if unicodedata.category(each) in ("Cc", "Zl", "Zp") else each for each in text)
    return re.sub(" +", " ", printable).translate(ESCAPES)


def latex_table(table: Table, grid: Grid, simulated: bool) -> str:
    caption = (r"\textbf{SIMULATED.} " if simulated else "") + escaped(table.caption)
    if len(grid.rows) < len(table.data):
        caption += f" {len(grid.rows):,} of {len(table.data):,} rows."
    caption = rf"\caption{{{caption}}}\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', table.name)}}}"
    first = int(table.grouped)
    floats = len(grid.rows) <= MAX_ROWS_IN_A_FLOAT
    head = [r"\toprule", _row(grid.header[first:]), r"\midrule"]
    body = [*_body(grid, first), r"\bottomrule"]
    if floats:
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering\small",
            caption,
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{_natural_columns(grid, first)}}}",
            *head,
            *body,
            r"\end{tabular}}",
            r"\end{table}",
        ]
    else:
        lines = [
            r"% Needs \usepackage{array,booktabs,longtable}",
            r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}",
            rf"\begin{{longtable}}{{{_fitted_columns(grid, first)}}}",
            caption + r"\\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *body,
            r"\end{longtable}",
            r"\endgroup",
        ]
    return "\n".join(lines) + "\n"


def _widths(grid: Grid, first: int) -> list[int]:
    return [max((len(row[at].text) for row in grid.rows), default=0) for at in range(first, len(grid.header))]


def _natural_columns(grid: Grid, first: int) -> str:
    return "".join(
        "r" if heading.style == "number" else "l" if width <= MAX_UNWRAPPED_CHARACTERS else "p{22em}"
        for heading, width in zip(grid.header[first:], _widths(grid, first), strict=True)
    )


def _fitted_columns(grid: Grid, first: int) -> str:
    """A table that runs over pages cannot be scaled, so its columns share the line."""
    # A word cannot wrap, so the longest decides.
    widths = [
        2 + max([1, *(len(word) for cell in column for word in re.split("[ -]", cell.text))])
        for column in list(zip(grid.header, *grid.rows, strict=True))[first:]
    ]
    return "".join(
        rf">{{\ragged{'left' if heading.style == 'number' else 'right'}\arraybackslash}}"
        rf"p{{\dimexpr{0.99 * width / sum(widths):.3f}\linewidth-2\tabcolsep}}"
        for heading, width in zip(grid.header[first:], widths, strict=True)
    )


def _body(grid: Grid, first: int) -> Iterator[str]:
    group = None
    for row in grid.rows:
        if first and row[0].text != group:
            group = row[0].text
            yield rf"\multicolumn{{{len(row) - 1}}}{{l}}{{\emph{{{escaped(group)}}}}} \\"
        yield _row(row[first:])


def _row(cells: Sequence[Cell]) -> str:
    texts = (
        escaped(re.sub(r"(?<![\w.])-(?=\d*\.\d)", "−", cell.text))  # A minus, not a hyphen.
        for cell in cells
    )
    return " & ".join(texts) + r" \\"
