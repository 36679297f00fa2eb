// Types that the browser's scripts share. They are global, so that no script imports a file that is never run.

type Json = string | number | boolean | null | Json[] | JsonObject;
type JsonObject = { [name: string]: Json | undefined };
type Markup = ReturnType<typeof import("./static/html.js").html>;

// jsPsych, which study.html loads as classic scripts.
declare const initJsPsych: typeof import("jspsych").initJsPsych;
declare const jsPsychHtmlButtonResponse: typeof import("@jspsych/plugin-html-button-response").default;
declare const jsPsychSurveyHtmlForm: typeof import("@jspsych/plugin-survey-html-form").default;
type JsPsychTrial = import("jspsych").TrialType<{ name: string; parameters: {} }>;
type Timeline = Parameters<import("jspsych").JsPsych["run"]>[0];

// The elements that the templates are sure to hold.
interface Document {
  getElementById(id: "setup" | "screen" | "offline" | "preview" | "turn" | "withdraw"): HTMLElement;
  getElementById(id: "progress"): HTMLProgressElement;
  getElementById(id: "withdraw-dialog"): HTMLDialogElement;
  getElementById(id: "screens" | "items"): HTMLElement; // The ethics pack.
  getElementById(id: "updating" | "signed-out" | "unreachable"): HTMLElement; // The dashboard.
}

// What the server tells the study's page.
type Question = { name: string; text: string; when: "before" | "after"; choices: string[]; required: boolean };
type Trial = Place & { item: Item; practice?: { accepted: string[] } };
type Session = { state: "active"; instructions: string; trials: Trial[]; saved: number[]; answered: string[] };
type Ending = { state: string; code?: string; return_url?: string | null };
type Setup = Record<"study" | "task" | "consentVersion" | "recruiter" | "contact", string> & {
  pages: Record<string, string>;
  wording: Record<string, string>;
  questions: Question[];
  parameters: string[];
  limits: { response: number; answer: number };
};

// What the ethics pack is told besides.
type PackTrial = Trial & { kind: string; sample: boolean };
type PackSetup = Setup & {
  needsId: boolean;
  returns: Record<string, boolean>;
  sessions: { lists: number[]; instructions: string; trials: PackTrial[] }[];
  items: { item: Item; kind: string; key: string; lists: number[] }[];
};

// The psiTurk stand-in.
type PsiTurkEntry = { kind: string; value: JsonObject };
type PsiTurkRecord = { currenttrial: number; data: JsonObject[]; eventdata: JsonObject[]; questiondata: JsonObject };
type SaveCallback = (model: Backbone.Model, reply: object, options: unknown) => void;
interface Window {
  PsiTurk: unknown;
  condition?: number;
  counterbalance?: number;
  psiturkMessages?: Record<string, string>;
}
interface PsiTurkApi {
  taskdata: Backbone.Model;
  pages: Record<string, string>;
  getTrialData(): JsonObject[];
  getEventData(): { timestamp: number }[];
  getQuestionData(): Record<string, unknown>;
  recordTrialData(trialdata: Json): void;
  recordUnstructuredData(key: string, value: unknown): void;
  saveData(options?: { success?: SaveCallback; error?: SaveCallback }): void;
  preloadPages(names: string[]): Promise<unknown>;
  preloadImages(urls: string | string[]): void;
  getPage(name: string): string;
  showPage(name: string): void;
  doInstructions(pages: string[], done?: () => void): void;
  getInstructionIndicator(): object | undefined;
  finishInstructions(): void;
  startTask(): void;
  teardownTask(): void;
  computeBonus(address: string, callback?: (result: unknown) => void): Promise<void>;
  completeHIT(): Promise<void>;
}
