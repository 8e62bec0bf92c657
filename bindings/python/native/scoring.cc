// Judges a placement that says no more than where pods go and what the nodes are.
#include <fmt/format.h>

#include <set>

#include "bindings/python/native/planning.h"
#include "cli/plan_io.h"
#include "core/outcome/outcome.h"
#include "core/problem/matching.h"
#include "core/problem/reasons.h"
#include "core/problem/validate.h"

namespace stowage::python {
namespace {

using PodCounts = std::vector<int>;  // by pod set

constexpr char kLeftOutRule[] = "LEFT_OUT";

// Fills in what a rival need not know of its nodes, and replaces what it could get wrong, such as their prices.
class NodeFinder {
 public:
  explicit NodeFinder(const core::Cluster& cluster) : cluster_(cluster), launchers_(cluster, {}) {
    const std::vector<PodSet>& sets = cluster.problem().pods;
    for (const PodSet& set : sets) set.ForEachPending([&](const std::string& pod) { spec_of_[pod] = &set.spec; });
  }

  // Of the nodes that are all that `node` states, it becomes the cheapest that admits its pods. If no pool launches
  // any, it is left for Verify to say why.
  void Complete(PlannedNode& node) {
    Choice best;
    for (const NodePool& pool : cluster_.pools()) {
      if (!node.pool.empty() && node.pool != pool.name) continue;
      for (outcome::Launcher* launcher : launchers_.AllOf(pool)) Consider(node, *launcher, best);
    }
    node.price_per_hour = Money();
    if (best.launcher == nullptr) return NameAnyOffering(node);
    const Offering& offering = cluster_.offering(best.offering);
    node.pool = best.launcher->pool().name;
    node.labels.insert(best.launcher->own_labels().begin(), best.launcher->own_labels().end());
    node.offering_id = offering.id;
    node.instance_type = offering.instance_type;
    node.region = offering.region;
    node.zone = offering.zone;
    node.capacity_type = offering.capacity_type;
    node.price_per_hour = best.price;
    for (const Quota* quota : cluster_.quotas()) {
      if (quota->discount && quota->name == node.commitment) node.price_per_hour = quota->discount->Apply(best.price);
    }
  }

 private:
  struct Choice {
    outcome::Launcher* launcher = nullptr;
    int offering = 0;
    int64_t misfits = 0;
    Money price;
  };

  std::vector<int> OfferingsLike(const PlannedNode& node) const {
    const CatalogIndex& index = CatalogIndex::Of(cluster_.catalog());
    std::vector<int> like;
    if (node.offering_id.empty()) {
      for (const int at : index.OfferingsOfType(node.instance_type)) like.push_back(at);
    } else if (const int at = index.FindOffering(node.offering_id); at >= 0) {
      like.push_back(at);
    }
    const auto differs = [](const std::string& stated, const std::string& real) {
      return !stated.empty() && stated != real;
    };
    std::erase_if(like, [&](int at) {
      const Offering& each = cluster_.offering(at);
      return differs(node.instance_type, each.instance_type) || differs(node.region, each.region) ||
             differs(node.zone, each.zone) || differs(node.capacity_type, each.capacity_type);
    });
    return like;
  }

  void Consider(const PlannedNode& node, outcome::Launcher& launcher, Choice& best) {
    for (const int at : OfferingsLike(node)) {
      if (!launcher.CanLaunch(at)) continue;
      const core::NodeShape& shape = launcher.ShapeOf(at);
      const auto contradicts = [&](const auto& label) {
        const std::string* real = FindLabel(shape.labels, label.first);
        return real == nullptr || *real != label.second;
      };
      const auto is_refused = [&](const std::string& pod) {
        const auto found = spec_of_.find(pod);
        return found != spec_of_.end() && !core::Admits(*found->second, shape.labels, *shape.taints);
      };
      const Choice choice = {
          &launcher, at, std::ranges::count_if(node.labels, contradicts) + std::ranges::count_if(node.pods, is_refused),
          shape.price.value_or(Money())};
      if (best.launcher == nullptr || std::tie(choice.misfits, choice.price) < std::tie(best.misfits, best.price))
        best = choice;
    }
  }

  void NameAnyOffering(PlannedNode& node) const {
    if (node.pool.empty()) node.pool = cluster_.pools().front().name;
    const std::vector<int> like = OfferingsLike(node);
    if (!like.empty()) node.offering_id = cluster_.offering(like.front()).id;
  }

  const core::Cluster& cluster_;
  outcome::Launchers launchers_;
  absl::flat_hash_map<std::string, const PodSpec*> spec_of_;
};

// Also adds the pods that the plan leaves out to `left_out`.
PodCounts CountPlaced(const Problem& problem, const Plan& plan, std::vector<Refusal>& left_out) {
  std::set<std::string_view> placed;
  for (const PlannedNode& node : plan.nodes) placed.insert(node.pods.begin(), node.pods.end());
  for (const Assignment& node : plan.existing_nodes) placed.insert(node.pods.begin(), node.pods.end());
  PodCounts counts;
  for (const PodSet& set : problem.pods) {
    int& count = counts.emplace_back();
    if (set.role == PodRole::kHeadroom) continue;
    set.ForEachPending([&](std::string pod) {
      if (placed.contains(pod)) {
        ++count;
      } else {
        left_out.push_back({std::move(pod), reason::kNotAttempted, "the placement gives it no node"});
      }
    });
  }
  return counts;
}

void KeepPending(PodSet& set, int count) {
  const int replicas = std::min(set.replicas, count);
  set.replicas = replicas;
  count -= replicas;
  std::erase_if(set.pods, [&](const Pod& pod) { return pod.node.empty() && !pod.terminating && count-- <= 0; });
}

// A rival may ignore the policy, preferences, tiers and headroom, so a bound that holds for it must too.
Problem WithPriceAlone(Problem problem) {
  problem.policy = Policy::Cheapest();
  problem.settings.ignore_preferences = true;
  for (NodePool& pool : problem.pools) {
    pool.weight = 0;
    pool.region_policy = RegionPolicy::kCheapest;
  }
  for (PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) KeepPending(set, 0);
  }
  return problem;
}

// Plans compare by the pods that they place, from the highest priority down.
std::optional<Violation> FindShortfall(const Problem& problem, const PodCounts& rivals, const PodCounts& ours) {
  std::map<int32_t, int64_t, std::greater<>> fewer;
  for (size_t set = 0; set < ours.size(); ++set) fewer[problem.pods[set].spec.priority] += ours[set] - rivals[set];
  for (const auto& [priority, count] : fewer) {
    if (count < 0 || priority < problem.settings.priority_cutoff) break;
    if (count == 0) continue;
    return Violation{kLeftOutRule, fmt::format("Stowage places {} more of the pods of priority {}", count, priority)};
  }
  return std::nullopt;
}

// Sets the plan's bound, and holds it to the pods that can be placed.
void Compare(const Problem& problem, const PodCounts& rivals, const SolveOptions& options, Result& result) {
  Problem plain = WithPriceAlone(problem);
  std::vector<Refusal> unused;
  Plan ours = ValueOf(Solve(plain, options));
  const PodCounts counts = CountPlaced(plain, ours, unused);
  if (std::optional<Violation> shortfall = FindShortfall(plain, rivals, counts)) {
    // Verify finds only the pods that can be added to the placement as it stands.
    const bool known = std::ranges::count(result.violations, shortfall->rule, &Violation::rule) > 0;
    if (!known) result.violations.push_back(*std::move(shortfall));
  } else if (counts != rivals) {
    // A bound is for one choice of pods.
    for (size_t set = 0; set < rivals.size(); ++set) KeepPending(plain.pods[set], rivals[set]);
    ours = ValueOf(Solve(plain, options));
    if (!ours.unschedulable.empty()) return;
  }
  result.all.plan.lower_bound_per_hour = ours.lower_bound_per_hour;
}

void AddLoadsAndPrices(const core::Cluster& cluster, Plan& plan) {
  const outcome::Outcome outcome(cluster, plan);
  size_t next = 0;
  for (const outcome::Host& host : outcome.hosts) {
    if (host.planned == nullptr) {
      plan.cluster_price_before += host.shape->price.value_or(Money());
      if (!host.shape->price) plan.unpriced_nodes.push_back(host.name);
      continue;
    }
    while (&plan.nodes[next] != host.planned) ++next;
    PlannedNode& node = plan.nodes[next];
    core::NodeResources resources = host.shape->resources;
    node.requested = host.requested;
    node.hugepages = resources.Hugepages(host.requested);
    resources.BootWith(node.hugepages);
    // By a higher count, a plan says that the policy's has given way. Verify judges that.
    const Quantity stated_pods = node.allocatable.Get(kPods);
    node.allocatable = std::move(resources.allocatable);
    if (stated_pods > node.allocatable.Get(kPods)) node.allocatable[kPods] = stated_pods;
  }
  plan.cluster_price_after = plan.cluster_price_before + plan.price_per_hour;
}

void Judge(const Problem& problem, Plan given, const SolveOptions& options, Result& result) {
  ThrowIfError(core::ValidateProblem(problem));
  const core::Cluster cluster(problem);
  Plan& plan = result.all.plan;
  plan.nodes = std::move(given.nodes);
  plan.existing_nodes = std::move(given.existing_nodes);
  NodeFinder finder(cluster);
  for (PlannedNode& node : plan.nodes) {
    finder.Complete(node);
    plan.price_per_hour += node.price_per_hour;
  }
  std::vector<Refusal> left_out;
  const PodCounts placed = CountPlaced(problem, plan, left_out);
  plan.unschedulable = std::move(left_out);
  AddLoadsAndPrices(cluster, plan);
  result.violations = ViolationsOf(problem, plan);
  Compare(problem, placed, options, result);
}

Result ScoreOf(const std::shared_ptr<Reading>& reading, const std::string& name, std::string text,
               const SolveRequest& request) {
  Result result{reading};
  request.Run([&](const SolveOptions& options) {
    Plan given = ValueOf(cli::ReadPlan(name, std::move(text)));
    if (!given.remove_nodes.empty()) {
      throw StatusError(absl::InvalidArgumentError(
          name + ":1: removeNodes: there is no bound to score a plan that removes nodes against; verify checks one"));
    }
    Judge(reading->problem, std::move(given), options, result);
  });
  return result;
}

}  // namespace

void BindScoring(py::module_& module) { module.def("score", ScoreOf); }

}  // namespace stowage::python
