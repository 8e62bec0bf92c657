// Keeps the conditions of claims. They go along with each storing of a claim, and are otherwise patched in the
// background: only where they have changed, and only on the version of the claim that was seen.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/controller/background.h"
#include "kube/controller/snapshot.h"
#include "kube/controller/writer.h"

namespace stowage::controller {

class ClaimConditions {
 public:
  static constexpr size_t kWritesPerSecond = 20;

  // `wake` is called from another thread when a batch has been sent.
  ClaimConditions(const Mirror& mirror, const Writer& writer, Metrics& metrics, std::function<void()> wake)
      : mirror_(&mirror), writer_(&writer), metrics_(&metrics), sending_(std::move(wake)) {}

  // Takes in what the provisioner says of nodes.
  void Note(const Actions& actions);
  // Takes note of how the last batch fared, if it has been sent within `patience`.
  void Collect(absl::Duration patience = absl::ZeroDuration());
  // The claim as the mirror or a patch's reply last showed it. Null if it is not stored.
  const ClaimObject* Stored(const std::string& name) const;
  // Those to store with the claim. None while the API server refuses them.
  Conditions For(const Claim& claim, absl::Time now) const;
  // For a CRD of an earlier release: they are done without for a while.
  void NoteRefusal(const absl::Status& refusal);

  // Judges drift, and starts the next patches, if they are due by this steady time. `is_settled` says that no storing
  // of a claim is under way.
  void Review(const Reading& reading, const std::function<bool(const std::string&)>& is_settled, absl::Time steady,
              absl::Time now);
  absl::Time wake_at() const { return behind_ && !sending_.busy() ? next_review_ : absl::InfiniteFuture(); }

 private:
  struct Patch {
    std::string claim;
    std::string resource_version;
    std::string body;
    absl::StatusOr<ClaimObject> reply = absl::CancelledError("not tried");
  };

  void JudgeDrift(const Reading& reading);
  // Missing if it is not known.
  std::optional<Condition> DriftOf(const ClaimObject& object, const Reading& reading, const Node& node) const;
  Condition Kept(const Claim& claim, const Conditions& stored) const;
  void Send(std::vector<Patch> patches);

  const Mirror* mirror_;
  const Writer* writer_;
  Metrics* metrics_;
  // These two are missing until the provisioner has spoken, and what an earlier leader wrote stands.
  std::optional<std::map<std::string, KeptNode>> kept_;               // by node
  std::optional<std::map<std::string, std::string>> machine_drifts_;  // by claim
  std::map<std::string, Condition> drifts_;                           // likewise
  std::map<std::string, Patch> patched_;                              // those that the mirror has yet to show
  std::string last_patched_;                                          // the next batch goes on from this claim
  absl::Time next_review_ = absl::InfinitePast();
  absl::Time refused_until_ = absl::InfinitePast();
  int64_t reviewed_version_ = -1;  // of the mirror
  bool behind_ = true;             // something has changed since the last review, or that left work undone
  Background<std::vector<Patch>> sending_;
};

}  // namespace stowage::controller
