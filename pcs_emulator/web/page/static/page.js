import { patch } from "./dom.js";
import * as views from "./views.js";

const REFRESH_MS = 1000;
const OFFLINE = "The emulator does not answer. This is what it last showed.";
const element = (id) => document.getElementById(id);

let calls = [];
let latestRefresh = 0;

async function control(name, method = "GET", members = undefined) {
  const reply = await fetch(`/_pcs/${name}`, { method, body: members && JSON.stringify(members) });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.message);
  return answer;
}

function notify(text) {
  if (element("notice").textContent !== text) element("notice").textContent = text;
}

function showCalls() {
  patch(element("calls"), views.calls(calls, element("filter").value, element("only-refused").checked));
}

async function refresh() {
  const number = ++latestRefresh;
  const answers = await Promise.all(["state", "calls", "clock", "settings"].map((name) => control(name))).catch(() => null);
  if (number !== latestRefresh) return;
  if (!answers) return notify(OFFLINE);
  if (element("notice").textContent === OFFLINE) notify("");
  const [state, log, clock, settings] = answers;
  patch(element("summary"), views.summary(clock, settings));
  patch(element("clusters"), views.clusters(state.resources));
  patch(element("stacks"), views.stacks(state.stacks));
  patch(element("faults"), views.faults(state));
  element("stacks-section").hidden = !state.stacks.length;
  calls = log.calls;
  showCalls();
}

async function run({ control: name, method = "POST", confirm: question }, members) {
  if (question && !confirm(question)) return;
  await control(name, method, members).then(() => notify(""), (error) => notify(error.message));
  await refresh();
}

function membersOf(form) {
  const value = (field) => ({ number: field.valueAsNumber, checkbox: field.checked })[field.type] ?? field.value;
  return Object.fromEntries([...form.elements].filter((field) => field.name && field.value).map((field) => [field.name, value(field)]));
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  run(event.target.dataset, membersOf(event.target));
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("button[data-control]")) run(target.dataset, { cluster: target.dataset.cluster });
});
element("filter").addEventListener("input", showCalls);
element("only-refused").addEventListener("input", showCalls);

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
