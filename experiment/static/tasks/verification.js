// True or false of this scene? Also the labelled examples of a made-up word, and the display limit.

import { noteInterruption } from "../evidence.js";
import { fill, html } from "../html.js";
import { wasShown } from "../outbox.js";
import { focusButton, focusHeading, page } from "../screens.js";
import { wording } from "../setup.js";
import { picture } from "../task_parts/scene.js";
import { listenForShortcuts } from "../task_parts/shortcuts.js";

/** @typedef {Item & { sentence: string, scene: string }} Claim */

const ANSWERS = ["true", "false"];

export const typed = false;
export const solution = (/** @type {string} */ answer) => wording[`${answer}_label`];
export const response = (/** @type {TrialData & { response: number, example?: boolean }} */ data) =>
  data.example ? "" : ANSWERS[data.response];

const sentence = (/** @type {Claim} */ item) => html`<p id="prompt" class="prompt" translate="no">${item.sentence}</p>`;
const frame = (/** @type {Markup} */ content) => html`<div id="frame" class="frame">${content}</div>`;
const aside = (/** @type {string} */ text) => html`<p class="muted">${text}</p>`;

export const prompt = (/** @type {Claim} */ item) => html`${sentence(item)}${frame(picture(item.scene))}`;

/** Under a display limit, the sentence is read first and the participant calls up the picture. */
export function before(/** @type {Claim} */ item, /** @type {Markup} */ heading, /** @type {Place} */ { position }) {
  if (!item.display_ms || item.example) return [];
  const ready = page(html`${heading}${sentence(item)}${frame(aside(wording.picture_soon))}`, [wording.show_picture]);
  const onLoad = () => focusButton().setAttribute("aria-describedby", "prompt");
  return [{ timeline: [{ ...ready, on_load: onLoad }], conditional_function: () => !wasShown(position) }];
}

/** @param {Claim} item @param {Markup} heading @param {Place} place */
export function trial(item, heading, { position, practice }) {
  return item.example && practice ? example(item, heading, practice.answer) : question(item, heading, position);
}

/** @param {Claim} item @param {Markup} heading @param {string} answer */
function example(item, heading, answer) {
  const label = fill(wording.example_label, { answer: html`<strong>${solution(answer)}</strong>` });
  const onLoad = () => focusButton().setAttribute("aria-describedby", "prompt label");
  return { ...page(html`${heading}${prompt(item)}<p id="label" class="label">${label}</p>`), data: { example: true }, on_load: onLoad };
}

/** @param {Claim} item @param {Markup} heading @param {number} position */
function question(item, heading, position) {
  const keys = ANSWERS.map((answer) => wording[`${answer}_key`]);
  let spent = false;
  return {
    ...page("", ANSWERS.map(solution)),
    stimulus: () => {
      // Neither a reload nor another tab gives a second look.
      spent = Boolean(item.display_ms) && wasShown(position);
      return String(html`${heading}${sentence(item)}${frame(spent ? aside(wording.picture_gone) : picture(item.scene))}`);
    },
    /** @type {ButtonPage["button_html"]} */
    button_html: (choice, at) =>
      String(html`<button class="jspsych-btn choice" aria-keyshortcuts="${keys[at]}">${choice}<kbd aria-hidden="true">${keys[at]}</kbd></button>`),
    on_load: () => {
      focusHeading();
      if (spent) noteInterruption();
      else if (item.display_ms) limitDisplay(item.display_ms);
    },
  };
}

function limitDisplay(/** @type {number} */ milliseconds) {
  const shown = /** @type {HTMLElement} */ (document.getElementById("frame"));
  requestAnimationFrame(() => setTimeout(() => (shown.innerHTML = String(aside(wording.picture_gone))), milliseconds));
}

listenForShortcuts();
