// The screens around the task: pages to read, questions, and the ways in which a study can end.

import { escaped, fill, html, trusted } from "./html.js";
import { setup, storable, wording } from "./setup.js";

const REDIRECT_MS = 20000;

/** Moves the keyboard, and a screen reader, to the top of what is new. */
export function focusHeading() {
  const heading = /** @type {HTMLElement} */ (document.querySelector("#screen h1") ?? document.getElementById("screen"));
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function focusButton() {
  const button = /** @type {HTMLElement} */ (document.querySelector("#screen .jspsych-btn"));
  button.focus();
  return button;
}

export function page(/** @type {Markup | string} */ content, choices = [wording.next]) {
  return {
    type: jsPsychHtmlButtonResponse,
    stimulus: String(content),
    choices,
    button_layout: "flex",
    /** @type {ButtonPage["button_html"]} */
    button_html: (choice, at) => String(html`<button class="jspsych-btn ${at ? "secondary" : ""}">${choice}</button>`),
    on_load: focusHeading,
  };
}

export const message = (/** @type {string} */ name) => html`<h1>${wording[`${name}_title`]}</h1><p>${wording[`${name}_text`]}</p>`;

export const consentPage = () => page(trusted(setup.pages.consent), [wording.agree, wording.decline]);
export const instructionsPage = (/** @type {string} */ name) => page(trusted(setup.pages[name] ?? setup.pages.instructions));
export const afterPractice = (/** @type {Trial[]} */ trials) => page(message(trials[0].item.example ? "after_examples" : "start"));

/** @param {Trial[]} trials @param {Trial} trial */
export function trialHeading(trials, { position, item, practice }) {
  const peers = trials.filter((trial) => !trial.practice === !practice);
  const count = { number: peers.findIndex((trial) => trial.position === position) + 1, total: peers.length };
  const stage = item.example ? "example" : practice ? "practice" : "trial";
  return html`<h1>${fill(wording[`${stage}_heading`], count)}</h1>`;
}

/** @param {TaskScreen} task @param {Trial} trial @param {Markup} heading @param {boolean} right */
export function feedback(task, { item, practice }, heading, right) {
  const answer = html`<strong>${practice && task.solution(practice.answer)}</strong>`;
  return html`${heading}${task.prompt(item)}
    <div id="feedback" role="status">
      <p class="verdict ${right ? "right" : ""}">${right ? wording.right : wording.wrong}</p>
      <p>${fill(wording.solution, { answer })}</p>
    </div>`;
}

/** @type {(questions: Question[], onAnswer: (name: string, answer: string) => void) => FormPage} */
export function questionnaire(questions, onAnswer) {
  return {
    type: jsPsychSurveyHtmlForm,
    html: String(html`<h1>${wording.questions_title}</h1>${questions.map(field)}`),
    button_label: escaped(wording.next),
    on_load: focusHeading,
    on_finish: ({ response }) => {
      for (const { name } of questions) onAnswer(name, storable(response[`q-${name}`] ?? "", setup.limits.answer));
    },
  };
}

function field(/** @type {Question} */ { name, text, choices, required }) {
  const title = required ? text : html`${text} <small class="muted">${wording.optional}</small>`;
  const attributes = html`name="q-${name}" ${required ? "required" : ""}`;
  if (!choices.length) {
    return html`<label class="question"><span>${title}</span>
      <textarea ${attributes} rows="2" maxlength="${setup.limits.answer}"></textarea></label>`;
  }
  const options = choices.map((choice) => html`<label><input type="radio" ${attributes} value="${choice}">${choice}</label>`);
  return html`<fieldset class="question"><legend>${title}</legend>${options}</fieldset>`;
}

export function show(/** @type {Markup} */ content) {
  const screen = document.getElementById("screen");
  screen.className = "";
  screen.innerHTML = String(content);
  focusHeading();
}

export function endingContent(/** @type {Ending} */ { state, code, return_url: url }) {
  const finished = html`${trusted(setup.pages.debrief)}
    <p class="code">${wording.code_label} <strong id="code">${code}</strong></p><p>${wording.saved}</p>`;
  const label = setup.recruiter ? fill(wording.return_link, { recruiter: setup.recruiter }) : wording.next;
  const link = url ? html`<p><a id="return" class="jspsych-btn" href="${url}">${label}</a></p>` : "";
  const contact = setup.contact ? html`<p class="muted">${fill(wording.contact, { contact: setup.contact })}</p>` : "";
  return html`<div id="ending" data-state="${state}">${state === "finished" ? finished : message(state)}${link}${contact}</div>`;
}

/** Pay and credit depend on going back, so it happens by itself once there has been time to read. */
export function returnSoon(/** @type {string} */ url) {
  return setTimeout(() => {
    if (!document.querySelector("dialog[open]")) location.assign(url);
  }, REDIRECT_MS);
}
