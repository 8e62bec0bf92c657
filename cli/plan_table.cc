// A plan for people to read.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "cli/plan_io.h"
#include "cli/table.h"
#include "cli/text.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

// What still fits a tall window.
constexpr size_t kMostRows = 40;
constexpr size_t kMostRefusals = 20;
constexpr size_t kMostNames = 5;

// The sum of some new nodes.
struct NodeRow {
  int64_t nodes = 0;
  int64_t pods = 0;
  Money price;
  Resources requested;
  Resources allocatable;
  std::set<std::string> pools, types, places, capacity_types;

  void Add(const PlannedNode& node) {
    ++nodes;
    pods += std::ssize(node.pods);
    price += node.price_per_hour;
    requested += node.requested;
    allocatable += node.allocatable;
    pools.insert(node.pool);
    types.insert(node.instance_type);
    places.insert(node.zone.empty() ? node.region : node.zone);
    capacity_types.insert(node.capacity_type);
  }
};

std::string OneOrCount(const std::set<std::string>& names, std::string_view noun) {
  return names.size() == 1 ? *names.begin() : text::Counted(std::ssize(names), noun);
}

// "93% of 15.9", in units of `unit`.
std::string Use(Quantity requested, Quantity allocatable, Quantity unit, std::string_view suffix) {
  if (allocatable <= Quantity()) return "";
  const auto total = static_cast<double>(allocatable.millis());
  const double size = total / static_cast<double>(unit.millis());
  const std::string amount =
      size < 100 && size != std::floor(size) ? fmt::format("{:.1f}", size) : text::Thousands(std::llround(size));
  return fmt::format("{:>3.0f}% of {}{}", std::floor(100 * static_cast<double>(requested.millis()) / total), amount,
                     suffix);
}

std::vector<std::string> CellsOf(std::string first, const NodeRow& row) {
  const Quantity one = Quantity::Units(1);
  return {std::move(first),
          OneOrCount(row.pools, "pool"),
          OneOrCount(row.types, "type"),
          OneOrCount(row.places, "zone"),
          row.capacity_types.size() == 1 ? *row.capacity_types.begin() : "mixed",
          Dollars(row.price),
          text::Thousands(row.pods),
          Use(row.requested.Get(kCpu), row.allocatable.Get(kCpu), one, ""),
          Use(row.requested.Get(kMemory), row.allocatable.Get(kMemory), Quantity::Mebibytes(1024), "Gi"),
          Use(Gpus(row.requested) + GpuDevices(row.requested),
              std::max(Gpus(row.allocatable), GpuDevices(row.allocatable)), one, "")};
}

// Nodes of one pool, type and capacity type share a row, the dearest rows first. The last row takes all the rest.
std::vector<NodeRow> SumByKind(const std::vector<PlannedNode>& nodes, bool by_zone) {
  struct Kind {
    Money price;
    std::vector<const PlannedNode*> nodes;
  };
  std::map<std::vector<std::string_view>, Kind> by_key;
  for (const PlannedNode& node : nodes) {
    const std::string_view zone = by_zone ? node.zone : std::string_view();
    Kind& kind = by_key[{node.pool, node.instance_type, node.capacity_type, node.region, zone}];
    kind.price += node.price_per_hour;
    kind.nodes.push_back(&node);
  }
  if (by_zone && by_key.size() > kMostRows) return SumByKind(nodes, /*by_zone=*/false);
  std::multimap<Money, const Kind*, std::greater<>> by_price;
  for (const auto& [key, kind] : by_key) by_price.emplace(kind.price, &kind);
  std::vector<NodeRow> rows;
  for (const auto& [price, kind] : by_price) {
    if (rows.size() < kMostRows) rows.emplace_back();
    for (const PlannedNode* node : kind->nodes) rows.back().Add(*node);
  }
  return rows;
}

std::string NodeTable(const std::vector<PlannedNode>& nodes, bool wide) {
  const bool one_by_one = wide || nodes.size() <= kMostRows;
  Table table({one_by_one ? Column{"NODE"} : Column{"NODES", Align::kRight},
               {"POOL"},
               {"TYPE"},
               {"ZONE"},
               {"CAPACITY"},
               {"PRICE/H", Align::kRight},
               {"PODS", Align::kRight},
               {"CPU"},
               {"MEMORY"},
               {"GPU"}});
  if (!one_by_one) {
    for (const NodeRow& row : SumByKind(nodes, /*by_zone=*/true))
      table.AddRow(CellsOf(text::Thousands(row.nodes), row));
    return table.ToString() + "Each row sums up its nodes; -o wide lists them all.\n\n";
  }
  for (const PlannedNode& node : nodes) {
    NodeRow row;
    row.Add(node);
    table.AddRow(CellsOf(node.name, row));
  }
  return table.ToString() + '\n';
}

std::string RefusalList(const std::vector<Refusal>& refusals, bool wide) {
  std::map<std::pair<std::string_view, std::string_view>, size_t> line_of;
  std::vector<std::pair<const Refusal*, int64_t>> lines;
  for (const Refusal& refusal : refusals) {
    const auto [found, is_new] = line_of.try_emplace({refusal.reason, refusal.message}, lines.size());
    if (is_new) lines.emplace_back(&refusal, 0);
    ++lines[found->second].second;
  }
  std::stable_sort(lines.begin(), lines.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  if (!wide && lines.size() > kMostRefusals) lines.resize(kMostRefusals);

  int64_t unlisted = std::ssize(refusals);
  std::string text = fmt::format("Cannot place {}:\n", text::Counted(unlisted, "pod"));
  for (const auto& [first, pods] : lines) {
    const std::string others = pods > 1 ? fmt::format(" and {} more", text::Thousands(pods - 1)) : "";
    text += text::Printable(fmt::format("  {}{}: {} [{}]", first->pod, others, first->message, first->reason)) + '\n';
    unlisted -= pods;
  }
  if (unlisted > 0) text += fmt::format("  and {} more; -o wide gives every reason.\n", text::Thousands(unlisted));
  return text + '\n';
}

std::string Totals(const Plan& plan) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) { text += TotalLine(label, value); };
  const auto for_pods = [](const auto& nodes) { return " for " + text::Counted(PodsOn(nodes), "pod"); };
  int64_t existing = 0;
  int64_t headroom = 0;
  for (const PlannedNode& node : plan.nodes) headroom += std::ssize(node.headroom);
  for (const Assignment& node : plan.existing_nodes) {
    existing += node.pods.empty() ? 0 : 1;
    headroom += std::ssize(node.headroom);
  }
  add("Launch:", plan.nodes.empty() ? "nothing" : text::Counted(std::ssize(plan.nodes), "node") + for_pods(plan.nodes));
  if (existing > 0) add("Reuse:", text::Counted(existing, "existing node") + for_pods(plan.existing_nodes));
  if (headroom > 0) add("Headroom:", "room for " + text::Counted(headroom, "more pod"));
  if (!plan.remove_nodes.empty()) add("Remove:", text::Counted(std::ssize(plan.remove_nodes), "node"));
  if (!plan.nodes.empty()) {
    add("Price:", HourlyAndMonthly(plan.price_per_hour));
    add("Quality:", Quality(plan));
  }
  if (plan.node_spread_cost_per_hour > Money()) {
    add("Node spread:", "costs " + HourlyAndMonthly(plan.node_spread_cost_per_hour));
  }
  for (const std::string& cost : PolicyCostsInWords(plan)) add("Policy:", cost);
  if (plan.cluster_price_before > Money()) {
    add("Cluster before:", HourlyAndMonthly(plan.cluster_price_before));
    add("Cluster after:", HourlyAndMonthly(plan.cluster_price_after));
  }
  if (!plan.unpriced_nodes.empty()) {
    add("Not counted:", text::Printable(text::SomeOf(plan.unpriced_nodes, kMostNames)) + " (no known price)");
  }
  if (plan.status == PlanStatus::kStopped) add("Stopped early:", "the plan is valid, but more time may improve it");
  for (const std::string& warning : plan.warnings) add("Note:", text::Printable(warning));
  return text;
}

}  // namespace

std::string TotalLine(std::string_view label, std::string_view value) {
  return fmt::format("{:<16}{}\n", label, value);
}

std::string Quality(const Plan& plan) {
  if (plan.status == PlanStatus::kOptimal || plan.lower_bound_per_hour >= plan.price_per_hour) {
    return "the cheapest possible";
  }
  if (plan.lower_bound_per_hour <= Money()) return "no lower bound was proven";
  // Rounded up, so that the claim stays true.
  const int64_t bound = plan.lower_bound_per_hour.nanos();
  const internal::Wide excess = (plan.price_per_hour - plan.lower_bound_per_hour).nanos();
  const int64_t permille = internal::Saturate((excess * 1000 + bound - 1) / bound);
  return fmt::format("at most {}.{}% above the cheapest possible ({} an hour)", text::Thousands(permille / 10),
                     permille % 10, Dollars(plan.lower_bound_per_hour));
}

std::vector<std::string> PolicyCostsInWords(const Plan& plan) {
  static const std::map<std::string_view, std::string_view> kPurposes = {
      {"maxPodsPerNode", "capping the pods on a node"},
      {"spotFallbackTypes", "giving spot nodes other types to fall back on"},
      {"maxSpotTypePercent", "buying a mix of spot types"},
      {"maxReplicaPercent", "keeping a workload's replicas on several nodes"},
      {"avoidSpecialtyTypes", "avoiding burstable, metal and accelerator types"},
      {"nodeSpreadLoadPoints", "spreading the load as the nodes are spread"},
      {"stockOutPriceFactor", "leaving a sold-out pool or region"},
      {"softSpreadsStayHome", "keeping soft spreads in the home region"},
      {"softSpreadHosts", "meeting soft spreads over hosts"},
  };
  std::vector<std::string> phrases;
  for (const PolicyCost& cost : plan.policy_costs) {
    if (cost.price_per_hour <= Money()) continue;
    const auto purpose = kPurposes.find(cost.rule);
    phrases.push_back(fmt::format("{} ({}) costs {}", purpose == kPurposes.end() ? "a rule" : purpose->second,
                                  text::Printable(cost.rule), HourlyAndMonthly(cost.price_per_hour)));
  }
  return phrases;
}

std::string PlanTable(const Plan& plan, bool wide) {
  std::string text;
  if (!plan.nodes.empty()) text += NodeTable(plan.nodes, wide);
  if (!plan.unschedulable.empty()) text += RefusalList(plan.unschedulable, wide);
  return text + Totals(plan);
}

}  // namespace stowage::cli
