// What the screens that ask about a text share.

import { html } from "../html.js";
import { focusHeading, page } from "../screens.js";
import { wording } from "../setup.js";

export const question = (/** @type {string} */ text) => html`<p id="question" class="ask">${text}</p>`;

/** A text, with a gap between its parts if it has more than one. */
export function gapped(/** @type {string[]} */ parts) {
  const gap = html`<span class="gap" role="img" aria-label="${wording.gap_label}"></span>`;
  return html`${parts.map((part, at) => html`${at ? gap : ""}${part}`)}`;
}

/**
 * A button for each answer. The focus starts above them, so that none is suggested.
 * @param {Markup} above @param {string[]} answers @param {(answer: string, at: number) => Markup} button
 */
export function buttonPage(above, answers, button) {
  return {
    ...page(above, answers),
    /** @type {ButtonPage["button_html"]} */
    button_html: (answer, at) => String(button(answer, at)),
    data: { answers },
    on_load: () => {
      const group = document.querySelector("#screen .jspsych-btn-group-flex");
      group?.setAttribute("role", "group");
      group?.setAttribute("aria-labelledby", "context prompt question");
      focusHeading();
    },
  };
}

/** @typedef {TrialData & { response: number, answers: string[] }} Pressed */
export const pressed = (/** @type {Pressed} */ data) => data.answers[data.response];
