// What the run could not judge.
import { byId, h } from "./dom.js";
import { pager, request, row } from "./lists.js";
import { badge, note, tableHead, tableRow } from "./parts.js";
import { patch } from "./patch.js";
import { number } from "./words.js";

const HEADINGS = ["Kind", "Subject", "Detail"];

export function wanted() {
  return { unchecked: request("unchecked") };
}

export function draw({ unchecked }) {
  const { items, total, matching } = unchecked;
  patch(byId("unchecked-count"), total && badge(number(total), "busy"));
  patch(byId("unchecked-pager"), pager("unchecked", unchecked, "what is unchecked"));
  patch(byId("unchecked"),
    items.length && h("table", {},
      h("caption", {}, "This run could not judge these, so they may still fail on AWS"),
      tableHead(HEADINGS),
      h("tbody", {}, items.map(entry)),
    ),
    !matching && note(total ? "Nothing matches." : "Nothing is listed as unchecked."),
  );
}

function entry(item) {
  return tableRow(HEADINGS, [badge(item.kind, "busy"), item.subject, item.detail], row(item));
}
