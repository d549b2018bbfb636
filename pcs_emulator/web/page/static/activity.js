// What a cluster is doing: its nodes, its capacity over time and its jobs.
import { h, svg } from "./dom.js";
import { badge, counted, duration, muted, table } from "./parts.js";

const NODE_STATES = { j: "with jobs", i: "idle", b: "booting", d: "draining", f: "failed", o: "powered down" };
const COLUMNS = 64;
const CELL = 11;

/** One path for each state, so that 2,048 nodes are six elements. */
export function grid(group) {
  const letters = [...group.grid];
  const [width, height] = [Math.min(letters.length, COLUMNS), Math.ceil(letters.length / COLUMNS)];
  const present = Object.keys(NODE_STATES)
    .map((state) => [state, letters.flatMap((letter, n) => (letter === state ? [`M${n % COLUMNS} ${Math.floor(n / COLUMNS)}h.82v.82h-.82z`] : []))])
    .filter(([, cells]) => cells.length);
  const words = present.map(([state, cells]) => `${cells.length} ${NODE_STATES[state]}`);
  return letters.length && h("div", { class: "nodes" },
    svg("svg", { viewBox: `0 0 ${width} ${height}`, width: width * CELL, role: "img", "aria-label": `Nodes of ${group.name}: ${words.join(", ")}` },
      present.map(([state, cells]) => svg("path", { class: `node-${state}`, d: cells.join("") })),
    ),
    present.map(([state], n) => h("span", { class: `key node-${state}` }, words[n])),
    Object.entries(group.reasons).map(([reason, count]) => h("span", { class: "problem" }, `${counted(count, "node")}: ${reason}`)),
  );
}

export function chart({ seconds, points }) {
  const totals = points.map(([idle, utilized]) => idle + utilized);
  const most = Math.max(...totals);
  const area = (values) => `M0 0${values.map((value) => `V${-value}h1`).join("")}V0z`;
  const label = `At most ${counted(most, "instance")} in the last ${duration(seconds)}`;
  return most && svg("svg", { class: "chart", viewBox: `0 ${-most} ${points.length} ${most}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    svg("title", {}, label),
    svg("path", { class: "node-i", d: area(totals) }),
    svg("path", { class: "node-j", d: area(points.map(([, utilized]) => utilized)) }),
  );
}

export function jobs(cluster) {
  const counts = Object.entries(cluster.job_counts);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return total && h("details", { "data-key": "jobs", class: "resource branch jobs", open: "" },
    h("summary", {}, h("span", { class: "line" }, h("strong", {}, "Jobs"), muted(counts.map(([state, count]) => `${count} ${state}`).join(" · ")))),
    table(`${cluster.jobs.length} of ${total}, unfinished first`, ["Id", "Name", "Queue", "State", "Reason", "Nodes"], cluster.jobs.map((job) => [
      String(job.id), job.name.slice(0, 40), job.queue, badge(job.state), job.reason !== "None" && job.reason,
      job.nodes.join(", ") + (job.node_count > job.nodes.length ? ", …" : ""),
    ])),
  );
}
