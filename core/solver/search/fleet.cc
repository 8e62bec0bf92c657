#include "core/solver/search/fleet.h"

#include <cmath>
#include <map>

#include "core/solver/bound/pattern_program.h"
#include "core/solver/search/greedy.h"

namespace stowage::core::solver {
namespace {

// So many nodes of an option, to share these pods evenly.
struct Order {
  OptionId option;
  int nodes = 0;
  std::vector<std::pair<int, double>> pods;  // by item, in all
};

Order OrderOf(const PatternProgram::Column& column, int nodes) {
  Order order = {column.option, nodes};
  for (const Portion portion : column.pattern)
    order.pods.emplace_back(portion.item, static_cast<double>(portion.count) * nodes);
  return order;
}

int PodsIn(const Pattern& pattern) {
  int pods = 0;
  for (const Portion portion : pattern) pods += portion.count;
  return pods;
}

std::vector<Order> Round(const std::vector<PatternProgram::Column>& columns) {
  // With this many pods on a node, the mean of several patterns packs about as well as any of them.
  constexpr int kFinePattern = 20;
  // A node that is bought though not quite needed is topped up from what the other options leave.
  constexpr double kRoundUpBy = 0.4;
  std::vector<Order> orders;
  std::map<OptionId, std::pair<double, std::map<int, double>>> fractions;
  const PatternProgram::Column* nearest = nullptr;
  for (const PatternProgram::Column& column : columns) {
    if (column.nodes < 1e-6) continue;
    const int whole = static_cast<int>(column.nodes + 1e-3);
    if (whole > 0) orders.push_back(OrderOf(column, whole));
    if (nearest == nullptr || column.nodes > nearest->nodes) nearest = &column;
    if (PodsIn(column.pattern) < kFinePattern || column.nodes <= whole) continue;
    auto& [nodes, pods] = fractions[column.option];
    nodes += column.nodes - whole;
    for (const Portion portion : column.pattern) pods[portion.item] += (column.nodes - whole) * portion.count;
  }
  for (const auto& [option, pooled] : fractions) {
    Order order = {option, static_cast<int>(pooled.first + kRoundUpBy)};
    for (const auto& [item, pods] : pooled.second)
      order.pods.emplace_back(item, pods * std::min(order.nodes / pooled.first, 1.0));
    if (order.nodes > 0) orders.push_back(std::move(order));
  }
  if (orders.empty() && nearest != nullptr) orders.push_back(OrderOf(*nearest, 1));
  return orders;
}

// The next node of the order. What it does not take is shared among the nodes after it.
HostId BuyOne(State& state, Backlog& backlog, Order& order, Context& context) {
  const HostId host = state.Open(order.option);
  for (auto& [item, pods] : order.pods) {
    const int wanted = static_cast<int>(std::floor(pods / order.nodes + 0.25 + 0.5 * context.random.Fraction()));
    if (wanted > 0) pods -= backlog.Take(state, host, item, wanted);
  }
  --order.nodes;
  context.work += 50 + 30 * state.PodCount(host);
  return host;
}

// Pool spreads take nodes only in turns, so the orders are gone through until none can add one.
std::vector<HostId> BuyAll(State& state, Backlog& backlog, std::vector<Order> orders, Context& context) {
  std::vector<HostId> hosts;
  for (size_t before = 1; before != hosts.size();) {
    before = hosts.size();
    for (Order& order : orders) {
      if (order.nodes == 0 || !state.MayBuy(state.model().options[order.option])) continue;
      const HostId host = BuyOne(state, backlog, order, context);
      state.Release(host);
      if (state.IsOpen(host)) hosts.push_back(host);
    }
    if (hosts.empty()) break;
  }
  return hosts;
}

}  // namespace

void BuyFleet(State& state, Backlog& backlog, const FleetEffort& effort, bool count_pods, Context& context) {
  const Model& model = state.model();
  ProfileSet profiles = model.NoProfiles();
  for (const Items::Item& item : backlog.items().list) profiles |= item.where;
  PatternProgram::Setup setup{.count_pods = count_pods};
  profiles.ForEach([&](ProfileId id) {
    const Profile& profile = model.profiles[id];
    if (!profile.existing) setup.options.insert(setup.options.end(), profile.options.begin(), profile.options.end());
  });
  PatternProgram program(state, backlog.items(), std::move(setup), context);
  Greedy greedy(state, backlog, {}, context);
  for (int purchase = 0; purchase < effort.purchases && program.ok() && backlog.pods() > 0; ++purchase) {
    if (purchase > 0) program.Refresh();
    program.Optimize(purchase == 0 ? effort.first_rounds : effort.later_rounds, effort.patience);
    double nodes = 0;
    for (const PatternProgram::Column& column : program.columns()) nodes += column.nodes;
    if (!program.ok() || nodes < 2.5 || context.Stopped()) return;
    const std::vector<HostId> hosts = BuyAll(state, backlog, Round(program.columns()), context);
    if (hosts.empty()) return;
    for (const HostId host : hosts) greedy.TopUp(host);
  }
}

}  // namespace stowage::core::solver
