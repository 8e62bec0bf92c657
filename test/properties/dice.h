// The random choices behind one generated problem.
#pragma once

#include <bitset>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "test/properties/generator.h"

namespace stowage::testing {

enum Feature {
  kWithSelectors,
  kWithTaints,
  kWithNodePreferences,
  kWithAntiAffinity,
  kWithAffinity,
  kWithSoftAffinity,
  kWithPodSpread,
  kWithSoftPodSpread,
  kWithDefaultSpreads,
  kWithPorts,
  kWithVolumes,
  kWithDaemons,
  kWithPriorities,
  kWithCutoff,
  kWithHeadroom,
  kWithGroups,
  kWithNamespaces,
  kWithUnsupported,
  kWithRunningNodes,
  kWithNodeStates,
  kWithPoolWeights,
  kWithLimits,
  kWithMinValues,
  kWithOwnLabels,
  kWithStaticPools,
  kWithNodeSpread,
  kWithSoftNodeSpread,
  kWithRegions,
  kWithStock,
  kWithOutages,
  kWithQuotas,
  kWithCommitments,
  kWithOverlays,
  kWithCustomResources,
  kWithHugepages,
  kWithNodeClasses,
  kFeatureCount,
};

// Never throw twice among one call's arguments: compilers differ on which comes first.
class Dice {
 public:
  Dice(unsigned seed, Size size) : engine_(seed), size_(size) {
    if (seed % 3 == 0) {
      features_.set(seed / 3 % kFeatureCount);
      return;
    }
    const int percent = OneOf({10, 20, 20, 35});
    for (int feature = 0; feature < kFeatureCount; ++feature) features_[feature] = Percent(percent);
    if (Percent(30)) features_.set(kWithRunningNodes);
  }

  bool tiny() const { return size_ == Size::kTiny; }
  bool Has(Feature feature) const { return features_[feature]; }
  // Whether to use the feature at this spot.
  bool Use(Feature feature, int percent = 50) { return Has(feature) && Percent(percent); }

  int Between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool Percent(int percent) { return Between(0, 99) < percent; }
  // For counts, which are larger in a medium problem.
  int Scaled(int least, int most) { return Between(least, tiny() ? most : most * 5); }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int>(choices.size()) - 1)];
  }
  std::string Word(std::initializer_list<const char*> choices) { return OneOf(choices); }
  template <typename T>
  const T& From(const std::vector<T>& choices) {
    return choices[Between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
  Size size_;
  std::bitset<kFeatureCount> features_;
};

inline constexpr char kTeamLabel[] = "team";
inline constexpr char kFuse[] = "example.com/fuse";
inline constexpr char kPages[] = "hugepages-1Gi";
inline constexpr char kDiskDriver[] = "disk";

// A requirement that some of the catalog's offerings meet, or on the pools' own label.
Requirement RandomNodeRequirement(Dice& dice, const Problem& problem);
// Adds pod sets and daemon sets to a problem that has all else.
void AddRandomPods(Dice& dice, Problem& problem);

}  // namespace stowage::testing
