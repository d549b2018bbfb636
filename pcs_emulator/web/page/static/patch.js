// Writes only what has changed, and so keeps focus, selection, typed text and what is open.
import { present } from "./dom.js";
import { hasFocus, hasSelection, selectedRange } from "./usage.js";

/** Gives `parent` these children. If the focused element has to go, the list around it takes the focus. */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  const refuges = focusableAncestors(focused);
  patchChildren(parent, present(children).map(asNode));
  if (focused && focused !== document.activeElement) {
    [focused, ...refuges].find((element) => element.isConnected)?.focus({ preventScroll: true });
  }
}

function asNode(child) {
  return typeof child === "string" ? document.createTextNode(child) : child;
}

function focusableAncestors(element) {
  const ancestor = element?.parentElement?.closest("[tabindex]");
  return ancestor ? [ancestor, ...focusableAncestors(ancestor)] : [];
}

function patchChildren(parent, children) {
  const existing = byKey([...parent.childNodes]);
  const wanted = [];
  for (const [key, fresh] of byKey(children)) {
    const kept = existing.get(key);
    existing.delete(key);
    if (kept) update(kept, fresh);
    wanted.push(kept ?? fresh);
  }
  for (const node of existing.values()) node.remove();
  arrange(parent, wanted);
}

/** A node is known by its data-key, or else by its first class. Those that are alike are counted. */
function byKey(nodes) {
  const counts = new Map();
  const keyed = new Map();
  for (const node of nodes) {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;
    const count = (counts.get(kind) ?? 0) + 1;
    counts.set(kind, count);
    keyed.set(`${kind} ${count}`, node);
  }
  return keyed;
}

/** To move a node takes its focus and selection away, so the others go round one that has either. */
function arrange(parent, wanted) {
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || (comesAfter(node, next) && (hasFocus(node) || hasSelection(node)))) {
      next = node.nextSibling;
    } else {
      moveBefore(parent, node, next);
    }
  }
}

/** When two nodes that are in use change places, one has to move after all. */
function moveBefore(parent, node, next) {
  if (!hasSelection(node)) {
    parent.insertBefore(node, next);
    return;
  }
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  parent.insertBefore(node, next);
  getSelection().setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
}

function comesAfter(node, other) {
  if (!other || node.parentNode !== other.parentNode) return false;
  return Boolean(other.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING);
}

/** An element with data-own is drawn once. From then on it belongs to the user, or to other code. */
function update(kept, fresh) {
  if (kept.nodeType === Node.TEXT_NODE) {
    updateText(kept, fresh.data);
  } else if (!kept.hasAttribute("data-own")) {
    updateAttributes(kept, fresh);
    patchChildren(kept, [...fresh.childNodes]);
  }
}

function updateAttributes(kept, fresh) {
  for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === kept.getAttribute(name)) continue;
    if (value === null) kept.removeAttribute(name);
    else kept.setAttribute(name, value);
  }
}

/** Only the part that differs is replaced. If a selection starts or ends in that part, the change waits. */
function updateText(node, text) {
  const old = node.data;
  if (old === text) return;
  const shortest = Math.min(old.length, text.length);
  let head = 0;
  while (head < shortest && old[head] === text[head]) head += 1;
  let tail = 0;
  while (head + tail < shortest && old.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  const end = old.length - tail;
  if (selectionEnds(node).some((offset) => head < offset && offset <= end)) return;
  node.replaceData(head, end - head, text.slice(head, text.length - tail));
}

function selectionEnds(node) {
  const range = selectedRange();
  const offsets = [];
  if (range?.startContainer === node) offsets.push(range.startOffset);
  if (range?.endContainer === node) offsets.push(range.endOffset);
  return offsets;
}
