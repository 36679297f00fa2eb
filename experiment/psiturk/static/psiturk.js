// The PsiTurk object that tasks expect. The server sends it as one script with outbox.js and instructions.js.
/* global $, _, Backbone, Outbox, fromTask, persistently, runInstructions, showNotice */

const SERVER_FIELDS = ["id", "workerId", "assignmentId", "hitId", "currenttrial", "data", "eventdata", "questiondata"];
const PATIENCE_MS = 8000; // How long a save may take before the task's own error callback hears of it.
const RESIZE_DELAY_MS = 200;

/** Tasks read their record, and old ones their pages, on the line after they ask for it. */
function getNow(/** @type {string} */ url) {
  for (let attempt = 0; attempt < 3; attempt++) {
    const request = new XMLHttpRequest();
    try {
      request.open("GET", url, false);
      request.send();
      if (request.status < 500) return request;
    } catch {}
  }
  return { status: 0, responseText: "" };
}

/** The stored record, with whatever this browser had not yet managed to send. */
function loadRecord(/** @type {string} */ url, /** @type {PsiTurkEntry[]} */ unsent, /** @type {PsiTurkRecord} */ defaults) {
  const reply = getNow(url);
  if (reply.status === 403) showNotice("stranger");
  /** @type {PsiTurkRecord} */
  const record = { ...defaults, ...(reply.status === 200 ? JSON.parse(reply.responseText) : {}) };
  const identity = (/** @type {JsonObject} */ trial) => `${trial.current_trial} ${trial.dateTime}`;
  const trials = new Map(record.data.map((trial) => [identity(trial), trial]));
  const events = new Map(record.eventdata.map((event) => [JSON.stringify(event), event]));
  for (const { kind, value } of unsent) {
    if (kind === "question") Object.assign(record.questiondata, value);
    else if (kind === "field") Object.assign(record, value);
    else if (kind === "event") events.set(JSON.stringify(value), value);
    else if (kind !== "fault") trials.set(identity(value), value);
  }
  const currenttrial = Math.max(record.currenttrial, trials.size);
  return { ...record, currenttrial, data: [...trials.values()], eventdata: [...events.values()] };
}

/** @this {PsiTurkApi} @param {string} uniqueId @param {string} adServerLoc @returns {PsiTurkApi | void} */
window.PsiTurk = function PsiTurk(uniqueId, adServerLoc, mode = "live") {
  if (!new.target) return Reflect.construct(PsiTurk, [uniqueId, adServerLoc, mode]);
  const self = this;
  const url = `/sync/${encodeURIComponent(uniqueId)}`;
  const outbox = new Outbox(url, ({ kind, value }, status) => {
    console.error(`The server refused this ${kind}: it is too large or too deeply nested.`, value);
    if (value.eventtype !== "refused") logEvent("refused", [kind, value.current_trial ?? null, status]);
  });
  const defaults = {
    id: uniqueId,
    condition: window.condition ?? 0,
    counterbalance: window.counterbalance ?? 0,
    currenttrial: 0,
    bonus: 0,
    data: [],
    eventdata: [],
    questiondata: {},
  };
  /** @type {Backbone.Model} Tasks may add any field. */
  const taskdata = (self.taskdata = new Backbone.Model(loadRecord(url, outbox.adopt(), defaults)));
  Object.assign(taskdata, { url });

  // Each part of the record as it was last queued, so that only changes are sent.
  const queued = { trial: new Map(), event: new Map(), question: new Map(), field: new Map() };

  /** @type {(kind: keyof typeof queued, key: unknown, value: unknown, add?: Outbox["add"]) => void} */
  function queueIfChanged(kind, key, value, add = outbox.add.bind(outbox)) {
    const json = JSON.stringify(value);
    const before = queued[kind].get(key);
    if (json === before) return;
    queued[kind].set(key, json);
    add(kind === "trial" && before ? "amendment" : kind, json);
  }

  /** Tasks hold the live record, and may have changed any of it. @param {Outbox["add"]} [add] */
  function queueChanges(add) {
    for (const trial of self.getTrialData()) {
      queueIfChanged("trial", trial, _.isObject(trial) && !Array.isArray(trial) ? trial : { trialdata: trial }, add);
    }
    for (const event of self.getEventData()) {
      if (!queued.event.has(event)) queueIfChanged("event", event, event, add);
    }
    for (const [key, value] of Object.entries(self.getQuestionData())) {
      queueIfChanged("question", key, { [key]: value }, add);
    }
    for (const [key, value] of Object.entries(taskdata.attributes)) {
      if (!SERVER_FIELDS.includes(key)) queueIfChanged("field", key, { [key]: value }, add);
    }
  }

  function saveAll() {
    queueChanges();
    return outbox.stored();
  }

  /** @param {string} eventtype @param {Json} value */
  function logEvent(eventtype, value) {
    const timestamp = Date.now();
    const events = self.getEventData();
    const interval = events.length ? timestamp - events[events.length - 1].timestamp : 0;
    const event = { eventtype, value, timestamp, interval };
    events.push(event);
    queueIfChanged("event", event, event);
  }

  self.getTrialData = () => taskdata.get("data");
  self.getEventData = () => taskdata.get("eventdata");
  self.getQuestionData = () => taskdata.get("questiondata");

  self.recordTrialData = (trialdata) => {
    const trial = { uniqueid: uniqueId, current_trial: taskdata.get("currenttrial"), dateTime: Date.now(), trialdata };
    self.getTrialData().push(trial);
    taskdata.set("currenttrial", trial.current_trial + 1);
    queueIfChanged("trial", trial, trial);
  };

  self.recordUnstructuredData = (key, value) => {
    self.getQuestionData()[key] = value;
    queued.question.delete(String(key)); // Another tab may have given another answer since.
    queueIfChanged("question", String(key), { [key]: value });
  };

  self.saveData = (options) => {
    const { success, error } = options ?? {};
    let gaveUp = false;
    const giveUp = () => {
      gaveUp = true;
      error?.(taskdata, { status: 0, statusText: "timeout" }, options);
    };
    const timer = error && setTimeout(giveUp, PATIENCE_MS);
    saveAll().then(() => {
      clearTimeout(timer);
      if (!gaveUp) success?.(taskdata, { status: "user data saved" }, options);
    });
  };

  taskdata.sync = (method, model, options) => {
    if (method === "read") return Backbone.sync(method, model, options);
    const saved = $.Deferred().done(() => options.success?.({}));
    saveAll().then(() => saved.resolve({}));
    return saved.promise();
  };

  self.pages = {};
  const requested = new Set();

  self.preloadPages = (names) =>
    Promise.all(
      names.map(async (name) => {
        requested.add(name);
        const reply = await fromTask(name);
        if (!reply.ok) throw new Error(`Cannot load the page ${name}: HTTP ${reply.status}.`);
        self.pages[name] = reply.text;
      }),
    );

  /** @type {HTMLImageElement[]} Held, so that the browser keeps them decoded. */
  const images = [];
  self.preloadImages = (urls) => {
    for (const src of [urls].flat()) images.push(Object.assign(new Image(), { src }));
  };

  self.getPage = (name) => {
    // Tasks written for psiTurk 2 do not wait for preloadPages.
    if (!(name in self.pages) && requested.has(name)) {
      const reply = getNow(name);
      if (reply.status === 200) self.pages[name] = reply.responseText;
    }
    if (!(name in self.pages)) throw new Error(`The page ${name} has not been preloaded.`);
    return self.pages[name];
  };

  self.showPage = (name) => void $("body").html(self.getPage(name));
  self.doInstructions = (pages, done) => runInstructions(self, pages, done);
  self.getInstructionIndicator = () => undefined;
  self.finishInstructions = () => self.startTask();

  let quitting = false;
  const identified = () => new URLSearchParams({ uniqueId });

  self.startTask = () => {
    saveAll();
    persistently("/inexp", { method: "POST", body: identified() });
    if (mode === "debug") return;
    $(window).off("beforeunload.psiturk").on("beforeunload.psiturk", () => {
      quitting = true;
      saveAll();
      return "You have not finished yet.";
    });
  };

  self.teardownTask = () => {
    quitting = false;
    $(window).off("beforeunload");
  };

  self.computeBonus = async (address, callback) => {
    await saveAll();
    const target = new URL(address, location.href);
    target.searchParams.set("uniqueId", uniqueId);
    const reply = await fromTask(target);
    if (!reply.ok) {
      // Tasks finish in the callback, so it runs all the same, and the researcher sees a flag.
      console.error(`${address} failed: HTTP ${reply.status}.`);
      outbox.add("fault", JSON.stringify({ route: target.pathname }));
      await outbox.stored();
    }
    let result = reply.text;
    try {
      result = JSON.parse(result);
    } catch {}
    callback?.(result);
  };

  self.completeHIT = async () => {
    outbox.adopt();
    do await saveAll();
    while (outbox.queue.size);
    await persistently("/health"); // Leaving while offline would strand the participant on an error page.
    self.teardownTask();
    const target = new URL(adServerLoc, location.href);
    target.searchParams.set("uniqueId", uniqueId);
    target.searchParams.set("mode", mode);
    location.assign(target);
  };

  queueChanges(() => {}); // All of this is stored or queued already.
  taskdata.set({ useragent: navigator.userAgent, mode });

  const logSize = () => logEvent("window_resize", [innerWidth, innerHeight]);
  logEvent("initialized", null);
  logSize();
  addEventListener("resize", _.debounce(logSize, RESIZE_DELAY_MS));
  addEventListener("focus", () => logEvent("focus", "on"));
  addEventListener("blur", () => logEvent("focus", "off"));
  addEventListener("pagehide", () => {
    queueChanges();
    outbox.sendWhileLeaving();
    if (quitting) navigator.sendBeacon("/quitter", identified());
  });
};
