// The clusters, queues, groups and nodes that the forms offer. All forms share one chosen cluster.
import { byId, h, on } from "./dom.js";
import { patch } from "./patch.js";
import { refresh } from "./refresh.js";

let chosenCluster = "";
// The only choice is picked for the user, but never in place of one that has gone: a click would reach the wrong one.
let hasHadCluster = false;
const menusThatHadPick = new WeakSet();

export function wanted() {
  return { chosen_cluster: chosenCluster, offers_nodes: byId("interrupt").open };
}

export function draw({ choices, clusters }) {
  for (const select of selectsFor("clusters")) {
    offer(select, choices.clusters, choices.unlisted_clusters && "Filter the clusters to find others");
  }
  if (!choices.clusters.some((cluster) => cluster.value === chosenCluster)) {
    const mayPick = clusters.total === 1 && !hasHadCluster;
    choose((mayPick && choices.clusters[0]?.value) || "");
  }
  hasHadCluster = clusters.total > 0 && (hasHadCluster || Boolean(chosenCluster));
  for (const kind of ["queues", "groups"]) {
    for (const select of selectsFor(kind)) {
      offer(select, choices[kind]);
      if (choices[kind].length === 1 && !menusThatHadPick.has(select)) select.value = choices[kind][0].value;
    }
  }
  // No node is ever picked for the user, since nodes come and go by themselves. While the form is folded they are
  // not sent, and what was picked stays.
  if (byId("interrupt").open) selectsFor("nodes").forEach((select) => offer(select, choices.nodes));
  patch(byId("instance-types"), choices.instance_types.map((type) => h("option", { value: type })));
}

export function forget() {
  hasHadCluster = false;
  choose("");
}

function selectsFor(kind) {
  return document.querySelectorAll(`select[data-offers="${kind}"]`);
}

/** If what was picked has gone, nothing is picked. */
function offer(select, options, lastLine) {
  const picked = select.value;
  if (picked) menusThatHadPick.add(select);
  if (!options.length) menusThatHadPick.delete(select);
  const isForPart = select.dataset.offers !== "clusters";
  const emptyText = isForPart && !chosenCluster ? "Choose a cluster first" : "There is none";
  patch(select,
    h("option", { value: "" }, options.length ? "Choose…" : emptyText),
    options.map(({ value, label }) => h("option", { value, "data-key": value }, label)),
    lastLine && h("option", { value: "", disabled: "" }, lastLine),
  );
  const stillPicked = options.some((option) => option.value === picked) ? picked : "";
  if (select.value !== stillPicked) select.value = stillPicked;
}

function choose(cluster) {
  if (cluster === chosenCluster) return;
  chosenCluster = cluster;
  for (const select of selectsFor("clusters")) select.value = cluster;
  // At once, or a quick click would reach a part of the cluster that was chosen before.
  for (const kind of ["queues", "groups", "nodes"]) selectsFor(kind).forEach((select) => offer(select, []));
  refresh();
}

on("change", 'select[data-offers="clusters"]', (select) => choose(select.value));
on("toggle", "#interrupt", refresh);
// The name of a group that is yet to be made stands in for a picked one.
on("input", "#future-group", (field) => {
  field.form.querySelector('[data-offers="groups"]').required = !field.value;
});
