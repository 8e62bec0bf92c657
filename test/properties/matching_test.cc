// The product's matching against the plain version, on specs drawn from so few words that most pairs nearly match.
#include "core/problem/matching.h"

#include "core/problem/admission_index.h"
#include "core/problem/selector_index.h"
#include "test/properties/dice.h"
#include "test/properties/plain_matching.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

class SpecDice : public Dice {
 public:
  explicit SpecDice(unsigned seed) : Dice(seed, Size::kTiny) {}

  std::string Key() { return Word({"a", "b", "c", "apps.kubernetes.io/pod-index"}); }
  std::string Value() { return Word({"", "x", "-1", "2", "10"}); }
  std::string Namespace() { return Word({"one", "two", "three"}); }
  TaintEffect Effect() { return static_cast<TaintEffect>(Between(0, 2)); }

  template <typename Draw>
  auto UpTo(int most, Draw draw) {
    std::vector<decltype(draw())> drawn(Between(0, most));
    std::generate(drawn.begin(), drawn.end(), draw);
    return drawn;
  }
  template <typename Draw>
  auto Maybe(int percent, Draw draw) {
    return Percent(percent) ? std::optional(draw()) : std::nullopt;
  }

  Labels SomeLabels(int most) {
    const auto drawn = UpTo(most, [&] { return std::pair{Key(), Value()}; });
    return {drawn.begin(), drawn.end()};
  }
  Requirements SomeRequirements() {
    return UpTo(2, [&] {
      Requirement each{Key(), static_cast<Operator>(Between(0, 7)), {Value()}};
      if (each.op <= Operator::kNotIn) each.values.push_back(Value());
      return each;
    });
  }
  LabelSelector Selector(int percent) {
    return Maybe(percent, [&] { return SomeRequirements(); });
  }
  NodeAffinity Affinity() {
    return UpTo(2, [&] { return SomeRequirements(); });
  }
  std::vector<Taint> Taints() {
    return UpTo(2, [&] { return Taint{Key(), Value(), Effect()}; });
  }
  PodSpread Spread() { return {Key(), Selector(90), 1, Percent(50), 1, Percent(50), Percent(50)}; }

  PodSpec Spec() {
    PodSpec spec{.labels = SomeLabels(4), .node_selector = SomeLabels(1), .node_affinity = Affinity()};
    spec.node_preferences = UpTo(2, [&] { return NodePreference{Between(1, 9), SomeRequirements()}; });
    spec.tolerations = UpTo(4, [&] {
      return Toleration{Percent(30) ? "" : Key(), Maybe(40, [&] { return Value(); }),
                        Maybe(40, [&] { return Effect(); })};
    });
    spec.anti_affinity = UpTo(2, [&] {
      return PodAffinityTerm{Key(), Selector(90), UpTo(1, [&] { return Namespace(); }), Selector(40)};
    });
    spec.spreads = UpTo(2, [&] { return Spread(); });
    spec.volumes = UpTo(1, [&] { return Volume{.node_affinity = Affinity()}; });
    return spec;
  }
};

Problem RandomSpecs(SpecDice& dice) {
  static const Problem kBlank = SmallProblem();
  Problem problem = kBlank;
  problem.namespace_labels = {{"one", dice.SomeLabels(3)}, {"two", dice.SomeLabels(3)}};
  problem.settings.default_spreads = dice.UpTo(2, [&] { return dice.Spread(); });
  for (int at = 0; at < 12; ++at) {
    problem.pods.push_back({.name = std::to_string(at), .namespace_name = dice.Namespace(), .spec = dice.Spec()});
  }
  return problem;
}

// How often each answer was given, so that a comparison of nothing but "no" cannot pass.
struct Answers {
  int yes = 0;
  int no = 0;

  bool Agree(bool product, bool plain) {
    ++(plain ? yes : no);
    return product == plain;
  }
  bool BothCommon() const { return std::min(yes, no) * 20 > yes + no; }
};

TEST_CASE("the product and the plain version accept the same nodes") {
  Answers accepts;
  Answers counts;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    SpecDice dice(seed);
    const Problem problem = RandomSpecs(dice);
    for (const core::Workload& pod : core::WorkloadsOf(problem)) {
      const Labels node = dice.SomeLabels(8);
      const std::vector<Taint> taints = dice.Taints();
      REQUIRE(accepts.Agree(core::Admits(pod.spec, node, taints), plain::Accepts(pod.spec, node, taints)));
      REQUIRE(core::UnmetNodePreferences(pod.spec, node, taints) == plain::Dislike(pod.spec, node, taints));
      const std::vector<PodSpread> spreads = plain::SpreadsOf(problem, pod.spec);
      REQUIRE(pod.rules.size() == pod.spec.anti_affinity.size() + spreads.size());
      for (size_t at = 0; at < spreads.size(); ++at) {
        REQUIRE(counts.Agree(pod.SpreadCounts(pod.rules[pod.spec.anti_affinity.size() + at], node, taints),
                             plain::CountsNode(pod.spec, spreads, spreads[at], node, taints)));
      }
    }
  }
  CHECK(accepts.BothCommon());
  CHECK(counts.BothCommon());
}

TEST_CASE("the admission index finds the nodes that the plain version accepts") {
  Answers accepts;
  for (unsigned seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    SpecDice dice(seed);
    std::vector<Node> nodes(10);
    std::vector<const std::vector<Taint>*> taints;
    for (Node& node : nodes) {
      node = {.labels = dice.SomeLabels(8), .taints = dice.Taints()};
      taints.push_back(&node.taints);
    }
    core::AdmissionIndex index(taints, [&](int node, const std::string& key, core::AdmissionIndex::Values& values) {
      values.push_back(FindLabel(nodes[node].labels, key));
    });
    for (const PodSet& set : RandomSpecs(dice).pods) {
      const std::vector<int> admitting = index.Admitting(set.spec);
      for (int at = 0; at < std::ssize(nodes); ++at) {
        REQUIRE(accepts.Agree(std::ranges::binary_search(admitting, at),
                              plain::Accepts(set.spec, nodes[at].labels, nodes[at].taints)));
      }
    }
  }
  CHECK(accepts.BothCommon());
}

TEST_CASE("the selector index finds the pods that the plain version picks") {
  Answers picks;
  for (unsigned seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    SpecDice dice(seed);
    const Problem problem = RandomSpecs(dice);
    const core::Cluster cluster(problem);
    core::SelectorIndex index(cluster);
    for (const core::Workload& pod : cluster.workloads()) {
      const std::vector<PodAffinityTerm>& terms = pod.spec.anti_affinity;
      const std::vector<PodSpread> spreads = plain::SpreadsOf(problem, pod.spec);
      for (size_t at = 0; at < pod.rules.size(); ++at) {
        bool agreed = true;
        for (int other = 0; other < std::ssize(problem.pods); ++other) {
          const PodSet& set = problem.pods[other];
          const bool picked =
              at < terms.size()
                  ? plain::Picks(problem, terms[at], pod.namespace_name, set.namespace_name, set.spec.labels)
                  : plain::Picks(spreads[at - terms.size()], pod.namespace_name, set.namespace_name, set.spec.labels);
          agreed = picks.Agree(index.Contains(index.Select(pod.rules[at]), other), picked) && agreed;
        }
        REQUIRE(agreed);
      }
    }
  }
  CHECK(picks.BothCommon());
}

}  // namespace
}  // namespace stowage::testing
