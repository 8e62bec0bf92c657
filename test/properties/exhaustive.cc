#include "test/properties/exhaustive.h"

#include "core/verify/check.h"
#include "test/properties/plain_matching.h"

namespace stowage::testing {
namespace {

constexpr int64_t kMostSteps = 1'500'000;
constexpr int64_t kStepsPerVerify = 200;

// Stock, a pool's limit, a quota or a commitment.
struct Allowance {
  int64_t left = 0;
  std::vector<int64_t> per_node;  // by site
  std::vector<int64_t> per_pod;
};

// Places one pod after another on each node in turn, on each node that could be bought, and nowhere.
class Search {
 public:
  Search(const Reference& reference, const Layout& known, std::optional<Money> ceiling)
      : model_(reference),
        ceiling_(ceiling),
        layout_(reference.EmptyLayout()),
        sunk_(reference.blank),
        holds_(reference.sites.size()) {
    finding_.score = model_.ScoreOf(known);
    sunk_.static_nodes_missing = model_.ScoreOf(layout_).static_nodes_missing;
    AddAllowances();
    for (int kind = 0; kind < std::ssize(model_.kinds); ++kind) {
      int pods = 0;
      if (ceiling_) {
        for (const Slot& slot : known) pods += slot.added[kind];
      } else if (FitsSomewhere(kind)) {
        pods = static_cast<int>(model_.kinds[kind].pending.size());
      }
      LeftOut(kind) += static_cast<int>(model_.kinds[kind].pending.size()) - pods;
      pods_.insert(pods_.end(), pods, kind);
    }
    // What matters most is settled first, so that the bound bites early.
    const auto urgency = [&](int index) {
      const Kind& kind = model_.kinds[index];
      return std::tuple(kind.below_cutoff, kind.rank, -kind.spec->requests.Get(kCpu).millis());
    };
    std::stable_sort(pods_.begin(), pods_.end(), [&](int a, int b) { return urgency(a) < urgency(b); });
  }

  Finding Run() {
    BuyStaticNodes(0);
    finding_.complete = steps_ <= kMostSteps;
    return finding_;
  }

 private:
  template <typename Draws>
  void AddAllowance(Quantity amount, const Quota& rule, Draws draws) {
    Allowance& allowance = allowances_.emplace_back(Allowance{amount.millis()});
    for (const Site& site : model_.sites) {
      const int64_t per_node = draws(site) ? core::QuotaDraw(rule, site.shape.resources.capacity).millis() : 0;
      const int64_t per_pod = draws(site) && site.node == nullptr ? rule.per_pod.millis() : 0;
      if (site.node != nullptr) allowance.left -= per_node;
      allowance.per_node.push_back(per_node);
      for (const int daemons : site.running) allowance.per_node.back() += per_pod * daemons;
      allowance.per_pod.push_back(per_pod);
    }
    allowance.left = std::max<int64_t>(allowance.left, 0);
  }

  void AddAllowances() {
    for (const Offering& offering : model_.cluster.catalog().inventory().offerings) {
      if (!offering.available) continue;
      AddAllowance(Quantity::Units(*offering.available), {},
                   [&](const Site& site) { return site.offering == &offering; });
    }
    for (const NodePool& pool : model_.cluster.pools()) {
      for (const auto& [name, limit] : pool.limits) {
        AddAllowance(limit, {.resource = name}, [&](const Site& site) { return site.pool == &pool; });
      }
    }
    for (const Quota* quota : model_.cluster.quotas()) {
      AddAllowance(quota->amount, *quota, [&](const Site& site) {
        const bool counted =
            site.node != nullptr ? quota->counts_running : !quota->discount || site.commitment == quota;
        return counted && plain::Meets(site.shape.labels, quota->requirements);
      });
    }
  }

  // Returns whether all allowances still hold.
  bool Draw(int site, int nodes, int pods) {
    bool within = true;
    for (Allowance& each : allowances_) {
      each.left -= each.per_node[site] * nodes + each.per_pod[site] * pods;
      within = within && each.left >= 0;
    }
    return within;
  }

  // By itself: the node's state, selectors, taints, ports and resources.
  bool Suits(const Slot& slot) const {
    const Site& site = model_.sites[slot.site];
    if (site.node == nullptr ? !site.launchable
                             : site.node->state != NodeState::kReady && site.node->state != NodeState::kBooting) {
      return false;
    }
    for (size_t kind = 0; kind < slot.added.size(); ++kind) {
      if (slot.added[kind] == 0) continue;
      const PodSpec& spec = *model_.kinds[kind].spec;
      if (!spec.unsupported.empty() || !plain::Accepts(spec, site.shape.labels, *site.shape.taints)) return false;
      for (size_t other = 0; other < slot.added.size(); ++other) {
        const bool meets = slot.added[other] + site.running[other] > (other == kind ? 1 : 0);
        for (const HostPort& port : spec.host_ports) {
          for (const HostPort& taken : model_.kinds[other].spec->host_ports) {
            if (meets && port.ConflictsWith(taken)) return false;
          }
        }
      }
    }
    const Resources demand = model_.DemandOf(slot);
    const std::vector<std::string> lacking = site.shape.resources.Shortfalls(demand);
    if (site.node == nullptr) return lacking.empty();
    const Resources before = model_.DemandOf({slot.site, std::vector<int>(slot.added.size())});
    return std::all_of(lacking.begin(), lacking.end(),
                       [&](const std::string& name) { return demand.Get(name) == before.Get(name); });
  }

  // Verify asks less of a fallback, but Stowage offers none that would change the plan's standing on an aim.
  bool KeepsTopology(const Site& site, const Site& other) const {
    const auto same = [&](const std::string& key) {
      const std::string* one = FindLabel(site.shape.labels, key);
      const std::string* two = FindLabel(other.shape.labels, key);
      return one == nullptr || two == nullptr ? one == two : *one == *two;
    };
    const auto all_same = [&](const auto& rules) {
      return std::all_of(rules.begin(), rules.end(), [&](const auto& rule) { return same(rule.topology_key); });
    };
    return same(kRegionLabel) && same(kCapacityTypeLabel) && all_same(site.pool->spreads) &&
           all_same(model_.cluster.problem().settings.default_spreads) &&
           std::all_of(model_.kinds.begin(), model_.kinds.end(), [&](const Kind& kind) {
             const PodSpec& spec = *kind.spec;
             return all_same(spec.anti_affinity) && all_same(spec.affinity) && all_same(spec.spreads) &&
                    all_same(spec.volumes) && same(spec.group.topology_key);
           });
  }

  // The other offerings of the node's pool and own labels that suit its pods, if the pool has `min_values`.
  std::vector<const Site*> Alternatives(const Slot& slot) const {
    const Site& site = model_.sites[slot.site];
    std::vector<const Site*> found;
    const Requirements& requirements = site.pool->requirements;
    if (std::all_of(requirements.begin(), requirements.end(), [](auto& each) { return each.min_values == 0; }))
      return {};
    for (int index = 0; index < std::ssize(model_.sites); ++index) {
      const Site& other = model_.sites[index];
      const bool alike = other.own_labels == site.own_labels && other.offering != site.offering;
      if (alike && other.commitment == nullptr && KeepsTopology(site, other) && Suits({index, slot.added}))
        found.push_back(&other);
    }
    return found;
  }

  bool CoversMinValues(const Slot& slot) const {
    const Site& site = model_.sites[slot.site];
    for (const Requirement& each : site.pool->requirements) {
      if (each.min_values == 0) continue;
      std::set<std::string> values = {site.shape.labels.at(each.key)};
      for (const Site* other : Alternatives(slot)) values.insert(other->shape.labels.at(each.key));
      if (std::ssize(values) < each.min_values) return false;
    }
    return true;
  }

  bool Holds(const Slot& slot) {
    size_t contents = 0;
    for (size_t kind = 0; kind < slot.added.size(); ++kind) {
      contents = contents * (model_.kinds[kind].pending.size() + 1) + slot.added[kind];
    }
    std::vector<std::optional<bool>>& known = holds_[slot.site];
    if (known.size() <= contents) known.resize(contents + 1);
    std::optional<bool>& holds = known[contents];
    if (!holds) holds = Suits(slot) && (model_.sites[slot.site].node != nullptr || CoversMinValues(slot));
    return *holds;
  }

  bool FitsSomewhere(int kind) {
    for (int site = 0; !model_.kinds[kind].pending.empty() && site < std::ssize(model_.sites); ++site) {
      Slot slot = {site, std::vector<int>(model_.kinds.size())};
      slot.added[kind] = 1;
      if (Holds(slot)) return true;
    }
    return false;
  }

  int& LeftOut(int index) {
    const Kind& kind = model_.kinds[index];
    return (kind.below_cutoff ? sunk_.left_out_below_cutoff : sunk_.left_out)[kind.rank];
  }

  // Whether a plan with this score, or a worse one, could be wanted.
  bool Wanted(const Score& score) const {
    const Score& best = finding_.score;
    if (!ceiling_) return finding_.plan ? score < best : score <= best;
    return !finding_.plan && score.static_nodes_missing <= best.static_nodes_missing &&
           score.unmet_preferences <= best.unmet_preferences && score.tier_spend <= best.tier_spend &&
           score.Price() < *ceiling_;
  }

  template <typename Next>
  void WithNewNode(int site, Next next) {
    const Site& bought = model_.sites[site];
    layout_.push_back({site, std::vector<int>(model_.kinds.size())});
    sunk_.tier_spend[bought.tier] += bought.price;
    if (Draw(site, 1, 0)) next();
    Draw(site, -1, 0);
    sunk_.tier_spend[bought.tier] -= bought.price;
    layout_.pop_back();
  }

  void BuyStaticNodes(int first_site) {
    for (int site = first_site; site < std::ssize(model_.sites); ++site) {
      const Site& choice = model_.sites[site];
      if (!choice.launchable || !choice.pool->replicas) continue;
      WithNewNode(site, [&] {
        const int missing = model_.ScoreOf(layout_).static_nodes_missing;
        if (missing == sunk_.static_nodes_missing || !Holds(layout_.back())) return;
        --sunk_.static_nodes_missing;
        BuyStaticNodes(site);
        ++sunk_.static_nodes_missing;
      });
    }
    Place(0, 0, 0);
  }

  // Replicas are alike, so each goes on a node no earlier than the last one's, and they buy sites in order.
  void Place(size_t pod, size_t first_slot, int first_site) {
    sunk_.unmet_preferences = model_.UnmetForGood(layout_);
    if (++steps_ > kMostSteps || !Wanted(sunk_) || model_.BrokenForGood(layout_)) return;
    if (pod == pods_.size()) return Judge();
    const int kind = pods_[pod];
    size_t end = pod;
    while (end < pods_.size() && pods_[end] == kind) ++end;
    const auto place_on = [&](size_t slot, int next_site) {
      const int site = layout_[slot].site;
      ++layout_[slot].added[kind];
      if (Draw(site, 0, 1) && Holds(layout_[slot])) {
        pod + 1 < end ? Place(pod + 1, slot, next_site) : Place(pod + 1, 0, 0);
      }
      Draw(site, 0, -1);
      --layout_[slot].added[kind];
    };
    for (size_t slot = first_slot; slot < layout_.size(); ++slot) place_on(slot, first_site);
    // Pods below the cutoff come last, so a node bought now would have no other.
    for (int site = first_site; !model_.kinds[kind].below_cutoff && site < std::ssize(model_.sites); ++site) {
      if (!model_.sites[site].launchable || model_.sites[site].pool->replicas) continue;
      WithNewNode(site, [&] { place_on(layout_.size() - 1, site); });
    }
    if (ceiling_) return;
    LeftOut(kind) += static_cast<int>(end - pod);
    Place(end, 0, 0);
    LeftOut(kind) -= static_cast<int>(end - pod);
  }

  bool Breaks(const Plan& plan, const std::string& rule = "") {
    steps_ += kStepsPerVerify;
    const std::vector<Violation> violations = verify::CheckRules(model_.cluster.problem(), plan);
    return std::any_of(violations.begin(), violations.end(),
                       [&](const Violation& each) { return each.rule.starts_with(rule); });
  }

  void Judge() {
    sunk_.unmet_preferences += model_.UnmetForNow(layout_);
    if (!Wanted(sunk_) || model_.BrokenForNow(layout_)) return;
    Plan plan = model_.PlanOf(layout_);
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
      std::vector<Fallback>& fallbacks = plan.nodes[node].fallbacks;
      for (const Site* other : Alternatives(layout_[plan.existing_nodes.size() + node])) {
        fallbacks.push_back({.offering_id = other->offering->id, .price_per_hour = other->price});
        if (Breaks(plan, "FALLBACKS")) fallbacks.pop_back();
      }
    }
    if (Breaks(plan)) return;
    finding_.plan = std::move(plan);
    finding_.score = sunk_;
  }

  const Reference& model_;
  std::optional<Money> ceiling_;
  std::vector<int> pods_;  // their kinds, in the order of placing
  Layout layout_;
  Score sunk_;  // no completion of the layout scores better
  std::vector<Allowance> allowances_;
  std::vector<std::vector<std::optional<bool>>> holds_;  // by site and contents
  int64_t steps_ = 0;
  Finding finding_;
};

}  // namespace

Finding FindBest(const Reference& reference, const Layout& known) { return Search(reference, known, {}).Run(); }

Finding FindCheaper(const Reference& reference, const Layout& known, Money price) {
  return Search(reference, known, price).Run();
}

}  // namespace stowage::testing
