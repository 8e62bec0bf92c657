#include "core/solver/search/allot.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace stowage::core::solver {
namespace {

struct Part {
  ProfileSet where;
  ProfileId profile;  // any of them
  Appeal appeal;
  int pods = 0;
};

struct Share {
  ClassId pod_class;
  int left;
  std::vector<Part> parts;  // best first
  size_t equals = 1;        // how many of them tie for the best
  size_t turn = 0;
};

class Allotter {
 public:
  Allotter(State& state, Context& context) : state_(state), model_(state.model()), context_(context) {}

  void Add(const Demand& demand) {
    const PodClass& pod_class = model_.classes[demand.pod_class];
    const auto [at, added] = parts_.try_emplace(std::tuple{pod_class.shape, pod_class.partition, demand.where});
    for (size_t i = 0; added && i < model_.partitions[pod_class.partition].size(); ++i) {
      Part part{.where = model_.partitions[pod_class.partition][i] & demand.where};
      if (!part.where.Any()) continue;
      part.profile = part.where.First();
      part.appeal = AppealOf(state_, demand.pod_class, part.where);
      context_.work += 300;
      at->second.insert(std::upper_bound(at->second.begin(), at->second.end(), part,
                                         [](auto& a, auto& b) { return a.appeal < b.appeal; }),
                        part);
    }
    Share share = {demand.pod_class, demand.count, at->second};
    if (share.parts.empty()) return;
    while (share.equals < share.parts.size() && share.parts[share.equals].appeal == share.parts.front().appeal)
      ++share.equals;
    // The odd pods of one class go where those of the last did not.
    share.turn = odd_pods_ + (state_.new_hosts() > 0 ? context_.random.Below(share.equals) : 0);
    odd_pods_ += demand.count;
    shares_.push_back(std::move(share));
  }

  void Run(std::vector<Demand>& demands) {
    std::stable_sort(shares_.begin(), shares_.end(), [&](const Share& a, const Share& b) {
      return std::pair{model_.classes[a.pod_class].level, a.parts.size()} <
             std::pair{model_.classes[b.pod_class].level, b.parts.size()};
    });
    std::vector<Share*> waiting;
    waiting.reserve(shares_.size());
    for (Share& share : shares_) waiting.push_back(&share);
    // One pod of each class in turn, as classes that share a spread must rise together.
    for (bool placed = true; placed;) {
      placed = false;
      std::vector<Share*> turn = waiting;
      while (!turn.empty()) {
        std::erase_if(turn, [&](Share* share) { return share->left == 0 || !PlaceOne(*share); });
        placed = placed || !turn.empty();
      }
      std::erase_if(waiting, [](const Share* share) { return share->left == 0; });
    }
    for (const Share& share : shares_) {
      for (const Part& part : share.parts) {
        if (part.pods == 0) continue;
        state_.CountWithoutHost(share.pod_class, part.profile, -part.pods);
        demands.push_back({share.pod_class, part.pods, part.where});
      }
    }
  }

 private:
  bool PlaceOne(Share& share) {
    const int64_t broken = state_.Broken();
    const int64_t penalty = state_.faults().penalty;
    std::pair<int64_t, int64_t> least = {1, 0};
    Part* best = nullptr;
    for (size_t i = 0; i < share.parts.size(); ++i) {
      Part& part = share.parts[i < share.equals ? (i + share.turn) % share.equals : i];
      state_.CountWithoutHost(share.pod_class, part.profile, 1);
      const std::pair harm = {state_.Broken() - broken, state_.faults().penalty - penalty + std::get<0>(part.appeal)};
      context_.work += 40;
      if (broken == 0 && harm <= std::pair<int64_t, int64_t>{0, std::get<0>(share.parts.front().appeal)})
        return Keep(share, part);
      state_.CountWithoutHost(share.pod_class, part.profile, -1);
      if (harm.first > 0 || harm >= least) continue;
      least = harm;
      best = &part;
    }
    if (best == nullptr) return false;
    state_.CountWithoutHost(share.pod_class, best->profile, 1);
    return Keep(share, *best);
  }

  static bool Keep(Share& share, Part& part) {
    ++part.pods;
    ++share.turn;
    --share.left;
    return true;
  }

  State& state_;
  const Model& model_;
  Context& context_;
  absl::flat_hash_map<std::tuple<int, int, ProfileSet>, std::vector<Part>> parts_;
  std::vector<Share> shares_;
  size_t odd_pods_ = 0;
};

// The profiles in which the class's rules over domains see a pod as they do in this one.
const ProfileSet& PartOf(const Model& model, ClassId pod_class, ProfileId profile) {
  const int partition = model.classes[pod_class].partition;
  if (partition < 0) return model.ShapeOfClass(pod_class).allowed;
  return *std::ranges::find_if(model.partitions[partition], [&](const ProfileSet& each) { return each[profile]; });
}

// Gathers the pods of each portable unit on one host, and counts like bundles together.
class Bundler {
 public:
  Bundler(const Model& model, std::vector<Demand>& demands) : model_(model), demands_(demands) {}

  void Add(ClassId pod_class) { lifted_.emplace_back(model_.classes[pod_class].unit, pod_class); }

  void EndHost(ProfileId profile) {
    std::ranges::sort(lifted_);
    for (auto first = lifted_.begin(); first != lifted_.end();) {
      std::vector<ClassId> classes;
      for (const int unit = first->first; first != lifted_.end() && first->first == unit; ++first)
        classes.push_back(first->second);
      const ProfileSet where = WhereTo(classes, profile);
      const auto [at, added] = ids_.try_emplace({classes, where}, demands_.size());
      if (added) demands_.push_back({classes.front(), 0, where, {classes.begin() + 1, classes.end()}});
      ++demands_[at->second].count;
    }
    lifted_.clear();
  }

 private:
  // Packing minds only the first pod's preferences, so none may fare worse than it did.
  ProfileSet WhereTo(const std::vector<ClassId>& classes, ProfileId from) const {
    ProfileSet where = model_.ShapeOfClass(classes.front()).allowed;
    for (const ClassId c : classes) {
      const Selector& selector = model_.SelectorOf(c);
      where &= model_.ShapeOfClass(c).allowed & PartOf(model_, c, from);
      where = where.Where([&](ProfileId to) { return selector.PenaltyAt(to) <= selector.PenaltyAt(from); });
    }
    return where;
  }

  const Model& model_;
  std::vector<Demand>& demands_;
  std::vector<std::pair<int, ClassId>> lifted_;  // with their units
  absl::flat_hash_map<std::pair<std::vector<ClassId>, ProfileSet>, size_t> ids_;
};

}  // namespace

Appeal AppealOf(const State& state, ClassId pod_class, const ProfileSet& profiles) {
  const Model& model = state.model();
  const Amount* size = model.SizeOf(pod_class);
  Appeal best = {kNoCap, model.tiers + 1, INFINITY};
  profiles.ForEach([&](ProfileId id) {
    const Profile& profile = model.profiles[id];
    // Spare room is free but soon gone, so it ranks after what can be bought; what is used up ranks last.
    Appeal appeal = {model.SelectorOf(pod_class).PenaltyAt(id), model.tiers, 0};
    if (!profile.existing) {
      appeal =
          state.CheapestOption(id, pod_class)
              ? Appeal{std::get<0>(appeal), profile.tier, model.ShareOfPrice(size, profile.options, &NodeOption::cost)}
              : Appeal{std::get<0>(appeal), model.tiers + 1, 0};
    }
    best = std::min(best, appeal);
  });
  return best;
}

std::vector<Demand> Allot(State& state, const std::vector<Demand>& wanted, Context& context) {
  std::vector<Demand> demands;
  Allotter allotter(state, context);
  for (const Demand& demand : wanted) {
    if (state.model().classes[demand.pod_class].partition >= 0) {
      allotter.Add(demand);
    } else {
      demands.push_back(demand);
    }
  }
  allotter.Run(demands);
  return demands;
}

std::vector<Demand> Lift(State& state, const std::vector<HostId>& hosts, const std::function<bool(ClassId)>& lifts) {
  const Model& model = state.model();
  std::vector<Demand> demands;
  absl::flat_hash_map<std::pair<ClassId, const ProfileSet*>, size_t> ids;
  Bundler bundler(model, demands);
  for (const HostId host : hosts) {
    const ProfileId profile = state.host(host).profile;
    for (int index = state.PodCount(host) - 1; index >= 0; --index) {
      const ClassId id = state.host(host).pods[index];
      if (!lifts(id)) continue;
      state.Remove(host, index);
      if (model.IsBundled(id)) {
        bundler.Add(id);
        continue;
      }
      const ProfileSet& part = PartOf(model, id, profile);
      const auto [at, added] = ids.try_emplace({id, &part}, demands.size());
      if (added) demands.push_back({id, 0, model.ShapeOfClass(id).allowed & part});
      ++demands[at->second].count;
    }
    bundler.EndHost(profile);
    state.Release(host);
  }
  return demands;
}

std::vector<Demand> LeftOutOf(const State& state, const std::vector<ClassId>& classes, const ProfileSet* where) {
  std::vector<Demand> demands;
  for (const ClassId pod_class : classes) {
    Demand demand = {pod_class, state.LeftOut(pod_class), state.model().ShapeOfClass(pod_class).allowed};
    if (where != nullptr) demand.where &= *where;
    if (demand.count > 0 && demand.where.Any()) demands.push_back(std::move(demand));
  }
  return demands;
}

}  // namespace stowage::core::solver
