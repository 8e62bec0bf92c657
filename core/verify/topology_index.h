// Which domain each host lies in, and which workloads each selector counts. Both are worked out on first use, and
// equal selectors share their answer, so that workloads never meet pairwise.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "core/verify/outcome.h"

namespace stowage::verify {

// The values of one label.
struct Domains {
  int id = 0;
  std::string key;
  std::vector<int> of_host;  // negative if the host lacks the label
  std::vector<std::string_view> names;
};

// Spells out a value unambiguously, so that equal values can share work through a map.
class Fingerprint {
 public:
  void Add(size_t number) { text_.append(reinterpret_cast<const char*>(&number), sizeof number); }
  void Add(const std::string& text) {
    Add(text.size());
    text_.append(text);
  }
  void Add(const Requirement& requirement) {
    Add(requirement.key);
    Add(static_cast<size_t>(requirement.op));
    Add(requirement.values);
  }
  template <typename T>
  void Add(const std::vector<T>& list) {
    Add(list.size());
    for (const T& each : list) Add(each);
  }
  template <typename T>
  void Add(const std::optional<T>& value) {
    Add(value ? size_t{1} : size_t{0});
    if (value) Add(*value);
  }

  // The number that `ids` has for this, or else the next one.
  int IdIn(absl::flat_hash_map<std::string, int>& ids) const {
    return ids.try_emplace(text_, static_cast<int>(ids.size())).first->second;
  }
  void Clear() { text_.clear(); }

 private:
  std::string text_;
};

class TopologyIndex {
 public:
  explicit TopologyIndex(const Outcome& outcome) : outcome_(outcome) {}

  const Domains& DomainsOf(const std::string& key);

  // These return a selection, which is the same for equal selectors over equal namespaces.
  int Select(const Workload& owner, const PodAffinityTerm& term) { return Select(owner, term.selector, term); }
  int Select(const Workload& owner, const PodSpread& spread) { return Select(owner, spread.selector, {}); }
  // Ascending indexes of workloads, of those that have a pod on some host.
  const std::vector<int>& Selected(int selection) const { return selections_[selection]; }

 private:
  using Label = std::pair<std::string_view, std::string_view>;

  int Select(const Workload& owner, const LabelSelector& selector, const PodAffinityTerm& scope);
  void IndexLabels();
  std::vector<int> Candidates(const Requirements& selector) const;

  const Outcome& outcome_;
  std::map<std::string, Domains> domains_;
  Fingerprint fingerprint_;
  absl::flat_hash_map<std::string, int> selection_ids_;
  std::deque<std::vector<int>> selections_;
  std::vector<int> present_;
  absl::flat_hash_map<Label, std::vector<int>> with_label_;
};

}  // namespace stowage::verify
