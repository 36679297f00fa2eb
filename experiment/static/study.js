// The participant's way through the study.

import { post } from "./api.js";
import { evidence, startWatching } from "./evidence.js";
import { fill, html, trusted } from "./html.js";
import { forget, names } from "./memory.js";
import * as outbox from "./outbox.js";
import { ending, focusButton, message, page, questionnaire, returnSoon, show } from "./screens.js";
import { isPreview, query, setup, storable, wording } from "./setup.js";

const LARGEST_COUNT = 2 ** 31 - 1;
const progress = document.getElementById("progress");
const withdrawButton = document.getElementById("withdraw");
let redirect;
let stopped = false;

function run(timeline) {
  document.getElementById("screen").replaceChildren(); // jsPsych adds to what is there.
  const jsPsych = initJsPsych({ display_element: "screen" });
  return jsPsych.run(timeline).then(() => jsPsych.data.get().last().values()[0]);
}

function send() {
  outbox.flush().catch(stop);
}

const folded = (text) => text.normalize("NFC").toUpperCase().toLowerCase().replace(/[’‘ʼ]/g, "'").trim().replace(/\s+/g, " ");

function questions(when) {
  const open = setup.questions.filter((question) => question.when === when && !outbox.hasAnswer(question.name));
  const save = (name, answer) => {
    outbox.addAnswer(name, answer);
    send();
  };
  return open.length ? [questionnaire(open, save)] : [];
}

function trialNode(task, trials, { position, item, practice }) {
  const peers = trials.filter((trial) => !trial.practice === !practice);
  const count = { number: peers.findIndex((trial) => trial.position === position) + 1, total: peers.length };
  const stage = item.example ? "example" : practice ? "practice" : "trial";
  const heading = html`<h1>${fill(wording[`${stage}_heading`], count)}</h1>`;
  let response = "";
  const ask = {
    ...task.trial(item, heading, { position, practice }),
    on_start: startWatching,
    on_finish: (data) => {
      response = storable(task.response(data), setup.limits.response);
      const { keystrokes, ...seen } = evidence();
      const rt = Math.min(Math.max(Math.round(data.rt), 0), LARGEST_COUNT);
      outbox.addTrial({ position, response, rt_ms: rt, keystrokes: task.typed ? keystrokes : null, ...seen });
      send();
    },
  };
  const verdict = () => {
    const right = practice.accepted.map(folded).includes(folded(response));
    const answer = html`<strong>${task.solution(practice.answer)}</strong>`;
    return String(html`${heading}${task.prompt(item)}
      <div id="feedback" role="status">
        <p class="verdict ${right ? "right" : ""}">${right ? wording.right : wording.wrong}</p>
        <p>${fill(wording.solution, { answer })}</p>
      </div>`);
  };
  const feedback = { ...page(""), stimulus: verdict, on_load: focusButton };
  return {
    timeline: [...(task.before?.(item, heading, { position }) ?? []), ask, ...(stage === "practice" ? [feedback] : [])],
    on_timeline_start: () => (progress.value = (position - 1) / trials.length),
    css_classes: "trial",
    // Asked at the last moment, since another tab may have answered it by then.
    conditional_function: () => !outbox.hasTrial(position),
  };
}

function timeline(task, { trials, instructions }) {
  const open = trials.filter((trial) => !outbox.hasTrial(trial.position));
  const nodes = (practice) => open.filter((trial) => !trial.practice !== practice).map((trial) => trialNode(task, trials, trial));
  const [practice, main] = [nodes(true), nodes(false)];
  return [
    ...questions("before"),
    ...(open.length === trials.length ? [page(trusted(setup.pages[instructions] ?? setup.pages.instructions))] : []),
    ...practice,
    ...(practice.length && main.length ? [page(message(trials[0].item.example ? "after_examples" : "start"))] : []),
    ...main,
    ...questions("after"),
  ];
}

async function takePart() {
  const task = await import(`./tasks/${setup.task}.js`);
  let session = await post("arrive", { query });
  if (session.state === "new") {
    // After a restore from an old backup, leftovers would be filed under another list's items.
    outbox.clear();
    const { response } = await run([page(trusted(setup.pages.consent), [wording.agree, wording.decline])]);
    show(html`<p>${wording.loading}</p>`);
    const decision = { agreed: response === 0, version: setup.consentVersion, automated: Boolean(navigator.webdriver) };
    session = await post("consent", { query, ...decision });
  }
  // The server gives the code only when it holds every trial; otherwise it says which are missing.
  while (session.state === "active" && !stopped) {
    outbox.reconcile(session);
    send();
    progress.hidden = withdrawButton.hidden = false;
    const screens = timeline(task, session);
    if (screens.length) await run(screens);
    if (stopped) return;
    progress.value = 1;
    show(message("saving"));
    await outbox.flush();
    session = await post("finish", { query });
  }
  if (!stopped) end(session);
}

function end(session) {
  clearTimeout(redirect);
  progress.hidden = true;
  withdrawButton.hidden = session.state !== "finished" || isPreview;
  if (["finished", "withdrawn"].includes(session.state)) {
    outbox.clear();
    if (isPreview) names().forEach(forget);
  }
  const url = ending(session);
  if (url) redirect = returnSoon(url);
}

function stop(error) {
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
