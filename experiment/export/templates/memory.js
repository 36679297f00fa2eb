// In place of the live page's memory.js, so that reading the pack stores nothing.

/** @type {Map<string, Json>} */
const entries = new Map();

export const recall = (/** @type {string} */ name) => entries.get(name) ?? null;
export const remember = (/** @type {string} */ name, /** @type {Json} */ value) => entries.set(name, value);
export const forget = (/** @type {string} */ name) => entries.delete(name);
export const names = () => [...entries.keys()];
export const token = () => "";
