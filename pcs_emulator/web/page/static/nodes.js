// A group's nodes as a grid of squares.
import { h, svg } from "./dom.js";
import { problem } from "./parts.js";
import { counted } from "./words.js";

// By the letters of the overview's grid.
const STATES = {
  j: "with jobs",
  i: "idle",
  b: "booting",
  s: "will not join",
  d: "draining",
  f: "failed",
  o: "powered down",
};
const COLUMNS = 64;
const CELL_PIXELS = 12;

export function nodes(group) {
  if (!group.grid) return null;
  const squares = squaresByState(group.grid);
  const states = Object.keys(STATES).filter((state) => squares.has(state));
  const keys = states.map((state) => `${squares.get(state).length} ${STATES[state]}`);
  const width = Math.min(group.grid.length, COLUMNS);
  const picture = {
    viewBox: `0 0 ${width} ${Math.ceil(group.grid.length / COLUMNS)}`,
    width: width * CELL_PIXELS,
    role: "img",
    "aria-label": `Nodes of ${group.name}: ${keys.join(", ")}`,
  };
  // One path for each state, so that 2,048 nodes are a handful of elements.
  const paths = states.map((state) => svg("path", { class: `node-${state}`, d: squares.get(state).join("") }));
  return h("div", { class: "nodes" },
    svg("svg", picture, paths),
    states.map((state, position) => h("span", { class: `node-${state} key` }, keys[position])),
    Object.entries(group.troubles).map(([trouble, count]) => problem(`${counted(count, "node")}: ${trouble}`)),
    group.unlisted_troubles && problem(`And ${counted(group.unlisted_troubles, "other reason")}.`),
  );
}

function squaresByState(grid) {
  const squares = new Map();
  for (const [position, state] of [...grid].entries()) {
    if (!squares.has(state)) squares.set(state, []);
    squares.get(state).push(`M${position % COLUMNS} ${Math.floor(position / COLUMNS)}h.82v.82h-.82z`);
  }
  return squares;
}
