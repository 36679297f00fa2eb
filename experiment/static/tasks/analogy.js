// The typed analogy. A task's module gives the jsPsych trial, reads the answer from it, and words the key.

import { escaped, fill, html } from "../html.js";
import { setup, wording } from "../setup.js";

export const typed = true;

export function prompt(item) {
  const terms = Object.fromEntries(Object.entries(item).map(([name, term]) => [name, html`<strong>${term}</strong>`]));
  return html`<p id="prompt" class="prompt" translate="no">${fill(wording.analogy, terms)}</p>`;
}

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
    on_load: guardAgainstSlips,
  };
}

export const response = (data) => data.response.answer;
export const solution = (answer) => answer;

/** A blank can get someone excluded, so a double tap on Enter must never send one. */
function guardAgainstSlips() {
  const input = document.getElementById("answer");
  let warnedAt = Infinity;
  const check = (event) => {
    if (input.value.trim() || performance.now() - warnedAt > 500) return;
    event.preventDefault();
    event.stopPropagation();
    document.getElementById("warning").textContent = wording.blank_warning;
    warnedAt = performance.now();
    input.focus();
  };
  input.form.addEventListener("submit", check, true);
}
