// Steps through instruction pages, and logs each step as a trial.
/* global $ */ /* exported runInstructions */

/** @param {PsiTurkApi} psiTurk @param {string[]} templates @param {() => void} [done] */
function runInstructions(psiTurk, templates, done) {
  let index = 0;
  let shownAt = 0;
  const log = (/** @type {JsonObject} */ details) => psiTurk.recordTrialData({ phase: "INSTRUCTIONS", ...details });
  const leave = (/** @type {string} */ action) =>
    log({ template: templates[index], indexOf: index, action, viewTime: Date.now() - shownAt });

  function show() {
    psiTurk.showPage(templates[index]);
    shownAt = Date.now();
    $(".instructionsnav").on("click", ".continue", forward).on("click", ".previous", back);
  }

  function forward() {
    const last = index === templates.length - 1;
    leave(last ? "FinishInstructions" : "NextPage");
    if (last) return finish();
    index++;
    show();
  }

  function back() {
    if (index === 0) return;
    leave("PrevPage");
    index--;
    show();
  }

  function finish() {
    $(".instructionsnav").off("click", ".continue", forward).off("click", ".previous", back);
    psiTurk.finishInstructions();
    done?.();
  }

  psiTurk.getInstructionIndicator = () => ({
    currently_viewing: { indexOf: index, template: templates[index] },
    instruction_deck: { total_pages: templates.length, templates },
  });
  log({ templates, action: "Begin" });
  if (templates.length) show();
  else finish();
}
