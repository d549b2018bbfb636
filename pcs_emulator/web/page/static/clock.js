// The header: the time, the settings, and what stops or steps the clock.
import { run } from "./actions.js";
import { byId, h, on } from "./dom.js";
import { badge, tag } from "./parts.js";
import { patch } from "./patch.js";
import { duration } from "./words.js";

let isChangingTiming = false;

export function draw({ clock, settings }) {
  const isManual = settings.timing === "manual";
  const switches = Object.keys(settings).filter((name) => settings[name] === true);
  patch(byId("clock"),
    h("time", { datetime: clock.time }, `${clock.time.slice(0, 19).replace("T", " ")} UTC`),
    (clock.is_paused || isManual) && badge(clock.is_paused ? "paused" : "stands still", "busy"),
  );
  patch(byId("switches"), switches.map(tag));
  patch(byId("pausing"), pauseButton(clock.is_paused, isManual), stepButton(clock.step_seconds));
  const timing = byId("timing");
  if (!isChangingTiming && timing.value !== settings.timing) timing.value = settings.timing;
}

function pauseButton(isPaused, isManual) {
  const attributes = {
    type: "button",
    "data-control": isPaused ? "resume-clock" : "pause-clock",
    "aria-label": isPaused ? "Run the clock" : "Pause the clock",
    "aria-disabled": isManual && !isPaused,
    title: isManual ? "Under manual timing the clock never runs by itself" : undefined,
  };
  return h("button", attributes, isPaused ? "Run" : "Pause");
}

function stepButton(seconds) {
  const canStep = seconds !== null;
  const attributes = {
    type: "button",
    "data-control": "step",
    "data-repeats": "",
    "aria-disabled": !canStep,
    title: `Move a clock that stands still to the next thing that is due${canStep ? `, in ${duration(seconds)}` : ""}`,
  };
  return h("button", attributes, "Step");
}

on("change", "#timing", async (select) => {
  isChangingTiming = true;
  await run(select, { timing: select.value });
  isChangingTiming = false;
});
