// A box for a typed answer.

import { armGuard } from "../guard.js";
import { escaped, html } from "../html.js";
import { isBlank } from "../screens.js";
import { setup, wording } from "../setup.js";

/** @param {Markup} above @param {string} describedBy The ids of what a screen reader reads with the box. */
export function typingPage(above, describedBy) {
  return {
    type: jsPsychSurveyHtmlForm,
    html: String(html`${above}
      <input id="answer" name="answer" type="text" aria-label="${wording.answer_label}" aria-describedby="${describedBy}"
        maxlength="${setup.limits.response}" enterkeyhint="next"
        autocomplete="off" autocorrect="off" autocapitalize="none" spellcheck="false" writingsuggestions="false">
      <p id="warning" class="warning" role="alert"></p>`),
    button_label: escaped(wording.next),
    autofocus: "answer",
    on_load: confirmBlank,
  };
}

export const typedAnswer = (/** @type {TrialData & { response: { answer: string } }} */ data) => data.response.answer;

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
