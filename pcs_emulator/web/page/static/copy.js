// The Copy buttons.
import { on } from "./dom.js";
import { redraw } from "./refresh.js";

const CONFIRMATION_MS = 2000;

async function copy(button) {
  const text = button.closest(".copyable").querySelector("pre");
  // A selection may have held a change of the text back.
  getSelection().removeAllRanges();
  redraw();
  button.textContent = (await toClipboard(text)) ? "Copied" : "Press Ctrl+C";
  setTimeout(() => button.replaceChildren("Copy"), CONFIRMATION_MS);
}

async function toClipboard(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Over plain HTTP a browser offers its clipboard only to localhost, and not to a container's name.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}

on("click", "[data-copy]", copy);
