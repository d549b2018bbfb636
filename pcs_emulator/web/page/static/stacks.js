// The list of stacks. The emulator sends the resources and events of those that are open.
import { byId, h, on } from "./dom.js";
import { MOST_HELD, pager, request, row } from "./lists.js";
import { badge, breakable, clockTime, muted, note, problem, tableHead, tableRow } from "./parts.js";
import { patch } from "./patch.js";
import { refresh } from "./refresh.js";
import { counted, place } from "./words.js";

const RESOURCE_HEADINGS = ["Name", "Type", "Status", "Id"];
const EVENT_HEADINGS = ["Time", "Name", "Status", "Reason"];

let open = []; // Their ids.

export function wanted() {
  return { stacks: { ...request("stacks"), open } };
}

export function draw({ stacks, clock }) {
  patch(byId("stacks-pager"), pager("stacks", stacks, "stacks"));
  patch(byId("stacks"),
    stacks.items.map((item) => stack(item, clock.time)),
    !stacks.matching && note(stacks.total ? "No stack matches." : "There is no stack."),
  );
}

export function forget() {
  open = [];
}

function stack(item, now) {
  const whereItFailed = item.failed_in !== item.name && `In ${item.failed_in}: `;
  return h("details", { ...row(item), class: "branch", open: open.includes(item.key) ? "" : undefined },
    h("summary", {},
      h("span", { class: "line" },
        item.parent && h("span", { class: "kind" }, "Nested"),
        h("strong", {}, item.name),
        badge(item.status),
        muted(counted(item.resource_count, "resource")),
        item.placeholders && badge(counted(item.placeholders, "placeholder"), "busy"),
        h("span", { class: "place" }, place(item)),
      ),
      item.first_failure && problem(whereItFailed, item.first_failure),
    ),
    item.resources && table("Resources", RESOURCE_HEADINGS, item.resources.map(resource)),
    item.events && table("Latest events", EVENT_HEADINGS, item.events.toReversed().map((one) => event(one, now))),
  );
}

function table(caption, headings, rows) {
  return h("div", { class: "scroll", "data-key": caption, tabindex: 0, role: "group", "aria-label": caption },
    h("table", {}, h("caption", {}, caption), tableHead(headings), h("tbody", {}, rows)),
  );
}

function resource(item) {
  const type = [breakable(item.type), item.is_placeholder && [" ", badge("placeholder", "busy")]];
  const cells = [breakable(item.logical_id), type, badge(item.status), muted(item.physical_id)];
  return tableRow(RESOURCE_HEADINGS, cells, { "data-key": item.logical_id });
}

function event(item, now) {
  const cells = [clockTime(item.time, now), breakable(item.logical_id), badge(item.status), item.reason];
  return tableRow(EVENT_HEADINGS, cells, { "data-key": `${item.time} ${item.logical_id} ${item.status}` });
}

on("toggle", "#stacks details", (details) => {
  const others = open.filter((key) => key !== details.dataset.key);
  open = details.open ? [...others, details.dataset.key].slice(-MOST_HELD) : others;
  refresh();
});
