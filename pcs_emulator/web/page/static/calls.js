// The call log, newest first. It stands still while somebody reads a call or an older page.
import { byId, h, on } from "./dom.js";
import { listing, move, pager, row, rowsOf } from "./lists.js";
import { badge, clockTime, json, muted, note, problem, tag } from "./parts.js";
import { patch } from "./patch.js";
import { refresh } from "./refresh.js";
import { isInUse } from "./usage.js";
import { counted, number, place } from "./words.js";

let shown = [];
let newest = 0; // The id of the log's last call, when the list last followed it.

function isBeingRead() {
  return !listing("calls").isMoving && rowsOf("calls").some(isInUse);
}

function standsStill() {
  return isBeingRead() || listing("calls").page > 0;
}

export function wanted() {
  const { filter, page } = listing("calls");
  const onlyRefused = byId("only-refused").checked;
  return { calls: { filter, page, only_refused: onlyRefused, newest: standsStill() ? newest : null } };
}

export function draw({ calls, clock }) {
  if (!standsStill()) newest = calls.newest;
  if (!isBeingRead()) shown = calls.items; // A call that is being read stays even if the log drops it.
  patch(byId("calls-pager"), calls.newer && newerButton(calls.newer), pager("calls", calls, "calls"));
  patch(byId("calls"),
    shown.map((item) => call(item, clock.time)),
    !shown.length && note(calls.total ? "No call matches." : "No calls yet."),
  );
  patch(byId("dropped-calls"), calls.dropped && droppedText(calls));
}

export function forget() {
  patch(byId("calls")); // The next calls have the same ids.
}

function droppedText({ dropped, total }) {
  const verb = dropped === 1 ? "was" : "were";
  return `${counted(dropped, "older call")} ${verb} dropped. The log has the latest ${number(total)}.`;
}

function newerButton(count) {
  return h("button", { type: "button", id: "newer-calls" }, `Show ${counted(count, "newer call")}`);
}

function call(item, now) {
  const parameters = item.has_parameters ? item.parameters : "Not kept: too large, or they may be secret.";
  return h("details", { ...row(item), class: "branch" },
    h("summary", {},
      h("span", { class: "line" },
        clockTime(item.time, now),
        h("strong", {}, item.service === "pcs" ? item.operation : `${item.service}:${item.operation}`),
        muted(item.resource),
        item.is_refused ? badge(`Refused: ${item.outcome}`, "bad") : badge(item.outcome, "good"),
        item.stack ? tag(`stack ${item.stack}`) : h("span", { class: "place" }, place(item)),
      ),
      item.reason && problem(item.reason),
    ),
    json({ caller: item.caller, region: item.region, parameters }, "the call"),
  );
}

on("toggle", "#calls details", refresh);
on("input", "#only-refused", () => move("calls", {}));
on("click", "#newer-calls", () => {
  for (const details of rowsOf("calls")) details.open = false;
  move("calls", {});
});
