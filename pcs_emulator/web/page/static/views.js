import { chart, grid, jobs } from "./activity.js";
import { h } from "./dom.js";
import { badge, clockTime, counted, duration, json, muted, place, table } from "./parts.js";

const MAX_INSTANCES = JSON.parse(document.body.dataset.maxInstances);
const SHOWN_CALLS = 200;
const SHOWN_TAGS = 4;
const running = (group) => group.grid.replace(/[fo]/g, "").length;

function byPlace(items, view) {
  return [...new Set(items.map(place))].sort().map((title) =>
    h("div", { "data-key": title }, h("h3", { class: "place" }, title), items.filter((item) => place(item) === title).map(view)),
  );
}

function resource(item, kind, ...facts) {
  return h("details", { "data-key": item.id, class: "resource" },
    h("summary", {},
      h("span", { class: "line" },
        h("span", { class: "kind" }, kind),
        h("strong", {}, item.name),
        badge(item.status),
        item.pending && h("span", { class: "left" }, `${item.pending.status} in ${duration(item.pending.seconds_left)}`),
        muted(facts.filter(Boolean).join(" · ")),
        Object.entries(item.tags)
          .filter(([key]) => !key.startsWith("aws:"))
          .slice(0, SHOWN_TAGS)
          .map(([key, value]) => h("span", { class: "tag" }, value ? `${key}=${value}` : key)),
      ),
      (item.details.errorInfo ?? []).map((error) => h("span", { class: "problem" }, `${error.code}: ${error.message}`)),
    ),
    json({ ...item.details, tags: item.tags }),
  );
}

function group(item) {
  const { instanceConfigs, scalingConfiguration: scaling } = item.details;
  const nodes = `${running(item)} running of ${scaling.minInstanceCount}–${scaling.maxInstanceCount}`;
  return [resource(item, "Group", instanceConfigs.map((config) => config.instanceType).join(", "), nodes), grid(item)];
}

function cluster(item, children) {
  const groups = children.filter((child) => child.type === "ComputeNodeGroup");
  const queues = children.filter((child) => child.type === "Queue");
  const groupsOf = (queue) =>
    groups.filter(({ id }) => queue.details.computeNodeGroupConfigurations.some((entry) => entry.computeNodeGroupId === id));
  const queued = new Set(queues.flatMap(groupsOf));
  const inUse = groups.reduce((sum, each) => sum + running(each), 0);
  const limit = MAX_INSTANCES[item.details.size];
  const action = { ACTIVE: "Suspend", UPDATE_FAILED: "Suspend", SUSPENDED: "Resume" }[item.status];
  return h("article", { "data-key": item.id, class: "card" },
    resource(item, "Cluster", `Slurm ${item.details.scheduler.version}`, item.id),
    h("div", { class: "capacity" },
      h("progress", { value: inUse, max: limit, "aria-label": "Nodes in use" }),
      muted(`${inUse} of ${limit} nodes · ${item.details.size}`),
      chart(item.chart),
      action && h("button", {
        type: "button",
        "data-control": action.toLowerCase(),
        "data-members": JSON.stringify({ cluster: item.arn }),
        "aria-label": `${action} ${item.name}`,
      }, action),
    ),
    queues.map((queue) =>
      h("div", { "data-key": queue.id, class: "branch" },
        resource(queue, "Queue", !groupsOf(queue).length && "no groups"),
        h("div", { class: "indented" }, groupsOf(queue).map(group)),
      ),
    ),
    groups.filter((each) => !queued.has(each)).map((each) => h("div", { "data-key": each.id, class: "branch" }, group(each))),
    jobs(item),
  );
}

function firstCluster() {
  return h("div", { "data-key": "empty", class: "card padded" },
    h("p", {}, "There is no cluster yet. This makes one:"),
    h("pre", { tabindex: 0 }, [
      `export AWS_ENDPOINT_URL=${location.origin} AWS_DEFAULT_REGION=us-east-1`,
      "export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing",
      `curl -d '{"subnet_id": "subnet-0123abcd", "security_group_id": "sg-0123abcd"}' $AWS_ENDPOINT_URL/_pcs/prerequisites`,
      "aws pcs create-cluster \\",
      "  --cluster-name demo --size SMALL --scheduler type=SLURM,version=25.11 \\",
      "  --networking subnetIds=subnet-0123abcd,securityGroupIds=sg-0123abcd",
    ].join("\n")),
  );
}

export function clusters(resources) {
  const children = new Map(resources.filter((item) => item.type === "Cluster").map((item) => [item.arn, []]));
  for (const item of resources) if (item.type !== "Cluster") children.get(item.arn.split("/", 2).join("/")).push(item);
  const found = byPlace(resources.filter((item) => children.has(item.arn)), (item) => cluster(item, children.get(item.arn)));
  return found.length ? found : [firstCluster()];
}

function stack(item) {
  return h("details", { "data-key": item.id, class: "card resource" },
    h("summary", {},
      h("span", { class: "line" },
        h("span", { class: "kind" }, item.parent ? "Nested" : "Stack"),
        h("strong", {}, item.name),
        badge(item.status),
        muted(counted(item.resource_count, "resource")),
        item.placeholders && h("span", { class: "badge busy" }, counted(item.placeholders, "placeholder")),
      ),
      item.first_failure && h("span", { class: "problem" }, item.failed_in !== item.name && `In ${item.failed_in}: `, item.first_failure),
    ),
    item.resources && table("Resources", ["Name", "Type", "Status", "Id"], item.resources.map((each) => [
      each.logical_id,
      [each.type, each.is_placeholder && [" ", h("span", { class: "badge busy" }, "placeholder")]],
      badge(each.status),
      muted(each.physical_id),
    ])),
    item.events && table("Latest events", ["Time", "Name", "Status", "Reason"], [...item.events].reverse().map((event) => [
      clockTime(event.time), event.logical_id, badge(event.status), event.reason,
    ])),
  );
}

export const stacks = (items) => byPlace(items, stack);

export function calls(records, filter, onlyRefused) {
  const words = filter.toLowerCase().split(/\s+/);
  const matching = records.filter((call) => {
    call.text ??= [call.service, call.operation, call.resource, call.outcome, call.reason, call.stack, place(call), JSON.stringify(call.parameters)]
      .join(" ").toLowerCase();
    return (call.reason || !onlyRefused) && words.every((word) => call.text.includes(word));
  });
  const rows = matching.slice(-SHOWN_CALLS).reverse().map((call) =>
    h("details", { "data-key": call.id, class: "resource branch" },
      h("summary", {},
        h("span", { class: "line" },
          clockTime(call.time),
          h("strong", {}, call.service === "pcs" ? call.operation : `${call.service}:${call.operation}`),
          muted(call.resource),
          badge(call.outcome),
          call.stack && h("span", { class: "tag" }, `stack ${call.stack}`),
          h("span", { class: "kind" }, place(call)),
        ),
        call.reason && h("span", { class: "problem" }, call.reason),
      ),
      json({ caller: call.caller, parameters: call.has_parameters ? call.parameters : "Not kept: too large, or they may be secret." }),
    ),
  );
  const hidden = matching.length - rows.length;
  const note = hidden ? `${hidden} older calls match too.` : rows.length ? "" : records.length ? "No call matches." : "No calls yet.";
  return [...rows, note && h("p", { "data-key": "note", class: "muted padded" }, note)];
}

function removal(label, control, method, members) {
  const data = { "data-control": control, "data-method": method, "data-members": JSON.stringify(members) };
  return h("button", { type: "button", ...data, "aria-label": label }, label.split(" ")[0]);
}

function faultText(fault) {
  const options = [fault.resource, fault.account, fault.after_commit && "after it has taken effect", fault.delay && `after ${fault.delay} s`];
  const operation = fault.operation === "*" ? "any call" : fault.operation;
  return [`${fault.times} × ${fault.error ?? fault.code} on ${operation}`, ...options.filter(Boolean)].join(", ");
}

export function faults(state) {
  const card = (title, rules, ...rest) =>
    rules.length && h("div", { "data-key": title, class: "card padded" },
      h("h3", {}, title),
      h("ul", {}, rules.map(([text, ...request]) => h("li", {}, h("span", {}, text), removal(`Remove ${text}`, ...request)))),
      rest,
    );
  return [
    ...["errors", "failures"].map((control) =>
      card(`Waiting ${control}`, state[control].map((fault, index) => [faultText(fault), control, "DELETE", { index }]),
        removal(`Clear ${control}`, control, "DELETE", {})),
    ),
    card("Capacity and boots", [
      ...state.limits.map((limit) => [`At most ${limit.count} ${limit.instance_type} ${limit.subnet ?? ""}`, "limit-capacity", "POST", { ...limit, count: null }]),
      ...state.boots.map((boot) => [`${counted(boot.times, "boot")} of ${boot.node_group} to fail`, "fail-boot", "POST", { ...boot, times: 0 }]),
    ]),
  ];
}

export function unchecked({ unchecked: entries, unchecked_count: count }) {
  const shown = entries.length < count ? ` (the first ${entries.length} of ${count})` : "";
  const rows = entries.map(({ kind, subject, detail }) => [kind, subject, detail]);
  return [table(`What this run could not judge${shown}`, ["Kind", "Subject", "Detail"], rows)];
}

export function summary({ time, settings }) {
  const switches = Object.keys(settings).filter((name) => settings[name] === true);
  return [
    h("time", { datetime: time }, `${time.slice(0, 19).replace("T", " ")} UTC`),
    ...[`timing: ${settings.timing}`, ...switches].map((text) => h("span", { class: "tag" }, text)),
  ];
}
