// The contract for a task's screen. `make lint` holds every file in tasks/ to it; their helpers go in task_parts/.

/** What tasks/NAME.js exports. `I` is its item; `R` and `D` are what it reads of jsPsych's record of the trial. */
interface TaskScreen<I extends Item = Item, R extends TrialData = TrialData, D extends TrialData = TrialData> {
  /** Whether answers are typed. If so, keystrokes are counted, and the ethics pack shows a trial left blank. */
  typed: boolean;
  /** The item with no means of answering, for feedback and for the ethics pack's list of items. */
  prompt: (item: I) => Markup;
  /** Untimed pages that lead up to the trial. The ethics pack takes any to mean a limit of `display_ms`. */
  before?: (item: I, heading: Markup, place: Place) => { timeline: Page[]; conditional_function?: () => boolean }[];
  /** The timed page that takes the answer. study.js sets its `on_start` and `on_finish`. */
  trial: (item: I, heading: Markup, place: Place) => OwnPage | (Page & { on_start?: never; on_finish?: never });
  /** The answer to store and score. */
  response: (data: R) => string;
  /** What does not fit in `response`, such as a time for each word. Pass typed text through `storable`. */
  detail?: (data: D) => Json;
  /** The form in which a practice answer is compared with its key, if that is not `folded`. */
  comparable?: (answer: string) => string;
  /** A practice item's key, as participants read it. */
  solution: (answer: string) => string | Markup;
}

/** What the task's `display` gives in Python. An `example` is practice that shows its key and gets no feedback. */
type Item = JsonObject & { example?: boolean; display_ms?: number };
/**
 * Positions count from 1. Only a practice trial carries its key, which is empty if it gets no feedback.
 * `options` are in this participant's order, where the task counterbalances them.
 */
type Place = { position: number; practice?: { answer: string }; options?: string[] };
type TrialData = { rt: number };

/** A jsPsych trial of any plugin, in one of the two shapes that the ethics pack can draw without running it. */
type Page = ButtonPage | FormPage;
type FormPage = JsPsychTrial & { html: string; button_label: string };
type ButtonPage = JsPsychTrial & {
  html?: undefined;
  stimulus: string | (() => string);
  choices: string[];
  button_html: (choice: string, at: number) => string;
};

/** A trial that runs itself, from `task_parts/own_page.js`. The ethics pack draws its `stages`. */
type OwnPage = { type: JsPsychTrial["type"]; run: (display: HTMLElement) => Promise<TrialData>; stages: () => Stage[] };
type Stage = [when: string, content: Markup];

/** For the type checker alone. Any other export is refused, so that a misspelt optional one is not ignored. */
declare function checkScreen<I extends Item, R extends TrialData, D extends TrialData, Exports>(
  screen: Exports & TaskScreen<I, R, D> & Record<Exclude<keyof Exports, keyof TaskScreen>, never>,
): void;
