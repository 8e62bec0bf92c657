#include "kube/controller/live_cluster.h"

#include "absl/time/clock.h"
#include "kube/controller/names.h"
#include "kube/controller/snapshot.h"

namespace stowage::controller {

LiveCluster::LiveCluster(const Options& options, Feed& feed, GuardedCloud& cloud, const Writer& writer,
                         Reporter& reporter, Metrics& metrics)
    : options_(&options),
      feed_(&feed),
      cloud_(&cloud),
      writer_(&writer),
      reporter_(&reporter),
      metrics_(&metrics),
      karpenter_(options.lister),
      claims_(mirror_, writer),
      nodes_(mirror_, writer),
      steerer_(options.steering, mirror_, nodes_, writer),
      pools_(mirror_, writer, metrics) {}

absl::StatusOr<Snapshot> LiveCluster::Read() {
  const absl::Time now = absl::Now();
  const absl::Status whole = feed_->Update(mirror_, now);
  reporter_->Tell(mirror_.TakeNotices());
  claims_of_nodes_ = ClaimsOfNodes(mirror_);
  absl::StatusOr<Snapshot> snapshot = whole.ok() ? TakeSnapshot(mirror_, *options_, now) : whole;
  metrics_->SetReadiness(snapshot.status());
  if (!snapshot.ok()) {
    reporter_->Warn(std::string(snapshot.status().message()));
    return snapshot;
  }
  if (mirror_.pools.empty()) reporter_->Warn("there is no stowage.dev NodePool, so nothing is bought");
  if (const absl::StatusOr<std::vector<Notice>> left = karpenter_.Hide(mirror_, snapshot->problem, now); left.ok()) {
    reporter_->Tell(*left);
  } else {
    reporter_->Warn("new pods wait, as it is not known which are Karpenter's: " + std::string(left.status().message()));
  }
  cloud_->NoteStrangers(mirror_, claims_of_nodes_);
  problem_ = snapshot->problem;
  double pending = 0;
  for (const PodSet& set : problem_.pods) pending += set.role == PodRole::kHeadroom ? 0 : set.PendingCount();
  metrics_->Set(kPendingPods, {{{}, pending}});
  read_at_ = absl::Now();
  return snapshot;
}

void LiveCluster::Apply(const Actions& actions) {
  metrics_->Add(kSteps);
  metrics_->Add(kStepSeconds, {}, absl::ToDoubleSeconds(absl::Now() - read_at_));
  for (const Event& event : actions.events) reporter_->Tell(event, mirror_);

  claims_.Intend(actions.store);
  steerer_.Steer(actions.placements, problem_);
  std::set<std::string> open;
  for (const auto& [node, claim] : claims_of_nodes_) {
    if (claims_.Latest(claim).phase == ClaimPhase::kReady) open.insert(node);
  }
  // Karpenter would buy nodes for successors that are kept waiting.
  if (mirror_.karpenter_pools.empty()) steerer_.HoldFor(actions.evict, open, problem_);
  const std::set<std::string> unkept = KeepNodes(true);

  // A stored drain lets the provisioner terminate an empty node, so the cordon must come first.
  std::vector<Claim> store = actions.store;
  std::erase_if(store, [&](const Claim& claim) {
    return claim.phase == ClaimPhase::kDraining && claim.deadline == absl::InfiniteFuture() &&
           unkept.contains(claim.node);
  });
  Adopter::Outcome adopted = adopter_.Review(mirror_, claims_of_nodes_, *cloud_, read_at_);
  store.insert(store.end(), adopted.claims.begin(), adopted.claims.end());
  reporter_->Tell(adopted.notices);
  claims_.Store(store);
  Evict(actions.evict, unkept);
  DeleteNodes(actions.delete_nodes);
  claims_.Erase(actions.erase);
  pools_.Publish(absl::Now());

  const absl::Time retry = unkept.empty() ? absl::InfiniteFuture() : absl::Now() + absl::Seconds(1);
  due_ = absl::ToUnixMillis(std::min({retry, steerer_.wake_at(), pools_.wake_at(), karpenter_.wake_at()}));
}

void LiveCluster::StopSteering() { KeepNodes(false); }

// Returns the nodes that could not be patched.
std::set<std::string> LiveCluster::KeepNodes(bool steering) {
  std::map<std::string, NodeWish> wishes;
  for (const auto& [name, claim_name] : claims_of_nodes_) {
    const Claim& claim = claims_.Latest(claim_name);
    const NodeFacts& node = *nodes_.Latest(name);
    NodeWish wish;
    if (!node.labels.contains(kInitializedLabel)) {
      wish.labels = LabelsOf(claim);
      if (const auto pool = mirror_.pools.find(claim.pool); pool != mirror_.pools.end()) {
        wish.annotations = pool->second.node_annotations;
      }
    }
    if (claim.phase > ClaimPhase::kReady) {
      wish.gate = Gate::kCordoned;
    } else if (claim.phase < ClaimPhase::kReady) {
      wish.gate = options_->steering == Steering::kNone ? Gate::kOpen : Gate::kCordoned;
    } else if (steering && !steerer_.settled() && node.closed()) {
      wish.gate = node.HasTaint(kSteeringTaint) ? Gate::kTainted : Gate::kCordoned;
    } else if (steering && steerer_.Holds(name)) {
      wish.gate = Gate::kTainted;
    } else {
      wish.labels[kInitializedLabel] = "true";
    }
    wishes.emplace(name, std::move(wish));
  }
  return nodes_.Fulfil(wishes, absl::Now());
}

void LiveCluster::Evict(const std::vector<std::string>& pods, const std::set<std::string>& uncordoned) {
  using http::Json;
  std::vector<Writer::Write> writes;
  for (const std::string& name : pods) {
    const auto pod = mirror_.pods.find(name);
    if (pod == mirror_.pods.end() || uncordoned.contains(pod->second.node)) continue;
    const Json eviction = Json::Object({{"apiVersion", "policy/v1"},
                                        {"kind", "Eviction"},
                                        {"metadata", Json::Object({{"name", name.substr(name.find('/') + 1)}})},
                                        {"deleteOptions", OnlyIfUid(pod->second.uid)}});
    writes.emplace_back([&name, eviction](kube::Api& api) {
      return api.Create(kube::kPods.Path(name) + "/eviction", eviction.text()).status();
    });
  }
  writer_->Run("evict a pod", writes);
}

void LiveCluster::DeleteNodes(const std::vector<std::string>& nodes) {
  std::vector<Writer::Write> writes;
  writes.reserve(nodes.size());
  for (const std::string& name : nodes) {
    writes.emplace_back([&name, body = OnlyIfUid(mirror_.nodes.at(name).uid)](kube::Api& api) {
      return api.Delete(kube::kNodes.Path(name), body.text()).status();
    });
  }
  writer_->Run("delete a node", writes);
}

}  // namespace stowage::controller
