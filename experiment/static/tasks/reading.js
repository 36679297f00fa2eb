// Self-paced reading: a sentence in a moving window, and then its question if it has one.

import { evidence } from "../evidence.js";
import { armGuard } from "../guard.js";
import { html } from "../html.js";
import { draftOf, keepDraft } from "../outbox.js";
import { focusHeading } from "../screens.js";
import { wording } from "../setup.js";
import { masked, readThrough } from "../task_parts/moving_window.js";
import { ownPage } from "../task_parts/own_page.js";
import { listenForShortcuts } from "../task_parts/shortcuts.js";

/**
 * @typedef {Item & { windows: string[][], question: string, choices: string[] }} Sentence
 *   Without `choices`, the question's answer is yes or no.
 * @typedef {{ times: (number | null)[], cut: boolean }} Times One for each word.
 * @typedef {{ seen: boolean, finished?: Times }} Draft
 * @typedef {TrialData & { answer: string, finished: Times }} Read
 */

const YES_NO = ["yes", "no"];

export const typed = false;
export const response = (/** @type {Read} */ data) => data.answer;
export const detail = (/** @type {Read} */ data) => data.finished;
export const solution = (/** @type {string} */ answer) => (YES_NO.includes(answer) ? wording[`${answer}_label`] : answer);

export const prompt = (/** @type {Sentence} */ { windows, question, choices }) =>
  html`<p class="context" dir="auto" translate="no">${windows.flat().join(" ")}</p>
    ${question ? html`<p class="prompt" dir="auto" translate="no">${question}${choices.length ? ` (${choices.join(" / ")})` : ""}</p>` : ""}`;

/** @param {Sentence} item @param {Markup} heading @param {Place} place */
export function trial(item, heading, { position }) {
  /** @type {OwnPage["run"]} */
  const run = async (display) => {
    const start = performance.now();
    const finished = await read(display, item, heading, position);
    const answer = item.question ? await ask(display, item, heading) : "";
    return { rt: performance.now() - start, answer, finished };
  };
  return ownPage(run, () => [
    ["before the first press", html`${heading}${masked(item.windows)}`],
    ["after the first press", html`${heading}${masked(item.windows, 0)}`],
    ...(item.question ? [/** @type {Stage} */ (["its question", questionScreen(item, heading)])] : []),
  ]);
}

/**
 * A draft tells a reload, or another tab, how far the sentence had got.
 * @param {HTMLElement} display @param {Sentence} item @param {Markup} heading @param {number} position
 */
async function read(display, { windows }, heading, position) {
  // Of a trial that was on screen and left no draft, as in another browser, some may have been seen.
  const draft = () => /** @type {Draft | null} */ (draftOf(position)) ?? { seen: evidence().reloaded, finished: undefined };
  let { seen, finished } = draft();
  if (finished) return finished;
  keepDraft(position, { seen });
  display.innerHTML = String(html`${heading}${masked(windows)}`);
  focusHeading();
  const { times, interrupted } = await readThrough(display, () => {
    ({ seen, finished } = draft());
    if (!finished) keepDraft(position, { seen: true });
    return !finished;
  });
  finished ??= { times: windows.flatMap((words, at) => words.map((_, word) => (word ? null : times[at]))), cut: seen || interrupted };
  keepDraft(position, { seen: true, finished });
  return finished;
}

/** @param {Sentence} item @param {Markup} heading */
function questionScreen({ question, choices }, heading) {
  // Where choices are numbers themselves, a second number beside each would mislead.
  const byKey = choices.length < 10 && !choices.some((choice) => /^\d+$/.test(choice));
  /** @type {(label: string, key: string, style: string) => Markup} */
  const button = (label, key, style) => html`<button class="jspsych-btn choice ${style}" ${key && html`aria-keyshortcuts="${key}"`}
    ><span translate="no">${label}</span>${key && html`<kbd aria-hidden="true">${key}</kbd>`}</button>`;
  const buttons = choices.length
    ? choices.map((choice, at) => button(choice, byKey ? String(at + 1) : "", "option"))
    : YES_NO.map((answer) => button(solution(answer), wording[`${answer}_key`], ""));
  return html`${heading}<p id="prompt" class="prompt steady" dir="auto" translate="no">${question}</p>
    <div class="jspsych-btn-group-flex replies" role="group" aria-labelledby="prompt">${buttons}</div>`;
}

/** @param {HTMLElement} display @param {Sentence} item @param {Markup} heading @returns {Promise<string>} */
function ask(display, item, heading) {
  display.innerHTML = String(questionScreen(item, heading));
  armGuard();
  focusHeading();
  // One press of the space bar too many must not scroll the question away.
  display.querySelector("h1")?.addEventListener("keydown", (event) => event.key === " " && event.preventDefault());
  const answers = item.choices.length ? item.choices : YES_NO;
  return new Promise((resolve) => {
    display.querySelectorAll(".choice").forEach((button, at) => button.addEventListener("click", () => resolve(answers[at])));
  });
}

listenForShortcuts();
