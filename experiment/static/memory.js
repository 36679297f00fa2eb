// What this browser remembers about one participant, across reloads and tabs.

import { deleteCookie, readCookie, writeCookie } from "./cookies.js";
import { isPreview, query, recruiterId, resumeToken, setup } from "./setup.js";

const owner = resumeToken === null ? [recruiterId, query.preview ?? null] : { resume: resumeToken.slice(0, 16) };
const prefix = `yoked ${setup.study} ${JSON.stringify(owner)} `;
// A cookie travels with every request, so no answer goes into one. A preview ends with its tab.
const COOKIES = isPreview ? [] : ["token", "withdrawal", "shown"];

// Whatever storage refused. It is copied to the tab's history, which outlasts a reload even without cookies.
/** @type {Map<string, Json>} */
const fallback = new Map(history.state?.[prefix]);
let copying = false;

/** Once for a run of changes, since browsers limit how often the history may be written. */
async function copyToHistory() {
  if (copying) return;
  copying = true;
  await null;
  copying = false;
  try {
    history.replaceState({ [prefix]: [...fallback] }, "");
  } catch {
    // The next change tries again.
  }
}

function storage() {
  return isPreview ? sessionStorage : localStorage;
}

/** @param {string} name @returns {Json | undefined} */
export function recall(name) {
  const refused = (COOKIES.includes(name) ? readCookie(prefix + name) : null) ?? fallback.get(name);
  try {
    return refused ?? JSON.parse(storage().getItem(prefix + name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {Json} value */
export function remember(name, value) {
  try {
    storage().setItem(prefix + name, JSON.stringify(value));
    dropFallback(name);
  } catch {
    fallback.set(name, value);
    copyToHistory();
    if (COOKIES.includes(name)) writeCookie(prefix + name, value);
  }
}

function dropFallback(/** @type {string} */ name) {
  if (fallback.delete(name)) copyToHistory();
  if (COOKIES.includes(name)) deleteCookie(prefix + name);
}

export function forget(/** @type {string} */ name) {
  dropFallback(name);
  try {
    storage().removeItem(prefix + name);
  } catch {
    // Nothing was stored there.
  }
}

export function names() {
  /** @type {string[]} */
  let stored = [];
  try {
    stored = Object.keys(storage()).filter((key) => key.startsWith(prefix));
  } catch {
    // Storage is blocked.
  }
  return [...new Set([...stored.map((key) => key.slice(prefix.length)), ...fallback.keys()])];
}

function newToken() {
  return Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

if (resumeToken === null && !recall("token")) remember("token", newToken());
const firstToken = recall("token");

/** Read afresh, so that two tabs opened in the same instant end up as one participant. */
export function token() {
  return resumeToken ?? recall("token") ?? firstToken;
}
