// The compiled problem. It does not change during the search, which reads no string.
//
// Pods that no rule can tell apart form a class. Nodes that no rule can tell apart but by price and size form a
// profile, and each price and size within it is a node option. So giving a node another option of its profile can break
// no rule but resources and quotas.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/problem/tier.h"
#include "core/solver/compile/amounts.h"
#include "core/solver/compile/profile_set.h"
#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/topology.h"

namespace stowage::core::solver {

// Every pod takes one of this dimension.
inline constexpr int kPodsDim = 0;
// The scope whose domains are single hosts.
inline constexpr int kHostScope = -1;
// What a pod that breaks a rule of the policy weighs: more than any preferences, and less than leaving it out.
inline constexpr int kPolicyWeight = 1'000'000'000;
// A pod goes without spot fallbacks, whatever the others do, where having them would cost it this many times as much.
inline constexpr double kUnfairPriceRatio = 2;

// What a node takes of a quota.
struct NodeDraw {
  int quota;
  int64_t amount;

  bool operator==(const NodeDraw&) const = default;
};
using NodeDraws = absl::InlinedVector<NodeDraw, 2>;

// What a quota stands for: an offering's stock, one of a pool's LimitsOf, or else one of Cluster::quotas().
struct QuotaOrigin {
  int offering = -1;
  int pool = -1;
  int index = 0;  // negative for a quota of the solver's own

  auto operator<=>(const QuotaOrigin&) const = default;
};

// A draw for each unit of a dimension that a node's pods take.
struct LoadDraw {
  int quota;
  int dim;
  int64_t per_unit;
};

// The pods that are on a node before the plan adds any: a term for each time that one of them is its member.
using Residents = std::vector<TermId>;

// A node that can be bought, or one that runs.
struct NodeOption {
  ProfileId profile;
  int offering = -1;    // in the catalog, or
  int node = -1;        // in the problem
  int commitment = -1;  // in Cluster::quotas()
  int64_t price = 0;
  // What plans are compared by. A static pool pays for its cheapest option anyway, so only the excess counts there.
  int64_t spend = 0;
  // What moves are chosen by: the spend, but a free node has a token cost, so that it is packed like any other.
  int64_t cost = 0;
  int64_t list_price = 0;
  int64_t cores = 0;
  bool free = false;
  NodeDraws draws;  // at most one for each quota

  int64_t DrawOn(int quota) const {
    const auto found = std::ranges::find(draws, quota, &NodeDraw::quota);
    return found == draws.end() ? 0 : found->amount;
  }
  internal::Wide PricePlus(int percent) const { return internal::Wide{price} * (100 + percent) / 100; }
};

struct SpreadSlot {
  int spread;
  int domain;
};

struct Profile {
  bool existing = false;
  // Spot options that lack fallbacks, kept for the pods that have no fair alternative.
  bool fragile = false;
  bool has_fallbacks = false;  // spot options with the fallbacks that the policy wants
  bool specialty = false;      // of types that the policy avoids, and that its pool does not name
  bool static_pool = false;
  int pool = -1;
  int own_labels = -1;
  int tier = 0;  // 0 is the most wanted
  int profile_group = -1;
  int soft_domains = -1;  // equal for profiles that no soft rule tells apart by their domains
  // Cheapest first. For new nodes, the undominated ones, with room cut to what their fallbacks also hold.
  std::vector<OptionId> options;
  // For bounds: the undominated ones, each with at least the room that any choice of spot fallbacks leaves it.
  std::vector<OptionId> bound_options;
  Residents daemons;
  std::vector<LoadDraw> load_draws;
  std::vector<SpreadSlot> spread_slots;
};

// Profiles that differ only in the pods that they admit. A node's fallbacks come from its group.
struct ProfileGroup {
  std::vector<OptionId> options;  // every launchable one, cheapest first
  int spot_twin = -1;             // the group that differs from it only in being spot
};

// A division of nodes into topology domains.
struct Scope {
  int domains = 0;
  IdVector<ProfileId, int> domain_of;  // -1 for a node that is not counted
};

// One rule between pods: in each domain, it judges the placed pods that own it by the count of its members.
struct Term {
  enum class Type {
    kCap,       // at most `limit` members
    kSpread,    // at most `limit` more than the lowest domain
    kNear,      // more than `limit` members
    kTogether,  // no member in any other domain
  };
  Type type = Type::kCap;
  int scope = kHostScope;
  int limit = 0;
  int weight = 0;  // for each offending owner; 0 is a hard rule
  int min_domains = 1;
  int grace = 0;                    // a soft kSpread over hosts: so many offenders in all weigh nothing
  std::vector<char> always_counts;  // kSpread: domains that count even while the plan launches nothing there

  bool attracts() const { return type == Type::kNear || type == Type::kTogether; }
};

// A class's part in a term: it is judged by it, counted by it, or both.
struct TermRole {
  TermId term;
  bool owner = false;
  bool member = false;
};

// The required affinity of a class, as one kNear term for each topology key.
struct RequiredAffinity {
  std::vector<TermId> terms;
  // In a cycle, counts cannot show that an order of binding exists.
  int cycle = -1;
};

// Required affinities that wait on each other, and those that wait on them.
struct AffinityCycle {
  bool by_host = false;
};

// Which profiles admit a pod, and how much it dislikes each.
struct Selector {
  ProfileSet admitted;
  ProfileSet named;                  // the specialty profiles that it asks for
  IdVector<ProfileId, int> penalty;  // empty if it has no preference

  int PenaltyAt(ProfileId profile) const { return penalty.empty() ? 0 : penalty[profile]; }
  // kNoCap if there is no profile.
  int LeastPenalty(const ProfileSet& among) const {
    int least = kNoCap;
    among.ForEach([&](ProfileId profile) { least = std::min(least, PenaltyAt(profile)); });
    return least;
  }
};

// A size with a selector.
struct Shape {
  int selector = -1;
  ProfileSet allowed;      // profiles that admit it and have an option that holds it, within the policy
  ProfileSet conceivable;  // those, and the others where a plan that keeps the policy might put it
  double value = 0;        // the least list price of the share of a node that it takes
};

// Lower goes first: real pods, headroom and those below the cutoff, each by priority from the highest.
using Precedence = std::pair<int, int64_t>;

struct PodClass {
  int shape = -1;
  int count = 0;
  int level = 0;          // 0 is placed first: priorities from the highest, headroom, then those below the cutoff
  bool buys = true;       // false below the priority cutoff
  int host_cap = kNoCap;  // how many of it one host may take
  int policy_host_cap = kNoCap;  // the same, with the policy
  int wanted_host_cap = kNoCap;  // and with preferences too
  int affinity = -1;
  int group = -1;
  int unit = -1;
  int partition = -1;           // if it has domain roles
  std::vector<int> partner_of;  // required affinities that are in a cycle
  std::vector<int> cycles;
  std::vector<TermRole> host_roles;
  std::vector<TermRole> domain_roles;
  std::vector<int> sets;  // in the problem
};

// Classes that stand or fall together, through affinity, a group or a shared volume.
struct Unit {
  std::vector<ClassId> classes;
  std::set<int> scopes;  // in which its members would share a domain
  bool by_host = false;
  // By host, and no pod that runs already draws it. So its pods on one host can move to another as one bundle.
  bool portable = false;
};

// A pool's node spread.
struct PoolSpread {
  SpreadMeasure by = SpreadMeasure::kNodes;
  int64_t max_skew = 1;
  int weight = 0;  // 0 is a hard rule
  // By domain. A domain where the pool cannot launch sets no floor.
  std::vector<int64_t> share;
  std::vector<char> launchable;
  std::vector<int64_t> running;
  // A spread by pods that weighs each by its CPU, in thousandths, and is judged by LoadShares rather than `max_skew`.
  struct Load {
    int points = 0;
    int dim = 0;
    int64_t unit = 0;     // of the dimension
    int64_t one_pod = 0;  // the largest
    int64_t grain = 1;    // so much of an excess is one offender
  };
  std::optional<Load> load;
  std::vector<char> owed_load;  // by domain; see LoadShares

  bool IsSpare(size_t domain) const {
    return load && share[domain] > 0 && owed_load[domain] == 0 && running[domain] == 0;
  }
  int64_t AmountOf(const Amount* pod) const {
    return load ? pod[load->dim] * load->unit : (by == SpreadMeasure::kPods ? 1 : 0);
  }
  // What a node adds to its domain, its pods aside.
  int64_t AmountOf(const NodeOption& node) const {
    return by == SpreadMeasure::kCpu ? node.cores : (by == SpreadMeasure::kNodes ? 1 : 0);
  }
};

struct Model {
  int dims = 0;
  IdVector<OptionId, NodeOption> options;
  Table<Amount, OptionId> room;  // after daemons and running pods
  IdVector<ProfileId, Profile> profiles;
  size_t most_profiles = 0;  // the size of every set of profiles
  std::vector<ProfileGroup> profile_groups;
  std::vector<Labels> own_labels;
  int tiers = 1;
  std::vector<Tier> tier_names;  // none if nothing can be launched
  std::vector<int64_t> quotas;   // what is left of each
  std::vector<QuotaOrigin> quota_origins;
  std::vector<std::pair<int, int>> static_shortfalls;  // static pools, and how many nodes each lacks
  // The running nodes, in the problem's order, are the first hosts of every state.
  std::vector<OptionId> running_options;
  std::vector<std::optional<Money>> node_prices;
  std::vector<Residents> node_residents;

  std::vector<Selector> selectors;
  std::vector<Shape> shapes;
  Table<Amount> sizes;  // by shape
  IdVector<ClassId, PodClass> classes;
  int levels = 0;
  std::vector<Precedence> precedences;  // by level
  int buying_levels = 0;
  int pods = 0;

  std::vector<Scope> scopes;
  IdVector<TermId, Term> terms;
  std::vector<RequiredAffinity> affinities;
  std::vector<AffinityCycle> cycles;
  std::vector<int> group_minimums;  // a group has none of its pods placed, or at least this many
  std::vector<Unit> units;
  // Divisions of the profiles into parts within which a class's domain rules see no difference.
  std::vector<std::vector<ProfileSet>> partitions;
  std::vector<PoolSpread> pool_spreads;

  // Whether every valid plan has its equal in this model, so that an exhausted search proves a plan optimal.
  bool complete = true;
  bool caps_replicas = false;
  bool has_free_options = false;
  // Dimensions in which sizes are overstated, which a bound must not read.
  std::vector<int> overstated_dims;

  OptionId CopyOption(OptionId option);
  // Whether a running pod or a daemon pod is a member.
  IdVector<TermId, bool> TermsWithResidents() const;
  ProfileSet NoProfiles() const { return ProfileSet(most_profiles); }
  const Shape& ShapeOfClass(ClassId pod_class) const { return shapes[classes[pod_class].shape]; }
  const Amount* SizeOf(ClassId pod_class) const { return sizes[classes[pod_class].shape]; }
  const Selector& SelectorOf(ClassId pod_class) const { return selectors[ShapeOfClass(pod_class).selector]; }
  const Profile& ProfileOf(OptionId option) const { return profiles[options[option].profile]; }

  bool IsBundled(ClassId pod_class) const {
    return classes[pod_class].unit >= 0 && units[classes[pod_class].unit].portable;
  }
  // Whether it needs a host with pods that cannot move, which packing knows nothing of.
  bool IsMoored(ClassId pod_class) const {
    return classes[pod_class].unit >= 0 && units[classes[pod_class].unit].by_host && !IsBundled(pod_class);
  }

  bool Holds(OptionId option, const Amount* size) const { return Fits(size, room[option], dims); }
  bool AnyHolds(const std::vector<OptionId>& among, const Amount* size) const {
    return std::ranges::any_of(among, [&](OptionId option) { return Holds(option, size); });
  }

  bool CountsCores(const Profile& profile, bool hard_only = false) const {
    return std::ranges::any_of(profile.spread_slots, [&](SpreadSlot slot) {
      return pool_spreads[slot.spread].by == SpreadMeasure::kCpu &&
             (!hard_only || pool_spreads[slot.spread].weight == 0);
    });
  }

  // The least price of the share of one of `among` that a pod of this size takes; infinite if none holds it.
  double ShareOfPrice(const Amount* size, const std::vector<OptionId>& among, int64_t NodeOption::*price) const;
};

}  // namespace stowage::core::solver
