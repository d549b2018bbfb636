// Asks for the overview, one request at a time, and has each section draw its part.
//
// A section is a module with any of these functions:
//   wanted()        gives its members of the request
//   draw(overview)  draws the reply
//   afterRefresh()  runs once a new reply has been drawn
//   forget()        drops what it knows of a world that has been reset
import { control, NoAnswer } from "./api.js";
import { byId } from "./dom.js";
import { patch } from "./patch.js";

const REFRESH_MS = 1000;
const PATIENCE_MS = 3000;
const TIMEOUT_MS = 60_000;
const SLOW = "The emulator does not answer yet. It may be busy. This is what it last showed.";
const OFFLINE = "The emulator does not answer. This is what it last showed.";

let sections = [];
let world = null;
let latest = null;
let underWay = Promise.resolve();
let queued = null;

export async function keepRefreshing(allSections) {
  sections = allSections;
  for (;;) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

/** Resolves once a request that starts after this call has been drawn, or has failed. */
export function refresh() {
  queued ??= underWay.then(() => {
    queued = null;
    underWay = load().catch(reportError); // One fault in drawing should not stop all later refreshes.
    return underWay;
  });
  return queued;
}

/** For a change that needs nothing new from the emulator. */
export function redraw() {
  if (!latest) return;
  for (const section of sections) section.draw?.(latest);
}

function currentView() {
  return Object.assign({}, ...sections.map((section) => section.wanted?.()));
}

async function load() {
  for (;;) {
    const view = currentView();
    const overview = await ask(view);
    if (!overview) return;
    const wasReset = world !== null && overview.world !== world;
    world = overview.world;
    if (wasReset) {
      for (const section of sections) section.forget?.();
    }
    // The user may have turned a page, or begun to use a row, while the request was on its way.
    if (JSON.stringify(view) === JSON.stringify(currentView())) {
      latest = overview;
      redraw();
      for (const section of sections) section.afterRefresh?.();
      return;
    }
  }
}

async function ask(view) {
  const impatience = setTimeout(notify, PATIENCE_MS, SLOW);
  try {
    const overview = await control("overview", view, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    notify("");
    return overview;
  } catch (error) {
    notify(error instanceof NoAnswer ? OFFLINE : error.message);
    return null;
  } finally {
    clearTimeout(impatience);
  }
}

function notify(text) {
  patch(byId("notice"), text);
}
