import { h } from "./dom.js";

const MAX_INSTANCES = JSON.parse(document.body.dataset.maxInstances);
const SHOWN_CALLS = 200;

const muted = (...content) => h("span", { class: "muted" }, content);
const json = (value) => h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));
const clockTime = (time) => h("time", { datetime: time, title: time }, time.slice(11, 19));
const place = (item) => `${item.account} · ${item.region}`;

function badge(status) {
  const tones = [
    ["busy", /(ING|PROGRESS)$/],
    ["bad", /FAILED|Exception|ROLLBACK/],
    ["good", /^(ACTIVE|OK|CREATE_COMPLETE|UPDATE_COMPLETE)$/],
  ];
  return h("span", { class: `badge ${tones.find(([, pattern]) => pattern.test(status))?.[0] ?? ""}` }, status);
}

function duration(seconds) {
  const whole = Math.ceil(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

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
          .map(([key, value]) => h("span", { class: "tag" }, value ? `${key}=${value}` : key)),
      ),
      (item.details.errorInfo ?? []).map((error) => h("span", { class: "problem" }, `${error.code}: ${error.message}`)),
    ),
    json({ ...item.details, tags: item.tags, nodes: item.nodes }),
  );
}

function group(item) {
  const { instanceConfigs, scalingConfiguration: scaling } = item.details;
  const nodes = `${item.nodes.length} running of ${scaling.minInstanceCount}–${scaling.maxInstanceCount}`;
  return resource(item, "Group", instanceConfigs.map((config) => config.instanceType).join(", "), nodes);
}

function cluster(item, children) {
  const groups = children.filter((child) => child.type === "ComputeNodeGroup");
  const queues = children.filter((child) => child.type === "Queue");
  const groupsOf = (queue) =>
    groups.filter(({ id }) => queue.details.computeNodeGroupConfigurations.some((entry) => entry.computeNodeGroupId === id));
  const queued = new Set(queues.flatMap(groupsOf));
  const running = groups.reduce((sum, { nodes }) => sum + nodes.length, 0);
  const limit = MAX_INSTANCES[item.details.size];
  const action = { ACTIVE: "Suspend", UPDATE_FAILED: "Suspend", SUSPENDED: "Resume" }[item.status];
  return h("article", { "data-key": item.id, class: "card" },
    resource(item, "Cluster", `Slurm ${item.details.scheduler.version}`, item.id),
    h("div", { class: "capacity" },
      h("progress", { value: running, max: limit, "aria-label": "Nodes in use" }),
      muted(`${running} of ${limit} nodes · ${item.details.size}`),
      action && h("button", {
        type: "button",
        "data-control": action.toLowerCase(),
        "data-cluster": item.arn,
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
  );
}

function firstCluster() {
  return h("div", { "data-key": "empty", class: "card padded" },
    h("p", {}, "There is no cluster yet. This makes one:"),
    h("pre", { tabindex: 0 }, [
      "export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing",
      `aws pcs create-cluster --endpoint-url ${location.origin} --region us-east-1 \\`,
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

function table(caption, headings, rows) {
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": caption },
    h("table", {},
      h("caption", {}, caption),
      h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell))))),
    ),
  );
}

function stack(item) {
  const placeholders = item.resources.filter((each) => each.is_placeholder).length;
  return h("details", { "data-key": item.id, class: "card resource" },
    h("summary", {},
      h("span", { class: "line" },
        h("span", { class: "kind" }, item.parent ? "Nested" : "Stack"),
        h("strong", {}, item.name),
        badge(item.status),
        muted(`${item.resources.length} resource${item.resources.length === 1 ? "" : "s"}`),
        placeholders && h("span", { class: "badge busy" }, `${placeholders} placeholder${placeholders === 1 ? "" : "s"}`),
      ),
      item.first_failure && h("span", { class: "problem" }, item.first_failure),
    ),
    table("Resources", ["Name", "Type", "Status", "Id"], item.resources.map((each) => [
      each.logical_id,
      [each.type, each.is_placeholder && [" ", h("span", { class: "badge busy" }, "placeholder")]],
      badge(each.status),
      muted(each.physical_id),
    ])),
    table("Latest events", ["Time", "Name", "Status", "Reason"], [...item.events].reverse().map((event) => [
      clockTime(event.time), event.logical_id, badge(event.status), event.reason,
    ])),
  );
}

export const stacks = (items) => byPlace(items, stack);

export function calls(records, filter, onlyRefused) {
  const words = filter.toLowerCase().split(/\s+/);
  const repeats = new Map();
  const matching = records
    .map((call) => {
      const sameness = `${call.time} ${call.operation} ${call.resource}`; // On a manual clock many calls share a time.
      repeats.set(sameness, (repeats.get(sameness) ?? 0) + 1);
      return { ...call, key: `${sameness} ${repeats.get(sameness)}` };
    })
    .filter((call) => {
      const text = [call.operation, call.resource, call.outcome, call.reason, place(call)].join(" ").toLowerCase();
      return (call.reason || !onlyRefused) && words.every((word) => text.includes(word));
    });
  const rows = matching.slice(-SHOWN_CALLS).reverse().map((call) =>
    h("details", { "data-key": call.key, class: "resource branch" },
      h("summary", {},
        h("span", { class: "line" }, clockTime(call.time), h("strong", {}, call.operation), muted(call.resource), badge(call.outcome)),
        call.reason && h("span", { class: "problem" }, call.reason),
      ),
      json({ account: call.account, region: call.region, parameters: call.parameters }),
    ),
  );
  const hidden = matching.length - rows.length;
  const note = hidden ? `${hidden} older calls match too.` : rows.length ? "" : records.length ? "No call matches." : "No calls yet.";
  return [...rows, note && h("p", { "data-key": "note", class: "muted padded" }, note)];
}

export function faults(state) {
  return Object.entries({ errors: "Waiting errors", failures: "Waiting failures" }).map(([control, title]) =>
    state[control].length && h("div", { "data-key": control, class: "card padded" },
      h("h3", {}, title),
      h("ul", {}, state[control].map((fault) =>
        h("li", {}, `${fault.times} × ${fault.error ?? fault.code} on ${fault.operation === "*" ? "any call" : fault.operation}`),
      )),
      h("button", { type: "button", "data-control": control, "data-method": "DELETE", "aria-label": `Clear ${control}` }, "Clear"),
    ),
  );
}

export function summary(clock, settings) {
  const switches = ["strict", "enforce_eol", "run_custom_resources"].filter((name) => settings[name]);
  return [
    h("time", { datetime: clock.time }, `${clock.time.slice(0, 19).replace("T", " ")} UTC`),
    ...[`timing: ${settings.timing}`, ...switches].map((text) => h("span", { class: "tag" }, text)),
  ];
}
