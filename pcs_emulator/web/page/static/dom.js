/** An element. Strings become text nodes, so users' text can never be markup. */
export const h = (tag, ...rest) => filled(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function filled(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Gives `parent` these children, but keeps the nodes it has, and with them focus, selection and what is open. */
export function patch(parent, children) {
  const keyOf = (node, position) => `${node.nodeName} ${node.dataset?.key ?? `#${position}`}`;
  const present = new Map([...parent.childNodes].map((node, position) => [keyOf(node, position), node]));
  const wanted = children.filter(Boolean).map((fresh, position) => {
    const key = keyOf(fresh, position);
    const kept = present.get(key);
    present.delete(key);
    return kept ? update(kept, fresh) : fresh;
  });
  for (const node of present.values()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(kept, fresh) {
  if (kept.nodeType === Node.TEXT_NODE) {
    if (kept.data !== fresh.data) kept.data = fresh.data;
    return kept;
  }
  for (const name of new Set([...kept.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || kept.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) kept.setAttribute(name, fresh.getAttribute(name));
    else kept.removeAttribute(name);
  }
  patch(kept, [...fresh.childNodes]);
  return kept;
}
