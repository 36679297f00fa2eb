import js from "@eslint/js";
import globals from "globals";

// tsc sees one global scope for every page, so it is no-undef that keeps psiTurk's names out of a screen.
const jsPsych = { initJsPsych: false, jsPsychHtmlButtonResponse: false, jsPsychSurveyHtmlForm: false };

export default [
  { ignores: ["tests/release_1/stored", "**/.*/", "**/vendor/", "demo/", "dist/", "results/"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...jsPsych } }, rules: { "no-empty": ["error", { allowEmptyCatch: true }] } },
  { files: ["**/psiturk/static/*.js", "**/report/*.js"], languageOptions: { sourceType: "script" } },
];
