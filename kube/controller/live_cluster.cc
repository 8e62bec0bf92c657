#include "kube/controller/live_cluster.h"

#include "absl/time/clock.h"
#include "fmt/format.h"
#include "kube/controller/class_status.h"
#include "kube/controller/lifecycle.h"
#include "kube/controller/names.h"
#include "kube/controller/request_status.h"
#include "kube/manifests/conventions.h"

namespace stowage::controller {
namespace {

// The loop turns at least this often, so that its pulse can be taken.
constexpr absl::Duration kLongestIdle = absl::Minutes(1);
// With less time than this left, a drain goes ahead even if its node cannot be patched.
constexpr absl::Duration kTooLateToWait = absl::Minutes(5);
// The scheduler watches nodes apart from pods, so it could see a successor before the taints that are to steer it.
constexpr absl::Duration kSchedulerLag = absl::Milliseconds(250);

}  // namespace

LiveCluster::LiveCluster(const Options& options, Feed& feed, CloudProvider& cloud, const Writer& writer,
                         Reporter& reporter, Metrics& metrics)
    : options_(&options),
      feed_(&feed),
      reporter_(&reporter),
      metrics_(&metrics),
      karpenter_(options.lister, [this] { answered_ = true; }),
      conditions_(mirror_, writer, metrics, [this] { answered_ = true; }),
      claims_(mirror_, writer, conditions_),
      nodes_(mirror_, writer),
      reserver_(mirror_, nodes_, writer, [this] { answered_ = true; }),
      steerer_(options.steering, mirror_, nodes_, writer),
      costs_(mirror_, writer, [this] { answered_ = true; }),
      inspector_(cloud, reporter, [this] { answered_ = true; }),
      pools_(mirror_, inspector_, options.driver.provisioner, reporter, metrics),
      pool_writer_("write a pool's status", writer, [this] { answered_ = true; }),
      class_writer_("write a node class's status", writer, [this] { answered_ = true; }),
      request_writer_("write a ProvisioningRequest's status", writer, [this] { answered_ = true; }),
      evictor_(mirror_, writer),
      unclaimed_(cloud, [this] { answered_ = true; }),
      price_gap_(options, reporter, metrics, [this] { answered_ = true; }) {
  if (!options.driver.provisioner.order_deletions) costs_.Want({});
}

absl::StatusOr<Snapshot> LiveCluster::Read() {
  const absl::StatusOr<std::shared_ptr<Snapshot>> snapshot = ReadShared();
  if (!snapshot.ok()) return snapshot.status();
  return **snapshot;
}

absl::StatusOr<std::shared_ptr<Snapshot>> LiveCluster::ReadShared() {
  metrics_->pulse().Beat(internal::SteadyNow());
  answered_ = false;
  generation_ = ProvidersGeneration(*options_);
  const absl::Time now = absl::Now();
  const absl::Status fit = feed_->Update(mirror_, now);
  reporter_->Tell(mirror_.TakeNotices());
  for (const absl::Duration wait : mirror_.TakeWaits()) metrics_->Observe(kPodPendingSeconds, {}, wait);
  absl::StatusOr<Reading> reading = fit.ok() ? TakeReading(mirror_, *options_, now) : fit;
  metrics_->SetReadiness(reading.status());
  if (!reading.ok()) {
    reporter_->Warn(std::string(reading.status().message()));
    return reading.status();
  }
  last_ = *std::move(reading);
  if (claims_.VetReleases(last_.snapshot.claims)) {
    reporter_->Raise(
        LogLevel::kError,
        "the CRD of NodeClaims is being deleted, so disruption is paused and the machines are left running");
    last_.snapshot.problem.settings.pause_disruption = true;
  }
  reporter_->Tell(karpenter_.Hide(mirror_, last_, now));
  ShowState();
  read_at_ = internal::SteadyNow();
  return std::shared_ptr<Snapshot>(std::shared_ptr<void>(), &last_.snapshot);
}

void LiveCluster::ShowState() {
  if (mirror_.pools.empty()) reporter_->Warn("there is no stowage.dev NodePool, so nothing is bought");
  Metrics::Series failing;
  for (const Outage& outage : mirror_.outages) {
    const kube::Resource& resource = outage.kind->resource;
    reporter_->Raise(outage.PausesDisruption() ? LogLevel::kError : LogLevel::kWarning,
                     outage.why + (outage.PausesDisruption() ? "; disruption is paused" : ""));
    failing[{{"api", std::string(resource.api_version)}, {"resource", std::string(resource.plural)}}] = 1;
  }
  metrics_->Set(kFailingWatches, std::move(failing));
  Metrics::Series unreadable;
  for (const auto& [kind, keys] : mirror_.unreadable) {
    if (!keys.empty()) unreadable[{{"kind", std::string(kind->resource.kind)}}] += keys.size();
  }
  metrics_->Set(kUnreadable, std::move(unreadable));
  metrics_->Set(kPaused, {{{}, last_.snapshot.problem.settings.pause_disruption ? 1.0 : 0.0}});
  double pending = 0;
  for (const PodSet& set : last_.snapshot.problem.pods)
    pending += set.role == PodRole::kHeadroom ? 0 : set.PendingCount();
  metrics_->Set(kPendingPods, {{{}, pending}});
}

void LiveCluster::Apply(const Actions& actions) {
  metrics_->pulse().Beat(internal::SteadyNow());
  metrics_->Add(kSteps);
  metrics_->Add(kStepSeconds, {}, absl::ToDoubleSeconds(internal::SteadyNow() - read_at_));
  metrics_->Add(kSaved, {}, actions.saved_per_hour.dollars());
  for (const Event& event : actions.events) reporter_->Tell(event, mirror_);

  for (const Claim& claim : actions.store) {
    if (mirror_.claims.contains(claim.name)) MeasureChange(claims_.Latest(claim.name), claim, *metrics_);
  }
  claims_.Intend(actions.store);
  Steer(actions);
  const bool redirected = Redirect(actions);
  const std::set<std::string> unprepared = Unprepared(KeepNodes(true));
  if (redirected) scheduler_knows_ = internal::SteadyNow() + kSchedulerLag;
  if (options_->steering == Steering::kReserve) reserver_.Tolerate(last_);

  // A stored drain lets the provisioner evict pods and terminate an empty node, so the node's patch must come first.
  std::vector<Claim> store = actions.store;
  std::erase_if(store, [&](const Claim& claim) {
    return claim.phase == ClaimPhase::kDraining && unprepared.contains(claim.node);
  });
  const UnclaimedNodes::Outcome unclaimed = unclaimed_.Review(mirror_, last_.claims_of_nodes, absl::Now());
  store.insert(store.end(), unclaimed.claims.begin(), unclaimed.claims.end());
  reporter_->Tell(unclaimed.notices);
  conditions_.Note(actions);
  conditions_.Collect();
  claims_.Store(store, last_.template_hashes);

  std::vector<std::string> evict = actions.evict;
  std::erase_if(evict, [&](const std::string& name) {
    const auto pod = mirror_.pods.find(name);
    return pod != mirror_.pods.end() && unprepared.contains(pod->second.node);
  });
  TellRemoved(evictor_.Delete(actions.delete_pods), false);
  Evict(evict);
  nodes_.Delete(actions.delete_nodes);
  nodes_.Delete(unclaimed.finished);
  claims_.Erase(actions.erase);
  claims_.Stamp(last_.snapshot.problem.pools, last_.template_hashes);
  ShowStatuses(actions);
  if (actions.deletion_costs) costs_.Want(*actions.deletion_costs);
  costs_.Write(internal::SteadyNow());
  if (!options_->listen.empty()) price_gap_.Review(last_, internal::SteadyNow());

  due_ = absl::ToUnixMillis(
      std::min({internal::SteadyNow() + kLongestIdle, nodes_.wake_at(), steerer_.wake_at(), reserver_.wake_at(),
                costs_.wake_at(), price_gap_.wake_at(), karpenter_.wake_at(), inspector_.wake_at(),
                pool_writer_.wake_at(), class_writer_.wake_at(), request_writer_.wake_at(), conditions_.wake_at()}));
}

// Nothing here waits for the cloud or the API server.
void LiveCluster::ShowStatuses(const Actions& actions) {
  const absl::Time now = absl::Now();
  for (const auto& [name, pool] : mirror_.pools) ExpectDisruptions(name, *metrics_);
  inspector_.Review(mirror_, last_.snapshot, internal::SteadyNow());
  pools_.Note(actions);
  pool_writer_.Write(pools_.Review(last_, now));
  class_writer_.Write(ClassStatuses(mirror_, inspector_, now));
  request_writer_.Write(RequestStatuses(mirror_, actions, now));
  conditions_.Review(
      last_, [&](const std::string& claim) { return claims_.IsSettled(claim); }, internal::SteadyNow(), now);
}

void LiveCluster::Steer(const Actions& actions) {
  if (options_->steering != Steering::kReserve) return steerer_.Steer(actions.placements, last_.snapshot.problem);
  std::set<std::string> fresh;
  for (const auto& [name, claim] : last_.claims_of_nodes) {
    if (!mirror_.claims.contains(claim) || claims_.Latest(claim).phase != ClaimPhase::kReady) continue;
    const NodeFacts& node = *nodes_.Latest(name);
    if (node.closed() && !node.labels.contains(kInitializedLabel)) fresh.insert(name);
  }
  steerer_.Steer(reserver_.Steer(actions, fresh, last_, internal::SteadyNow()), last_.snapshot.problem);
}

// Takes note of the nodes to shun. Returns whether the scheduler is about to be given other places for successors.
bool LiveCluster::Redirect(const Actions& actions) {
  const std::set<std::string> before = std::exchange(shunned_, {actions.shunned.begin(), actions.shunned.end()});
  const auto opens = [&](const std::string& name) {
    const NodeFacts* node = nodes_.Latest(name);
    return node != nullptr && node->closed() && reserver_.GateOf(name) == Gate::kOpen;
  };
  return before != shunned_ || std::ranges::any_of(actions.destinations, opens);
}

void LiveCluster::Evict(const std::vector<std::string>& pods) {
  if (pods.empty()) return;
  absl::SleepFor(scheduler_knows_ - internal::SteadyNow());
  TellRemoved(evictor_.Evict(pods), true);
}

std::optional<RemovalCause> LiveCluster::CauseOfDrain(const std::string& node) const {
  const auto claim = last_.claims_of_nodes.find(node);
  if (claim == last_.claims_of_nodes.end() || !mirror_.claims.contains(claim->second)) return std::nullopt;
  return claims_.Latest(claim->second).cause;
}

void LiveCluster::TellRemoved(const Evictor::Outcome& outcome, bool evicted) {
  std::vector<Notice> notices = outcome.notices;
  for (const std::string& name : outcome.removed) {
    const PodFacts& pod = mirror_.pods.at(name);
    const std::optional<RemovalCause> cause = CauseOfDrain(pod.node);
    const std::string why(cause ? stowage::NameOf(*cause) : "Unknown");
    if (evicted && cause) metrics_->Add(kEvictions, {{"cause", why}});
    notices.push_back({kube::kPods, name, pod.uid, evicted ? "Evicted" : "Deleted",
                       evicted ? fmt::format("evicted from node {}, which is going: {}", pod.node, why)
                               : fmt::format("deleted from node {}, whose deadline is near: {}", pod.node, why),
                       !evicted});
  }
  reporter_->Tell(notices);
}

void LiveCluster::StopSteering() { KeepNodes(false); }

// Of the nodes that could not be patched, those whose drains can wait for that.
std::set<std::string> LiveCluster::Unprepared(std::set<std::string> unkept) const {
  std::erase_if(unkept, [&](const std::string& node) {
    const Claim& claim = claims_.Latest(last_.claims_of_nodes.at(node));
    return claim.cause == RemovalCause::kInterrupted || claim.deadline < absl::Now() + kTooLateToWait;
  });
  return unkept;
}

// Returns the nodes that could not be patched.
std::set<std::string> LiveCluster::KeepNodes(bool steering) {
  std::map<std::string, NodeWish> wishes;
  for (const auto& [name, claim_name] : last_.claims_of_nodes) {
    // After a Read that failed, the mirror is ahead of the pairing.
    if (!mirror_.claims.contains(claim_name) || !mirror_.nodes.contains(name)) continue;
    const Claim& claim = claims_.Latest(claim_name);
    const NodeFacts& node = *nodes_.Latest(name);
    const bool has_been_open = node.labels.contains(kInitializedLabel);
    // If its claim is lost, the label tells the provisioner that the node is ours.
    NodeWish wish{.labels = {{kClaimLabel, claim.name}},
                  .finalizer = claim.phase < ClaimPhase::kTerminating,
                  .claim = claim.name};
    if (!has_been_open) {
      wish.labels = LabelsOf(claim);
      wish.labels.merge(ClassLabelOf(last_.snapshot.problem, claim.pool));
      if (const auto pool = mirror_.pools.find(claim.pool); pool != mirror_.pools.end()) {
        wish.annotations = pool->second.node_annotations;
      }
    }
    // A node that an earlier release opened does not get these, as it kept no room for the daemons that they bring.
    if (!has_been_open && claim.phase == ClaimPhase::kReady)
      wish.labels.insert({{kKarpenterRegisteredLabel, "true"}, {kKarpenterInitializedLabel, "true"}});
    if (claim.phase > ClaimPhase::kReady) {
      wish.gate = claim.evicting || claim.phase == ClaimPhase::kTerminating ? Gate::kEvicting : Gate::kCordoned;
    } else if (claim.phase < ClaimPhase::kReady) {
      wish.gate = options_->steering == Steering::kNone || has_been_open ? Gate::kOpen : Gate::kCordoned;
    } else if (steering && reserver_.GateOf(name) != Gate::kOpen) {
      wish.gate = reserver_.GateOf(name);
    } else if (steering && !has_been_open && !steerer_.settled() && node.closed()) {
      wish.gate = ClosedGateOf(node);
    } else {
      wish.gate = steering && shunned_.contains(name) ? Gate::kShunned : Gate::kOpen;
      wish.labels[kInitializedLabel] = "true";
    }
    manifests::DropReservedLabels(node.labels, wish.labels);
    wishes.emplace(name, std::move(wish));
  }
  return nodes_.Fulfil(wishes);
}

}  // namespace stowage::controller
