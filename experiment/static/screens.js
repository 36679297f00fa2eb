// The screens around the task: pages to read, questions, and the ways in which a study can end.

import { armGuard } from "./guard.js";
import { escaped, fill, html, trusted } from "./html.js";
import { setup, storable, wording } from "./setup.js";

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
export const hasFeedback = (/** @type {Trial} */ { item, practice }) => Boolean(practice?.answer) && !item.example;

export function afterPractice(/** @type {Trial[]} */ trials) {
  if (trials[0].item.example) return page(message("after_examples"));
  return page(trials.some(hasFeedback) ? message("start") : html`<h1>${wording.start_title}</h1><p>${wording.start_text_no_feedback}</p>`);
}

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
    on_load: () => {
      focusHeading();
      requireAnswers(questions);
    },
    on_finish: ({ response }) => {
      for (const { name } of questions) onAnswer(name, storable(response[`q-${name}`] ?? "", setup.limits.answer));
    },
  };
}

function field(/** @type {Question} */ { name, text, choices, required }) {
  const title = required ? text : html`${text} <small class="muted">${wording.optional}</small>`;
  const attributes = html`name="q-${name}" ${required ? html`required aria-describedby="warning-${name}"` : ""}`;
  const warning = required ? html`<p id="warning-${name}" class="warning" role="alert"></p>` : "";
  if (!choices.length) {
    return html`<div class="question"><label><span>${title}</span>
      <textarea ${attributes} rows="2" maxlength="${setup.limits.answer}"></textarea></label>${warning}</div>`;
  }
  const options = choices.map((choice) => html`<label><input type="radio" ${attributes} value="${choice}">${choice}</label>`);
  return html`<fieldset class="question"><legend>${title}</legend>${options}${warning}</fieldset>`;
}

/** In place of the browser's check, which accepts a space and speaks the browser's language. */
function requireAnswers(/** @type {Question[]} */ questions) {
  const form = /** @type {HTMLFormElement} */ (document.querySelector("#screen form"));
  const check = (/** @type {Event} */ event) => {
    const given = new FormData(form);
    const blank = questions.filter(({ name, required }) => required && isBlank(String(given.get(`q-${name}`) ?? "")));
    for (const question of questions) {
      document.getElementById(`warning-${question.name}`)?.replaceChildren(blank.includes(question) ? wording.required : "");
    }
    if (!blank.length) return;
    event.preventDefault();
    event.stopPropagation();
    const first = /** @type {HTMLElement} */ (form.querySelector(`[name="q-${blank[0].name}"]`));
    first.focus();
    first.closest(".question")?.scrollIntoView({ block: "nearest" });
    armGuard(); // The warnings have moved the choices.
  };
  form.noValidate = true;
  form.addEventListener("submit", check, true);
}

/** Without the differences of letter case, width, spacing and apostrophe that scoring ignores. */
export const folded = (/** @type {string} */ text) =>
  text
    .replace(/[\uff01-\uffee]+/g, (wide) => wide.normalize("NFKC"))
    .normalize("NFC")
    .toUpperCase()
    .toLowerCase()
    .replace(/[’‘ʼ]/g, "'")
    .trim()
    .replace(/\s+/g, " ");

/** Spaces and invisible characters are no answer. */
export const isBlank = (/** @type {string} */ text) => !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u.test(text);

export function show(/** @type {Markup} */ content) {
  const screen = document.getElementById("screen");
  screen.className = "";
  screen.innerHTML = String(content);
  armGuard();
  focusHeading();
}

/** Only someone with a code is sent back unasked. For anyone else, going back gives up the submission. */
export const leavesByItself = (/** @type {Ending} */ { state, code, return_url: url }) => Boolean(url && code) && state !== "withdrawing";

export function endingContent(/** @type {Ending} */ ending) {
  const { state, code, return_url: url } = ending;
  const { recruiter, contact } = setup;
  const finished = state === "finished";
  const label = recruiter ? fill(wording.return_link, { recruiter }) : wording.next;
  const parts = [
    // At the top, where it is seen before a long debriefing is read.
    leavesByItself(ending) &&
      html`<p id="leaving" class="notice leaving"><span role="timer"></span> <button id="stay" class="link">${wording.stay}</button></p>`,
    finished ? trusted(setup.pages.debrief) : message(state),
    code && html`<p class="code">${wording.code_label} <strong id="code">${code}</strong></p>`,
    finished && html`<p>${wording.saved}</p>`,
    url && !code && html`<p>${fill(wording.return_unfinished, { recruiter })}</p>`,
    url && html`<p><a id="return" class="jspsych-btn" href="${url}">${label}</a></p>`,
    contact && html`<p class="muted">${fill(wording.contact, { contact })}</p>`,
  ];
  return html`<div id="ending" data-state="${state}">${parts.filter(Boolean)}</div>`;
}
