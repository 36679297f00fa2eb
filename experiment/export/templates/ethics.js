// Draws every screen at once, with the functions that draw them one at a time for participants.

import { escaped, html, trusted } from "./html.js";
import { leavingText, readingSeconds } from "./leaving.js";
import * as outbox from "./outbox.js";
import * as screens from "./screens.js";
import { setup, wording } from "./setup.js";

// The screens name these plugins, which the pack never runs.
Object.assign(globalThis, { jsPsychHtmlButtonResponse: null, jsPsychSurveyHtmlForm: null });
const task = /** @type {TaskScreen} */ (await import(`tasks/${setup.task}.js`));
const { page, message } = screens;
const { needsId, returns, sessions, items } = /** @type {PackSetup} */ (setup);

function drawn(/** @type {Page} */ screen) {
  if (screen.html !== undefined) return html`${trusted(screen.html)}<button class="jspsych-btn">${trusted(screen.button_label)}</button>`;
  const stimulus = typeof screen.stimulus === "function" ? screen.stimulus() : screen.stimulus;
  const buttons = screen.choices.map((choice, at) => trusted(screen.button_html(choice, at)));
  return html`${trusted(stimulus)}<div class="jspsych-btn-group-flex">${buttons}</div>`;
}

/** @param {string} caption @param {Markup} content */
const figure = (caption, content, style = "") =>
  html`<figure class="${style === "long" ? style : ""}"><figcaption>${caption}</figcaption>
    <div class="card ${style}" lang="${wording.language}" dir="${wording.direction}">${content}</div></figure>`;
/** @param {string} title @param {Markup[]} figures */
const group = (title, figures) => html`<h3>${title}</h3><div class="screens">${figures}</div>`;

function questions(/** @type {Question["when"]} */ when) {
  const asked = setup.questions.filter((question) => question.when === when);
  const form = (/** @type {Question[]} */ shown) => drawn(screens.questionnaire(shown, () => {}));
  const required = asked.find((question) => question.required);
  return [
    ...(asked.length ? [figure(`Questions ${when} the trials`, form(asked), "long")] : []),
    ...(required ? [figure("A required question, left blank", html`<div class="unanswered">${form([required])}</div>`)] : []),
  ];
}

/** @param {PackTrial[]} trials @param {PackTrial} trial */
function trialFigures(trials, trial) {
  const { item, position, kind } = trial;
  const heading = screens.trialHeading(trials, trial);
  const plain = kind === "practice" && !screens.hasFeedback(trial) ? " without feedback" : "";
  const name = item.example ? "Example" : `${kind[0].toUpperCase()}${kind.slice(1)} trial${plain}`;
  const ask = task.trial(item, heading, trial);
  /** @type {Stage[]} */
  const shown = (task.before?.(item, heading, trial) ?? []).flatMap((node) => node.timeline).map((screen) => ["before the picture", drawn(screen)]);
  if ("stages" in ask) {
    shown.push(...ask.stages());
  } else if (shown.length) {
    shown.push([`for ${item.display_ms} ms`, drawn(ask)]);
    outbox.markShown(position);
    shown.push(["after the picture", drawn(ask)]);
    outbox.clear();
  } else {
    shown.push(["", drawn(ask)]);
    if (task.typed && kind === "test") shown.push(["left blank", html`<div class="blank">${drawn(ask)}</div>`]);
  }
  for (const right of screens.hasFeedback(trial) ? [true, false] : []) {
    shown.push([`after a ${right ? "right" : "wrong"} answer`, drawn(page(screens.feedback(task, trial, heading, right)))]);
  }
  return shown.map(([when, content]) => figure(when ? `${name}, ${when}` : name, content, "trial"));
}

function session(/** @type {PackSetup["sessions"][number]} */ { lists, instructions, trials }) {
  const samples = (/** @type {boolean} */ practice) =>
    trials.filter((trial) => trial.sample && !trial.practice !== practice).flatMap((trial) => trialFigures(trials, trial));
  const practice = samples(true);
  return group(`The task, on list${lists.length > 1 ? "s" : ""} ${lists.join(", ")}`, [
    figure("Instructions", drawn(screens.instructionsPage(instructions)), "long"),
    ...practice,
    ...(practice.length ? [figure("Before the main trials", drawn(screens.afterPractice(trials)))] : []),
    ...samples(false),
  ]);
}

/** @param {string} caption @param {string} state */
function ending(caption, state, outcome = "", style = "") {
  const code = outcome === "done" ? "XXXXXXXX" : "";
  return figure(caption, screens.endingContent({ state, code, return_url: returns[outcome] ? "#" : "" }), style);
}

document.getElementById("screens").innerHTML = escaped([
  group("Arriving", [figure("Consent", drawn(screens.consentPage()), "long"), ...questions("before")]),
  ...sessions.map(session),
  group("Finishing", [
    ...questions("after"),
    ending("Debriefing, with a stand-in for the completion code", "finished", "done", "long"),
    figure("While the last answers are sent", message("saving")),
  ]),
  group("Other endings", [
    ending("After declining", "declined", "no_consent"),
    ending("Until a withdrawal has reached the server", "withdrawing"),
    ending("After withdrawing part-way", "withdrawn", "no_consent"),
    ending("After withdrawing on the debriefing", "withdrawn", "done"),
    ending("When the study is full", "full", "full"),
    ending("When the study is paused", "paused", "full"),
    ending("When the person has already taken part", "taken"),
    ...(needsId ? [ending("When the link has no recruiter id", "bad_link")] : []),
    ending("When a link to carry on elsewhere is not valid", "bad_resume"),
    ending("After an error", "error"),
  ]),
]);

document.getElementById("items").innerHTML = escaped(items.map(
  ({ item, kind, key, lists }) => html`<li><div lang="${wording.language}" dir="${wording.direction}">${task.prompt(item)}</div>
    <small>${kind} · ${key || "no key"} · ${lists.length === sessions.flatMap((one) => one.lists).length ? "every list" : `list ${lists.join(", ")}`}</small></li>`,
));

for (const warning of document.querySelectorAll(".blank .warning")) warning.textContent = wording.blank_warning;
for (const warning of document.querySelectorAll(".unanswered .warning")) warning.textContent = wording.required;
for (const card of document.querySelectorAll(".card")) card.querySelector(".leaving span")?.replaceChildren(leavingText(readingSeconds(card)));
// On the live page there is one picture at a time, so they all call their pattern by one name.
document.querySelectorAll("svg pattern").forEach((pattern, at) => {
  const shapes = pattern.parentNode?.querySelectorAll(`[fill="url(#${pattern.id})"]`);
  shapes?.forEach((shape) => shape.setAttribute("fill", `url(#pattern-${at})`));
  pattern.id = `pattern-${at}`;
});
