// The nodes of one view, by region and zone, and the details of one node.
const COLOURS = 12;
const FIRST_CARDS = 120; // shared among the zones

const podCount = (groups) => sum(groups, (group) => (group.workload.role ? 0 : group.names.length));
const fullName = (workload, name) => `${workload.namespace}/${name}`;
const isGpu = (resource) => resource.endsWith("/gpu");
const isClaimed = (resource) => resource.startsWith("devices/");
const shortName = (resource) => (isClaimed(resource) ? "DRA" : isGpu(resource) ? "GPU" : resource === "cpu" ? "CPU" : "Mem");
const requested = (node, resource) => node.requested.get(resource) ?? 0;
const allocatable = (node, resource) => node.allocatable.get(resource) ?? 0;

const largest = new Map(); // by resource, over all views

// Links the data up, and adds what searching and drawing read.
function prepare(view) {
  for (const workload of view.workloads) {
    workload.id = fullName(workload, workload.name);
    workload.requests = new Map(Object.entries(workload.requests)).set("pods", 1);
  }
  for (const node of view.nodes) {
    node.allocatable = new Map(Object.entries(node.allocatable));
    node.groups = node.pods.map(([index, placed, names]) => ({ workload: view.workloads[index], placed, names }));
    const rank = (group) => (group.workload.role === "daemon" ? 0 : group.workload.role ? 3 : group.placed ? 2 : 1);
    node.groups.sort((a, b) => rank(a) - rank(b));
    node.requested = new Map();
    for (const { workload, names } of node.groups) {
      for (const [resource, each] of workload.requests) {
        node.requested.set(resource, requested(node, resource) + each * names.length);
      }
    }
    node.drawn = ["cpu", "memory", ...[...node.allocatable.keys()].filter((each) => isGpu(each) || isClaimed(each))];
    for (const [resource, room] of node.allocatable) largest.set(resource, Math.max(largest.get(resource) ?? 0, room));
    const { name, pool, type, region, zone, capacityType, mark, note } = node;
    node.text = [name, pool, type, region, zone, capacityType, mark, note].join(" ").toLowerCase();
  }
  // The nodes that change come first, then the dearest.
  view.nodes.sort((a, b) => !!b.mark - !!a.mark || (b.price ?? 0) - (a.price ?? 0));
  view.placesPods = view.nodes.some((node) => node.groups.some((group) => group.placed));
}

// A workload keeps its colour in every view. Those that ask for most get theirs first, so that they differ.
function rankWorkloads(views) {
  const weights = new Map();
  for (const node of views.flatMap((view) => view.nodes)) {
    for (const { workload, names } of node.groups) {
      if (workload.role) continue;
      weights.set(workload.id, (weights.get(workload.id) ?? 0) + names.length * (workload.requests.get("cpu") ?? 0));
    }
  }
  return new Map([...weights].sort((a, b) => b[1] - a[1]).map(([id], rank) => [id, rank]));
}

data.views.forEach(prepare);
const ranks = rankWorkloads(data.views);
const paintOf = (workload) => workload.role ?? `colour${ranks.get(workload.id) % COLOURS}`;
const swatch = (paint) => html("span", { class: `swatch ${paint}` });
const badge = (mark) => mark && html("span", { class: `badge ${mark.toLowerCase()}` }, mark);
const priceOf = (node) => (node.price === undefined ? "no price" : hourly(node.price));
const hasAny = (text, terms) => terms.some((term) => text.includes(term));
const groupHas = (group, term) => {
  const { workload, names } = group;
  group.text ??= [workload.id, ...names.map((name) => fullName(workload, name))].join(" ").toLowerCase();
  return group.text.includes(term);
};

function use(nodes, resource) {
  const room = sum(nodes, (node) => allocatable(node, resource));
  const taken = sum(nodes, (node) => requested(node, resource));
  return room > 0 ? `${Math.floor((100 * taken) / room + 1e-9)}% of ${amount(resource, room)}` : "none";
}

function bar(node, resource, view, terms) {
  const whole = Math.max(allocatable(node, resource), requested(node, resource));
  const found = (group) => terms.some((term) => groupHas(group, term));
  const searched = node.groups.some(found);
  const segment = (group) => {
    const { workload, placed, names } = group;
    const each = workload.requests.get(resource);
    if (!each) return null;
    const faint = searched ? !found(group) : view.placesPods && !placed && !workload.role;
    return html("span", {
      class: `pods ${paintOf(workload)}${faint ? " faint" : ""}`,
      style: { width: percent(each * names.length, whole), "--pods": names.length },
      title: `${workload.id}: ${names.length} × ${amount(resource, each)}`,
    });
  };
  const share = percent(allocatable(node, resource), largest.get(resource));
  return [
    html("span", { class: "muted" }, shortName(resource)),
    html("span", { class: "bar", style: { "--share": share } }, node.groups.map(segment)),
    html("span", { class: "muted number" }, use([node], resource)),
  ];
}

const bars = (node, view, terms) =>
  html(
    "span",
    { class: "bars" },
    node.drawn.flatMap((resource) => bar(node, resource, view, terms)),
  );

function card(node, view, terms) {
  const facts = [node.type, node.capacityType, counted(podCount(node.groups), "pod")].filter(Boolean).join(" · ");
  return html(
    "button",
    { class: "node", "aria-haspopup": "dialog", onclick: () => showDetails(node, view, terms) },
    html(
      "span",
      { class: "row" },
      html("strong", {}, node.name),
      badge(node.mark),
      html("span", { class: "price" }, priceOf(node)),
    ),
    html("span", { class: "muted" }, facts),
    bars(node, view, terms),
    node.note && html("span", { class: "note muted" }, node.note),
  );
}

function totals(nodes) {
  const pods = sum(nodes, (node) => podCount(node.groups));
  const price = sum(nodes, (node) => node.price ?? 0);
  const unpriced = sum(nodes, (node) => (node.price === undefined ? 1 : 0));
  const text = [counted(nodes.length, "node"), counted(pods, "pod")];
  if (unpriced < nodes.length) text.push(hourly(price));
  if (unpriced > 0) text.push(`${decimal(unpriced)} unpriced`);
  return html("span", { class: "muted" }, text.join(" · "));
}

// Stands for the nodes that are not drawn yet.
function overview(nodes) {
  const types = groupBy(nodes, (node) => node.type ?? "unknown").sort((a, b) => b[1].length - a[1].length);
  const mix = types.map(([type, members]) => `${type} (${decimal(members.length)})`);
  const parts = [`CPU ${use(nodes, "cpu")}, memory ${use(nodes, "memory")}`, `Types: ${someOf(mix, 2)}`];
  return html(
    "p",
    { class: "overview muted" },
    parts.map((part) => html("span", {}, part)),
  );
}

// The node that each pod has in a view.
function homesIn(view) {
  if (view.homes) return view.homes;
  view.homes = new Map();
  for (const node of view.nodes) {
    for (const { workload, names } of node.groups) {
      if (!workload.role) for (const name of names) view.homes.set(fullName(workload, name), node.name);
    }
  }
  return view.homes;
}

function statusOf(pod, group, node, view) {
  if (group.workload.role) return group.workload.role;
  const other = !data.samples && data.views.find((each) => each !== view);
  const home = other && homesIn(other).get(pod);
  if (home && home !== node.name) return `${group.placed ? "from" : "moves to"} ${home}`;
  return group.placed ? "new" : "running";
}

function showDetails(node, view, terms) {
  const dialog = byId("details");
  const pods = node.groups.flatMap((group) => group.names.map((name) => [fullName(group.workload, name), group]));
  pods.sort(([a], [b]) => hasAny(b.toLowerCase(), terms) - hasAny(a.toLowerCase(), terms));
  const podCells = ([pod, group]) => [
    html("span", {}, swatch(paintOf(group.workload)), hasAny(pod.toLowerCase(), terms) ? html("mark", {}, pod) : pod),
    statusOf(pod, group, node, view),
    ...node.drawn.map((resource) => amount(resource, group.workload.requests.get(resource) ?? 0)),
  ];
  const resourceCells = (resource) => [
    resource,
    amount(resource, requested(node, resource)),
    amount(resource, allocatable(node, resource)),
  ];
  const facts = [
    node.type,
    node.capacityType,
    node.zone || node.region,
    node.pool && `pool ${node.pool}`,
    priceOf(node),
  ];
  const close = html("button", { class: "close", onclick: () => dialog.close() }, "Close");
  dialog.replaceChildren(
    html(
      "div",
      {},
      html("div", { class: "row" }, html("h2", { id: "details-title" }, node.name), badge(node.mark), close),
      html("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
      node.note && html("p", {}, node.note),
      node.fallbacks?.length && html("p", {}, `Can fall back on ${node.fallbacks.join(", ")}.`),
      bars(node, view, terms),
      table(["Resource", "Requested>", "Allocatable>"], [...node.requested.keys()], 20, resourceCells),
      pods.length
        ? table(["Pod", "Status", ...node.drawn.map((name) => `${name}>`)], pods, 250, podCells)
        : empty("No pods."),
    ),
  );
  dialog.showModal();
}

function drawLegend(view, search) {
  const groups = view.nodes.flatMap((node) => node.groups);
  const present = new Set(groups.map(({ workload }) => workload.role ?? workload.id));
  const ids = [...ranks.keys()].filter((id) => present.has(id));
  const shown = ids.slice(0, COLOURS);
  const workload = (id) => html("button", { onclick: () => search(id) }, swatch(paintOf({ id })), id);
  const key = (paint, text) => html("span", {}, swatch(paint), text);
  const hasFaint = view.placesPods && groups.some((group) => !group.placed && !group.workload.role);
  const entries = [
    ...shown.map(workload),
    ids.length > shown.length &&
      html("span", {}, `and ${decimal(ids.length - shown.length)} more, in the same colours`),
    present.has("daemon") && key("daemon", "daemon pods"),
    present.has("headroom") && key("headroom", "headroom"),
    hasFaint && key("colour0 faint", "faint: already there"),
  ];
  byId("legend").replaceChildren(...entries.filter(Boolean));
}

// A node matches if each term is found in it or in one of its pods.
function drawNodes(view, terms) {
  const found = (node) => (term) => node.text.includes(term) || node.groups.some((group) => groupHas(group, term));
  const nodes = view.nodes.filter((node) => terms.every(found(node)));
  const all = counted(view.nodes.length, "node");
  byId("count").textContent = terms.length ? `${decimal(nodes.length)} of ${all}` : all;
  const zones = new Set(nodes.map((node) => `${node.region} ${node.zone}`)).size;
  const first = Math.max(Math.floor(FIRST_CARDS / zones), 3);
  const zone = ([name, members]) => {
    const cards = html("div", { class: "cards" });
    const more = drawSome(cards, members, first, (node) => card(node, view, terms));
    const heading = html("h4", {}, name, totals(members));
    return html("section", { class: "zone" }, heading, members.length > first && overview(members), cards, more);
  };
  const region = ([name, members]) =>
    html(
      "section",
      { class: "region" },
      html("h3", {}, name, totals(members)),
      html("div", { class: "zones" }, groupBy(members, (node) => node.zone || "No zone").map(zone)),
    );
  const regions = groupBy(nodes, (node) => node.region || "No region").map(region);
  if (nodes.length === 0)
    regions.push(empty(view.nodes.length ? "No node matches the search." : "There are no nodes."));
  byId("regions").replaceChildren(...regions);
}
