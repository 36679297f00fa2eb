// Going back to the recruiter. Pay and credit depend on it, so it happens by itself, after fair warning.

import { fill } from "./html.js";
import { wording } from "./setup.js";

const LEAST_SECONDS = 60;
/** About 100 words a minute, which is half the usual pace. */
const CHARACTERS_PER_SECOND = 10;
/** @type {number | undefined} */
let timer;

export function leavingText(/** @type {number} */ seconds) {
  return fill(wording.leaving, { time: `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}` }).join("");
}

export const readingSeconds = (/** @type {Element} */ page) =>
  LEAST_SECONDS + Math.round(page.textContent.length / CHARACTERS_PER_SECOND);

/** Counts down in the ending's notice. */
export function leaveSoon(/** @type {string} */ url) {
  const deadline = performance.now() + 1000 * readingSeconds(document.getElementById("screen"));
  const tick = () => {
    const left = Math.ceil((deadline - performance.now()) / 1000);
    if (left > 0) {
      document.querySelector("#leaving span")?.replaceChildren(leavingText(left));
    } else {
      stay();
      location.assign(url);
    }
  };
  timer = setInterval(tick, 1000);
  tick();
}

export function stay() {
  clearInterval(timer);
  document.getElementById("leaving")?.remove();
}
