// A slider with no starting value. jsPsych's own always has one, so this is a range input in its form plugin.

import { armGuard } from "../guard.js";
import { escaped, html } from "../html.js";
import { wording } from "../setup.js";

/** @param {Markup} above @param {string[]} ends @param {number} step */
export function sliderPage(above, [low, high], step) {
  return {
    type: jsPsychSurveyHtmlForm,
    html: String(html`${above}
      <input id="slider" name="place" type="range" class="slider unset" min="${low}" max="${high}" step="${step}"
        aria-label="${wording.rating_label}" aria-describedby="context prompt question ends" aria-valuetext="${wording.slider_unset}">
      <p id="reading" class="reading" aria-hidden="true">${wording.slider_unset}</p>
      <p id="warning" class="warning" role="alert"></p>`),
    button_label: escaped(wording.next),
    autofocus: "slider",
    on_load: requireTouch,
  };
}

/** @typedef {TrialData & { response: { place: string } }} Slid */
export const slid = (/** @type {Slid} */ data) => String(Number(data.response.place));

function requireTouch() {
  const slider = /** @type {HTMLInputElement} */ (document.getElementById("slider"));
  const form = /** @type {HTMLFormElement} */ (slider.form);
  const [reading, warning] = ["reading", "warning"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
  let pressedInVain = false;
  const reveal = () => {
    pressedInVain = false;
    slider.classList.remove("unset");
    slider.removeAttribute("aria-valuetext");
    reading.innerHTML = String(html`<bdi dir="ltr">${slider.value}</bdi>`);
    warning.textContent = "";
  };
  slider.addEventListener("input", reveal);
  // A press on the hidden thumb moves nothing, and on an iPhone nor does a tap on the line.
  slider.addEventListener("pointerdown", (event) => (pressedInVain = event.button === 0));
  slider.addEventListener("pointerup", (event) => {
    if (!pressedInVain) return;
    slider.valueAsNumber = valueAt(slider, event.clientX);
    reveal();
  });
  // Firefox sends no form on Enter in a slider.
  slider.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.repeat) return;
    event.preventDefault();
    /** @type {HTMLElement} */ (form.querySelector(".jspsych-btn")).click();
  });
  const check = (/** @type {Event} */ event) => {
    if (!slider.classList.contains("unset")) return;
    event.preventDefault();
    event.stopPropagation();
    warning.textContent = wording.required;
    armGuard();
    slider.focus();
  };
  form.addEventListener("submit", check, true);
}

/** @param {HTMLInputElement} slider @param {number} x */
function valueAt(slider, x) {
  const { left, width } = slider.getBoundingClientRect();
  const share = wording.direction === "rtl" ? 1 - (x - left) / width : (x - left) / width;
  return Number(slider.min) + share * (Number(slider.max) - Number(slider.min));
}
