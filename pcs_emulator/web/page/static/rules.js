// The rules that a test or a form has set, each with a button that removes it by its id.
import { byId, h } from "./dom.js";
import { listing, MOST_HELD, pager, request, row, rowsOf } from "./lists.js";
import { note } from "./parts.js";
import { patch } from "./patch.js";
import { isInUse } from "./usage.js";
import { counted, number } from "./words.js";

const KINDS = {
  errors: { title: "Error", describe: faultText },
  failures: { title: "Failure", describe: faultText },
  capacity_limits: { title: "Capacity", describe: limitText },
  failing_boots: { title: "Boots", describe: bootsText },
  job_outcomes: { title: "Job outcome", describe: outcomeText },
  command_answers: { title: "Command answer", describe: answerText },
};

let shown = [];

/** Under the pointer no row may move, or a click that was aimed at one rule would land on the next. */
function mustStay(element) {
  return byId("rules").matches(":hover") || isInUse(element);
}

export function wanted() {
  return { rules: request("rules", mustStay) };
}

export function draw({ rules }) {
  shown = withPlacesKept(rules.items);
  patch(byId("rules-pager"), pager("rules", rules, "rules"));
  patch(byId("rules"), shown.length ? h("ul", {}, shown.map(rule)) : note("No rule is set."));
}

/** A rule that has gone stays as a trace for as long as its row must, and new ones come last. */
function withPlacesKept(rules) {
  const staying = listing("rules").isMoving ? [] : rowsOf("rules").filter(mustStay);
  if (!staying.length) return rules;
  const stayingKeys = new Set(staying.map((element) => element.dataset.key));
  const unplaced = new Map(rules.map((item) => [item.key, item]));
  const placed = [];
  for (const old of shown) {
    if (unplaced.has(old.key)) placed.push(unplaced.get(old.key));
    else if (stayingKeys.has(old.key)) placed.push({ ...old, isGone: true });
    unplaced.delete(old.key);
  }
  return [...placed, ...unplaced.values()].slice(0, MOST_HELD);
}

function rule(item) {
  const { title, describe } = KINDS[item.kind];
  const text = describe(item);
  const removal = {
    type: "button",
    "data-control": "rules",
    "data-method": "DELETE",
    "data-members": JSON.stringify({ id: item.id }),
    "aria-label": `${item.isGone ? "Gone:" : "Remove"} ${text}`,
    "aria-disabled": Boolean(item.isGone),
  };
  return h("li", { ...row(item), class: item.isGone ? "gone" : undefined },
    h("span", {}, h("span", { class: "kind" }, title), h("span", { class: "rule" }, text)),
    h("button", removal, item.isGone ? "Gone" : "Remove"),
  );
}

function listed(...facts) {
  return facts.filter(Boolean).join(", ");
}

function faultText(fault) {
  const operation = fault.operation === "*" ? "any call" : fault.operation;
  return listed(
    `${number(fault.times)} × ${fault.error ?? fault.code} on ${operation}`,
    fault.resource,
    fault.account,
    fault.after_commit && "after it has taken effect",
    fault.delay && `after ${fault.delay} s`,
  );
}

function limitText(limit) {
  return listed(`At most ${number(limit.count)} ${limit.instance_type}`, limit.subnet);
}

function bootsText(boots) {
  return `${counted(boots.times, "boot")} of ${boots.group_label} to fail`;
}

function outcomeText(outcome) {
  return listed(
    outcome.name === "*" ? "Any job" : `Jobs named ${outcome.name}`,
    outcome.seconds !== null && `ends after ${number(outcome.seconds)} s`,
    outcome.exit_code !== null && `exit code ${outcome.exit_code}`,
    outcome.times !== null && counted(outcome.times, "more time"),
  );
}

function answerText(answer) {
  return listed(
    `${answer.pattern} gives exit code ${answer.exit_code}`,
    answer.stdout && `stdout ${JSON.stringify(answer.stdout)}`,
    answer.stderr && `stderr ${JSON.stringify(answer.stderr)}`,
  );
}

// A column that is scrolled to its end would slide down if anything below the pointer went.
const section = byId("rules-section");
section.addEventListener("pointermove", () => section.style.setProperty("min-height", `${section.offsetHeight}px`));
section.addEventListener("pointerleave", () => section.style.removeProperty("min-height"));
