#include "kube/controller/node_keeper.h"

#include "kube/controller/names.h"

namespace stowage::controller {
namespace {

using http::Json;

// Versions are whole numbers of any length.
bool IsNewer(const std::string& a, const std::string& b) { return a.size() != b.size() ? a.size() > b.size() : a > b; }

Json Lacking(const Labels& wanted, const Labels& present) {
  Json lacking = Json::Object();
  for (const auto& [key, value] : wanted) {
    if (!present.contains(key)) lacking.Set(key, value);
  }
  return lacking;
}

absl::Status TakeReply(absl::StatusOr<std::string> reply, NodeFacts& node) {
  if (!reply.ok()) return reply.status();
  return document::Parse("Node", *std::move(reply), [&](document::Value root) { node = ReadNodeFacts(root); });
}

// Kubelets and other controllers write to a new node often, so a conflict is no rarity.
absl::Status PatchNode(kube::Api& api, const std::string& name, const NodeWish& wish, NodeFacts& node) {
  const std::string path = kube::kNodes.Path(name);
  absl::Status status;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::optional<std::string> patch = PatchFor(node, wish);
    status = patch ? TakeReply(api.Patch(path, *patch), node) : absl::OkStatus();
    if (!absl::IsAborted(status)) break;
    if (absl::Status read = TakeReply(api.Get(path), node); !read.ok()) return read;
  }
  return status;
}

}  // namespace

std::optional<std::string> PatchFor(const NodeFacts& node, const NodeWish& wish) {
  const Json null = Json::Raw("null");
  const bool own_cordon = node.annotations.contains(kCordonedAnnotation);
  const bool uncordon = own_cordon && wish.gate != Gate::kCordoned;
  Json annotations = Lacking(wish.annotations, node.annotations);
  Json spec = Json::Object();
  if (wish.gate == Gate::kCordoned && !node.unschedulable) {
    spec.Set("unschedulable", true);
    annotations.Set(kCordonedAnnotation, "true");
  } else if (uncordon) {
    spec.Set("unschedulable", null);
    annotations.Set(kCordonedAnnotation, null);
  }
  if (uncordon || node.HasTaint(kSteeringTaint) != (wish.gate == Gate::kTainted)) {
    Json taints = Json::Array();
    // The cordon's taint goes with it, or the scheduler would try the pods in between and drop their nominations.
    for (const NodeFacts::RawTaint& taint : node.taints) {
      if (taint.key != kSteeringTaint && !(uncordon && taint.key == kCordonTaint)) taints.Push(Json::Raw(taint.json));
    }
    if (wish.gate == Gate::kTainted) taints.Push(Json::Object({{"key", kSteeringTaint}, {"effect", "NoSchedule"}}));
    spec.Set("taints", taints);
  }
  const Json labels = Lacking(wish.labels, node.labels);
  if (spec.text() == "{}" && labels.text() == "{}" && annotations.text() == "{}") return std::nullopt;
  const Json metadata =
      Json::Object({{"resourceVersion", node.resource_version}, {"labels", labels}, {"annotations", annotations}});
  return Json::Object({{"metadata", metadata}, {"spec", spec}}).text();
}

const NodeFacts* NodeKeeper::Latest(const std::string& name) const {
  const auto seen = mirror_->nodes.find(name);
  if (seen == mirror_->nodes.end()) return nullptr;
  const auto reply = replies_.find(name);
  const bool ahead =
      reply != replies_.end() && IsNewer(reply->second.node.resource_version, seen->second.resource_version);
  return ahead ? &reply->second.node : &seen->second;
}

std::set<std::string> NodeKeeper::Fulfil(const std::map<std::string, NodeWish>& wishes, absl::Time now) {
  std::erase_if(replies_, [&](const auto& entry) { return entry.second.came + absl::Seconds(30) < now; });
  std::vector<std::string> names;
  std::vector<Writer::Write> writes;
  for (const auto& entry : wishes) {
    const NodeFacts* latest = Latest(entry.first);
    if (latest == nullptr || !PatchFor(*latest, entry.second)) continue;
    NodeFacts* node = &(replies_[entry.first] = {*latest, now}).node;
    names.push_back(entry.first);
    writes.emplace_back([&entry, node](kube::Api& api) { return PatchNode(api, entry.first, entry.second, *node); });
  }
  const std::vector<absl::Status> results = writer_->Run("patch a node", writes);
  std::set<std::string> failed;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!results[i].ok()) failed.insert(names[i]);
  }
  return failed;
}

}  // namespace stowage::controller
