// The cluster as it will be once the machines that boot are up, and the pods that are promised to them are bound.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/desk/menu.h"
#include "sim/scheduler/filters.h"

namespace stowage::sim {

class Sketch {
 public:
  struct Site {
    size_t choice = 0;
    Host* host = nullptr;
    absl::Time launched;
    std::string machine_id;  // empty until the launch is seen to have worked
    bool ready = false;
    bool interrupted = false;
    bool leaving = false;
    std::set<std::string> pods;  // bound or promised, and not terminating
  };
  enum class Stage { kPending, kPromised, kPlaced, kBound, kTerminating };
  struct Tenant {
    const PodKind* kind = nullptr;
    size_t order = 0;  // of arrival, which a successor inherits
    absl::Time created;
    Stage stage = Stage::kPending;
    Site* site = nullptr;  // unless it is pending
    int64_t promise = 0;   // how many were made before its last
    int64_t seen = 0;      // the last step whose snapshot had it
  };

  // The menu outlives this.
  explicit Sketch(const Menu& menu);

  const PodKind* KindOf(const PodSet& set);

  Site& AddSite(const std::string& name, size_t choice, absl::Time launched);
  // Its pods become pending.
  void RemoveSite(const std::string& name);
  // From now on it has just these of the pages that are sized to requests.
  void Boot(Site& site, const Resources& hugepages);
  void Move(const std::string& name, Tenant& pod, Stage stage, Site* site);

  bool Fits(const PodKind* kind, const Site& site);
  bool Fits(const PodKind* kind, size_t choice);

  std::map<std::string, Site> sites;
  std::map<std::string, Tenant> pods;

 private:
  Host& AddHost(const std::string& name, const Choice& choice);
  void RemoveHost(Host& host, const Choice& choice);

  const Menu* menu_;
  Cache cache_;
  std::multimap<std::string, std::pair<PodSpec, const PodKind*>> kinds_;  // by workload
  std::vector<const PodKind*> daemons_;
  // By choice, whether an empty node suits such a pod and has room for it.
  absl::flat_hash_map<const PodKind*, std::vector<std::optional<bool>>> suits_;
  WaitingPod asked_;
  std::optional<Filters> filters_;  // for `asked_`, until the cache changes
};

}  // namespace stowage::sim
