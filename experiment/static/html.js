// Building markup in which every value stays text.

class Markup {
  constructor(text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
}

export function escaped(value) {
  if (Array.isArray(value)) return value.map(escaped).join("");
  if (value instanceof Markup) return value.text;
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function html(parts, ...values) {
  return new Markup(parts.map((part, at) => (at ? escaped(values[at - 1]) : "") + part).join(""));
}

/** For the pages that the server has already rendered safely. */
export const trusted = (text) => new Markup(text);

/** Fills the {names} in a line of wording. */
export function fill(template, values) {
  return template.split(/(\{\w+\})/).map((part) => (/^\{\w+\}$/.test(part) ? values[part.slice(1, -1)] : null) ?? part);
}
