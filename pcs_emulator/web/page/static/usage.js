// Whether somebody is using a part of the page, which a refresh must then leave where it is.

export function selectedRange() {
  const selection = getSelection();
  return selection.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : null;
}

/** A selection starts or ends in it. One that only passes over it outlasts any change. */
export function hasSelection(node) {
  const range = selectedRange();
  return Boolean(range) && (node.contains(range.startContainer) || node.contains(range.endContainer));
}

export function hasFocus(node) {
  return node.contains(document.activeElement);
}

/** The focus that a click leaves behind does not count, but that of the keyboard does. */
export function isInUse(row) {
  const signs = ':focus-visible, [open], [aria-expanded="true"]';
  return row.matches(signs) || Boolean(row.querySelector(signs)) || hasSelection(row);
}
