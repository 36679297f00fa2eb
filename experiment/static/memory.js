// What this browser remembers about one participant, across reloads and tabs.

import { isPreview, query, recruiterId, setup } from "./setup.js";

const prefix = `yoked ${setup.study} ${JSON.stringify([recruiterId, query.preview ?? null])} `;
// Holds whatever the browser's storage refused, so that the study still works until the page closes.
/** @type {Map<string, Json>} */
const fallback = new Map();

function storage() {
  return isPreview ? sessionStorage : localStorage;
}

/** @param {string} name @returns {Json | undefined} */
export function recall(name) {
  if (fallback.has(name)) return fallback.get(name);
  try {
    return JSON.parse(storage().getItem(prefix + name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} name @param {Json} value */
export function remember(name, value) {
  try {
    storage().setItem(prefix + name, JSON.stringify(value));
    fallback.delete(name);
  } catch {
    fallback.set(name, value);
  }
}

export function forget(/** @type {string} */ name) {
  fallback.delete(name);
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

if (!recall("token")) remember("token", newToken());
const firstToken = recall("token");

/** Read afresh, so that two tabs opened in the same instant end up as one participant. */
export function token() {
  return recall("token") ?? firstToken;
}
