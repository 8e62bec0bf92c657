// The cluster's callbacks as a ClusterAccess.
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/time/clock.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/input.h"
#include "bindings/c/pod_changes.h"
#include "bindings/c/provisioner_fields.h"
#include "bindings/c/wire.h"
#include "stowage/internal/clock.h"
#include "support/text/encoding.h"

namespace stowage::c {
namespace {

// Takes the claims that cannot be decoded out of a Snapshot's bytes. One whose name is lost too is named "".
absl::StatusOr<SnapshotReply> ParseSoundPart(std::string_view bytes, std::vector<std::string>& faults) {
  using google::protobuf::UnknownField;
  constexpr int kClaimsField = 2;
  constexpr int kNameField = 1;
  const auto holds = [](const UnknownField& field, int number) {
    return field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
  };
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(std::string(bytes))) return Parse<SnapshotReply>("Snapshot", bytes);
  google::protobuf::UnknownFieldSet sound;
  std::vector<std::string> names;
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    const absl::Status status =
        holds(field, kClaimsField) ? Parse<Claim>("Claim", field.length_delimited()).status() : absl::OkStatus();
    if (status.ok()) {
      sound.AddField(field);
      continue;
    }
    std::string& name = names.emplace_back();
    google::protobuf::UnknownFieldSet claim;
    const int count = claim.ParseFromString(std::string(field.length_delimited())) ? claim.field_count() : 0;
    for (int j = 0; j < count; ++j) {
      if (holds(claim.field(j), kNameField)) name = text::Mended(claim.field(j).length_delimited());
    }
    faults.push_back("claim " + name + ": " + std::string(status.message()));
  }
  std::string rest;
  if (!sound.SerializeToString(&rest)) return absl::InternalError("the readable part of a Snapshot could not be kept");
  absl::StatusOr<SnapshotReply> reply = Parse<SnapshotReply>("Snapshot", rest);
  if (reply.ok()) reply->unreadable_claims.insert(reply->unreadable_claims.end(), names.begin(), names.end());
  return reply;
}

// While a text that cannot be read may hide a node, a claim without its node is no proof that the node is gone.
void SpareHiddenNodes(const std::vector<ManifestFault>& faults, Snapshot& snapshot) {
  const auto hiding = std::ranges::find(faults, "", &ManifestFault::kind);
  if (hiding == faults.end()) return;
  std::set<std::string_view> nodes;
  for (const Node& node : snapshot.problem.nodes) nodes.insert(node.name);
  std::erase_if(snapshot.claims, [&](const Claim& claim) {
    if (claim.node.empty() || claim.phase == ClaimPhase::kTerminating || nodes.contains(claim.node)) return false;
    snapshot.unreadable_claims.push_back(claim.name);
    snapshot.faulty_pools.try_emplace(claim.pool, hiding->message);  // its limits would not count the node
    return true;
  });
}

class CallbackCluster final : public ClusterAccess {
 public:
  CallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop)
      : callbacks_(callbacks), context_{.cancellation = stop} {}

  absl::StatusOr<Snapshot> Read() override {
    absl::StatusOr<Snapshot> snapshot = TryToRead();
    if (!snapshot.ok() && !context_.cancellation.cancelled()) {
      Warn("READ_FAILED", {std::string(snapshot.status().message())});
    }
    return snapshot;
  }

  void Apply(const Actions& actions) override {
    const absl::StatusOr<std::string> bytes = Write("Actions", actions);
    if (!bytes.ok()) return Warn("APPLY_FAILED", {std::string(bytes.status().message())});
    if (!bytes->empty()) Ask(callbacks_.apply, callbacks_.user, *bytes, context_);
  }

 private:
  absl::StatusOr<Snapshot> TryToRead() {
    const CallAnswer answer = Ask(callbacks_.read, callbacks_.user, "", context_);
    if (!answer.status.ok()) return answer.status;
    std::vector<std::string> faults;
    absl::StatusOr<SnapshotReply> reply = Parse<SnapshotReply>("Snapshot", answer.reply);
    if (!reply.ok()) reply = ParseSoundPart(answer.reply, faults);
    if (!reply.ok()) return reply.status();
    const bool from_manifests = !reply->input.problem;
    absl::StatusOr<Manifests> read = FollowInput(std::move(reply->input), reader_, context_.cancellation);
    if (!read.ok()) return read.status();
    if (from_manifests) pod_changes_.Stamp(read->problem, absl::Now(), internal::SteadyNow());
    if (std::erase(reply->unreadable_claims, "") > 0) {
      read->problem.settings.pause_disruption = true;
      faults.emplace_back("a claim that cannot be read has no name and may be any machine's, so disruption is paused");
    }
    for (const ManifestFault& fault : read->faults) faults.push_back(fault.message);
    WarnOnce("UNREADABLE", std::move(faults));
    std::erase(read->warnings, "the input has no pods to place");  // no slip in a running cluster
    WarnOnce("INPUT_WARNING", std::move(read->warnings));
    Snapshot snapshot{.problem = std::move(read->problem),
                      .claims = std::move(reply->claims),
                      .cluster_id = reply->cluster_id.empty() ? read->cluster_id : reply->cluster_id,
                      .faulty_pools = std::move(read->faulty_pools),
                      .unreadable_claims = std::move(reply->unreadable_claims)};
    SpareHiddenNodes(read->faults, snapshot);
    return snapshot;
  }

  void WarnOnce(const char* reason, std::vector<std::string> messages) {
    const std::set<std::string> told = std::exchange(standing_[reason], {messages.begin(), messages.end()});
    std::erase_if(messages, [&](const std::string& message) { return told.contains(message); });
    Warn(reason, messages);
  }

  void Warn(const char* reason, const std::vector<std::string>& messages) {
    Actions actions;
    for (const std::string& message : messages) {
      actions.events.push_back({.reason = reason, .warning = true, .message = text::Mended(message)});
    }
    Apply(actions);
  }

  stowage_callbacks callbacks_;
  CallContext context_;
  PodChanges pod_changes_;
  ManifestReader reader_;
  std::map<std::string, std::set<std::string>> standing_;  // messages, by reason
};

}  // namespace

std::unique_ptr<ClusterAccess> MakeCallbackCluster(const stowage_callbacks& callbacks, const Cancellation& stop) {
  return std::make_unique<CallbackCluster>(callbacks, stop);
}

}  // namespace stowage::c
