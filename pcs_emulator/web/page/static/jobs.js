// A cluster's jobs: a filter, a page of them, and the output of those that are open.
import { h, on } from "./dom.js";
import { fold } from "./folds.js";
import { filterField, listing, listName, MOST_HELD, move, pager, request, row } from "./lists.js";
import { badge, breakable, clockTime, copyable, muted, note, problem, tableHead, tableRow } from "./parts.js";
import { redraw, refresh } from "./refresh.js";
import { counted, duration, joined, number } from "./words.js";

const HEADINGS = ["Id", "Name", "Queue", "State", "Nodes", "Submitted", "Started", "Ended"];
const WAITING_FOR_NODE = "WAITING FOR NODE";
const FIRST_STATES = ["RUNNING", WAITING_FOR_NODE, "PENDING"];

function nameOfList(arn) {
  return `jobs ${arn}`;
}

/** With the state that it is narrowed to, and the keys of the jobs that are open. */
function jobListing(name) {
  const found = listing(name);
  found.state ??= "";
  found.open ??= [];
  return found;
}

export function jobsRequest(arn) {
  const { state, open } = jobListing(nameOfList(arn));
  return { ...request(nameOfList(arn)), state, open };
}

export function jobs(cluster, now) {
  const list = cluster.contents.jobs;
  if (!list?.total) return null;
  const name = nameOfList(cluster.arn);
  const { state, open } = jobListing(name);
  const total = Object.values(list.counts).reduce((sum, count) => sum + count, 0);
  return fold(name, { class: "jobs branch", "data-list": name, tabindex: -1, open: "" },
    h("span", { class: "line" }, h("strong", {}, "Jobs"), muted(`${number(total)}, the latest unfinished first`)),
    h("div", { class: "toolbar" },
      filterField(name, `Filter the jobs of ${cluster.name}`),
      h("span", { class: "states", role: "group", "aria-label": "Show only one state" }, stateButtons(list, state)),
      pager(name, list, `jobs of ${cluster.name}`),
    ),
    list.items.length && h("table", { "aria-label": `Jobs of ${cluster.name}` },
      tableHead(HEADINGS),
      list.items.map((item) => job(item, open.includes(item.key), now)),
    ),
    !list.matching && note("No job matches."),
  );
}

/** The chosen state keeps its button when its last job has left it. */
function stateButtons({ counts }, chosen) {
  const states = new Set([...FIRST_STATES, ...[...Object.keys(counts), chosen].sort()]);
  const shown = [...states].filter((state) => state && (counts[state] || state === chosen));
  return shown.map((state) => {
    const attributes = { type: "button", "data-key": state, "data-state": state, "aria-pressed": state === chosen };
    return h("button", attributes, `${number(counts[state] ?? 0)} ${state.toLowerCase()}`);
  });
}

function job(item, isOpen, now) {
  const opener = { type: "button", "data-job": item.key, "aria-expanded": isOpen, "aria-label": `Job ${item.label}` };
  const times = [item.submit_time, item.start_time, item.end_time];
  const cells = [
    h("button", opener, item.label),
    item.name,
    item.queue,
    [badge(item.state), item.reason && [" ", h("small", { class: "reason" }, breakable(item.reason))]],
    item.nodes,
    ...times.map((time) => time && clockTime(time, now)),
  ];
  return h("tbody", row(item),
    tableRow(HEADINGS, cells),
    item.delay && wideRow("delay", delay(item)),
    isOpen && wideRow("output", muted(facts(item)), item.output && output(item)),
  );
}

function wideRow(className, ...content) {
  return h("tr", { class: `${className} wide` }, h("td", { colspan: HEADINGS.length }, content));
}

function delay({ state, delay: { node, trouble, seconds_left: secondsLeft, was_lost: wasLost } }) {
  if (state === "PENDING" && !wasLost) return problem(`Its queue cannot use ${node}. ${trouble}`);
  if (state === "PENDING") {
    const loss = `It was requeued when it lost ${node}.`;
    return trouble ? problem(`${loss} ${trouble}`) : muted(loss);
  }
  if (trouble && secondsLeft !== null) {
    return problem(`${node} will not join. ${trouble} It is given up in ${duration(secondsLeft)}.`);
  }
  if (trouble) return problem(`${node}: ${trouble}`);
  if (secondsLeft === null) return muted(`${node} is yet to be launched.`);
  return muted(`${node} is booting, and joins in ${duration(secondsLeft)}.`);
}

function facts(item) {
  const { exit, start_time: start, end_time: end } = item;
  return joined([
    `User ${item.user}`,
    start && end && `ran for ${duration((Date.parse(end) - Date.parse(start)) / 1000)}`,
    exit && (exit.signal ? `signal ${exit.signal}` : `exit code ${exit.code}`),
  ]);
}

function output(item) {
  return item.output.note ? h("p", {}, item.output.note) : item.output.files.map(outputFile);
}

function outputFile({ path, text, omitted_bytes: omitted }) {
  let remark = "";
  if (path === "/dev/null") remark = "discards it";
  else if (text === null) remark = "no longer exists";
  else if (!text) remark = "is empty";
  else if (omitted) remark = `without its first ${counted(omitted, "byte")}`;
  return h("div", { "data-key": path },
    h("p", {}, h("code", {}, path), " ", muted(remark)),
    text && copyable(text, path),
  );
}

on("click", "[data-state]", (button) => {
  const name = listName(button);
  const state = button.dataset.state;
  move(name, { state: jobListing(name).state === state ? "" : state });
});
on("click", "[data-job]", (button) => {
  const found = jobListing(listName(button));
  const key = button.dataset.job;
  const others = found.open.filter((other) => other !== key);
  found.open = found.open.includes(key) ? others : [...others, key].slice(-MOST_HELD);
  redraw();
  refresh();
});
