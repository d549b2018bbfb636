// The filter and the page of each list, and the rows that it holds on to.
//
// A list is an element with data-list, which has its filter, its pager and its rows. A row has data-row and data-key.
import { h, isOff, on } from "./dom.js";
import { muted } from "./parts.js";
import { refresh } from "./refresh.js";
import { isInUse } from "./usage.js";
import { number } from "./words.js";

export const MOST_HELD = 50; // The emulator takes no more.
const listings = new Map();

/** `isMoving` says that the user has asked for other rows, so that none is to be held. */
export function listing(name) {
  if (!listings.has(name)) listings.set(name, { filter: "", page: 0, isMoving: false });
  return listings.get(name);
}

export function listName(element) {
  return element.closest("[data-list]").dataset.list;
}

export function move(name, changes) {
  Object.assign(listing(name), { page: 0, isMoving: true }, changes);
  refresh();
}

export function rowsOf(name) {
  const rows = document.querySelectorAll(`[data-list="${CSS.escape(name)}"] [data-row]`);
  return [...rows].filter((row) => listName(row) === name);
}

/** A list's members of the request. */
export function request(name, shouldHold = isInUse) {
  const { filter, page, isMoving } = listing(name);
  const held = isMoving ? [] : rowsOf(name).filter((row) => shouldHold(row));
  return { filter, page, held: held.slice(0, MOST_HELD).map((row) => row.dataset.key) };
}

export function row(item) {
  return { "data-row": "", "data-key": item.key };
}

export function filterField(name, label) {
  const attributes = { type: "search", placeholder: "Filter", maxlength: 200, "aria-label": label };
  return h("input", { ...attributes, "data-filter": "", "data-own": "", value: listing(name).filter });
}

/** Nothing for a list that fits on one page. */
export function pager(name, list, noun) {
  const { page, page_size: size, matching } = list;
  if (!listing(name).isMoving) listing(name).page = page; // The list may have shrunk.
  if (matching <= size) return null;
  const lastPage = Math.ceil(matching / size) - 1;
  const last = Math.min(matching, (page + 1) * size);

  function button(sign, which, target) {
    const label = `${which} page of ${noun}`;
    const isUseless = target === page || target < 0 || target > lastPage;
    const attributes = { type: "button", title: label, "aria-label": label, "aria-disabled": isUseless };
    return h("button", { ...attributes, "data-page": target }, sign);
  }

  return h("span", { class: "pager" },
    muted(`${number(page * size + 1)}–${number(last)} of ${number(matching)}`),
    button("«", "First", 0),
    button("‹", "Previous", page - 1),
    button("›", "Next", page + 1),
    button("»", "Last", lastPage),
  );
}

export function afterRefresh() {
  for (const state of listings.values()) state.isMoving = false;
}

/** A filter that is still on the page stays, as all typed text does. */
export function forget() {
  const lasting = [...document.querySelectorAll("section[data-list]")].map((section) => section.dataset.list);
  for (const name of listings.keys()) {
    if (lasting.includes(name)) Object.assign(listing(name), { page: 0, isMoving: true });
    else listings.delete(name);
  }
}

on("input", "[data-filter]", (field) => move(listName(field), { filter: field.value }));
on("click", "[data-page]", (button) => {
  if (!isOff(button)) move(listName(button), { page: Number(button.dataset.page) });
});
