// Pressing a button of class `choice` with the key that its `aria-keyshortcuts` names.

function onKey(/** @type {KeyboardEvent} */ event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  // By its place as well, for keyboards that type another alphabet, or digits only with Shift.
  const byPlace = !/^[\x20-\x7e]$/.test(event.key) || event.code?.startsWith("Digit");
  const names = [event.key, ...(byPlace ? [event.code?.replace(/^(Key|Digit)/, "")] : [])];
  const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#screen .choice[aria-keyshortcuts]")]);
  const named = (/** @type {string} */ name) => buttons.find((button) => name?.toLowerCase() === button.ariaKeyShortcuts?.toLowerCase());
  names.map(named).find(Boolean)?.click();
}

export function listenForShortcuts() {
  addEventListener("keydown", onKey);
}
