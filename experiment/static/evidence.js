// What the participant did during a trial, for the quality flags.

let seen = { keystrokes: 0, pasted: false, left_tab: false, reloaded: false };

/** @param {boolean} reloaded Whether the trial has been shown before, so that its time will be too short. */
export function startWatching(reloaded) {
  seen = { keystrokes: 0, pasted: false, left_tab: document.hidden, reloaded };
}

export const evidence = () => ({ ...seen });

/** For a timed stimulus that was shown before a reload, or in another tab. */
export function noteInterruption() {
  seen.left_tab = true;
}

/** @type {<K extends keyof WindowEventMap>(type: K, handler: (event: WindowEventMap[K]) => void) => void} */
const onText = (type, handler) =>
  addEventListener(type, (event) => /** @type {HTMLInputElement} */ (event.target).type === "text" && handler(event), true);

onText("keydown", (event) => (seen.keystrokes += event.isTrusted && event.key !== "Enter" ? 1 : 0));
// Phone keyboards and input methods often compose words without key events.
onText("compositionupdate", (event) => (seen.keystrokes += event.isTrusted ? 1 : 0));
onText("paste", () => (seen.pasted = true));
onText("drop", () => (seen.pasted = true));
addEventListener("blur", () => (seen.left_tab = true));
document.addEventListener("visibilitychange", () => (seen.left_tab ||= document.hidden));
