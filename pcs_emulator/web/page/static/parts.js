// Small parts that several sections use.
import { h } from "./dom.js";

const TONES = [
  ["busy", /(ING|PROGRESS|FOR NODE)$/],
  ["bad", /FAIL|ROLLBACK|TIMEOUT/],
  ["good", /^(ACTIVE|COMPLETED|CREATE_COMPLETE|UPDATE_COMPLETE)$/],
];

export function muted(...content) {
  return h("span", { class: "muted" }, content);
}

export function tag(text) {
  return h("span", { class: "tag", title: text }, text);
}

export function problem(...content) {
  return h("span", { class: "problem" }, content);
}

export function note(text) {
  return h("p", { class: "note" }, text);
}

export function badge(status, tone = toneOf(status)) {
  return h("span", { class: `badge ${tone}` }, breakable(status));
}

/** A long name that may wrap between its parts: AWS::PCS::ComputeNodeGroup, or UPDATE_IN_PROGRESS. */
export function breakable(name) {
  const [first, ...rest] = name.split(/(?<=_|::)|(?<=[a-z])(?=[A-Z])/);
  return [first, rest.map((part) => [h("wbr", {}), part])];
}

function toneOf(status) {
  if (status === "RUNNING") return "working";
  return TONES.find(([, pattern]) => pattern.test(status))?.[0] ?? "plain";
}

/** The time of day, with the date unless that is the same as in `now`. */
export function clockTime(time, now) {
  const date = time.slice(0, 10);
  const isToday = date === now.slice(0, 10);
  return h("time", { datetime: time, title: time }, !isToday && h("small", {}, `${date} `), time.slice(11, 19));
}

/** Text in a box that scrolls, with a button that copies it. */
export function copyable(text, what) {
  return h("div", { class: "copyable" },
    h("button", { type: "button", "data-copy": "", "data-own": "", "aria-label": `Copy ${what}` }, "Copy"),
    h("pre", { tabindex: 0 }, text),
  );
}

export function json(value, what) {
  return copyable(JSON.stringify(value, null, 2), what);
}

export function tableHead(headings) {
  return h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading))));
}

/** The labels stand in for the headings in a narrow window. */
export function tableRow(headings, cells, attributes = {}) {
  return h("tr", attributes, cells.map((cell, column) => h("td", { "data-label": headings[column] }, cell)));
}

/** Where the error of a control goes. */
export function feedback() {
  return h("div", { class: "feedback", "aria-live": "polite", "data-own": "" });
}
