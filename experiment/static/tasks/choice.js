// A button for each option, in the order that the server gives this participant.

import { html } from "../html.js";
import { wording } from "../setup.js";
import { buttonPage, gapped, pressed, question } from "../task_parts/asking.js";
import { listenForShortcuts } from "../task_parts/shortcuts.js";

/** @typedef {Item & { context: string[], options: string[] }} Options */

export const typed = false;
export const response = pressed;
export const detail = (/** @type {import("../task_parts/asking.js").Pressed} */ data) => ({ shown: data.answers, chosen: data.response + 1 });
export const solution = (/** @type {string} */ answer) => html`<q translate="no">${answer}</q>`;
/** Two options may differ in nothing but letter case. */
export const comparable = (/** @type {string} */ answer) => answer;

const context = (/** @type {Options} */ { context: parts }) =>
  parts.length > 1 || parts[0] ? html`<p id="prompt" class="prompt" translate="no">${gapped(parts)}</p>` : "";

export const prompt = (/** @type {Options} */ item) =>
  html`${context(item)}<div class="options" translate="no">${item.options.map((option) => html`<p>${option}</p>`)}</div>`;

/** @param {Options} item @param {Markup} heading @param {Place} place */
export function trial(item, heading, { options = item.options }) {
  // Where options are numbers themselves, a second number beside each would mislead.
  const byKey = options.length < 10 && !options.some((option) => /^\d+$/.test(option));
  return buttonPage(html`${heading}${context(item)}${question(wording.choice_question)}`, options, (option, at) => {
    const [shortcut, hint] = byKey ? [html`aria-keyshortcuts="${at + 1}"`, html`<kbd aria-hidden="true">${at + 1}</kbd>`] : ["", ""];
    return html`<button class="jspsych-btn choice option" ${shortcut}><span translate="no">${option}</span>${hint}</button>`;
  });
}

listenForShortcuts();
