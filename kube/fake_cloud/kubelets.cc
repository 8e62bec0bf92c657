#include "kube/fake_cloud/kubelets.h"

#include <algorithm>
#include <utility>

#include "fmt/format.h"
#include "kube/fake_cloud/slices.h"
#include "support/parallel/for_each.h"

namespace stowage::fake_cloud {
namespace {

constexpr char kLeaseNamespace[] = "kube-node-lease";

constexpr absl::Duration kRenewEvery = absl::Seconds(10);
constexpr absl::Duration kRetryAfter = absl::Seconds(1);
constexpr absl::Duration kWarnAtMostEvery = absl::Seconds(5);
constexpr int kWriters = 8;
// So that a crowd of pods does not hold up the leases.
constexpr size_t kPodsPerStep = 64;

// Another writer came first, or has yet to come.
bool IsRace(const absl::Status& status) { return absl::IsAborted(status) || absl::IsNotFound(status); }

bool IsShuttingDown(const SeenPod& pod, const Host& host, absl::Time now) {
  const absl::Duration takes = std::min(host.shutdown, pod.grace);
  return takes > absl::ZeroDuration() && now < pod.killed_at - pod.grace + takes;
}

}  // namespace

void Kubelets::SeeNodes(std::vector<kube::Change> changes) {
  for (kube::Change& change : changes) {
    nodes_.erase(change.key);
    if (change.json.empty()) continue;
    absl::StatusOr<SeenNode> node = ReadNode(change.key, std::move(change.json));
    Warn("reading a Node", node.status());
    if (node.ok()) nodes_[change.key] = *std::move(node);
  }
}

void Kubelets::SeePods(std::vector<kube::Change> changes) {
  for (kube::Change& change : changes) {
    pods_.erase(change.key);
    if (change.json.empty()) continue;
    absl::StatusOr<SeenPod> pod = ReadPod(change.key, std::move(change.json));
    Warn("reading a pod", pod.status());
    if (pod.ok() && pod->need != SeenPod::Need::kNothing) pods_[change.key] = *std::move(pod);
  }
}

void Kubelets::SeeDeviceClasses(const std::vector<kube::Change>& changes) {
  for (const kube::Change& change : changes) {
    device_classes_.erase(change.key);
    if (!change.json.empty()) device_classes_.insert(change.key);
  }
}

// A class stands for the drivers being installed.
bool Kubelets::SlicesAreDue(const Host& host, const Tended& tended) const {
  return host.plugins_up && !host.devices.empty() && !device_classes_.empty() && !tended.slices_published;
}

bool Kubelets::Step() {
  const absl::StatusOr<std::vector<Host>> hosts = cloud_.Hosts(context_);
  for (const std::string& warning : cloud_.TakeWarnings()) warn_(warning);
  Warn("the journal", hosts.status());
  if (!hosts.ok()) return false;
  const absl::Time now = cloud_.Now();

  std::map<std::string, Tended> still_live;
  for (const Host& host : *hosts) still_live[host.id] = tended_[host.id];
  tended_ = std::move(still_live);

  std::vector<Chore> chores;
  std::map<std::string_view, const Host*> own_nodes;
  for (const Host& host : *hosts) {
    const auto seen = nodes_.find(host.name);
    SeenNode* node = seen != nodes_.end() && seen->second.provider_id == host.id ? &seen->second : nullptr;
    if (node != nullptr) own_nodes[host.name] = &host;
    Tended& tended = tended_[host.id];
    if (now < tended.retry_at) continue;
    // Like a real kubelet, it registers once: a Node that someone deletes stays deleted.
    if (!host.registered) {
      chores.push_back({"Node " + host.name, [this, &host] { return Register(host); }, &tended.retry_at});
    } else if (node != nullptr && (!node->ready || tended.renew_at <= now ||
                                   (host.plugins_up && !tended.resources_reported) || SlicesAreDue(host, tended))) {
      chores.push_back({"Node " + host.name, [this, &host, node, &tended] { return TendNode(host, *node, tended); },
                        &tended.retry_at});
    }
  }
  for (auto& entry : nodes_) {
    SeenNode& node = entry.second;
    if (!node.ready || own_nodes.contains(entry.first) || now < node.retry_at || !cloud_.HasEnded(node.provider_id))
      continue;
    chores.push_back(
        {"Node " + entry.first, [this, &entry] { return Silence(entry.first, entry.second); }, &node.retry_at});
  }
  const size_t most = chores.size() + kPodsPerStep;
  for (auto each = pods_.begin(); each != pods_.end() && chores.size() < most; ++each) {
    SeenPod& pod = each->second;
    const auto host = own_nodes.find(pod.node);
    if (now < pod.retry_at || host == own_nodes.end() || IsShuttingDown(pod, *host->second, now)) continue;
    chores.push_back(
        {"pod " + each->first, [this, each] { return TendPod(each->first, each->second); }, &pod.retry_at});
  }
  RunAll(chores);
  std::erase_if(pods_, [](const auto& each) { return each.second.need == SeenPod::Need::kNothing; });
  return chores.size() == most;
}

void Kubelets::RunAll(std::vector<Chore>& chores) {
  parallel::ForEach(chores.size(), kWriters, [&](size_t i) {
    if (!context_.cancellation.cancelled()) chores[i].outcome = chores[i].run();
  });

  for (const Chore& chore : chores) {
    if (chore.outcome.ok()) continue;
    *chore.retry_at = cloud_.Now() + kRetryAfter;
    if (!IsRace(chore.outcome)) Warn(chore.subject, chore.outcome);
  }
}

void Kubelets::Warn(const std::string& subject, const absl::Status& status) {
  if (status.ok() || context_.cancellation.cancelled() || cloud_.Now() < quiet_until_) return;
  quiet_until_ = cloud_.Now() + kWarnAtMostEvery;
  warn_(fmt::format("fake kubelets: {}: {}", subject, std::string(status.message())));
}

absl::Status Kubelets::Register(const Host& host) {
  absl::StatusOr<std::string> reply = api_.Create(kube::kNodes.Path(), NewNode(host, cloud_.Now()));
  if (absl::IsAlreadyExists(reply.status())) reply = api_.Get(kube::kNodes.Path(host.name));
  // A missing collection is no race, and must be heard of.
  if (!reply.ok()) return absl::UnavailableError(reply.status().message());
  const absl::StatusOr<SeenNode> node = ReadNode(host.name, *std::move(reply));
  if (!node.ok()) return node.status();
  if (node->provider_id != host.id) return absl::AlreadyExistsError("the name belongs to another machine's Node");
  absl::Status noted = cloud_.NoteRegistered({host.id, context_});
  if (!absl::IsNotFound(noted)) return noted;
  // The machine died meanwhile. Its claim may be gone already, and then nobody else would delete this Node.
  return api_.Delete(kube::kNodes.Path(host.name), DeleteAtOnce(node->uid)).status();
}

absl::Status Kubelets::TendNode(const Host& host, SeenNode& node, Tended& tended) {
  const absl::Time now = cloud_.Now();
  if (tended.renew_at <= now) {
    if (absl::Status status = RenewLease(host, node); !status.ok()) return status;
    tended.renew_at = now + kRenewEvery;
  }
  if (!node.ready) {
    absl::Status status = api_.Patch(kube::kNodes.Path(host.name) + "/status", NodeReadyPatch(node.uid, now)).status();
    if (!status.ok()) return status;
    node.ready = true;
  }
  if (host.plugins_up && !tended.resources_reported) {
    if (absl::Status status = ReportResources(host, node); !status.ok()) return status;
    tended.resources_reported = true;
  }
  if (SlicesAreDue(host, tended)) {
    if (absl::Status status = PublishSlices(host, node); !status.ok()) return status;
    tended.slices_published = true;
  }
  return absl::OkStatus();
}

// As Kubernetes would, most of a minute after the last heartbeat.
absl::Status Kubelets::Silence(const std::string& name, SeenNode& node) {
  absl::Status status =
      api_.Patch(kube::kNodes.Path(name) + "/status", NodeSilentPatch(node.uid, cloud_.Now())).status();
  node.ready = !status.ok();
  return status;
}

absl::Status Kubelets::RenewLease(const Host& host, const SeenNode& node) {
  const std::string path = kube::kLeases.Path(fmt::format("{}/{}", kLeaseNamespace, host.name));
  absl::Status status = api_.Patch(path, LeasePatch(cloud_.Now())).status();
  if (!absl::IsNotFound(status)) return status;
  status = api_.Create(kube::kLeases.PathIn(kLeaseNamespace), NewLease(host.name, node.uid, cloud_.Now())).status();
  return absl::IsAlreadyExists(status) ? absl::OkStatus() : status;
}

absl::Status Kubelets::ReportResources(const Host& host, const SeenNode& node) {
  LateResources late = LateOf(host.node->capacity, host.node->allocatable);
  absl::StatusOr<std::string> reply = api_.Get(kube::kNodeClaims.Path(host.name));
  if (reply.ok()) {
    const absl::StatusOr<SeenClaim> claim = ReadClaim(host.name, *std::move(reply));
    if (!claim.ok()) return claim.status();
    // Until it names its machine, a claim expects what its first offering has, and a fallback may have been launched.
    if (claim->provider_id.empty()) return absl::AbortedError("the claim does not name its machine yet");
    late.capacity.Override(claim->expected.capacity);
    late.allocatable.Override(claim->expected.allocatable);
  } else if (!absl::IsNotFound(reply.status())) {
    return reply.status();
  }
  if (late.allocatable.empty()) return absl::OkStatus();
  return api_.Patch(kube::kNodes.Path(host.name) + "/status", NodeResourcesPatch(node.uid, late)).status();
}

absl::Status Kubelets::PublishSlices(const Host& host, const SeenNode& node) {
  for (std::string& slice : NewSlices(host, node.uid)) {
    absl::Status status = api_.Create(kSlices.Path(), std::move(slice)).status();
    if (!status.ok() && !absl::IsAlreadyExists(status)) return status;
  }
  return absl::OkStatus();
}

absl::Status Kubelets::TendPod(const std::string& key, SeenPod& pod) {
  const std::string path = kube::kPods.Path(key);
  absl::Status status;
  if (pod.need == SeenPod::Need::kRun) {
    status = api_.Patch(path + "/status", PodRunningPatch(pod, cloud_.Now())).status();
  } else if (pod.end_awaited) {
    status = api_.Patch(path + "/status", PodEndedPatch(pod)).status();
  } else {
    status = api_.Delete(path, DeleteAtOnce(pod.uid)).status();
  }
  // Either way the pod has changed, and the watch brings what it needs next.
  if (status.ok() || IsRace(status)) pod.need = SeenPod::Need::kNothing;
  return status;
}

}  // namespace stowage::fake_cloud
