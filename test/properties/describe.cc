#include "test/properties/describe.h"

#include <array>

namespace stowage::testing {
namespace {

// Writes words with spaces between them.
class Writer {
 public:
  template <typename... Values>
  void Line(const Values&... values) {
    text += "\n";
    Put(values...);
  }
  template <typename... Values>
  void Put(const Values&... values) {
    (Write(values), ...);
  }
  template <typename... Values>
  void If(bool shown, const Values&... values) {
    if (shown) Put(values...);
  }
  // Unless it has its default.
  template <typename T>
  void Field(const char* name, const T& value) {
    If(!(value == T()), name, value);
  }

  std::string text;

 private:
  void Write(const std::string& word) { text.append(" ").append(word); }
  void Write(const char* word) { text.append(" ").append(word); }
  void Write(int64_t number) { Write(std::to_string(number)); }
  void Write(Quantity amount) { Write(amount.ToString()); }
  void Write(Money price) { Write("$" + price.ToString()); }
  void Write(const PriceChange& change) { Put("x", change.scale, "ppm +", change.offset); }
  void Write(const Resources& resources) { WriteMap(resources); }
  template <typename... Args>
  void Write(const std::map<Args...>& map) {
    WriteMap(map);
  }
  template <typename Map>
  void WriteMap(const Map& map) {
    Write("{");
    for (const auto& [key, value] : map) Put(key + ":", value);
    Write("}");
  }
  template <typename T>
  void Write(const std::optional<T>& value) {
    value ? Write(*value) : Write("none");
  }
  template <typename T>
  void Write(const std::vector<T>& list) {
    Write("[");
    for (const T& each : list) {
      if (&each != &list.front()) text += ",";
      Write(each);
    }
    Write("]");
  }
  void Write(const Requirement& each) {
    constexpr std::array kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"};
    Put(each.key, kOperators.at(static_cast<int>(each.op)));
    for (const std::string& value : each.values) Write(value);
    Field("min_values", each.min_values);
  }
  void Write(const Taint& taint) { Put(taint.key, taint.effect == TaintEffect::kPreferNoSchedule ? "soft" : "hard"); }
  void Write(const Toleration& each) { Write(each.key.empty() ? "all" : each.key); }
  void Write(const NodePreference& each) { Put(each.weight, each.requirements); }
  void Write(const HostPort& each) { Put(each.port, each.protocol, each.ip); }
  void Write(const Pod& pod) { Put(pod.name, pod.terminating ? "terminating on" : "on", pod.node); }
  void Write(const Fallback& each) { Write(each.offering_id); }
  void Write(const PodAffinityTerm& term) {
    Put(term.topology_key, term.selector);
    Field("namespaces", term.namespaces);
    Field("namespace_selector", term.namespace_selector);
    Field("weight", term.weight);
  }
  void Write(const PodSpread& spread) {
    Put(spread.topology_key, spread.selector, "skew", spread.max_skew, spread.required ? "hard" : "soft");
    If(spread.min_domains > 1, "min_domains", spread.min_domains);
    If(!spread.honor_node_affinity, "ignores-node-affinity");
    If(spread.honor_node_taints, "honors-taints");
  }
  void Write(const NodeSpread& spread) {
    constexpr std::array kMeasures = {"nodes", "cpu", "pods"};
    Put(spread.topology_key, "skew", spread.max_skew, kMeasures.at(static_cast<int>(spread.by)),
        spread.required ? "hard" : "soft");
    Field("weights", spread.weights);
  }
  void Write(const Volume& volume) {
    Put("claim", volume.claim.empty() ? "(own)" : volume.claim, "driver", volume.driver);
    Field("node_affinity", volume.node_affinity);
    Field("topology_key", volume.topology_key);
    If(volume.single_pod, "single_pod");
  }
  void Write(const Group& group) { Put(group.name, group.topology_key, "size", group.size, "min", group.min_count); }
  void Write(const ResourceRule& rule) {
    rule.kind == ResourceRule::Kind::kFromRequests ? Put(rule.name, "from requests") : Put(rule.name, rule.quantity);
    Field("percent of", rule.of);
    Field("where", rule.requirements);
  }
  void Write(const KubeletSettings& kubelet) {
    Field("max_pods", kubelet.max_pods);
    Field("pods_per_core", kubelet.pods_per_core);
    Field("system_reserved", kubelet.system_reserved);
  }
  void Write(const PodSpec& spec) {
    Put(spec.labels, spec.requests);
    Field("priority", spec.priority);
    Field("node_selector", spec.node_selector);
    Field("node_affinity", spec.node_affinity);
    Field("prefers", spec.node_preferences);
    Field("tolerates", spec.tolerations);
    Field("affinity", spec.affinity);
    Field("anti_affinity", spec.anti_affinity);
    Field("spreads", spec.spreads);
    Field("ports", spec.host_ports);
    Field("volumes", spec.volumes);
    Field("group", spec.group);
    If(!spec.unsupported.empty(), "unsupported");
  }
};

void DescribeSupply(const Problem& problem, Writer& out) {
  const Catalog& catalog = *problem.catalog;
  std::set<std::string> described;
  for (const Offering& offering : catalog.inventory().offerings) {
    if (described.insert(offering.instance_type).second) {
      const InstanceType& type = catalog.TypeOf(offering);
      out.Line("type", type.name, type.capacity, "generation", type.labels.at("generation"));
      out.Field("allocatable", type.allocatable);
    }
    out.Line("  offering", offering.id, offering.price_per_hour);
    out.Field("available", offering.available);
  }
  for (const NodePool& pool : problem.pools) {
    out.Line("pool", pool.name, pool.requirements);
    out.Field("labels", pool.labels);
    out.Field("taints", pool.taints);
    out.Field("weight", pool.weight);
    out.Field("limits", pool.limits);
    out.Field("node_class", pool.node_class);
    out.Field("kubelet", pool.kubelet);
    out.If(pool.region_policy == RegionPolicy::kCheapest, "cheapest-region");
    out.Field("spreads", pool.spreads);
    out.Field("resources", pool.resources);
    out.Field("ignores", pool.ignored_resources);
    out.Field("headroom_percent", pool.headroom_percent);
    out.Field("replicas", pool.replicas);
  }
  for (const NodeClass& each : problem.node_classes) out.Line("node class", each.name, each.kubelet);
  for (const NodeOverlay& each : problem.overlays) {
    out.Line("overlay", each.name, "weight", each.weight, each.requirements, each.price, each.capacity);
  }
  for (const Quota& quota : problem.quotas) {
    out.Line("quota", quota.name, quota.requirements, quota.amount, quota.resource);
    out.Field("per_node", quota.per_node);
    out.Field("per_pod", quota.per_pod);
    out.If(quota.counts_running, "counts_running");
    out.Field("discount", quota.discount);
  }
}

}  // namespace

std::string Describe(const Problem& problem) {
  Writer out;
  out.Line("policy", problem.policy == Policy::Cheapest() ? "cheapest" : "resilient");
  out.Field("priority_cutoff", problem.settings.priority_cutoff);
  out.Field("default_spreads", problem.settings.default_spreads);
  out.Field("impaired", problem.settings.impaired_zones);
  out.Field("sold_out", problem.sold_out);
  out.If(problem.settings.ignore_preferences, "ignore_preferences");
  out.If(problem.settings.spreads_count_impaired_zones, "spreads_count_impaired_zones");
  out.If(!problem.settings.spreads_count_sold_out_domains, "!spreads_count_sold_out_domains");
  DescribeSupply(problem, out);
  for (const Node& node : problem.nodes) {
    constexpr std::array kStates = {"ready", "booting", "unhealthy", "interrupted", "deleting"};
    out.Line("node", node.name, kStates.at(static_cast<int>(node.state)), node.allocatable, node.labels);
    out.Field("taints", node.taints);
  }
  for (const DaemonSet& set : problem.daemon_sets) out.Line("daemon set", set.name, set.spec);
  for (const PodSet& set : problem.pods) {
    constexpr std::array kRoles = {"pods", "bare pods", "daemon pods", "headroom"};
    out.Line(kRoles.at(static_cast<int>(set.role)), set.namespace_name + '/' + set.name, "x", set.replicas, set.spec);
    out.Field("and", set.pods);
  }
  return out.text;
}

std::string Describe(const Plan& plan) {
  constexpr std::array kStatuses = {"feasible", "optimal", "stopped"};
  Writer out;
  out.Line(" ", kStatuses.at(static_cast<int>(plan.status)), plan.price_per_hour, "bound", plan.lower_bound_per_hour);
  for (const PlannedNode& node : plan.nodes) {
    out.Line("  buy", node.name, node.offering_id, node.price_per_hour, node.labels, node.pods);
    out.Field("headroom", node.headroom);
    out.Field("commitment", node.commitment);
    out.Field("fallbacks", node.fallbacks);
  }
  for (const Assignment& each : plan.existing_nodes) {
    if (each.pods.empty() && each.headroom.empty()) continue;
    out.Line("  on", each.node, each.pods);
    out.Field("headroom", each.headroom);
  }
  for (const Refusal& each : plan.unschedulable) out.Line("  refuse", each.pod, each.reason);
  return out.text;
}

std::string Describe(const Score& score) {
  Writer out;
  out.Put("left out", score.left_out);
  out.Field("static nodes missing", score.static_nodes_missing);
  out.Put("unmet", score.unmet_preferences, "tiers", score.tier_spend, "below cutoff", score.left_out_below_cutoff);
  return out.text;
}

}  // namespace stowage::testing
