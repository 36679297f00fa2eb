// Entries wait here, and in local storage, until the server says that it has stored them.
/* exported Outbox, fromTask */

const BATCH_CHARACTERS = 500000;
const MAX_ENTRY_BYTES = 8 * 2 ** 20 - 100;
const KEEPALIVE_CHARACTERS = 15000; // Browsers allow 64 KiB in all to requests that outlive their page.
const SEND_DELAY_MS = 500;
const REQUEST_TIMEOUT_MS = 60000;
const PASSING = [0, 408, 429, 502, 503, 504]; // The connection, a proxy or the store, and not the route itself.
const TASK_RETRIES = 3;
const MESSAGES = {
  offline: "Your answers cannot be saved just now. Please keep this window open; it will keep trying.",
  stranger: "Your answers cannot be saved. Please allow cookies for this site, and contact the researcher.",
};

function showNotice(/** @type {keyof typeof MESSAGES | null} */ name) {
  document.getElementById("psiturk-notice")?.remove();
  if (!name) return;
  const notice = document.createElement("div");
  notice.id = "psiturk-notice";
  notice.setAttribute("role", "alert");
  notice.textContent = window.psiturkMessages?.[name] ?? MESSAGES[name];
  notice.style.cssText =
    "position:fixed;inset:auto 0 0;z-index:2147483647;padding:.6em;text-align:center;" +
    "background:#fff3cd;color:#332701;font:16px sans-serif;pointer-events:none";
  document.documentElement.append(notice); // Tasks replace the whole body.
}

/** One request. Its status is 0 if no answer came. */
async function attempt(/** @type {string | URL} */ url, /** @type {RequestInit} */ options = {}) {
  const size = typeof options.body === "string" ? options.body.length : 0;
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), REQUEST_TIMEOUT_MS * (1 + size / 1e6));
  try {
    const reply = await fetch(url, { ...options, signal: abort.signal });
    return { ok: reply.ok, status: reply.status, text: await reply.text() };
  } catch {
    return { ok: false, status: 0, text: "" };
  } finally {
    clearTimeout(timer);
  }
}

/** Fetches until the server gives an answer that asking again would not change. */
async function persistently(/** @type {string | URL} */ url, /** @type {RequestInit} */ options = {}) {
  for (let failures = 0; ; failures++) {
    const reply = await attempt(url, options);
    if (reply.status < 500 && !PASSING.includes(reply.status)) {
      if (failures) showNotice(null);
      return reply;
    }
    if (failures) showNotice("offline");
    await backOff(failures);
  }
}

/** For what custom.py may answer. It waits out any outage, but not a route that fails on a healthy server. */
async function fromTask(/** @type {string | URL} */ url) {
  for (let failures = 0; ; failures++) {
    const reply = await attempt(url);
    if (!PASSING.includes(reply.status) || failures === TASK_RETRIES) return reply;
    await backOff(failures);
    await persistently("/health");
  }
}

const backOff = (/** @type {number} */ failures) => pause(Math.min(5000, 250 * 2 ** failures) * (0.5 + Math.random()));
const pause = (/** @type {number} */ milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Local storage may be full or forbidden; the queue in memory works without it. */
function withStorage(/** @type {(storage: Storage) => void} */ use) {
  try {
    use(localStorage);
  } catch {}
}

class Outbox {
  /** @param {string} url @param {(entry: PsiTurkEntry, status: number) => void} onRefused */
  constructor(url, onRefused) {
    this.url = `${url}/entries`;
    this.onRefused = onRefused;
    this.prefix = `yoked:${url}:`;
    this.tab = Math.random().toString(36).slice(2);
    this.count = 0;
    /** @type {Map<string, string>} JSON text by id. */
    this.queue = new Map();
    /** @type {{ last: string, resolve: (value?: unknown) => void }[]} */
    this.waiting = [];
    this.sending = false;
    /** @type {number | undefined} */
    this.timer = undefined;
  }

  /** @param {string} kind @param {string} json */
  add(kind, json) {
    const id = `${Date.now()}-${String(this.count++).padStart(9, "0")}-${this.tab}`;
    const text = `{"id":"${id}","kind":"${kind}","value":${json}}`;
    this.queue.set(id, text);
    withStorage((storage) => storage.setItem(this.prefix + id, text));
    this.timer ??= setTimeout(() => this.send(), SEND_DELAY_MS);
  }

  /** Takes on what an earlier page or another tab has left unsent, and returns all unsent entries. */
  adopt() {
    withStorage((storage) => {
      for (const key of Object.keys(storage).filter((key) => key.startsWith(this.prefix)).sort()) {
        const text = storage.getItem(key);
        if (text) this.queue.set(key.slice(this.prefix.length), text);
      }
    });
    return [...this.queue.values()].map((text) => JSON.parse(text));
  }

  /** Resolves once everything added so far has been dealt with. */
  stored() {
    if (!this.queue.size) return Promise.resolve();
    const done = new Promise((resolve) => this.waiting.push({ last: [...this.queue.keys()][this.queue.size - 1], resolve }));
    this.send();
    return done;
  }

  /** A last try as the page closes. The entries stay queued, since nobody will hear the reply. */
  sendWhileLeaving() {
    const batch = this.batch(KEEPALIVE_CHARACTERS);
    if (batch.length) fetch(this.url, { ...this.request(batch), keepalive: true }).catch(() => {});
  }

  batch(/** @type {number} */ characters) {
    const ids = [];
    for (const [id, text] of this.queue) {
      characters -= text.length;
      if (characters < 0 && ids.length) break;
      ids.push(id);
    }
    return ids;
  }

  request(/** @type {string[]} */ ids) {
    const body = `{"entries":[${ids.map((id) => this.queue.get(id)).join(",")}]}`;
    return { method: "POST", headers: { "Content-Type": "application/json" }, body };
  }

  async send() {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.sending) return;
    this.sending = true;
    let singly = 0; // After a refusal, this many go one by one, so that one bad entry costs no others.
    while (this.queue.size) {
      const ids = this.batch(singly-- > 0 ? 0 : BATCH_CHARACTERS);
      const request = this.request(ids);
      const tooLarge = new Blob([request.body]).size > MAX_ENTRY_BYTES;
      const { status, text } = tooLarge ? { status: 413, text: "" } : await persistently(this.url, request);
      if (status === 400 || status === 413) {
        if (ids.length > 1) {
          singly = ids.length;
          continue;
        }
        this.onRefused(JSON.parse(/** @type {string} */ (this.queue.get(ids[0]))), status);
      } else if (status !== 410 && !text.includes("user data saved")) {
        // A missing cookie, or a Wi-Fi login page answering in the server's place.
        showNotice(status === 403 ? "stranger" : "offline");
        await pause(3000);
        continue;
      }
      showNotice(null);
      this.forget(ids);
    }
    this.sending = false;
  }

  forget(/** @type {string[]} */ ids) {
    for (const id of ids) {
      this.queue.delete(id);
      withStorage((storage) => storage.removeItem(this.prefix + id));
    }
    const done = this.waiting.filter(({ last }) => !this.queue.has(last));
    this.waiting = this.waiting.filter(({ last }) => this.queue.has(last));
    for (const { resolve } of done) resolve();
  }
}
