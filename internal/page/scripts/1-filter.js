"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const choices = all("[data-choice]");
const items = all(".item");
const texts = new Map();
// These were opened to show a match, and close again with the filter.
const unfolded = new Set();

function textOf(item) {
  if (!texts.has(item)) {
    const parts = item.matches(".searched") ? [item] : all(".searched", item);
    texts.set(item, parts.map((part) => part.textContent).join(" ").toLowerCase());
  }
  return texts.get(item);
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = choices.filter((choice) => choice.ariaPressed === "true").map((choice) => choice.dataset.choice);
  const active = words.length + chosen.length > 0;
  for (const item of items) {
    const statuses = (item.dataset.status ?? "").split(" ");
    const wanted = chosen.length === 0 || chosen.some((status) => statuses.includes(status));
    item.hidden = !(wanted && words.every((word) => textOf(item).includes(word)));
  }
  for (const group of all("main > section, .items, .items > .more, .items > table")) {
    group.hidden = active && !group.querySelector(".item:not([hidden])");
  }
  for (const fold of all(".items > .more")) {
    if (active && !fold.open && !fold.hidden) {
      fold.open = true;
      unfolded.add(fold);
    } else if (!active && unfolded.delete(fold)) {
      fold.open = false;
    }
  }
  const shown = items.filter((item) => !item.hidden).length;
  document.getElementById("filtered").textContent = active ? `Filtered: ${shown} of ${items.length} shown. The verdict is of all of them.` : "";
}

function clearFilter() {
  filter.value = "";
  for (const choice of choices) choice.ariaPressed = "false";
  applyFilter();
}

filter.addEventListener("input", applyFilter);
for (const choice of choices) {
  choice.addEventListener("click", () => {
    choice.ariaPressed = String(choice.ariaPressed !== "true");
    applyFilter();
  });
}
for (const part of all(".scripted")) part.hidden = false;
