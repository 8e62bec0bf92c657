#include "core/solver/bound/needs.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace stowage::core::solver {
namespace {

// The least number from 0 to `most` for which `holds`, which it does for `most` and all between.
template <typename Predicate>
int First(int most, Predicate holds) {
  int low = 0;
  while (low < most) {
    const int middle = low + (most - low) / 2;
    if (holds(middle)) {
      most = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// One class's pods, as a need.
struct Forced {
  Need need;
  ProfileSet where;
  int scope = kHostScope;  // of its parts, if it has several
  double hosts = 0;        // that it needs
};

class RuleReader {
 public:
  RuleReader(const Rivals& rivals, Division division)
      : rivals_(rivals), model_(rivals.model()), division_(division), terms_(model_.terms.size()) {
    for (const ClassId c : model_.classes.ids()) {
      for (const TermRole& role : model_.classes[c].domain_roles) {
        if (role.member && rivals.Placed(c) > 0) terms_[role.term].members.push_back(c);
      }
    }
    for (const Profile& profile : model_.profiles) {
      for (const TermId term : profile.daemons) terms_[term].counts_daemons = true;
    }
    for (size_t node = 0; node < model_.node_residents.size(); ++node) {
      const ProfileId profile = model_.options[model_.running_options[node]].profile;
      for (const TermId term : model_.node_residents[node]) {
        const int scope = model_.terms[term].scope;
        if (scope == kHostScope || model_.scopes[scope].domain_of[profile] < 0) continue;
        terms_[term].residents.resize(model_.scopes[scope].domains);
        ++terms_[term].residents[model_.scopes[scope].domain_of[profile]];
      }
    }
  }

  Forced Read(ClassId c) {
    const int pods = rivals_.Placed(c);
    Forced forced{.need = {.size = Size(model_.dims), .value = model_.ShapeOfClass(c).value, .count = pods},
                  .where = rivals_.Where(c)};
    rivals_.CopyTrueSize(c, forced.need.size.data());
    const std::vector<TermRole>& roles = model_.classes[c].domain_roles;
    for (const TermRole& role : roles) {
      if (Binds(role, Term::Type::kNear) && !role.member) KeepNearMembers(role.term, forced.where);
    }
    int cap = std::min(pods, rivals_.CapOf(c));
    double most_premium = division_ == Division::kAll ? 0 : kNotablePremium;
    for (const TermRole& role : roles) {
      if (!Binds(role, Term::Type::kSpread) || !role.member || terms_[role.term].members.size() > 1) continue;
      std::vector<Need::Part> parts = PartsOf(role.term, pods, forced.where);
      if (parts.size() < 2) continue;
      cap = std::clamp(std::ranges::max(parts, {}, &Need::Part::most).most, 1, cap);
      const double premium =
          division_ == Division::kNone ? 0 : PremiumOf(c, role.term, {.count = pods, .parts = parts});
      if (premium <= most_premium) continue;
      most_premium = premium;
      forced.need.parts = std::move(parts);
      forced.scope = model_.terms[role.term].scope;
    }
    if (forced.need.parts.empty()) forced.need.parts.push_back({forced.where, pods, pods});
    for (Need::Part& part : forced.need.parts) part.per_node = std::min(part.most, cap);
    forced.hosts = static_cast<double>(pods) / cap;
    return forced;
  }

 private:
  static constexpr double kNotablePremium = 1.002;

  struct Members {
    std::vector<ClassId> members;  // that are placed
    std::vector<int> residents;    // by domain; empty if there is none
    bool counts_daemons = false;   // whose number depends on the plan

    int ResidentsIn(int domain) const { return residents.empty() ? 0 : residents[domain]; }
  };

  bool Binds(const TermRole& role, Term::Type type) const {
    const Term& term = model_.terms[role.term];
    return role.owner && term.type == type && rivals_.Obey(term) && !terms_[role.term].counts_daemons;
  }

  void KeepNearMembers(TermId term, ProfileSet& where) const {
    constexpr size_t kMostMembers = 8;
    const Members& known = terms_[term];
    if (known.members.size() > kMostMembers || model_.terms[term].limit < 0) return;
    const Scope& scope = model_.scopes[model_.terms[term].scope];
    std::vector<bool> reached(scope.domains);
    for (const ClassId member : known.members) {
      rivals_.Where(member).ForEach([&](ProfileId profile) {
        if (scope.domain_of[profile] >= 0) reached[scope.domain_of[profile]] = true;
      });
    }
    where = where.Where([&](ProfileId profile) {
      const int domain = scope.domain_of[profile];
      return domain < 0 || reached[domain] || known.ResidentsIn(domain) > 0;
    });
  }

  // One for each domain that the pods can go to. Empty if some of them might be in none.
  std::vector<Need::Part> PartsOf(TermId id, int pods, const ProfileSet& where) const {
    constexpr int kMostDomains = 16;
    const Term& term = model_.terms[id];
    const Scope& scope = model_.scopes[term.scope];
    const auto uncounted = [&](ProfileId profile) { return scope.domain_of[profile] < 0; };
    if (scope.domains > kMostDomains || !Contains(term.always_counts, 1) || where.Where(uncounted).Any()) return {};
    std::vector<Need::Part> parts(scope.domains, {.where = model_.NoProfiles()});
    where.ForEach([&](ProfileId profile) { parts[scope.domain_of[profile]].where.Set(profile); });
    const Members& known = terms_[id];
    // The lowest domain must rise this far for the others to take all the pods.
    const int most_residents = known.residents.empty() ? 0 : std::ranges::max(known.residents);
    const int floor = First(pods + most_residents, [&](int lowest) {
      int64_t taken = 0;
      for (int d = 0; d < scope.domains; ++d)
        taken += parts[d].where.Any() ? std::max<int64_t>(int64_t{lowest} + term.limit - known.ResidentsIn(d), 0) : 0;
      return taken >= pods;
    });
    for (int d = 0; d < scope.domains; ++d) {
      parts[d].least = term.always_counts[d] != 0 ? std::max(floor - known.ResidentsIn(d), 0) : 0;
      parts[d].most = First(pods, [&](int most) { return PodsToReach(id, d, most + 1) > pods; });
    }
    std::erase_if(parts, [](const Need::Part& part) { return !part.where.Any(); });
    return parts;
  }

  // How many pods it takes to put so many in one domain, as the others must keep up.
  int64_t PodsToReach(TermId id, int domain, int pods) const {
    const Term& term = model_.terms[id];
    const int64_t floor = int64_t{terms_[id].ResidentsIn(domain)} + pods - term.limit;
    int64_t all = pods;
    for (int d = 0; d < std::ssize(term.always_counts); ++d) {
      if (d != domain && term.always_counts[d] != 0) all += std::max<int64_t>(floor - terms_[id].ResidentsIn(d), 0);
    }
    return all;
  }

  // About how many times as much the pods cost for being divided. It only picks the spread that tells the most.
  double PremiumOf(ClassId c, TermId term, const Need& need) {
    const Scope& scope = model_.scopes[model_.terms[term].scope];
    const auto [at, added] = shares_.try_emplace({model_.classes[c].shape, model_.terms[term].scope});
    std::vector<double>& shares = at->second;
    if (added) {
      shares.assign(scope.domains, INFINITY);
      rivals_.Where(c).ForEach([&](ProfileId p) {
        if (scope.domain_of[p] < 0) return;
        double& share = shares[scope.domain_of[p]];
        share = std::min(share,
                         model_.ShareOfPrice(model_.SizeOf(c), model_.profiles[p].bound_options, &NodeOption::price));
      });
    }
    std::vector<double> prices;
    prices.reserve(need.parts.size());
    for (const Need::Part& part : need.parts) prices.push_back(shares[scope.domain_of[part.where.First()]]);
    if (!std::isfinite(std::ranges::max(prices))) return 1;
    std::vector<int> pods;
    need.Divide(prices, pods);
    return std::inner_product(pods.begin(), pods.end(), prices.begin(), 0.0) / (need.count * std::ranges::min(prices));
  }

  const Rivals& rivals_;
  const Model& model_;
  Division division_;
  IdVector<TermId, Members> terms_;
  absl::flat_hash_map<std::pair<int, int>, std::vector<double>> shares_;  // by shape and scope, then by domain
};

void Merge(const Need& more, Need& need) {
  need.count += more.count;
  for (size_t p = 0; p < need.parts.size(); ++p) {
    need.parts[p].least += more.parts[p].least;
    need.parts[p].most += more.parts[p].most;
    need.parts[p].per_node += more.parts[p].per_node;
  }
}

}  // namespace

void Need::Divide(std::span<const double> prices, std::vector<int>& pods) const {
  pods.clear();
  int left = count;
  for (const Part& part : parts) left -= pods.emplace_back(part.least);
  while (left > 0) {
    size_t cheapest = parts.size();
    for (size_t p = 0; p < parts.size(); ++p) {
      if (pods[p] < parts[p].most && (cheapest == parts.size() || prices[p] < prices[cheapest])) cheapest = p;
    }
    if (cheapest == parts.size()) return;
    const int more = std::min(left, parts[cheapest].most - pods[cheapest]);
    pods[cheapest] += more;
    left -= more;
  }
}

std::vector<Need> NeedsOf(const Rivals& rivals, size_t most_capped, Division division) {
  RuleReader reader(rivals, division);
  std::vector<Forced> classes;
  for (const ClassId c : rivals.model().classes.ids()) {
    if (rivals.Placed(c) > 0) classes.push_back(reader.Read(c));
  }
  if (most_capped > 0) std::ranges::stable_sort(classes, std::greater<>(), &Forced::hosts);
  std::vector<Need> needs;
  absl::flat_hash_map<std::tuple<Size, ProfileSet, int, double>, size_t> ids;
  size_t capped = 0;
  for (Forced& each : classes) {
    std::tuple key = {each.need.size, std::move(each.where), each.scope, each.hosts};
    const bool apart = each.hosts > 1 && (capped < most_capped || ids.contains(key));
    if (!apart) std::get<double>(key) = 0;
    const auto [at, added] = ids.try_emplace(std::move(key), needs.size());
    capped += added && apart ? 1 : 0;
    added ? needs.push_back(std::move(each.need)) : Merge(each.need, needs[at->second]);
  }
  return needs;
}

}  // namespace stowage::core::solver
