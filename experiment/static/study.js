// The participant's way through the study.

import { post } from "./api.js";
import { evidence, startWatching } from "./evidence.js";
import { html } from "./html.js";
import { forget, names } from "./memory.js";
import * as outbox from "./outbox.js";
import {
  afterPractice, consentPage, endingContent, feedback, focusButton, instructionsPage, message, page, questionnaire,
  returnSoon, show, trialHeading,
} from "./screens.js";
import { isPreview, query, setup, storable, wording } from "./setup.js";

const LARGEST_COUNT = 2 ** 31 - 1;
const progress = document.getElementById("progress");
const withdrawButton = document.getElementById("withdraw");
/** @type {number | undefined} */
let redirect;
let stopped = false;

function run(/** @type {Timeline} */ timeline) {
  document.getElementById("screen").replaceChildren(); // jsPsych adds to what is there.
  const jsPsych = initJsPsych({ display_element: "screen" });
  return jsPsych.run(timeline).then(() => jsPsych.data.get().last().values()[0]);
}

function send() {
  outbox.flush().catch(stop);
}

const folded = (/** @type {string} */ text) =>
  text.normalize("NFC").toUpperCase().toLowerCase().replace(/[’‘ʼ]/g, "'").trim().replace(/\s+/g, " ");

function questions(/** @type {Question["when"]} */ when) {
  const open = setup.questions.filter((question) => question.when === when && !outbox.hasAnswer(question.name));
  /** @type {typeof outbox.addAnswer} */
  const save = (name, answer) => {
    outbox.addAnswer(name, answer);
    send();
  };
  return open.length ? [questionnaire(open, save)] : [];
}

/** @param {TaskScreen} task @param {Trial[]} trials @param {Trial} trial */
function trialNode(task, trials, trial) {
  const { position, item, practice } = trial;
  const heading = trialHeading(trials, trial);
  let response = "";
  const ask = {
    ...task.trial(item, heading, trial),
    on_start: startWatching,
    on_finish: (/** @type {TrialData} */ data) => {
      response = storable(task.response(data), setup.limits.response);
      const { keystrokes, ...seen } = evidence();
      const rt = Math.min(Math.max(Math.round(data.rt), 0), LARGEST_COUNT);
      const detail = task.detail?.(data); // JSON leaves it out when it is undefined.
      outbox.addTrial({ position, response, rt_ms: rt, detail, keystrokes: task.typed ? keystrokes : null, ...seen });
      send();
    },
  };
  const isRight = () => (practice?.accepted ?? []).map(folded).includes(folded(response));
  const verdict = { ...page(""), stimulus: () => String(feedback(task, trial, heading, isRight())), on_load: focusButton };
  return {
    timeline: [...(task.before?.(item, heading, trial) ?? []), ask, ...(practice && !item.example ? [verdict] : [])],
    on_timeline_start: () => (progress.value = (position - 1) / trials.length),
    css_classes: "trial",
    // Asked at the last moment, since another tab may have answered it by then.
    conditional_function: () => !outbox.hasTrial(position),
  };
}

/** @param {TaskScreen} task @param {Session} session */
function timeline(task, { trials, instructions }) {
  const open = trials.filter((trial) => !outbox.hasTrial(trial.position));
  const nodes = (/** @type {boolean} */ practice) =>
    open.filter((trial) => !trial.practice !== practice).map((trial) => trialNode(task, trials, trial));
  const [practice, main] = [nodes(true), nodes(false)];
  return [
    ...questions("before"),
    ...(open.length === trials.length ? [instructionsPage(instructions)] : []),
    ...practice,
    ...(practice.length && main.length ? [afterPractice(trials)] : []),
    ...main,
    ...questions("after"),
  ];
}

async function takePart() {
  const task = /** @type {TaskScreen} */ (await import(`./tasks/${setup.task}.js`));
  let session = await post("arrive", { query });
  if (session.state === "new") {
    // After a restore from an old backup, leftovers would be filed under another list's items.
    outbox.clear();
    const { response } = await run([consentPage()]);
    show(html`<p>${wording.loading}</p>`);
    const decision = { agreed: response === 0, version: setup.consentVersion, automated: Boolean(navigator.webdriver) };
    session = await post("consent", { query, ...decision });
  }
  // The server gives the code only when it holds every trial; otherwise it says which are missing.
  while (session.state === "active" && !stopped) {
    const active = /** @type {Session} */ (session);
    outbox.reconcile(active);
    send();
    progress.hidden = withdrawButton.hidden = false;
    const screens = timeline(task, active);
    if (screens.length) await run(screens);
    if (stopped) return;
    progress.value = 1;
    show(message("saving"));
    await outbox.flush();
    session = await post("finish", { query });
  }
  if (!stopped) end(session);
}

function end(/** @type {Ending} */ session) {
  clearTimeout(redirect);
  progress.hidden = true;
  withdrawButton.hidden = session.state !== "finished" || isPreview;
  if (["finished", "withdrawn"].includes(session.state)) {
    outbox.clear();
    if (isPreview) names().forEach(forget);
  }
  show(endingContent(session));
  if (session.return_url) redirect = returnSoon(session.return_url);
}

function stop(/** @type {unknown} */ error) {
  if (stopped) return;
  stopped = true;
  if (!(error instanceof outbox.Withdrawn)) console.error(error);
  end({ state: error instanceof outbox.Withdrawn ? "withdrawn" : "error" });
}

const dialog = document.getElementById("withdraw-dialog");
withdrawButton.addEventListener("click", () => {
  dialog.returnValue = "";
  dialog.showModal();
});
dialog.addEventListener("close", () => {
  if (dialog.returnValue !== "withdraw") return;
  stopped = true;
  clearTimeout(redirect);
  show(html`<p>${wording.loading}</p>`);
  post("withdraw", {}).then(end, () => end({ state: "error" }));
});
// A held key must not answer one screen after another.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);
addEventListener("beforeunload", (event) => outbox.isEmpty() || event.preventDefault());
document.getElementById("preview").hidden = !isPreview;
takePart().catch(stop);
