function move(by) {
  const stops = all(".item, .items > .more > summary").filter((stop) => stop.checkVisibility());
  const focused = document.activeElement;
  const here = stops.findIndex((stop) => stop.contains(focused));
  const onScreen = () => stops.find((stop) => stop.getBoundingClientRect().bottom > 0);
  const next = here < 0 ? onScreen() : stops[here + by];
  (next?.matches("details") ? next.firstElementChild : next)?.focus();
}

function toggleAll() {
  const shown = all("details.item:not([hidden])");
  const open = shown.some((item) => !item.open);
  for (const item of shown) item.open = open;
}

const keys = new Map([
  ["/", () => filter.focus()],
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["e", toggleAll],
  ["t", switchTheme],
  ["Escape", clearFilter],
]);

const keysInFilter = new Map([
  ["Enter", () => move(1)],
  ["Escape", () => { clearFilter(); filter.blur(); }],
]);

document.addEventListener("keydown", (event) => {
  const action = (event.target === filter ? keysInFilter : keys).get(event.key);
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing) {
    event.preventDefault();
    action();
  }
});
