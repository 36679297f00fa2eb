// The typed analogy. What a screen exports is declared in ../screen.d.ts.

import { armGuard } from "../guard.js";
import { escaped, fill, html } from "../html.js";
import { isBlank } from "../screens.js";
import { setup, wording } from "../setup.js";

export const typed = true;

export function prompt(/** @type {Item} */ item) {
  const terms = Object.fromEntries(Object.entries(item).map(([name, term]) => [name, html`<strong>${term}</strong>`]));
  return html`<p id="prompt" class="prompt" translate="no">${fill(wording.analogy, terms)}</p>`;
}

/** @type {TaskScreen["trial"]} */
export function trial(item, heading) {
  return {
    type: jsPsychSurveyHtmlForm,
    html: String(html`${heading}${prompt(item)}
      <input id="answer" name="answer" type="text" aria-label="${wording.answer_label}" aria-describedby="prompt"
        maxlength="${setup.limits.response}" enterkeyhint="next"
        autocomplete="off" autocorrect="off" autocapitalize="none" spellcheck="false" writingsuggestions="false">
      <p id="warning" class="warning" role="alert"></p>`),
    button_label: escaped(wording.next),
    autofocus: "answer",
    on_load: confirmBlank,
  };
}

export const response = (/** @type {TrialData & { response: { answer: string } }} */ data) => data.response.answer;
export const solution = (/** @type {string} */ answer) => answer;

/** A blank can get someone excluded, so it takes a second, deliberate press to send one. */
function confirmBlank() {
  const input = /** @type {HTMLInputElement} */ (document.getElementById("answer"));
  let warned = false;
  const check = (/** @type {Event} */ event) => {
    if (warned || !isBlank(input.value)) return;
    event.preventDefault();
    event.stopPropagation();
    /** @type {HTMLElement} */ (document.getElementById("warning")).textContent = wording.blank_warning;
    warned = true;
    armGuard();
    input.focus();
  };
  input.form?.addEventListener("submit", check, true);
}
