#include "kube/controller/claim_conditions.h"

#include <algorithm>

#include "core/problem/due.h"
#include "fmt/format.h"
#include "kube/controller/names.h"
#include "kube/controller/template_hash.h"

namespace stowage::controller {
namespace {

constexpr absl::Duration kAfterRefusal = absl::Minutes(1);
constexpr char kMachineDiffers[] = "MachineDiffers";

Condition Drifted(std::string reason, std::string message) {
  return {"Drifted", true, std::move(reason), std::move(message)};
}

// Empty if the pool allows all the node's labels.
std::string LabelNotAllowed(const Node& node, const NodePool& pool) {
  Node labelled;
  for (const auto& [key, value] : node.labels) {
    labelled.labels = {{key, value}};
    if (core::HasDrifted(labelled, pool)) return fmt::format("{}={}", key, value);
  }
  return "";
}

Condition LaunchedCondition(const Claim& claim) {
  if (!claim.machine_id.empty()) return {"Launched", true, "Launched"};
  if (claim.phase == ClaimPhase::kLaunching) return {"Launched", false, "Launching"};
  return {"Launched", false, "GivenUp", claim.failure ? claim.failure->message : ""};
}

Condition ReadyCondition(const Claim& claim, const NodeFacts* node) {
  if (claim.phase != ClaimPhase::kReady) return {"Ready", false, std::string(NameOf(claim.phase))};
  if (node != nullptr && node->ready) return {"Ready", true, "Ready"};
  return {"Ready", false, node == nullptr ? "NodeNotFound" : "NodeNotReady"};
}

Condition DrainingCondition(const Claim& claim) {
  if (!claim.cause || claim.phase < ClaimPhase::kDraining) return {"Draining", false, "NotDraining"};
  std::string message = claim.evicting ? "its pods are being evicted" : "its pods wait for their new places";
  if (claim.phase == ClaimPhase::kTerminating) message = "its machine is being terminated";
  return {"Draining", true, std::string(stowage::NameOf(*claim.cause)), std::move(message)};
}

}  // namespace

void ClaimConditions::Note(const Actions& actions) {
  behind_ |= actions.kept || actions.drifts;
  if (actions.kept) {
    std::map<std::string, KeptNode>& kept = kept_.emplace();
    for (const KeptNode& each : *actions.kept) kept[each.node] = each;
  }
  if (actions.drifts) {
    std::map<std::string, std::string>& drifts = machine_drifts_.emplace();
    for (const MachineDrift& each : *actions.drifts) drifts[each.claim] = each.message;
  }
}

void ClaimConditions::Collect(absl::Duration patience) {
  for (Patch& each : sending_.Take(patience).value_or(std::vector<Patch>())) {
    if (IsRefusal(each.reply.status())) NoteRefusal(each.reply.status());
    if (!each.reply.ok()) continue;
    if (each.reply->conditions.empty()) NoteRefusal(absl::DataLossError("the API server dropped them"));
    const std::string name = each.claim;
    patched_[name] = std::move(each);
  }
  std::erase_if(patched_, [&](const auto& entry) {
    const auto seen = mirror_->claims.find(entry.first);
    return seen == mirror_->claims.end() || seen->second.resource_version != entry.second.resource_version;
  });
}

const ClaimObject* ClaimConditions::Stored(const std::string& name) const {
  if (const auto patched = patched_.find(name); patched != patched_.end()) return &*patched->second.reply;
  const auto seen = mirror_->claims.find(name);
  return seen == mirror_->claims.end() ? nullptr : &seen->second;
}

void ClaimConditions::NoteRefusal(const absl::Status& refusal) {
  if (internal::SteadyNow() < refused_until_) return;
  refused_until_ = internal::SteadyNow() + kAfterRefusal;
  writer_->reporter().Raise(
      LogLevel::kError,
      "claims get no conditions (is this release's deploy/crds.yaml applied?): " + std::string(refusal.message()));
}

Condition ClaimConditions::Kept(const Claim& claim, const Conditions& stored) const {
  if (claim.phase < ClaimPhase::kReady) return {"Kept", true, "Booting", "it is not ready yet"};
  if (claim.phase > ClaimPhase::kReady) return {"Kept", false, "Leaving"};
  const Condition* before = FindCondition(stored, "Kept");
  if (kept_) {
    const auto found = kept_->find(claim.node);
    if (found != kept_->end()) return {"Kept", true, InCamelCase(found->second.reason), found->second.message};
  }
  const bool stands = before != nullptr && before->holds == true && before->reason != "Booting";
  return stands ? *before : Condition{"Kept", true, "NotAttempted", "it has yet to be looked at"};
}

Conditions ClaimConditions::For(const Claim& claim, absl::Time now) const {
  if (internal::SteadyNow() < refused_until_) return {};
  const ClaimObject* object = Stored(claim.name);
  const Conditions none;
  const Conditions& stored = object != nullptr ? object->conditions : none;
  const auto node = mirror_->nodes.find(claim.node);
  const auto judged = drifts_.find(claim.name);
  const Condition* drift = judged != drifts_.end() ? &judged->second : FindCondition(stored, "Drifted");
  return Dated({LaunchedCondition(claim),
                {"Registered", !claim.node.empty(), claim.node.empty() ? "NoNode" : "Registered"},
                ReadyCondition(claim, node == mirror_->nodes.end() ? nullptr : &node->second),
                drift != nullptr ? *drift : Condition{"Drifted", false, "NotDrifted"},
                DrainingCondition(claim),
                Kept(claim, stored)},
               stored, now);
}

std::optional<Condition> ClaimConditions::DriftOf(const ClaimObject& object, const Reading& reading,
                                                  const Node& node) const {
  const Claim& claim = object.claim;
  const auto hash = reading.template_hashes.find(claim.pool);
  if (hash == reading.template_hashes.end()) return std::nullopt;  // its pool is faulty
  const auto facts = mirror_->pools.find(claim.pool);
  if (facts == mirror_->pools.end() || facts->second.deleting) return Drifted("PoolDeleted", "its pool was deleted");
  const TemplateChange change = ChangeOfTemplate(object, hash->second);
  if (change == TemplateChange::kPool)
    return Drifted("PoolChanged", "its pool's taints, kubelet settings or the name of its class have changed");
  if (change == TemplateChange::kClass)
    return Drifted("NodeClassChanged", "a field of its node class that machines boot with has changed");
  const NodePool& pool = *std::ranges::find(reading.snapshot.problem.pools, claim.pool, &NodePool::name);
  if (const std::string label = core::HasDrifted(node, pool) ? LabelNotAllowed(node, pool) : ""; !label.empty())
    return Drifted("RequirementsChanged", "its pool no longer allows " + label);
  if (claim.at_risk) return Drifted("AtRisk", "the cloud has advised moving off it");
  if (!machine_drifts_) {
    if (AsStored(object.conditions, "Drifted", "").reason == kMachineDiffers) return std::nullopt;
  } else if (const auto found = machine_drifts_->find(claim.name); found != machine_drifts_->end()) {
    return Drifted(kMachineDiffers, found->second);
  }
  return Condition{"Drifted", false, "NotDrifted"};
}

void ClaimConditions::JudgeDrift(const Reading& reading) {
  drifts_.clear();
  Metrics::Series drifted;
  for (const auto& [name, pool] : mirror_->pools) drifted[{{"pool", name}}] = 0;
  for (const Node& node : reading.snapshot.problem.nodes) {
    const auto name = reading.claims_of_nodes.find(node.name);
    const ClaimObject* object = name == reading.claims_of_nodes.end() ? nullptr : Stored(name->second);
    if (object == nullptr) continue;
    std::optional<Condition> drift = DriftOf(*object, reading, node);
    if ((drift ? *drift : AsStored(object->conditions, "Drifted", "")).holds == true)
      ++drifted[{{"pool", object->claim.pool}}];
    if (drift) drifts_[name->second] = *std::move(drift);
  }
  metrics_->Set(kNodesDrifted, std::move(drifted));
}

void ClaimConditions::Review(const Reading& reading, const std::function<bool(const std::string&)>& is_settled,
                             absl::Time steady, absl::Time now) {
  using text::Json;
  behind_ |= reviewed_version_ != mirror_->version;
  if (!behind_ || steady < next_review_ || sending_.busy()) return;
  reviewed_version_ = mirror_->version;
  next_review_ = steady + absl::Seconds(1);
  JudgeDrift(reading);
  std::vector<Patch> patches;
  // It goes round, so that claims that keep failing hold up no others.
  auto next = mirror_->claims.upper_bound(last_patched_);
  for (size_t seen = 0; seen < mirror_->claims.size() && patches.size() < kWritesPerSecond; ++seen) {
    if (next == mirror_->claims.end()) next = mirror_->claims.begin();
    const auto& [name, object] = *next++;
    // One that starts or ends is about to be stored or erased, and a patch would be in the way.
    const ClaimPhase phase = object.claim.phase;
    if (phase < ClaimPhase::kReady || phase == ClaimPhase::kTerminating || patched_.contains(name)) continue;
    const Conditions wanted = For(object.claim, now);
    if (wanted.empty() || wanted == object.conditions || !is_settled(name)) continue;
    const Json patch = Json::Object({{"metadata", Json::Object({{"resourceVersion", object.resource_version}})},
                                     {"status", Json::Object({{"conditions", ConditionsJson(wanted)}})}});
    patches.push_back({name, object.resource_version, patch.text()});
  }
  behind_ = !patches.empty() || steady < refused_until_;
  if (!patches.empty()) Send(std::move(patches));
}

void ClaimConditions::Send(std::vector<Patch> patches) {
  last_patched_ = patches.back().claim;
  sending_.Start([this, patches = std::move(patches)](const Cancellation& cancellation) mutable {
    std::vector<Patch*> each_one;
    each_one.reserve(patches.size());
    for (Patch& each : patches) each_one.push_back(&each);
    const auto send = [&](kube::Api& api, Patch* each) {
      if (cancellation.cancelled()) return absl::CancelledError("not tried");
      each->reply = ParseClaim(api.Patch(kNodeClaims.Path(each->claim), each->body));
      return each->reply.status();
    };
    writer_->Run("write a claim's conditions", each_one, send, Refusals::kExpected);
    return std::move(patches);
  });
}

}  // namespace stowage::controller
