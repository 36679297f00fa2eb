// Marks each table and figure that is wider than its frame. Without scripts, a narrow screen marks them all.
{
  const mark = (/** @type {Element} */ scroller) => {
    const hidden = scroller.scrollWidth - scroller.clientWidth;
    scroller.parentElement?.classList.toggle("overflows", hidden > 1);
    scroller.parentElement?.classList.toggle("goes-on", hidden - scroller.scrollLeft > 1);
  };
  const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => mark(target)));
  for (const scroller of document.querySelectorAll(".scroll")) {
    observer.observe(scroller);
    scroller.addEventListener("scroll", () => mark(scroller), { passive: true });
  }
  document.documentElement.classList.add("scripted");
}
