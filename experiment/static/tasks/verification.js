// True or false of this scene? Also the labelled examples of a made-up word, and the display limit.

import { noteInterruption } from "../evidence.js";
import { fill, html } from "../html.js";
import { addLook, hasLooked } from "../outbox.js";
import { focusButton, focusHeading, page } from "../screens.js";
import { wording } from "../setup.js";
import { picture } from "./scene.js";

const ANSWERS = ["true", "false"];
// Nobody can judge a picture faster than this, so an earlier press is a double tap on the screen before.
const SLIP_MS = 200;

export const typed = false;
export const solution = (answer) => wording[`${answer}_label`];
export const response = (data) => (data.example ? "" : ANSWERS[data.response]);

const sentence = (item) => html`<p id="prompt" class="prompt" translate="no">${item.sentence}</p>`;
const frame = (content) => html`<div id="frame" class="frame">${content}</div>`;
const aside = (text) => html`<p class="muted">${text}</p>`;

export const prompt = (item) => html`${sentence(item)}${frame(picture(item.scene))}`;

/** Under a display limit, the sentence is read first and the participant calls up the picture. */
export function before(item, heading, { position }) {
  if (!item.display_ms || item.example) return [];
  const ready = page(html`${heading}${sentence(item)}${frame(aside(wording.picture_soon))}`, [wording.show_picture]);
  const onLoad = () => {
    focusButton().setAttribute("aria-describedby", "prompt");
    ignoreSlips();
  };
  return [{ timeline: [{ ...ready, on_load: onLoad }], conditional_function: () => !hasLooked(position) }];
}

export function trial(item, heading, { position, practice }) {
  return item.example ? example(item, heading, practice.answer) : question(item, heading, position);
}

function example(item, heading, answer) {
  const label = fill(wording.example_label, { answer: html`<strong>${solution(answer)}</strong>` });
  const onLoad = () => {
    focusButton().setAttribute("aria-describedby", "prompt label");
    ignoreSlips();
  };
  return { ...page(html`${heading}${prompt(item)}<p id="label" class="label">${label}</p>`), data: { example: true }, on_load: onLoad };
}

function question(item, heading, position) {
  const keys = ANSWERS.map((answer) => wording[`${answer}_key`]);
  return {
    ...page("", ANSWERS.map(solution)),
    stimulus: () => {
      const spent = item.display_ms && hasLooked(position);
      return String(html`${heading}${sentence(item)}${frame(spent ? aside(wording.picture_gone) : picture(item.scene))}`);
    },
    button_html: (choice, at) =>
      String(html`<button class="jspsych-btn choice" aria-keyshortcuts="${keys[at]}">${choice}<kbd aria-hidden="true">${keys[at]}</kbd></button>`),
    on_load: () => {
      focusHeading();
      ignoreSlips();
      if (item.display_ms) limitDisplay(item.display_ms, position);
    },
  };
}

/** The look is remembered before it is painted, so neither a reload nor another tab gives a second. */
function limitDisplay(milliseconds, position) {
  if (hasLooked(position)) return noteInterruption();
  addLook(position);
  const shown = document.getElementById("frame");
  requestAnimationFrame(() => setTimeout(() => (shown.innerHTML = aside(wording.picture_gone)), milliseconds));
}

function ignoreSlips() {
  const buttons = document.querySelectorAll("#screen .jspsych-btn");
  for (const button of buttons) button.ariaDisabled = "true";
  setTimeout(() => buttons.forEach((button) => (button.ariaDisabled = null)), SLIP_MS);
}

addEventListener("click", (event) => event.target.closest?.('#screen [aria-disabled="true"]') && event.stopPropagation(), true);
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  // By its place as well, for keyboards that type another alphabet.
  const key = /^[\x20-\x7e]$/.test(event.key) ? [event.key] : [event.key, event.code?.replace(/^Key/, "")];
  const pressed = (button) => key.some((name) => name?.toLowerCase() === button.ariaKeyShortcuts.toLowerCase());
  [...document.querySelectorAll("#screen .choice")].find(pressed)?.click();
});
