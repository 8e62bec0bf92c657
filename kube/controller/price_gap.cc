#include "kube/controller/price_gap.h"

#include <algorithm>
#include <tuple>

#include "absl/time/clock.h"
#include "core/problem/node_shape.h"
#include "core/problem/pending.h"
#include "core/problem/pod_loss.h"
#include "stowage/solve.h"

namespace stowage::controller {
namespace {

// In looks for savings.
constexpr int kLooksBetweenSolves = 10;
// A solve that is cut short gives a weaker bound, but still a true one.
constexpr absl::Duration kLongestSolve = absl::Seconds(20);

bool IsMovable(const PodSet& set, const Pod& pod) {
  return set.role == PodRole::kManaged && !pod.do_not_disrupt && !core::RunsToCompletion(set, pod);
}

// Makes the movable pods of the nodes pending, and takes away the nodes that then need not stay.
void Vacate(const std::set<std::string>& nodes, const std::set<std::string>& closed_pools, Problem& problem) {
  std::set<std::string> going = nodes;
  for (const Node& node : problem.nodes) {
    const std::string* pool = FindLabel(node.labels, kNodePoolLabel);
    if (node.do_not_disrupt || !node.local_volumes.empty() || (pool != nullptr && closed_pools.contains(*pool))) {
      going.erase(node.name);
    }
  }
  for (PodSet& set : problem.pods) {
    std::erase_if(set.pods, [](const Pod& pod) { return pod.terminating; });
    for (Pod& pod : set.pods) {
      if (set.role == PodRole::kDaemon || !nodes.contains(pod.node)) continue;
      if (IsMovable(set, pod)) {
        pod = {.name = pod.name};
      } else {
        going.erase(pod.node);
      }
    }
  }
  for (PodSet& set : problem.pods) std::erase_if(set.pods, [&](const Pod& pod) { return going.contains(pod.node); });
  std::erase_if(problem.nodes, [&](const Node& node) { return going.contains(node.name); });
}

Money PriceOfNodes(const Problem& problem, const std::set<std::string>& nodes) {
  const core::Cluster cluster(problem);
  Money price;
  for (const Node& node : problem.nodes) {
    if (nodes.contains(node.name)) price += core::ShapeOf(cluster, node).price.value_or(Money());
  }
  return price;
}

}  // namespace

PriceGap::PriceGap(const Options& options, Reporter& reporter, Metrics& metrics, std::function<void()> wake)
    : look_interval_(options.driver.provisioner.consolidation_interval),
      reporter_(&reporter),
      metrics_(&metrics),
      catalogs_(options.lister),
      solver_(std::move(wake)) {}

void PriceGap::Review(const Reading& reading, absl::Time now) {
  if (const std::optional<absl::StatusOr<Answer>> answer = solver_.Take()) {
    if (answer->ok()) {
      metrics_->Set(kClusterPrice, {{{}, (*answer)->price.dollars()}});
      metrics_->Set(kLowerBound, {{{}, (*answer)->lower_bound.dollars()}});
    } else {
      reporter_->Warn("cannot work out the lower bound: " + std::string(answer->status().message()));
      for (const Metric& stale : {kClusterPrice, kLowerBound}) metrics_->Set(stale, {});
      last_ = {};
    }
    next_review_ = now + kLooksBetweenSolves * look_interval_;
  }
  // A new leader has more urgent work.
  if (next_review_ == absl::InfiniteFuture()) next_review_ = now + look_interval_;
  if (solver_.busy() || now < next_review_) return;
  next_review_ = now + look_interval_;
  Question question = QuestionOf(reading);
  if (question.SameAs(last_)) return;
  last_ = question;
  solver_.Start([this, question = std::move(question)](const Cancellation& cancellation) mutable {
    return Work(std::move(question), cancellation);
  });
}

bool PriceGap::Question::SameAs(const Question& other) const {
  const auto parts = [](const Question& each) {
    const Problem& cluster = each.problem;
    return std::tie(each.nodes, each.provider_generation, cluster.nodes, cluster.pods, cluster.pools,
                    cluster.daemon_sets, cluster.overlays, cluster.settings);
  };
  return parts(*this) == parts(other);
}

PriceGap::Question PriceGap::QuestionOf(const Reading& reading) {
  Snapshot snapshot = reading.snapshot;
  CloseFaultyPools(snapshot);
  Question question{.problem = std::move(snapshot.problem), .provider_generation = snapshot.provider_generation};
  for (const auto& [pool, why] : snapshot.faulty_pools) question.closed_pools.insert(pool);
  Problem& problem = question.problem;
  core::HidePending(problem, [](const std::string&) { return true; });
  std::map<std::string_view, const Claim*> claims;
  for (const Claim& claim : snapshot.claims) claims[claim.name] = &claim;
  for (Node& node : problem.nodes) {
    const auto name = reading.claims_of_nodes.find(node.name);
    if (name == reading.claims_of_nodes.end() || !claims.contains(name->second)) continue;
    question.nodes.insert(node.name);
    const Claim& claim = *claims.at(name->second);
    if (!claim.offerings.empty()) node.offering_id = claim.offerings.front().id;
  }
  return question;
}

absl::StatusOr<PriceGap::Answer> PriceGap::Work(Question question, const Cancellation& cancellation) {
  if (question.nodes.empty()) return Answer();
  Problem& problem = question.problem;
  problem.now = absl::Now();
  if (absl::Status listed = catalogs_.Fill(problem, question.provider_generation, cancellation); !listed.ok())
    return listed;
  Problem vacated = problem;
  Vacate(question.nodes, question.closed_pools, vacated);
  const absl::StatusOr<Plan> plan =
      Solve(vacated, {.threads = 1, .time_limit = kLongestSolve, .cancellation = cancellation});
  if (!plan.ok()) return plan.status();
  return Answer{PriceOfNodes(problem, question.nodes),
                PriceOfNodes(vacated, question.nodes) + plan->lower_bound_per_hour};
}

}  // namespace stowage::controller
