// A sentence or a pair of words, above a row of buttons or a slider.

import { fill, html } from "../html.js";
import { wording } from "../setup.js";
import { buttonPage, pressed, question } from "../task_parts/asking.js";
import { listenForShortcuts } from "../task_parts/shortcuts.js";
import { slid, sliderPage } from "../task_parts/slider.js";

/**
 * @typedef {Item & { context?: string, sentence?: string, word1?: string, word2?: string }} Rated
 * @typedef {{ question: string, points: string[], labels: string[], slider_step: number }} Scale
 *   A slider has only its ends as points.
 * @typedef {import("../task_parts/asking.js").Pressed} Pressed
 * @typedef {import("../task_parts/slider.js").Slid} Slid
 */

export const typed = false;
export const response = (/** @type {Pressed | Slid} */ data) => ("answers" in data ? pressed(data) : slid(data));

/** Left to right in any language, or a minus sign would follow its number. */
const number = (/** @type {string} */ point) => html`<bdi dir="ltr">${point.replace("-", "−")}</bdi>`;

export function solution(/** @type {string} */ key) {
  const ranges = key.split("|").map((range) => range.split("..").map(number));
  return html`${ranges.map(([low, high], at) => html`${at ? " / " : ""}${high ? fill(wording.rating_range, { low, high }) : low}`)}`;
}

export function prompt(/** @type {Rated} */ { context, sentence, word1, word2 }) {
  const text = sentence ?? html`<span class="pair"><strong>${word1}</strong> <strong>${word2}</strong></span>`;
  return html`${context ? html`<p id="context" class="context" translate="no">${context}</p>` : ""}
    <p id="prompt" class="prompt steady" translate="no">${text}</p>`;
}

/** @param {Rated & Scale} item @param {Markup} heading */
export function trial(item, heading) {
  const { points, labels, slider_step: step } = item;
  const above = html`${heading}${prompt(item)}${question(item.question)}`;
  if (step) return sliderPage(html`${above}${ends(points.map((point, at) => html`${number(point)} ${labels[at] ?? ""}`))}`, points, step);
  const endsOnly = labels.length < points.length;
  const byKey = points.every((point) => point.length === 1);
  return buttonPage(html`${above}${endsOnly ? ends(labels) : ""}`, points, (point, at) => {
    const label = endsOnly ? { 0: labels[0], [points.length - 1]: labels[1] }[at] : labels[at];
    const name = endsOnly && label ? html`aria-label="${point.replace("-", "−")} ${label}"` : "";
    return html`<button class="jspsych-btn choice point" ${name} ${byKey ? html`aria-keyshortcuts="${point}"` : ""}
      >${number(point)}${endsOnly ? "" : html` <small>${label}</small>`}</button>`;
  });
}

const ends = (/** @type {unknown[]} */ labels) => html`<p id="ends" class="ends">${labels.map((label) => html`<span>${label}</span> `)}</p>`;

listenForShortcuts();
