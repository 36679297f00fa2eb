// The typed analogy. What a screen exports is declared in ../screen.d.ts.

import { fill, html } from "../html.js";
import { wording } from "../setup.js";
import { typedAnswer, typingPage } from "../task_parts/typing.js";

export const typed = true;

export function prompt(/** @type {Item} */ item) {
  const terms = Object.fromEntries(Object.entries(item).map(([name, term]) => [name, html`<strong>${term}</strong>`]));
  return html`<p id="prompt" class="prompt" translate="no">${fill(wording.analogy, terms)}</p>`;
}

/** @type {TaskScreen["trial"]} */
export const trial = (item, heading) => typingPage(html`${heading}${prompt(item)}`, "prompt");

export const response = typedAnswer;
export const solution = (/** @type {string} */ answer) => answer;
