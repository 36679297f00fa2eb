// Cookies, for the few small entries that must outlast a tab when local storage refuses them.

const LIFETIME_SECONDS = 30 * 24 * 60 * 60;

/** @param {string} name @returns {Json | undefined} */
export function readCookie(name) {
  const start = `${encodeURIComponent(name)}=`;
  try {
    const found = document.cookie.split("; ").find((cookie) => cookie.startsWith(start));
    return found && JSON.parse(decodeURIComponent(found.slice(start.length)));
  } catch {
    return undefined;
  }
}

/** @param {string} name @param {Json} value */
export function writeCookie(name, value, seconds = LIFETIME_SECONDS) {
  const pair = [name, JSON.stringify(value)].map(encodeURIComponent).join("=");
  try {
    document.cookie = `${pair}; Max-Age=${seconds}; SameSite=Lax${location.protocol === "https:" ? "; Secure" : ""}`;
  } catch {
    // Cookies are blocked too.
  }
}

export function deleteCookie(/** @type {string} */ name) {
  if (readCookie(name) !== undefined) writeCookie(name, null, 0);
}
