// A cluster's instances over time. Each slice shows its peak, so the shortest job leaves a mark.
import { h, svg } from "./dom.js";
import { counted, duration, number } from "./words.js";

const FEWEST_SLICES = 60;
const NOTHING = { instances: 0, with_jobs: 0 };

export function chart({ slice_seconds: sliceSeconds, peaks }) {
  const most = Math.max(0, ...peaks.map((peak) => peak.instances));
  if (!most) return null;
  const before = Array(Math.max(0, FEWEST_SLICES - peaks.length)).fill(NOTHING);
  const slices = [...before, ...peaks];
  const span = roughly(slices.length * sliceSeconds);
  const mostWithJobs = Math.max(...peaks.map((peak) => peak.with_jobs));
  const picture = {
    viewBox: `0 ${-most} ${slices.length} ${most}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `At most ${counted(most, "instance")}, and ${mostWithJobs} with jobs, in the last ${span}`,
  };
  return h("figure", { class: "chart" },
    h("figcaption", {},
      h("strong", {}, `Instances, at the peak of each ${duration(sliceSeconds)}`),
      h("span", { class: "node-j key" }, "with jobs"),
      h("span", { class: "node-i key" }, "without"),
    ),
    h("div", { class: "y-axis" }, h("span", {}, number(most)), h("span", {}, "0")),
    svg("svg", picture,
      area("node-i", slices.map((peak) => peak.instances)),
      area("node-j", slices.map((peak) => peak.with_jobs)),
    ),
    h("div", { class: "x-axis" }, h("span", {}, `${span} ago`), h("span", {}, "now")),
  );
}

function roughly(seconds) {
  return duration(seconds < 300 ? seconds : Math.round(seconds / 60) * 60);
}

function area(className, heights) {
  const steps = heights.map((height) => `V${-height}h1`).join("");
  return svg("path", { class: className, d: `M0 0${steps}V0z` });
}
