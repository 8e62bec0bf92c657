// Faults that lie between the provisioner and the simulated cluster, and that a scenario has no events for.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "stowage/simulator.h"

namespace stowage::testing {

struct Mishap {
  enum class Kind {
    kSecondCluster,    // its machines show in every listing
    kLostClaims,       // at the first restart within its time
    kRenamedCluster,   // the cloud shows no machine that is older
    kDroppedRegion,    // nor any machine or offering in the west
    kClockStep,        // by `size` minutes, for good
    kUnreadableClaim,  // this and the next four strike the object with the index `size`
    kUnreadablePool,
    kUnreachableNode,  // its machine runs on
    kDeletedNode,      // behind a finalizer, for good
    kLocalVolume,
    kInvalidObjects,
    kPause,
  };
  Kind kind = Kind::kPause;
  absl::Duration at;
  absl::Duration duration;
  int size = 0;

  std::string victim;  // once it has struck
};

class Mishaps {
 public:
  // Without `gives_uptime`, the clock must only step back.
  Mishaps(const Scenario& scenario, std::vector<Mishap> mishaps, bool gives_uptime);

  std::unique_ptr<Provisioner> MakePolicy();
  // What the provisioner was shown in the step that is being observed.
  const Snapshot& shown() const { return *shown_; }
  bool distorts() const { return !mishaps_.empty(); }
  // Whether some machine has been hidden from it, or left without a claim.
  bool has_confused() const { return has_confused_; }

 private:
  class Policy;

  bool Holds(const Mishap& mishap) const;
  bool Hides(const Machine& machine) const;
  // Copies the snapshot only once it has to differ, which it seldom does.
  Snapshot& Edit();
  void Distort(Mishap& mishap);
  void Distort(CloudResult& result);
  void Intercept(CloudCall& call);

  const Scenario* scenario_;
  std::vector<Mishap> mishaps_;
  bool gives_uptime_;
  std::vector<Machine> others_;
  std::map<std::string, Machine> machines_;  // all that were ever seen, by id
  const Snapshot* shown_ = nullptr;
  Snapshot distorted_;
  bool has_confused_ = false;
};

}  // namespace stowage::testing
