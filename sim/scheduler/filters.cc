#include "sim/scheduler/filters.h"

#include <algorithm>

#include "core/problem/matching.h"
#include "core/problem/reasons.h"

namespace stowage::sim {
namespace {

using Type = core::PodRule::Type;

bool Repels(const PodKind& kind, const PodKind* other, const Host& host) {
  return std::ranges::any_of(kind.terms, [&](const Term& term) {
    return term.rule.Requires(Type::kAntiAffinity) && host.domains[term.key] != Host::kNoDomain && term.Selects(other);
  });
}

Violation DescribeAdmission(const PodSpec& spec, const Host& host) {
  if (!core::SelectsNode(spec, host.labels)) return {"NODE_AFFINITY", "it does not select node " + host.name};
  if (!core::ToleratesAll(spec, host.taints)) return {"TAINTS", "it does not tolerate the taints of node " + host.name};
  return {"VOLUMES", "one of its volumes cannot be reached from node " + host.name};
}

Violation DescribeRoom(const PodSet& set, const Host& host) {
  if (const HostPort* port = host.load.PortTaken(set.spec)) {
    return {"HOST_PORTS", "host port " + std::to_string(port->port) + " is taken on node " + host.name};
  }
  const std::vector<std::string> lacking = host.load.Lacking(host.resources, set.namespace_name, set.spec);
  if (lacking.empty()) return {"RESOURCES", "the room on node " + host.name + " is kept for other pods"};
  return {lacking.front().starts_with(kAttachLimitPrefix) ? "ATTACH_LIMIT" : "RESOURCES",
          "node " + host.name + " has too little " + lacking.front() + " left"};
}

}  // namespace

Violation Describe(Filter filter, const PodKind& kind, const Host& host) {
  switch (filter) {
    case Filter::kNone:
      break;
    case Filter::kNodeState:
      return {"NODE_STATE", "node " + host.name + " takes no more pods"};
    case Filter::kAdmission:
      return DescribeAdmission(kind.set.spec, host);
    case Filter::kRoom:
      return DescribeRoom(kind.set, host);
    case Filter::kVolumes:
      return {"VOLUMES", "another pod holds one of its volumes, which it cannot share from node " + host.name};
    case Filter::kAntiAffinity:
      return {"POD_ANTI_AFFINITY", "an anti-affinity keeps it from a pod on or near node " + host.name};
    case Filter::kAffinity:
      return {reason::kPodAffinity, "no pod that it must be near is on or near node " + host.name};
    case Filter::kSpread:
      return {reason::kPodSpread, "on node " + host.name + " it would break its spread"};
  }
  return {};
}

Filters::Filters(const Cache& cache, const WaitingPod& pod) : pod_(&pod), kind_(pod.kind) {
  for (const Term& term : kind_->terms) {
    if (term.rule.Requires(Type::kSpread)) CountSpread(cache, term);
    if (term.rule.Requires(Type::kAffinity)) affinities_.push_back({&term});
    if (term.rule.Requires(Type::kAntiAffinity)) repellents_.push_back({&term, cache.Selected(term)});
    if (term.rule.type != Type::kClaim) continue;
    if (Tally users = cache.Selected(term); !users.empty()) volumes_.push_back({&term, std::move(users)});
    volume_is_taken_ |=
        term.rule.single_pod && std::ranges::any_of(cache.hosts(), [&](Host* host) { return host->Count(term) > 0; });
  }
  for (const Term* term : kind_->selected_by) {
    if (term->rule.Requires(Type::kAntiAffinity)) repellents_.push_back({term, cache.Holders(*term)});
  }
  if (!affinities_.empty()) CountPartners(cache);
}

void Filters::CountSpread(const Cache& cache, const Term& term) {
  Spread& spread = spreads_.emplace_back(Spread{{&term}});
  for (const Host* host : cache.hosts()) {
    if (!kind_->workload.SpreadCounts(term.rule, host->labels, host->TaintsFor(*pod_))) continue;
    spread.pods[host->domains[term.key]] += host->Count(term);
  }
  for (const auto& [domain, pods] : spread.pods) {
    spread.next_lowest = std::min(spread.next_lowest, std::max(spread.lowest, pods));
    spread.lowest = std::min(spread.lowest, pods);
  }
  if (std::ssize(spread.pods) < std::max(term.rule.min_domains, 1)) spread.lowest = spread.next_lowest = 0;
}

// A partner is selected by all of the pod's required affinities.
void Filters::CountPartners(const Cache& cache) {
  Term partners = *affinities_.front().term;
  std::erase_if(partners.selected, [&](const PodKind* kind) {
    return !std::ranges::all_of(affinities_, [&](const Counted& each) { return each.term->Selects(kind); });
  });
  is_first_of_its_kind_ = partners.Selects(kind_);
  for (Counted& affinity : affinities_) {
    partners.key = affinity.term->key;
    affinity.pods = cache.Selected(partners);
    is_first_of_its_kind_ &= affinity.pods.empty();
  }
}

Filter Filters::Objection(const Host& host) const {
  std::vector<const PodKind*> rivals;
  for (const WaitingPod* nominee : host.nominees) {
    if (nominee != pod_ && nominee->kind->set.spec.priority >= kind_->set.spec.priority)
      rivals.push_back(nominee->kind);
  }
  if (host.dead) return Filter::kNodeState;
  if (!core::Admits(kind_->set.spec, host.labels, host.TaintsFor(*pod_))) return Filter::kAdmission;
  if (!host.HasRoomFor(kind_) || !FitsBeside(host, rivals)) return Filter::kRoom;
  const auto is_near = [&](const Counted& users) { return users.pods.contains(host.domains[users.term->key]); };
  if (volume_is_taken_ || !std::ranges::all_of(volumes_, is_near)) return Filter::kVolumes;
  if (IsRepelled(host, rivals)) return Filter::kAntiAffinity;
  if (!HasPartner(host)) return Filter::kAffinity;
  const auto holds = [&](const Spread& spread) { return KeepsSpread(spread, host, rivals); };
  return std::ranges::all_of(spreads_, holds) ? Filter::kNone : Filter::kSpread;
}

bool Filters::FitsBeside(const Host& host, Rivals rivals) const {
  if (rivals.empty()) return true;
  core::NodeLoad load = host.load;
  for (const PodKind* rival : rivals) load.Add(rival->set.namespace_name, rival->set.spec);
  return HasRoom(host.resources, load, kind_->set);
}

bool Filters::KeepsSpread(const Spread& spread, const Host& host, Rivals rivals) const {
  const Term& term = *spread.term;
  const int domain = host.domains[term.key];
  if (domain == Host::kNoDomain) return false;
  const auto found = spread.pods.find(domain);
  const int running = found == spread.pods.end() ? 0 : found->second;
  const int here = running + std::ranges::count_if(rivals, [&](const PodKind* each) { return term.Selects(each); });
  const int lowest = running == spread.lowest ? std::min(here, spread.next_lowest) : spread.lowest;
  return here + (term.Selects(kind_) ? 1 : 0) - lowest <= term.rule.max_skew;
}

// A nominated pod is no partner, as it may never come.
bool Filters::HasPartner(const Host& host) const {
  return std::ranges::all_of(affinities_, [&](const Counted& each) {
    const int domain = host.domains[each.term->key];
    return domain != Host::kNoDomain && (is_first_of_its_kind_ || each.pods.contains(domain));
  });
}

bool Filters::IsRepelled(const Host& host, Rivals rivals) const {
  return std::ranges::any_of(repellents_,
                             [&](const Counted& each) { return each.pods.contains(host.domains[each.term->key]); }) ||
         std::ranges::any_of(
             rivals, [&](const PodKind* rival) { return Repels(*kind_, rival, host) || Repels(*rival, kind_, host); });
}

}  // namespace stowage::sim
