// A scene as a picture. Set A is the circles, and set B the blue shapes.
// Blue is dark and solid and yellow is pale and striped, so the two differ without any colour vision.

import { fill, html } from "../html.js";
import { wording } from "../setup.js";

const [WIDTH, HEIGHT] = [400, 250];
const LARGEST_CELL = 80;
/** @type {Record<string, [colour: string, outline: string]>} */
const ZONES = { A: ["yellow", "circle"], X: ["blue", "circle"], B: ["blue", "square"], O: ["yellow", "square"] };

export function picture(/** @type {string} */ scene) {
  const columns = Math.ceil(Math.sqrt((scene.length * WIDTH) / HEIGHT));
  const rows = Math.ceil(scene.length / columns);
  const cell = Math.min(WIDTH / columns, HEIGHT / rows, LARGEST_CELL);
  const shapes = [...scene].map((zone, at) => {
    const row = Math.floor(at / columns);
    const inRow = Math.min(columns, scene.length - row * columns);
    return shape(zone, WIDTH / 2 + ((at % columns) - (inRow - 1) / 2) * cell, HEIGHT / 2 + (row - (rows - 1) / 2) * cell, cell);
  });
  // Shape by shape and without totals, so that a listener has to count as a viewer does.
  const names = [...scene].map((zone) => wording[ZONES[zone].join("_")]).join(", ");
  return html`<svg class="scene" role="img" aria-label="${fill(wording.picture, { shapes: names })}" viewBox="0 0 ${WIDTH} ${HEIGHT}">
    <pattern id="stripes" width="${cell / 8}" height="${cell / 8}" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
      <rect width="100%" height="100%" fill="#ffe566"/><rect width="${cell / 32}" height="100%" fill="#c9a400"/>
    </pattern>${shapes}</svg>`;
}

/** Circles and squares have the same area, so that neither is more salient. */
function shape(/** @type {string} */ zone, /** @type {number} */ x, /** @type {number} */ y, /** @type {number} */ cell) {
  const [colour, outline] = ZONES[zone];
  const paint = html`fill="${colour === "blue" ? "#0b57b8" : "url(#stripes)"}" stroke="#1c2430" stroke-width="${cell / 40}"`;
  const radius = 0.37 * cell;
  const side = radius * Math.sqrt(Math.PI);
  return outline === "circle"
    ? html`<circle cx="${x}" cy="${y}" r="${radius}" ${paint}/>`
    : html`<rect x="${x - side / 2}" y="${y - side / 2}" width="${side}" height="${side}" ${paint}/>`;
}
