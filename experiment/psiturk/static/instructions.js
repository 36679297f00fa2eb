// Steps through instruction pages, and logs each step as a trial.

function runInstructions(psiTurk, templates, done) {
  let index = 0;
  let shownAt;
  const log = (details) => psiTurk.recordTrialData({ phase: "INSTRUCTIONS", ...details });
  const leave = (action) => log({ template: templates[index], indexOf: index, action, viewTime: Date.now() - shownAt });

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
