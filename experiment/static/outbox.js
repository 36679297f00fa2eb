// Answers on their way to the server. Each has its own entry in storage, so tabs cannot overwrite one
// another's, and it stays there until the server says that it is stored.

import { hasWithdrawn, post, Withdrawn } from "./api.js";
import { forget, names, recall, remember } from "./memory.js";

const SENT = "sent";
const BATCH = 10;
let sending = Promise.resolve();

const entries = () => names().filter((name) => /^(trial|answer) /.test(name));
const waiting = () => entries().filter((name) => (recall(name) ?? SENT) !== SENT);

export const hasTrial = (/** @type {number} */ position) => recall(`trial ${position}`) !== null;
export const hasAnswer = (/** @type {string} */ question) => recall(`answer ${question}`) !== null;
export const isEmpty = () => waiting().length === 0;

const furthestShown = () => Number(recall("shown"));
/** Whether this trial has been on screen in this browser. Release 1 kept a `look` for each timed picture. */
export const wasShown = (/** @type {number} */ position) => position <= furthestShown() || recall(`look ${position}`) !== null;
export const markShown = (/** @type {number} */ position) => remember("shown", Math.max(position, furthestShown()));

/** The trial after the last that another browser saved, which was presumably left on its screen. */
export function leftElsewhere(/** @type {Session} */ { saved }) {
  const last = Math.max(0, ...saved);
  return last > furthestShown() ? last + 1 : null;
}

/** How far a trial of several stages has got. It is never sent, and goes once the trial is whole. */
export const draftOf = (/** @type {number} */ position) => recall(`draft ${position}`);

/** @param {number} position @param {Json} draft */
export function keepDraft(position, draft) {
  if (!hasWithdrawn() && !hasTrial(position)) remember(`draft ${position}`, draft);
}

export function addTrial(/** @type {JsonObject & { position: number }} */ trial) {
  if (!hasWithdrawn() && !hasTrial(trial.position)) remember(`trial ${trial.position}`, { trial });
  forget(`draft ${trial.position}`);
}

/** @param {string} question @param {string} answer */
export function addAnswer(question, answer) {
  if (!hasWithdrawn() && !hasAnswer(question)) remember(`answer ${question}`, { question, answer });
}

/** Takes the server's word for what it holds. Anything else marked as sent will be asked again. */
export function reconcile(/** @type {Session} */ session) {
  const stored = new Set([...session.saved.map((at) => `trial ${at}`), ...session.answered.map((name) => `answer ${name}`)]);
  for (const name of entries()) if (recall(name) === SENT && !stored.has(name)) forget(name);
  for (const name of stored) remember(name, SENT);
}

export function clear() {
  [...entries(), ...names().filter((name) => /^(look|draft) /.test(name)), "shown"].forEach(forget);
}

/** Kept for good and sent on each return, so that not even a restored backup undoes it. */
export function addWithdrawal() {
  clear(); // First, which makes room in a full storage.
  remember("withdrawal", true);
}

/** Resolves once the server has stored all that was added before the call. */
export function flush() {
  sending = sending.then(send);
  return sending;
}

async function send() {
  if (hasWithdrawn()) throw new Withdrawn();
  for (let batch; (batch = waiting().slice(0, BATCH)).length; ) {
    const values = /** @type {JsonObject[]} */ (batch.map(recall));
    const reply = await post("save", {
      trials: values.filter((value) => value?.trial).map((value) => value.trial),
      answers: Object.fromEntries(values.filter((value) => value?.question).map((value) => [value.question, value.answer])),
    });
    if (reply.state === "withdrawn") throw new Withdrawn();
    for (const name of batch) remember(name, SENT);
  }
}
