// The search for an order of binding, against a naive scheduler that tries every order.
#include <array>
#include <random>

#include "core/verify/check.h"
#include "test/support/catch.h"
#include "test/verify/scenario.h"

namespace stowage::testing {
namespace {

// Single pods with overlapping affinity terms, on running nodes of which some lack a key.
class Tangle : public Scenario {
 public:
  explicit Tangle(unsigned seed) : random_(seed) {
    for (const char* name : {"n0", "n1", "n2", "n3"}) {
      Node& node = Run(name, "gen.16", Below(2) == 0 ? "east-a" : "east-b");
      if (Below(5) > 0) node.labels["rack"] = std::to_string(Below(2));
      node.labels[kHostnameLabel] = name;
    }
    for (int i = 0, count = 2 + Below(6); i < count; ++i) {
      PodSet& set = problem.pods.emplace_back(Pods("pod" + std::to_string(i)));
      for (const char* label : {"x", "y", "z"}) {
        if (Below(3) > 0) set.spec.labels[label] = "";
      }
      for (int terms = (Below(5) + 2) / 3; terms > 0; --terms) {
        const std::array<const char*, 4> keys = {kZoneLabel, kZoneLabel, "rack", kHostnameLabel};
        set.spec.affinity.push_back({keys[Below(4)], Requirements{Exists({static_cast<char>('x' + Below(3))})}});
      }
      nodes_.push_back(&problem.nodes[Below(4)]);
      if (Below(12) > 0) {
        Assign(nodes_.back()->name, {set.name + "-0"});
      } else {
        set.replicas = 0;
        set.pods = {{set.name, nodes_.back()->name}};
        running_ |= 1U << i;
      }
    }
  }

  bool SomeOrderWorks() const {
    std::vector<bool> reached(size_t{1} << nodes_.size());
    reached[running_] = true;
    for (unsigned bound = 0; bound < reached.size(); ++bound) {
      for (size_t pod = 0; reached[bound] && pod < nodes_.size(); ++pod) {
        if (!reached[bound | 1U << pod] && CanBind(pod, bound)) reached[bound | 1U << pod] = true;
      }
    }
    return reached.back();
  }

  bool Works(const std::vector<std::string>& order) const {
    unsigned bound = running_;
    for (const std::string& name : order) {
      const size_t pod = name[std::string_view("default/pod").size()] - '0';
      if (!CanBind(pod, bound)) return false;
      bound |= 1U << pod;
    }
    for (size_t pod = 0; pod < nodes_.size(); ++pod) {
      if ((bound >> pod & 1U) == 0 && !problem.pods[pod].spec.affinity.empty()) return false;
    }
    return true;
  }

  void ShuffleBindOrder() {
    for (int i = 1; i < std::ssize(plan.bind_order); ++i) std::swap(plan.bind_order[i], plan.bind_order[Below(i + 1)]);
  }

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }

  // kube-scheduler's InterPodAffinity filter.
  bool CanBind(size_t pod, unsigned bound) const {
    const std::vector<PodAffinityTerm>& terms = problem.pods[pod].spec.affinity;
    const auto matches_all = [&](size_t other) {
      return std::all_of(terms.begin(), terms.end(),
                         [&](const auto& term) { return Selects(term.selector, problem.pods[other].spec.labels); });
    };
    bool any_partner = false;
    bool all_met = true;
    for (const PodAffinityTerm& term : terms) {
      const std::string* here = FindLabel(nodes_[pod]->labels, term.topology_key);
      if (here == nullptr) return false;
      bool met = false;
      for (size_t other = 0; other < nodes_.size(); ++other) {
        const std::string* there = FindLabel(nodes_[other]->labels, term.topology_key);
        if ((bound >> other & 1U) == 0 || there == nullptr || !matches_all(other)) continue;
        any_partner = true;
        met = met || *there == *here;
      }
      all_met = all_met && met;
    }
    return all_met || (!any_partner && matches_all(pod));
  }

  std::mt19937 random_;
  std::vector<const Node*> nodes_;  // by pod
  unsigned running_ = 0;
};

TEST_CASE("affinity is accepted exactly when some order of binding works") {
  constexpr unsigned kSeeds = 2000;
  unsigned possible = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Tangle tangle(seed);
    const bool works = tangle.SomeOrderWorks();
    REQUIRE(verify::Check(core::Cluster(tangle.problem), tangle.plan, &tangle.plan.bind_order).empty() == works);
    if (!works) continue;
    ++possible;
    REQUIRE(tangle.Works(tangle.plan.bind_order));
    REQUIRE(tangle.Verdict() == "valid");
    tangle.ShuffleBindOrder();
    REQUIRE(tangle.Verdict() == (tangle.Works(tangle.plan.bind_order) ? "valid" : "BIND_ORDER"));
  }
  CHECK(possible > kSeeds / 5);
  CHECK(possible < kSeeds * 4 / 5);
}

TEST_CASE_METHOD(Scenario, "a wrong first guess is undone in a large tangle") {
  // Each job needs a founder of its own, in east-b: its pod in east-a can wait for the hub, which waits for all jobs.
  constexpr int kJobs = 200;
  Run("a", "gen.16", "east-a").allocatable[kPods] = Amount("1000");
  Run("b", "gen.16", "east-b").allocatable[kPods] = Amount("1000");
  PodSet hub = Pods("hub").Cpu("0").Memory("0");
  hub.spec.affinity = {{kRegionLabel, Requirements{Exists("job")}}};
  for (int i = 0; i < kJobs; ++i) {
    const std::string name = "job" + std::to_string(i);
    PodSet& job = problem.pods.emplace_back(Pods(name, 2).Cpu("0").Memory("0").Label("job", "").Label(name, ""));
    job.spec.affinity = {{kZoneLabel, Requirements{Exists(name)}}};
    hub.spec.labels[name] = "";
    Assign("a", {name + "-0"});
    Assign("b", {name + "-1"});
  }
  problem.pods.push_back(hub);
  Assign("a", {"hub-0"});
  CHECK(verify::Check(core::Cluster(problem), plan, &plan.bind_order).empty());
  CHECK(plan.bind_order.size() == 2 * kJobs + 1);
  CHECK(Verdict() == "valid");
}

}  // namespace
}  // namespace stowage::testing
