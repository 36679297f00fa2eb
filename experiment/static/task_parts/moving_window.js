// A text whose words keep their places, while one window of them at a time can be seen.

import { armGuard, isTooSoon } from "../guard.js";
import { html } from "../html.js";
import { focusHeading } from "../screens.js";
import { wording } from "../setup.js";

/** Seven digits, so that the longest text's times are sure to fit in a trial. */
const LONGEST_MS = 9_999_999;

/** A masked word is the word itself, made invisible. @param {string[][]} windows The words of each. */
export function masked(windows, shown = -1) {
  const word = (/** @type {string} */ text, /** @type {number} */ at) => html`${at ? " " : ""}<span class="word"><span>${text}</span></span>`;
  const spans = windows.map((words, at) => html`<span class="window ${at === shown ? "shown" : ""}">${words.map(word)}</span> `);
  return html`<div class="text" dir="${wording.direction === "rtl" ? "rtl" : "auto"}"><p translate="no" aria-live="polite">${spans}</p></div>
    <button type="button" class="pad">${wording.reading_hint}</button>`;
}

/**
 * Resolves to each window's time, from the press that showed it to the press that hid it.
 * @param {HTMLElement} display It holds the `masked` text.
 * @param {() => boolean} begin Called at the first press. If it gives false, nothing is shown and nothing timed.
 * @returns {Promise<{ times: number[], interrupted: boolean }>}
 */
export function readThrough(display, begin) {
  const text = /** @type {HTMLElement} */ (display.querySelector(".text"));
  const windows = /** @type {HTMLElement[]} */ ([...text.querySelectorAll(".window")]);
  const listening = new AbortController();
  const { signal } = listening;
  /** @type {number[]} */
  const presses = [];
  let interrupted = false;

  const interrupt = () => (interrupted ||= presses.length > 0);
  addEventListener("blur", interrupt, { signal });
  document.addEventListener("visibilitychange", interrupt, { signal });
  document.getElementById("withdraw").addEventListener("click", interrupt, { signal });
  const holdLines = layOut(text, signal);

  return new Promise((resolve) => {
    onPress(text, signal, (event) => {
      if (!presses.length && isTooSoon(event)) return;
      const goesOn = presses.length > 0 || begin();
      if (!presses.length) holdLines();
      windows[presses.length - 1]?.classList.remove("shown");
      const next = windows[presses.length];
      presses.push(event.timeStamp);
      if (goesOn && next) return reveal(next, text);
      listening.abort();
      // Lifting this finger makes a click, which must not land on the next screen.
      if (event.type === "pointerdown") addEventListener("pointerup", armGuard, { once: true });
      const times = presses.slice(1).map((end, at) => Math.min(Math.max(Math.round(end - presses[at]), 0), LONGEST_MS));
      resolve({ times, interrupted });
    });
  });
}

/** @param {HTMLElement} text @param {AbortSignal} signal @param {(event: Event) => void} handle */
function onPress(text, signal, handle) {
  const screen = document.getElementById("screen");
  // A withdrawal or an error replaces the screen without ending the trial.
  const isActive = () => text.isConnected && !document.querySelector("dialog[open]");
  let pointed = false;

  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if ((event.code !== "Space" && event.key !== " ") || event.ctrlKey || event.metaKey || event.altKey || !isActive()) return;
    event.preventDefault();
    if (document.activeElement instanceof HTMLButtonElement) focusHeading(); // Or letting go might press it.
    if (!event.repeat) handle(event);
  };
  const onPointer = (/** @type {PointerEvent} */ event) => {
    pointed = event.isPrimary && event.button === 0;
    if (pointed && isActive()) handle(event);
  };
  /** Enter, a switch or a screen reader presses the button with no pointer. */
  const onClick = (/** @type {MouseEvent} */ event) => {
    if (!pointed && !event.detail && isActive()) handle(event);
    pointed = false;
  };
  addEventListener("keydown", onKey, { signal });
  screen.addEventListener("pointerdown", onPointer, { signal });
  screen.addEventListener("click", onClick, { signal });
}

/**
 * Fits the text to the screen until the function that it returns is called. From then on the lines stay as they
 * are, and a screen that gets narrower shows them smaller.
 * @param {HTMLElement} text @param {AbortSignal} signal
 */
function layOut(text, signal) {
  const lines = /** @type {HTMLElement} */ (text.firstElementChild);
  const parts = (/** @type {string} */ selector) => /** @type {HTMLElement[]} */ ([...text.querySelectorAll(selector)]);
  let heldWidth = 0;
  const fit = () => {
    if (heldWidth) lines.style.transform = text.clientWidth + 1 < heldWidth ? `scale(${text.clientWidth / heldWidth})` : "";
    else for (const word of parts(".word").filter((word) => word.offsetWidth > text.clientWidth)) word.classList.add("long");
    const tallest = Math.max(...parts(".window").map((window) => window.offsetHeight));
    text.style.minHeight = `calc(${tallest}px + 1em)`;
    parts(".shown").forEach((window) => reveal(window, text));
  };
  fit();
  addEventListener("resize", fit, { signal });
  return () => {
    heldWidth = lines.getBoundingClientRect().width;
    Object.assign(lines.style, { width: `${heldWidth}px`, fontSize: getComputedStyle(lines).fontSize });
  };
}

/** A long text turns like a page when the window leaves it. @param {HTMLElement} window @param {HTMLElement} text */
function reveal(window, text) {
  window.classList.add("shown");
  const [own, page] = [window.getBoundingClientRect(), text.getBoundingClientRect()];
  if (own.bottom > page.bottom || own.top < page.top) text.scrollTop += own.top - page.top - 4;
}
