import { patch } from "./dom.js";
import * as views from "./views.js";

const REFRESH_MS = 1000;
const PATIENCE_MS = 3000;
const KEPT_CALLS = 2000;
const OFFLINE = "The emulator does not answer. This is what it last showed.";
const element = (id) => document.getElementById(id);

let world = "";
let calls = [];
let latestRefresh = 0;

async function control(name, method, members, signal) {
  const reply = await fetch(`/_pcs/${name}`, { method, body: JSON.stringify(members), signal });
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
  const open_stacks = [...element("stacks").querySelectorAll("details[open]")].map((stack) => stack.dataset.key);
  const seen = { world, last_call: calls.at(-1)?.id ?? 0, open_stacks };
  const state = await control("overview", "POST", seen, AbortSignal.timeout(PATIENCE_MS)).catch(() => null);
  if (number !== latestRefresh) return;
  if (!state) return notify(OFFLINE);
  if (element("notice").textContent === OFFLINE) notify("");
  patch(element("summary"), views.summary(state));
  patch(element("clusters"), views.clusters(state.resources));
  patch(element("stacks"), views.stacks(state.stacks));
  patch(element("faults"), views.faults(state));
  patch(element("unchecked"), views.unchecked(state));
  element("unchecked-section").hidden = !state.unchecked.length;
  element("stacks-section").hidden = !state.stacks.length;
  if (state.world !== world) element("calls").replaceChildren();
  calls = [...(state.world === world ? calls : []), ...state.calls].slice(-KEPT_CALLS);
  world = state.world;
  // The list stands still while somebody reads a call.
  element("paused").hidden = !element("calls").querySelector("details[open]");
  if (element("paused").hidden) showCalls();
  if (element("policy").open) element("policy-text").textContent = JSON.stringify(await control("least-policy", "POST", {}).catch(String), null, 2);
}

/** Gives the control's answer, or nothing if it was refused. */
async function run({ control: name, method = "POST", confirm: question }, members) {
  if (question && !confirm(question)) return;
  notify("");
  const answer = await control(name, method, members).catch((error) => notify(error.message));
  await refresh();
  return answer;
}

function membersOf(form) {
  const value = (field) => ({ number: field.valueAsNumber, checkbox: field.checked })[field.type] ?? field.value;
  return Object.fromEntries([...form.elements].filter((field) => field.name && field.value).map((field) => [field.name, value(field)]));
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const answer = await run(event.target.dataset, membersOf(event.target));
  const feedback = event.target.querySelector(".feedback");
  if (feedback) feedback.textContent = !answer ? "" : answer.id ? `Submitted job ${answer.id}.` : "Done.";
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("button[data-control]")) run(target.dataset, JSON.parse(target.dataset.members ?? "{}"));
});
for (const id of ["stacks", "calls", "policy"]) element(id).addEventListener("toggle", refresh, true);
element("filter").addEventListener("input", showCalls);
element("only-refused").addEventListener("input", showCalls);

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
