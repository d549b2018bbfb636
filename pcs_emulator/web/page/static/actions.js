// Runs the control that a form or a button names, and says beside it what came of that.
import { control } from "./api.js";
import { h, isOff, on } from "./dom.js";
import { patch } from "./patch.js";
import { refresh } from "./refresh.js";

const busyButtons = new WeakSet();

/** `source` is the element that asked. Its feedback is that of the nearest element with data-scope. */
export async function run(source, members) {
  const { control: name, method } = source.dataset;
  const feedback = source.closest("[data-scope]").querySelector(".feedback");
  patch(feedback);
  try {
    const answer = await control(name, members, { method });
    if ("confirms" in source.dataset) patch(feedback, confirmation(answer));
    await refresh();
  } catch (error) {
    await refresh(); // First, since a reset that it finds clears all feedback.
    patch(feedback, refusal(error.message));
  }
}

function confirmation(answer) {
  return h("p", { class: "done" }, answer.id ? `Submitted job ${answer.id}.` : "Done.");
}

function refusal(message) {
  return h("div", { class: "refusal" },
    h("p", { role: "alert" }, message),
    h("button", { type: "button", "data-dismiss": "", "aria-label": "Close the error" }, "×"),
  );
}

/** An empty field is left out, so that the control's default holds. Of two with one name, the later counts. */
function membersOf(form) {
  const members = {};
  for (const field of form.elements) {
    if (field.name && field.value) members[field.name] = valueOf(field);
  }
  return members;
}

function valueOf(field) {
  if (field.type === "number") return field.valueAsNumber;
  if (field.type === "checkbox") return field.checked;
  return field.value;
}

/** A double click acts once. By its second click, the button may even stand for something else. */
function isSecondClick(button, event) {
  return event.detail > 1 && !("repeats" in button.dataset);
}

async function press(button, event) {
  if (isSecondClick(button, event) || isOff(button) || busyButtons.has(button)) return;
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  busyButtons.add(button);
  await run(button, JSON.parse(button.dataset.members ?? "{}"));
  busyButtons.delete(button);
}

export function forget() {
  for (const feedback of document.querySelectorAll(".feedback")) patch(feedback);
}

on("submit", "form[data-control]", (form, event) => {
  event.preventDefault();
  run(form, membersOf(form));
});
on("click", "form[data-control] button:not([type])", (button, event) => {
  if (isSecondClick(button, event)) event.preventDefault();
});
on("click", "button[data-control]", press);
on("click", "[data-dismiss]", (button) => patch(button.closest(".feedback")));
on("input", "form[data-confirms]", (form) => form.querySelector(".done")?.remove());
