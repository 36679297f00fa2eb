// Makes each heading of a sortable table a button. Without scripts the table is still whole.
{
  const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

  const valueOf = (/** @type {HTMLElement} */ cell) => ({
    text: cell.textContent,
    number: Number.parseFloat(cell.dataset.key ?? ""),
    missing: cell.textContent === "" || cell.textContent === "–",
  });

  /** @type {(a: ReturnType<typeof valueOf>, b: typeof a) => number} */
  const compare = (a, b) => a.number - b.number || collator.compare(a.text, b.text);

  /** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
  const sortBy = (table, heading) => {
    const descending = heading.getAttribute("aria-sort") === "ascending";
    for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const body = table.tBodies[0];
    const rows = [...body.rows].map((row) => ({ row, ...valueOf(row.cells[heading.cellIndex]) }));
    // Missing values come last in both directions.
    rows.sort((a, b) => Number(a.missing) - Number(b.missing) || (descending ? compare(b, a) : compare(a, b)));
    body.append(...rows.map(({ row }) => row));
  };

  for (const table of /** @type {NodeListOf<HTMLTableElement>} */ (document.querySelectorAll("table.sortable"))) {
    for (const heading of table.rows[0].cells) {
      const button = document.createElement("button");
      button.type = "button";
      button.append(...heading.childNodes);
      button.addEventListener("click", () => sortBy(table, heading));
      heading.append(button);
    }
  }
}
