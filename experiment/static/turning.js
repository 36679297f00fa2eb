// Asks to turn a phone that is held sideways, if a trial is too tall for it even in the compact layout.

const sideways = matchMedia("(orientation: landscape) and (max-height: 30rem) and (pointer: coarse)");

function check() {
  const notice = document.getElementById("turn");
  notice.hidden = true; // It takes room itself.
  const bottom = document.querySelector("#screen .trial")?.getBoundingClientRect().bottom ?? -Infinity;
  notice.hidden = !sideways.matches || bottom + scrollY <= document.documentElement.clientHeight;
}

export function watchFit() {
  new MutationObserver(check).observe(document.getElementById("screen"), { childList: true, subtree: true });
  addEventListener("resize", check);
}
