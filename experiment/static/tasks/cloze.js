// A text with a gap, and a box for the word that fills it.

import { html } from "../html.js";
import { folded } from "../screens.js";
import { wording } from "../setup.js";
import { gapped, question } from "../task_parts/asking.js";
import { typedAnswer, typingPage } from "../task_parts/typing.js";

/** @typedef {Item & { before: string, after: string }} Stem */

export const typed = true;
export const response = typedAnswer;
export const solution = (/** @type {string} */ answer) => answer;
export const comparable = (/** @type {string} */ answer) => folded(answer).replace(/[\s.,;:!?…。]+$/, "");

export const prompt = (/** @type {Stem} */ { before, after }) =>
  html`<p id="prompt" class="prompt steady" translate="no"><span>${gapped([before, after])}</span></p>`;

export const trial = (/** @type {Stem} */ item, /** @type {Markup} */ heading) =>
  typingPage(html`${heading}${prompt(item)}${question(wording.cloze_question)}`, "prompt question");
