// Requests to the server. Every one is safe to repeat, so each is retried until it gets through.

import { recall, token } from "./memory.js";

const TIMEOUT_MS = 15000;
const LONGEST_PAUSE_MS = 8000;

class Refusal extends Error {}
export class UnknownToken extends Refusal {}
export class Withdrawn extends Error {}

/** Whether they have asked to withdraw, in any tab, whether or not the server has heard of it. */
export const hasWithdrawn = () => Boolean(recall("withdrawal"));

/** @param {string} route @param {object} message @returns {Promise<Session | Ending>} */
export async function post(route, message) {
  for (let pause = 400; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    // Before each attempt, so that a save that was waiting to be retried never goes.
    if (route !== "withdraw" && hasWithdrawn()) throw new Withdrawn();
    try {
      const reply = await attempt(route, message);
      document.getElementById("offline").hidden = true;
      return reply;
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    document.getElementById("offline").hidden = hasWithdrawn(); // It promises that answers will be sent.
    await new Promise((resume) => {
      // The random part keeps a whole crowd from returning at once after a restart.
      setTimeout(resume, pause * (0.5 + Math.random()));
      addEventListener("online", resume, { once: true });
    });
  }
}

/** @param {string} route @param {object} message */
async function attempt(route, message) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(`api/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${token()}` },
      body: JSON.stringify(message),
      signal: abort.signal,
    });
    // A proxy or a Wi-Fi login page can answer in the server's place. Only our own JSON counts.
    const reply = await response.json();
    if (response.ok && reply.state) return reply;
    if ([401, 403].includes(response.status)) throw new UnknownToken(reply.error);
    throw response.status === 400 ? new Refusal(reply.error) : new Error(response.statusText);
  } finally {
    clearTimeout(timer);
  }
}
