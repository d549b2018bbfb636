// Making elements, and listening to them.

/** An element. Strings become text nodes, so users' text can never be markup. */
export function h(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Flat, and without what a condition has left out. */
export function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

export function byId(id) {
  return document.getElementById(id);
}

/** For elements that exist now or later. The handler gets the one that matches, and the event. */
export function on(type, selector, handler) {
  function listener(event) {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  }
  document.addEventListener(type, listener, { capture: true }); // Since "toggle" does not bubble.
}

/** Buttons are turned off by aria-disabled, since one that is disabled outright loses the focus. */
export function isOff(button) {
  return button.getAttribute("aria-disabled") === "true";
}
