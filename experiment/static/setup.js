// What the server and the link tell this page.

export const setup = /** @type {Setup} */ (JSON.parse(document.getElementById("setup").textContent));
export const wording = setup.wording;

/** From a link that the researcher issued. It stays in the address, and so outlasts a reload. Empty if cut short. */
export const resumeToken = /^#resume/i.test(location.hash) ? (/=([0-9a-f]{64})/.exec(location.hash)?.[1] ?? "") : null;

const known = [...setup.parameters, "preview", "key", "assignmentId"].map((name) => name.toLowerCase());
export const query = Object.fromEntries(
  [...new URLSearchParams(resumeToken === null ? location.search : "")]
    .filter(([name]) => known.includes(name.toLowerCase()))
    .map(([name, value]) => [name, storable(value, 200)]),
);
export const isPreview = "preview" in query || query.assignmentId === "ASSIGNMENT_ID_NOT_AVAILABLE";
export const recruiterId = Object.entries(query).find(([name]) => name.toLowerCase() === known[0])?.[1].trim() ?? "";

/** Text that the server is sure to accept: no NUL, no half of a surrogate pair, and not too long. */
export function storable(/** @type {string} */ text, /** @type {number} */ limit) {
  const whole = new TextDecoder("utf-8", { ignoreBOM: true }).decode(new TextEncoder().encode(text));
  return [...whole.replaceAll("\0", "")].slice(0, limit).join("");
}
