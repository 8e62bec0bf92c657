// The compiler's work in progress, and its passes in the order in which they run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/problem/node_shape.h"
#include "core/problem/signature.h"
#include "core/solver/compile/compile.h"

namespace stowage::core::solver {

struct Dimension {
  std::string name;
  // If not empty, this is memory together with these hugepages, for nodes that size just these to their pods.
  std::vector<std::string> sized_pages;
  int64_t unit = 0;            // in thousandths
  Amount plenty = kUnlimited;  // room that no plan can use up

  bool operator==(const Dimension&) const = default;
};

// By dimension, the thousandths that a node has left, or kNoLimit.
using Spare = absl::InlinedVector<int64_t, 4>;

// Nodes that agree on every label that a rule reads, so that each rule is judged once for all of them.
struct LabelSet {
  Labels labels;
  const std::vector<Taint>* taints = nullptr;
  int pool = -1;
  int own_labels = -1;
  bool existing = false;
  bool takes_pods = true;  // false if sold out, impaired, unhealthy or leaving; it may still be a domain
  std::vector<int> daemons;
  std::vector<OptionId> options;
  std::vector<LoadDraw> load_draws;
  std::vector<SpreadSlot> spread_slots;
};

struct SelectorDraft {
  const PodSpec* spec = nullptr;
  bool refused = false;
  std::vector<std::string_view> required_keys;
  // A node that lacks any key of a list weighs so much.
  std::vector<std::pair<std::vector<std::string_view>, int>> wanted_keys;
  int soft_spread_weight = 0;
  bool stays_home = false;  // its soft spreads count home and the other regions apart
  struct Admission {
    size_t label_set;
    int penalty;
  };
  std::vector<Admission> admissions;  // in order of label set

  // -1 where it is not admitted.
  int PenaltyAt(size_t label_set) const {
    const auto found = std::ranges::lower_bound(admissions, label_set, {}, &Admission::label_set);
    return found != admissions.end() && found->label_set == label_set ? found->penalty : -1;
  }
};

struct RunningPod {
  int node;
  bool terminating = false;
};

// What the compiler knows of one of the cluster's workloads.
struct SetDraft {
  const Workload* workload = nullptr;
  int pending = 0;
  std::vector<RunningPod> running;  // for a daemon set, the pods that booting nodes await
  bool resides = false;             // it has running pods, or is a daemon set
  int shape = -1;
  int affinity = -1;
  int group = -1;
  std::vector<TermRole> roles;
  std::vector<TermId> resident_terms;

  bool present() const { return pending > 0 || resides; }
};

struct Draft {
  const Cluster& cluster;
  const Problem& problem;
  const Relaxations& without;
  const Surroundings& around;
  const std::set<size_t>& barred;  // sets whose pending pods are known to fit nowhere; they get no class
  Stopper* stopper;                // may be null
  bool cut_short = false;
  Model model;

  std::vector<SetDraft> sets;
  std::vector<Dimension> dimensions;
  std::vector<SelectorDraft> selectors;
  std::set<std::string, std::less<>> selected_keys;  // read by pending pods' selectors
  std::set<std::string_view> topology_keys;          // read by rules between pods, the hostname aside
  std::set<std::string_view> required_keys;          // those of them that a required rule reads
  std::vector<LabelSet> label_sets;
  std::vector<int> label_set_of_node;
  std::vector<OptionId> by_price;               // the options of new nodes, each source's cheapest first
  std::vector<std::vector<int>> scope_domains;  // by scope and label set

  bool Stopped() { return cut_short = stopper != nullptr && stopper->Stopped(); }
  bool prefers() const { return !problem.settings.ignore_preferences; }
  // Whether the nodes are in a region that their pool, if they have one, wants less than home.
  bool IsAway(const LabelSet& label_set) const {
    const std::string* region = FindLabel(label_set.labels, kRegionLabel);
    return region != nullptr &&
           cluster.IsAway(label_set.pool < 0 ? nullptr : &cluster.pools()[label_set.pool], *region);
  }
  // Of new nodes.
  Tier TierOf(const LabelSet& label_set) const { return {cluster.pools()[label_set.pool].weight, IsAway(label_set)}; }
};

void CompileShapes(Draft& draft);
void CompileRunningNodes(Draft& draft);
void CompileOfferings(Draft& draft);
void JudgeSelectors(Draft& draft);
void AddLaxCopies(Draft& draft);
void CompilePoolSpreads(Draft& draft);
void CompileTerms(Draft& draft);
void CompileProfiles(Draft& draft);
void ChooseOptions(Draft& draft);
void CompileClasses(Draft& draft);

// The last step of ChooseOptions. `robust_of` is by fragile profile.
void AllowProfiles(Draft& draft, const IdVector<ProfileId, ProfileId>& robust_of);
// Adds the node labels without which the workload's rules between pods cannot be met.
void ListNeededKeys(const Workload& workload, SelectorDraft& selector);
Spare SpareOf(const std::vector<Dimension>& dimensions, const NodeResources& resources, const Resources& taken);
// Fills a row of room with `spare` in the dimensions' units.
void Measure(const std::vector<Dimension>& dimensions, const Spare& spare, Amount* room);

}  // namespace stowage::core::solver
