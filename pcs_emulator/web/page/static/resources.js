// A cluster's queues and groups, and what they have in common with the cluster.
import { h } from "./dom.js";
import { fold } from "./folds.js";
import { nodes } from "./nodes.js";
import { badge, json, muted, problem, tag } from "./parts.js";
import { duration, joined } from "./words.js";

const SHOWN_TAGS = 3;

export function status({ status: current, pending }) {
  const next = pending && `${pending.status} in ${duration(pending.seconds_left)}`;
  return [badge(current), next && h("span", { class: "left" }, next)];
}

export function tags(item) {
  const own = Object.entries(item.tags).filter(([key]) => !key.startsWith("aws:"));
  return own.slice(0, SHOWN_TAGS).map(([key, value]) => tag(value ? `${key}=${value}` : key));
}

export function errors(item) {
  return (item.details.errorInfo ?? []).map((error) => problem(`${error.code}: ${error.message}`));
}

/** Each queue with its groups, and then the groups that are in none. */
export function queuesAndGroups({ queues, groups }) {
  const queued = new Set(queues.flatMap((item) => groupsOf(item, groups)));
  const others = groups.filter((item) => !queued.has(item));
  return [
    queues.map((item) => queue(item, groupsOf(item, groups))),
    others.map((item) => h("div", { "data-key": item.id, class: "branch" }, group(item, ""))),
  ];
}

function groupsOf(item, groups) {
  const ids = item.details.computeNodeGroupConfigurations.map((entry) => entry.computeNodeGroupId);
  return groups.filter(({ id }) => ids.includes(id));
}

function queue(item, groups) {
  return h("div", { "data-key": item.id, class: "branch" },
    resource(item.arn, item, "Queue", [!groups.length && "no groups"]),
    groups.map((member) => h("div", { "data-key": member.id, class: "indented" }, group(member, item.id))),
  );
}

function group(item, queueId) {
  const { instanceConfigs, scalingConfiguration: scaling } = item.details;
  const types = instanceConfigs.map((config) => config.instanceType).join(", ");
  const running = `${item.instance_count} running of ${scaling.minInstanceCount}–${scaling.maxInstanceCount}`;
  return [resource(`${item.arn} ${queueId}`, item, "Group", [types, running]), nodes(item)];
}

function resource(key, item, kind, facts) {
  const line = h("span", { class: "line" },
    h("span", { class: "kind" }, kind),
    h("strong", {}, item.name),
    status(item),
    muted(joined(facts)),
    tags(item),
  );
  const details = json({ ...item.details, tags: item.tags }, `the details of ${item.name}`);
  return fold(key, {}, [line, errors(item)], details);
}
