// Opens all sections, the one that a link names, and all for print. Without scripts each opens by itself.
{
  const folds = [.../** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details.fold"))];
  const contents = /** @type {HTMLDetailsElement} */ (document.getElementById("contents"));
  const allOpen = () => folds.every((fold) => fold.open);

  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Open all" });
  button.addEventListener("click", () => {
    const open = !allOpen();
    for (const fold of folds) fold.open = open;
  });
  for (const fold of folds) fold.addEventListener("toggle", () => (button.textContent = allOpen() ? "Close all" : "Open all"));
  contents.after(button);

  const reveal = (/** @type {string} */ hash) => {
    const target = document.getElementById(decodeURIComponent(hash.slice(1)));
    target?.closest("details")?.setAttribute("open", "");
    target?.scrollIntoView();
  };
  contents.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLAnchorElement)) return;
    contents.open = false;
    reveal(target.hash);
  });
  addEventListener("hashchange", () => reveal(location.hash));
  reveal(location.hash);

  // For browsers whose style sheets cannot open a fold.
  addEventListener("beforeprint", () => {
    const closed = [...document.querySelectorAll("details:is(.fold, .brief):not([open])")];
    for (const fold of closed) fold.setAttribute("open", "");
    addEventListener("afterprint", () => closed.forEach((fold) => fold.removeAttribute("open")), { once: true });
  });
}
