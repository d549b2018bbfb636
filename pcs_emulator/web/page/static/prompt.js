// A prompt on each cluster, which runs the control `shell`.
import { control } from "./api.js";
import { h, on } from "./dom.js";
import { badge, muted } from "./parts.js";
import { redraw, refresh } from "./refresh.js";
import { counted } from "./words.js";

const KEPT_COMMANDS = 50;
const SHOWN_CHARACTERS = 20_000; // Of each of a command's two streams.
const HINT = "A command, such as squeue";

const sessions = new Map(); // By the cluster's ARN. They outlast a fold, a filter and a turn of the page.
let lastNumber = 0;

function sessionOf(arn) {
  if (!sessions.has(arn)) {
    sessions.set(arn, { user: "root", draft: "", entries: [], recalled: null, lastRun: Promise.resolve() });
  }
  return sessions.get(arn);
}

export function forget() {
  sessions.clear();
}

export function prompt({ arn, name }) {
  const { user, draft, entries } = sessionOf(arn);
  const plain = { "data-own": "", autocomplete: "off", autocapitalize: "off", spellcheck: false, required: "" };
  const transcript = { class: "transcript", role: "log", tabindex: 0, "aria-label": `Commands run on ${name}` };
  return h("form", { class: "prompt branch", "data-prompt": arn },
    entries.length && h("div", transcript, entries.map(entry)),
    h("div", { class: "entry-line" },
      h("input", { ...plain, name: "user", value: user, "aria-label": `User on ${name}` }),
      h("code", { "aria-hidden": true }, "@login-1 $"),
      h("textarea", { ...plain, name: "draft", rows: 1, placeholder: HINT, "aria-label": `Command on ${name}` }, draft),
      h("button", { "aria-label": `Run on ${name}` }, "Run"),
    ),
    entries.length && h("p", { class: "kind" }, "Each command gets a new shell, and moves the clock if it waits."),
  );
}

function entry({ number, user, command, result, error }) {
  return h("div", { "data-key": number },
    h("p", { class: "line" },
      h("code", {}, muted(`${user} $ `), command),
      result && badge(`exit code ${result.exitCode}`, result.exitCode ? "bad" : "good"),
      !result && !error && badge("running", "busy"),
    ),
    result && [stream("stdout", result.stdout), stream("stderr", result.stderr)],
    error && h("p", { class: "problem", role: "alert" }, error),
  );
}

function stream(name, { text, omitted }) {
  return text && h("div", { class: name },
    name === "stderr" && h("span", { class: "kind" }, "stderr"),
    omitted && h("p", { class: "kind" }, `The first ${counted(omitted, "character")} are left out.`),
    h("pre", {}, text),
  );
}

function endOf(text) {
  return { text: text.slice(-SHOWN_CHARACTERS), omitted: Math.max(0, text.length - SHOWN_CHARACTERS) };
}

/** The field is free at once. Commands run one after the other, as if they had been typed ahead. */
function submit(form) {
  const arn = form.dataset.prompt;
  const session = sessionOf(arn);
  lastNumber += 1;
  const added = { number: lastNumber, user: form.elements.user.value, command: form.elements.draft.value };
  session.entries = [...session.entries, added].slice(-KEPT_COMMANDS);
  session.recalled = null;
  setDraft(form, "");
  showLatest(form);
  session.lastRun = session.lastRun.then(async () => {
    if (sessions.get(arn) !== session) return; // The emulator has been reset.
    await runEntry(arn, added);
    showLatest(form);
    refresh();
  });
}

async function runEntry(cluster, added) {
  try {
    const reply = await control("shell", { cluster, command: added.command, user: added.user });
    added.result = { stdout: endOf(reply.stdout), stderr: endOf(reply.stderr), exitCode: reply.exit_code };
  } catch (error) {
    added.error = error.message;
  }
}

function showLatest(form) {
  redraw();
  const transcript = form.querySelector(".transcript");
  if (transcript) transcript.scrollTop = transcript.scrollHeight;
}

function setDraft(form, text) {
  form.elements.draft.value = text;
  sessionOf(form.dataset.prompt).draft = text;
}

/** An earlier or a later command. Past the latest comes what was being typed. */
function recall(form, step) {
  const session = sessionOf(form.dataset.prompt);
  const commands = session.entries.map((earlier) => earlier.command);
  session.recalled ??= { position: commands.length, typed: session.draft };
  const position = Math.max(0, Math.min(commands.length, session.recalled.position + step));
  session.recalled.position = position;
  setDraft(form, commands[position] ?? session.recalled.typed);
}

function pressKey(field, event) {
  if (event.isComposing || event.shiftKey) return;
  const isOnFirstLine = !field.value.slice(0, field.selectionStart).includes("\n");
  const isOnLastLine = !field.value.slice(field.selectionEnd).includes("\n");
  if (event.key === "Enter") field.form.requestSubmit();
  else if (event.key === "ArrowUp" && isOnFirstLine) recall(field.form, -1);
  else if (event.key === "ArrowDown" && isOnLastLine) recall(field.form, 1);
  else return;
  event.preventDefault();
}

on("keydown", "[data-prompt] textarea", pressKey);
on("input", "[data-prompt]", (form) => {
  const session = sessionOf(form.dataset.prompt);
  session.user = form.elements.user.value;
  session.draft = form.elements.draft.value;
  session.recalled = null;
});
on("submit", "[data-prompt]", (form, event) => {
  event.preventDefault();
  submit(form);
});
