// In place of the live page's memory.js, so that reading the pack stores nothing.

const entries = new Map();

export const recall = (name) => entries.get(name) ?? null;
export const remember = (name, value) => entries.set(name, value);
export const forget = (name) => entries.delete(name);
export const names = () => [...entries.keys()];
export const token = () => "";
