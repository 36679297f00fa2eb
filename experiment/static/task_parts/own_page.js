// A trial that runs its own stages, where no plugin of jsPsych's fits.

class OwnPlugin {
  static info = { name: "own-page", version: "1", parameters: {}, data: {} };

  /** @param {HTMLElement} display @param {OwnPage} page */
  trial(display, page) {
    return page.run(display);
  }
}

/** @type {(run: OwnPage["run"], stages: OwnPage["stages"]) => OwnPage} */
export const ownPage = (run, stages) => ({ type: OwnPlugin, run, stages });
