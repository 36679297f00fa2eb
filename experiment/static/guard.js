// The guard against double presses, for every screen. A mouse, a finger and a key all end in a click, so
// that is what it stops. It delays nothing and touches no clock, so response times run from the onset.

/** Nobody reads a screen and decides this fast. */
const ANY_PRESS_MS = 300;
/** The same key or spot again is suspect for longer. */
const SAME_PRESS_MS = 450;
const SAME_SPOT_PX = 48;

/** @typedef {{ key: string, x: number, y: number }} Press */
/** @type {Press | undefined} */
let accepted;
let changedAt = -Infinity;
let ignoredAt = -Infinity;
let lastKey = "";

/** Call whenever something new appears under the finger. */
export function armGuard() {
  changedAt = performance.now();
}

/** For a press that makes no click. */
export const isTooSoon = (/** @type {Event} */ event) => event.timeStamp - changedAt < ANY_PRESS_MS;

/** A click that a key made has a count of 0. @returns {Press} */
const pressOf = (/** @type {MouseEvent} */ { detail, clientX, clientY }) =>
  detail ? { key: "", x: clientX, y: clientY } : { key: lastKey, x: 0, y: 0 };

/** By the time of the press itself, since a slow phone may handle it much later. */
function isSlip(/** @type {MouseEvent} */ event) {
  const { key, x, y } = pressOf(event);
  const same = accepted?.key === key && Math.hypot(accepted.x - x, accepted.y - y) < SAME_SPOT_PX;
  return event.timeStamp - changedAt < (same ? SAME_PRESS_MS : ANY_PRESS_MS) || event.timeStamp - ignoredAt < ANY_PRESS_MS;
}

function onClick(/** @type {MouseEvent} */ event) {
  if (!isSlip(event)) {
    accepted = pressOf(event);
    return;
  }
  event.preventDefault();
  event.stopPropagation();
  ignoredAt = performance.now(); // A third press belongs to the second.
}

function onKey(/** @type {KeyboardEvent} */ event) {
  lastKey = event.key;
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

addEventListener("click", onClick, true);
addEventListener("keydown", onKey, true);
// Or the second press would take the focus from the field that is waiting for an answer.
addEventListener("mousedown", (event) => isSlip(event) && event.preventDefault(), true);
// Whoever has typed something means to send it, however soon.
addEventListener("input", () => (changedAt = ignoredAt = -Infinity), true);
