#include "cli/migrate/hazards.h"

#include <algorithm>

#include "cli/autoscaled.h"
#include "core/problem/pairing.h"
#include "fmt/format.h"
#include "support/text/words.h"

namespace stowage::cli::migrate {
namespace {

using Values = std::set<std::optional<std::string>>;  // that a label may have; nullopt if it may be missing

// The labels that a pool's nodes get without its asking.
std::map<std::string, Values> GivenLabels(const NodePool& pool) {
  std::map<std::string, Values> labels = {{kNodePoolLabel, {pool.name}}};
  for (const ImpliedLabel& each : pool.implied_labels) {
    Values& values = labels[each.key] = {each.value};
    for (const auto& [from, to] : each.translations) values.insert(to);
  }
  return labels;
}

// The labels in which a twin's nodes differ from the old pool's.
class LabelChanges {
 public:
  explicit LabelChanges(const Twin& twin) : before_(GivenLabels(*twin.old_pool)), after_(GivenLabels(*twin.new_pool)) {
    for (const auto& [key, values] : before_) after_.try_emplace(key, Values{std::nullopt});
    for (const auto& [key, values] : after_) before_.try_emplace(key, Values{std::nullopt});
    std::erase_if(before_, [&](const auto& entry) { return entry.second == after_.at(entry.first); });
  }

  bool Has(const std::string& key) const { return before_.contains(key); }
  bool Gains(const std::string& key) const { return Has(key) && before_.at(key) == Values{std::nullopt}; }
  bool Loses(const std::string& key) const { return Has(key) && after_.at(key) == Values{std::nullopt}; }

  // Adds the keys by which these alternatives choose the twin's nodes otherwise than the old pool's.
  void Judge(const NodeAffinity& terms, std::set<std::string>& keys) const {
    const NodeAffinity before = OpenTerms(terms, before_);
    const NodeAffinity after = OpenTerms(terms, after_);
    const auto within = [](const NodeAffinity& some, const NodeAffinity& all) {
      return std::ranges::all_of(some, [&](const Requirements& term) { return std::ranges::count(all, term) > 0; });
    };
    if (within(before, after) && within(after, before)) return;
    for (const Requirements& term : terms) {
      for (const Requirement& each : term) {
        if (Has(each.key)) keys.insert(each.key);
      }
    }
  }

 private:
  // Those that nodes with these labels may meet, less their requirements on the labels that change.
  NodeAffinity OpenTerms(const NodeAffinity& terms, const std::map<std::string, Values>& labels) const {
    const auto may_hold = [&](const Requirement& each) {
      return !Has(each.key) || std::ranges::any_of(labels.at(each.key), [&](const std::optional<std::string>& value) {
        return each.Allows(value ? &*value : nullptr);
      });
    };
    NodeAffinity open;
    for (const Requirements& term : terms) {
      if (std::ranges::all_of(term, may_hold))
        std::erase_if(open.emplace_back(term), [&](const Requirement& each) { return Has(each.key); });
    }
    return open;
  }

  std::map<std::string, Values> before_;
  std::map<std::string, Values> after_;
};

std::set<std::string> TellingKeys(const PodSpec& spec, const LabelChanges& changes) {
  std::set<std::string> keys;
  for (const auto& [key, value] : spec.node_selector) {
    if (changes.Has(key)) changes.Judge({{{key, Operator::kIn, {value}}}}, keys);
  }
  changes.Judge(spec.node_affinity, keys);
  for (const NodePreference& each : spec.node_preferences) changes.Judge({each.requirements}, keys);
  for (const Volume& each : spec.volumes) changes.Judge(each.node_affinity, keys);
  const auto judge_domains = [&](const auto& rules) {
    for (const auto& each : rules) {
      if (changes.Loses(each.topology_key)) keys.insert(each.topology_key);
    }
  };
  judge_domains(spec.spreads);
  judge_domains(spec.affinity);
  judge_domains(spec.anti_affinity);
  return keys;
}

std::string AdviceOn(const std::string& key, const Twin& twin, const LabelChanges& changes) {
  if (key == kNodePoolLabel) return fmt::format("make them treat {} as they do {}", twin.name, twin.original->name);
  return changes.Loses(key) ? "the twin's nodes lack that label" : "the twin's nodes have other values of it";
}

}  // namespace

std::vector<std::string> RulesThatTellTwinsApart(const Problem& problem, const Twins& twins) {
  std::vector<std::string> hazards;
  for (const Twin& twin : twins.made) {
    if (!twin.old_pool) continue;
    const LabelChanges changes(twin);
    std::map<std::string, std::set<std::string>> choosers;  // by label
    const auto judge = [&](const char* noun, const auto& each) {
      for (const std::string& key : TellingKeys(each.spec, changes))
        choosers[key].insert(fmt::format("{}{}/{}", noun, each.namespace_name, each.name));
    };
    for (const PodSet& set : problem.pods) {
      if (set.role == PodRole::kManaged || set.role == PodRole::kBare) judge("", set);
    }
    for (const DaemonSet& daemon : problem.daemon_sets) judge("DaemonSet ", daemon);
    for (const Twin& other : twins.made) {
      if (!other.overlay) continue;
      for (const Requirement& each : other.overlay->requirements) {
        if (changes.Loses(each.key)) choosers[each.key].insert(other.original->Subject());
      }
    }
    for (const auto& [key, names] : choosers) {
      hazards.push_back(fmt::format("{}: these choose nodes by {}: {}; {}", twin.original->Subject(), key,
                                    text::SomeOf(names, names.size()), AdviceOn(key, twin, changes)));
    }
    for (const Requirement& each : twin.new_pool->requirements) {
      // Those on the names of the pool and its class have been rewritten.
      if (each.key == kNodePoolLabel || !changes.Has(each.key) || changes.Gains(each.key)) continue;
      hazards.push_back(fmt::format("{}: its requirement on {} may choose other machines, as {}",
                                    twin.original->Subject(), each.key, AdviceOn(each.key, twin, changes)));
    }
  }
  return hazards;
}

std::vector<std::string> ThreatsToController(const Problem& problem) {
  std::map<std::string_view, const Node*> nodes;
  for (const Node& node : problem.nodes) nodes[node.name] = &node;
  std::vector<std::string> threats;
  bool runs = false;
  for (const PodSet& set : problem.pods) {
    const std::string* app = FindLabel(set.spec.labels, kAppLabel);
    if (app == nullptr || *app != kAppName) continue;
    for (const Pod& pod : set.pods) {
      const auto node = nodes.find(pod.node);
      if (node == nodes.end() || pod.terminating) continue;
      runs = runs || pod.ready;
      if (!IsAutoscaled(*node->second)) continue;
      threats.push_back(
          fmt::format("Stowage's pod {}/{} runs on {}, which an autoscaler may end; move it to a node of no pool first",
                      set.namespace_name, pod.name, pod.node));
    }
  }
  if (!runs)
    threats.push_back(fmt::format("no ready pod has the label {}={}; install Stowage first", kAppLabel, kAppName));
  if (std::ranges::none_of(problem.nodes,
                           [](const Node& node) { return core::IsAlive(node) && !IsAutoscaled(node); })) {
    threats.emplace_back(
        "every ready node belongs to an autoscaler's pool, so Stowage would have nowhere to run once Karpenter's nodes "
        "are gone; add a node that belongs to none first");
  }
  return threats;
}

std::vector<std::string> ProtectedNodes(const Problem& problem, const Twins& twins) {
  std::set<std::string_view> with_marked_pods;
  for (const PodSet& set : problem.pods) {
    for (const Pod& pod : set.pods) {
      if (pod.do_not_disrupt) with_marked_pods.insert(pod.node);
    }
  }
  std::vector<std::string> hazards;
  for (const Twin& twin : twins.made) {
    std::vector<std::string> marked;
    std::vector<std::string> with_data;
    for (const Node& node : problem.nodes) {
      const std::string* pool = FindLabel(node.labels, kNodePoolLabel);
      if (!twin.old_pool || pool == nullptr || *pool != twin.original->name) continue;
      if (node.do_not_disrupt || with_marked_pods.contains(node.name)) marked.push_back(node.name);
      if (!node.local_volumes.empty()) with_data.push_back(node.name);
    }
    const auto add = [&](const char* what, const std::vector<std::string>& names) {
      if (!names.empty())
        hazards.push_back(fmt::format("{}: {}: {}", twin.original->Subject(), what, text::SomeOf(names, names.size())));
    };
    add("kubectl drain does not heed the do-not-disrupt of these nodes or their pods", marked);
    add("the local volumes of these nodes are lost with them", with_data);
  }
  return hazards;
}

}  // namespace stowage::cli::migrate
