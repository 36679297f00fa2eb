// Building markup in which every value stays text.

class Markup {
  constructor(/** @type {string} */ text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
}

/** @param {unknown} value @returns {string} */
export function escaped(value) {
  if (Array.isArray(value)) return value.map(escaped).join("");
  if (value instanceof Markup) return value.text;
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** @param {TemplateStringsArray} parts @param {unknown[]} values */
export function html(parts, ...values) {
  return new Markup(parts.map((part, at) => (at ? escaped(values[at - 1]) : "") + part).join(""));
}

/** For the pages that the server has already rendered safely. */
export const trusted = (/** @type {string} */ text) => new Markup(text);

/** Fills the {names} in a line of wording. @param {string} template @param {Record<string, unknown>} values */
export function fill(template, values) {
  return template.split(/(\{\w+\})/).map((part) => (/^\{\w+\}$/.test(part) ? values[part.slice(1, -1)] : null) ?? part);
}
