// The participant's way through the study.

import { hasWithdrawn, post, UnknownToken, Withdrawn } from "./api.js";
import { evidence, startWatching } from "./evidence.js";
import { armGuard } from "./guard.js";
import { html } from "./html.js";
import { leaveSoon, stay } from "./leaving.js";
import { forget, names } from "./memory.js";
import * as outbox from "./outbox.js";
import {
  afterPractice, consentPage, endingContent, feedback, focusButton, focusHeading, folded, hasFeedback, instructionsPage,
  leavesByItself, message, page, questionnaire, show, trialHeading,
} from "./screens.js";
import { isPreview, query, resumeToken, setup, storable, wording } from "./setup.js";
import { watchFit } from "./turning.js";

const LARGEST_COUNT = 2 ** 31 - 1;
const progress = document.getElementById("progress");
const dialog = document.getElementById("withdraw-dialog");
const withdrawButton = document.getElementById("withdraw");
/** @type {Ending | undefined} */
let ending;
let stopped = false;
let withdrawing = false;

function run(/** @type {Timeline} */ timeline) {
  document.getElementById("screen").replaceChildren(); // jsPsych adds to what is there.
  const jsPsych = initJsPsych({
    display_element: "screen",
    on_trial_start: () => {
      armGuard();
      scrollTo(0, 0);
    },
  });
  return jsPsych.run(timeline).then(() => jsPsych.data.get().last().values()[0]);
}

function send() {
  outbox.flush().catch(stop);
}

function questions(/** @type {Question["when"]} */ when) {
  const open = setup.questions.filter((question) => question.when === when && !outbox.hasAnswer(question.name));
  /** @type {typeof outbox.addAnswer} */
  const save = (name, answer) => {
    outbox.addAnswer(name, answer);
    send();
  };
  return open.length ? [questionnaire(open, save)] : [];
}

/** @param {TaskScreen} task @param {Trial[]} trials @param {Trial} trial @param {boolean} shownElsewhere */
function trialNode(task, trials, trial, shownElsewhere) {
  const { position, item, practice } = trial;
  const heading = trialHeading(trials, trial);
  let response = "";
  const ask = {
    ...task.trial(item, heading, trial),
    on_start: () => {
      startWatching(shownElsewhere || outbox.wasShown(position));
      outbox.markShown(position); // Before it is painted, so that no reload comes between.
    },
    on_finish: (/** @type {TrialData} */ data) => {
      response = storable(task.response(data), setup.limits.response);
      const { keystrokes, ...seen } = evidence();
      const rt = Math.min(Math.max(Math.round(data.rt), 0), LARGEST_COUNT);
      const detail = task.detail?.(data); // JSON leaves it out when it is undefined.
      outbox.addTrial({ position, response, rt_ms: rt, detail, keystrokes: task.typed ? keystrokes : null, ...seen });
      send();
    },
  };
  const comparable = task.comparable ?? folded;
  const isRight = () => (practice?.accepted ?? []).map(comparable).includes(comparable(response));
  const verdict = { ...page(""), stimulus: () => String(feedback(task, trial, heading, isRight())), on_load: focusButton };
  return {
    timeline: [...(task.before?.(item, heading, trial) ?? []), ask, ...(hasFeedback(trial) ? [verdict] : [])],
    on_timeline_start: () => (progress.value = (position - 1) / trials.length),
    css_classes: "trial",
    // Asked at the last moment, since another tab may have answered it by then.
    conditional_function: () => !outbox.hasTrial(position),
  };
}

/** @param {TaskScreen} task @param {Session} session */
function timeline(task, session) {
  const { trials, instructions } = session;
  const left = outbox.leftElsewhere(session);
  const open = trials.filter((trial) => !outbox.hasTrial(trial.position));
  const nodes = (/** @type {boolean} */ practice) =>
    open.filter((trial) => !trial.practice !== practice).map((trial) => trialNode(task, trials, trial, trial.position === left));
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
  // The server takes a token that it does not know for a newcomer's.
  if (resumeToken !== null && !["active", "finished", "withdrawn"].includes(session.state)) return end({ state: "bad_resume" });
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
  ending = session;
  stay();
  progress.hidden = true;
  withdrawButton.hidden = session.state !== "finished" || isPreview;
  if (["finished", "withdrawn"].includes(session.state)) {
    outbox.clear();
    if (isPreview) names().forEach(forget);
  }
  show(endingContent(session));
  document.getElementById("stay")?.addEventListener("click", () => {
    stay();
    armGuard();
    focusHeading();
  });
  if (session.return_url && leavesByItself(session) && !dialog.open) leaveSoon(session.return_url);
}

function fail(/** @type {unknown} */ error) {
  console.error(error);
  end({ state: error instanceof UnknownToken && resumeToken !== null ? "bad_resume" : "error" });
}

function stop(/** @type {unknown} */ error) {
  if (error instanceof Withdrawn) return withdraw();
  if (stopped) return;
  stopped = true;
  fail(error);
}

/** Asked for here, in another tab or on an earlier visit; or else the server has said that it happened. */
async function withdraw() {
  if (withdrawing) return;
  withdrawing = stopped = true;
  dialog.close("");
  outbox.clear();
  document.getElementById("offline").hidden = true;
  end({ ...ending, state: "withdrawing", return_url: ending?.code && ending.return_url });
  try {
    end(await (hasWithdrawn() ? post("withdraw", {}) : post("arrive", { query })));
  } catch (error) {
    // A backup from before they began holds nothing of theirs. But a replaced link's record is still there.
    if (error instanceof UnknownToken && resumeToken === null) end({ state: "withdrawn" });
    else fail(error);
  }
}

withdrawButton.addEventListener("click", () => {
  stay();
  dialog.returnValue = "";
  dialog.showModal();
  armGuard();
});
// Not on `close`, which comes a moment later: too late for a tab that is being shut.
dialog.addEventListener("submit", ({ submitter }) => {
  armGuard();
  if (submitter?.getAttribute("value") !== "withdraw") return;
  outbox.addWithdrawal();
  withdraw();
});
// A cookie that another tab has set raises no event, so look on coming back as well.
for (const type of ["storage", "focus"]) addEventListener(type, () => hasWithdrawn() && withdraw());
// Pasting a resume link over the study's address loads nothing by itself.
addEventListener("hashchange", () => location.reload());
addEventListener("beforeunload", (event) => (outbox.isEmpty() && ending?.state !== "withdrawing") || event.preventDefault());
document.getElementById("preview").hidden = !isPreview;
watchFit();
takePart().catch(stop);
