// The list of clusters. The emulator sends the contents of those that are open.
import { chart } from "./chart.js";
import { byId, h, on } from "./dom.js";
import { fold } from "./folds.js";
import { jobs, jobsRequest } from "./jobs.js";
import { pager, request, row } from "./lists.js";
import { badge, copyable, feedback, json, muted, note } from "./parts.js";
import { patch } from "./patch.js";
import { prompt } from "./prompt.js";
import { refresh } from "./refresh.js";
import { errors, queuesAndGroups, status, tags } from "./resources.js";
import { counted, joined, number, place } from "./words.js";

const MAX_INSTANCES = JSON.parse(document.body.dataset.maxInstances);
const MOST_REMEMBERED = 200;
const isOpen = new Map(); // By ARN. The one that was drawn last comes last.

export function wanted() {
  const open = [...isOpen.keys()].filter((arn) => isOpen.get(arn)).sort();
  const jobListings = Object.fromEntries(open.map((arn) => [arn, jobsRequest(arn)]));
  return { clusters: { ...request("clusters"), is_open: Object.fromEntries(isOpen), jobs: jobListings } };
}

export function draw({ clusters, clock }) {
  clusters.items.forEach(remember);
  patch(byId("clusters-pager"), pager("clusters", clusters, "clusters"));
  patch(byId("clusters"),
    clusters.items.map((item) => cluster(item, clock.time)),
    !clusters.total && firstCluster(),
    clusters.total && !clusters.matching && h("div", { class: "card" }, note("No cluster matches.")),
  );
}

export function forget() {
  isOpen.clear();
  patch(byId("clusters")); // With a seed, the next clusters have the same ARNs.
}

/** The emulator decides whether a cluster starts open. From then on only the user does. */
function remember(item) {
  const state = isOpen.get(item.key) ?? Boolean(item.contents);
  isOpen.delete(item.key);
  isOpen.set(item.key, state);
  if (isOpen.size > MOST_REMEMBERED) isOpen.delete(isOpen.keys().next().value);
}

function cluster(item, now) {
  return h("details", { ...row(item), class: "cluster card", open: isOpen.get(item.key) ? "" : undefined },
    h("summary", {}, headline(item), errors(item)),
    item.contents && [
      capacity(item),
      chart(item.contents.chart),
      queuesAndGroups(item.contents),
      jobs(item, now),
      prompt(item),
      fold(`details ${item.arn}`, { class: "branch" },
        h("span", { class: "line" }, h("strong", {}, "Details"), muted(item.id)),
        json({ ...item.details, tags: item.tags }, `the details of ${item.name}`),
      ),
    ],
  );
}

function headline(item) {
  const jobCounts = Object.entries(item.unfinished_jobs);
  const jobFacts = jobCounts.map(([state, count]) => `${counted(count, "job")} ${state.toLowerCase()}`);
  return h("span", { class: "line" },
    h("strong", { class: "name" }, item.name),
    status(item),
    item.troubled_count && badge(`${counted(item.troubled_count, "node")} in trouble`, "bad"),
    item.failed_count && badge(`${counted(item.failed_count, "part")} failed`, "bad"),
    muted(joined([counted(item.instance_count, "node"), ...jobFacts])),
    tags(item),
    h("span", { class: "place" }, place(item)),
  );
}

function capacity(item) {
  const { size, scheduler } = item.details;
  const limit = MAX_INSTANCES[size];
  return h("div", { class: "capacity", "data-scope": "", tabindex: -1 },
    h("progress", { value: item.instance_count, max: limit, "aria-label": "Nodes in use" }),
    muted(joined([`${number(item.instance_count)} of ${number(limit)} nodes`, size, `Slurm ${scheduler.version}`])),
    suspensionButton(item),
    feedback(),
  );
}

function suspensionButton(item) {
  const action = ["SUSPENDING", "SUSPENDED"].includes(item.status) ? "Resume" : "Suspend";
  const attributes = {
    type: "button",
    "data-control": action.toLowerCase(),
    "data-members": JSON.stringify({ cluster: item.arn }),
    "aria-label": `${action} ${item.name}`,
    "aria-disabled": !["ACTIVE", "UPDATE_FAILED", "SUSPENDED"].includes(item.status),
  };
  return h("button", attributes, action);
}

function firstCluster() {
  const commands = [
    `export AWS_ENDPOINT_URL=${location.origin} AWS_DEFAULT_REGION=us-east-1`,
    "export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing",
    `curl -d '{"subnet_id": "subnet-0123abcd", "security_group_id": "sg-0123abcd"}' \\`,
    "  $AWS_ENDPOINT_URL/_pcs/prerequisites",
    "aws pcs create-cluster \\",
    "  --cluster-name demo --size SMALL --scheduler type=SLURM,version=25.11 \\",
    "  --networking subnetIds=subnet-0123abcd,securityGroupIds=sg-0123abcd",
  ];
  return h("div", { class: "first card" },
    note("There is no cluster yet. This makes one:"),
    copyable(commands.join("\n"), "the commands"),
  );
}

on("toggle", "details", (details) => {
  if (!details.matches(".cluster") || isOpen.get(details.dataset.key) === details.open) return;
  isOpen.set(details.dataset.key, details.open);
  refresh();
});
