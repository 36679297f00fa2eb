// Keeps the figures up to date. Only what differs is touched, so that the keyboard, a screen reader's place,
// a selection and an opened list all stay where they are.

const EVERY_MS = 10000;
const updating = /** @type {HTMLInputElement} */ (document.querySelector("#updating input"));

/** @param {ChildNode & { id?: string }} shown @param {typeof shown} fresh */
const alike = (shown, fresh) => shown.nodeName === fresh.nodeName && shown.id === fresh.id;

/** @param {Node} shown @param {Node} fresh */
function patch(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...shown.children]) if (child.id && !wanted.has(child.id)) child.remove();
  // White space between elements is left alone: pairing it up would displace the elements around it.
  const parts = (/** @type {Node} */ parent) => [...parent.childNodes].filter((node) => node.nodeValue?.trim() !== "");
  const remaining = parts(shown);
  for (const node of parts(fresh)) {
    if (remaining.length && alike(remaining[0], node)) patch(/** @type {Node} */ (remaining.shift()), node);
    else shown.insertBefore(node, remaining[0] ?? null);
  }
  for (const node of remaining) node.remove();
}

/** Gives the id of the notice to show, if any. */
async function update() {
  try {
    const response = await fetch("./", { redirect: "manual", signal: AbortSignal.timeout(6 * EVERY_MS) });
    if (response.type === "opaqueredirect") return "signed-out";
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.getElementById("groups")) return "unreachable";
    for (const shown of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(shown.id);
      if (!fresh) return "unreachable";
      patch(shown, fresh);
    }
    return "";
  } catch {
    return "unreachable";
  }
}

let busy = false;

async function refresh() {
  if (busy || document.hidden || !updating.checked) return;
  busy = true;
  const notice = await update();
  for (const id of /** @type {const} */ (["signed-out", "unreachable"])) document.getElementById(id).hidden = id !== notice;
  busy = false;
}

document.getElementById("updating").hidden = false;
updating.addEventListener("change", refresh);
document.addEventListener("visibilitychange", refresh);
setInterval(refresh, EVERY_MS);
