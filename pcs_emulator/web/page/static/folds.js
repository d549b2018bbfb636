// Which folds inside a list's rows are open. They stay so while their row is folded away, or on another page.
import { h, on } from "./dom.js";

const states = new Map();

export function fold(key, attributes, summary, ...content) {
  const isOpen = states.get(key) ?? "open" in attributes;
  return h("details", { ...attributes, "data-key": key, "data-fold": "", open: isOpen ? "" : undefined },
    h("summary", {}, summary),
    content,
  );
}

export function forget() {
  states.clear();
}

on("toggle", "details", (details) => {
  if ("fold" in details.dataset) states.set(details.dataset.key, details.open);
});
