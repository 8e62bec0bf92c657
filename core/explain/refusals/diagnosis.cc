#include "core/explain/refusals/diagnosis.h"

#include <fmt/format.h>

#include "core/problem/matching.h"

namespace stowage::explain {
namespace {

// The pool's minValues, if the offerings that it can launch for a pod fall short of one.
Verdict MinValuesMiss(Supply& supply, const std::vector<int>& offerings) {
  for (const Requirement& each : supply.pool().requirements) {
    if (each.min_values <= 1 || supply.cluster().IsOwnLabel(each.key)) continue;
    std::vector<int> open = offerings;
    std::erase_if(open, [&](int offering) { return supply.TightestCap(offering).launches() == 0; });
    const Names values = supply.ValuesOf(each.key, open);
    if (static_cast<int>(values.size()) >= each.min_values) continue;
    return {
        reason::kMinValues,
        fmt::format("pool {} wants minValues {} of {}, but what would hold it has {}{}", supply.pool().name,
                    each.min_values, each.key, values.size(), values.empty() ? "" : " (" + text::Listed(values) + ")"),
        "lower minValues, or let the pod run on more"};
  }
  return {};
}

std::vector<Fitter> HeaviestFirst(std::vector<Fitter> fitters) {
  std::stable_sort(fitters.begin(), fitters.end(), [](const Fitter& a, const Fitter& b) {
    return a.supply().pool().weight > b.supply().pool().weight;
  });
  return fitters;
}

core::AdmissionIndex IndexOf(const std::vector<Fitter>& fitters) {
  std::vector<const std::vector<Taint>*> taints;
  taints.reserve(fitters.size());
  for (const Fitter& fitter : fitters) taints.push_back(&fitter.supply().pool().taints);
  return {taints, [&](int fitter, const std::string& key, core::AdmissionIndex::Values& values) {
            const CatalogIndex::Label label = fitters[fitter].supply().LabelFor(key);
            for (int id = 0; id < static_cast<int>(label.ids()); ++id) values.push_back(label.Value(id));
          }};
}

core::AdmissionIndex IndexOf(const std::vector<outcome::Host>& hosts) {
  std::vector<const std::vector<Taint>*> taints;
  taints.reserve(hosts.size());
  for (const outcome::Host& host : hosts) taints.push_back(&host.taints());
  return {taints, [&](int host, const std::string& key, core::AdmissionIndex::Values& values) {
            values.push_back(FindLabel(hosts[host].labels(), key));
          }};
}

}  // namespace

Diagnosis::Diagnosis(outcome::Outcome& outcome)
    : outcome_(outcome),
      kinds_(outcome.cluster),
      rules_(outcome),
      fitters_(HeaviestFirst(FittersOf(outcome, kinds_))),
      fitter_index_(IndexOf(fitters_)),
      host_index_(IndexOf(outcome.hosts)) {
  for (const outcome::Host& host : outcome.hosts) loads_.push_back(outcome.LoadOf(host.pods));
}

Applicant Diagnosis::ApplicantFor(int set) const {
  return {&outcome_.sets[set], core::DemandWithVolumes(outcome_.sets[set].spec)};
}

const std::vector<int64_t>& Diagnosis::Spare(const std::string& resource) {
  const auto [at, added] = spare_.try_emplace(resource);
  for (size_t host = 0; added && host < loads_.size(); ++host) {
    at->second.push_back(outcome_.hosts[host].shape->resources.Spare(resource, loads_[host].total()));
  }
  return at->second;
}

const std::vector<int>& Diagnosis::AdmittingHosts(const PodSpec& spec) {
  const auto [at, added] = admitting_hosts_.try_emplace(core::AdmissionKey(spec));
  if (!added) return at->second;
  at->second = host_index_.Admitting(spec);
  std::erase_if(at->second, [&](int host) { return !outcome_.hosts[host].takes_pods(); });
  return at->second;
}

std::vector<int> Diagnosis::HostsWithRoom(const Applicant& pod) {
  const PodSpec& spec = pod.set->spec;
  std::vector<int> hosts = AdmittingHosts(spec);
  // The quick test leaves few hosts for the whole one. A claim may be attached already, so it leaves volumes out.
  for (const Resources::Entry& wanted : pod.demand) {
    if (wanted.first.starts_with(kAttachLimitPrefix)) continue;
    const std::vector<int64_t>& spare = Spare(wanted.first);
    std::erase_if(hosts, [&](int host) { return spare[host] < wanted.second.millis(); });
  }
  const auto is_pages = [](const Resources::Entry& each) { return each.first.starts_with(kHugepagesPrefix); };
  const bool only_requests = spec.volumes.empty() && std::none_of(pod.demand.begin(), pod.demand.end(), is_pages);
  std::erase_if(hosts, [&](int host) {
    const core::NodeResources& node = outcome_.hosts[host].shape->resources;
    return loads_[host].PortTaken(spec) != nullptr ||
           (!only_requests && !loads_[host].Lacking(node, pod.set->namespace_name, spec).empty());
  });
  return hosts;
}

std::string Diagnosis::OtherRegion(const Applicant& pod, const std::vector<Places::Offers>& except) {
  for (const int at : fitter_index_.Admitting(pod.set->spec)) {
    if (std::ranges::count(except, &fitters_[at], &Places::Offers::fitter) > 0) continue;
    if (std::string hint = fitters_[at].Widening(pod, true); !hint.empty()) return hint;
  }
  return "";
}

// No pool has an offering for the pod.
Verdict Diagnosis::NearestMiss(const Applicant& pod) {
  Fitter* nearest = nullptr;
  Fitter::Fit nearest_miss;
  for (Fitter& fitter : fitters_) {
    Fitter::Fit fit = fitter.Try(pod);
    if (nearest != nullptr && fit.nearness <= nearest_miss.nearness) continue;
    nearest = &fitter;
    nearest_miss = std::move(fit);
  }
  if (nearest != nullptr) return NoPoolFits(pod, std::move(nearest_miss.miss), *nearest);
  return {reason::kNoOfferings, "no pool can launch a node, as their requirements contradict themselves"};
}

Verdict Diagnosis::NoPoolFits(const Applicant& pod, Verdict miss, Fitter& nearest) {
  if (miss.reason != reason::kTaint) {
    std::string hint = OtherRegion(pod);
    if (hint.empty()) hint = nearest.Widening(pod, false);
    if (!hint.empty()) miss.fix = std::move(hint);
  }
  if (miss.reason != reason::kNodeSelector && miss.reason != reason::kVolumeTopology &&
      miss.reason != reason::kNoOfferings)
    return miss;
  Names full;
  for (const int host : AdmittingHosts(pod.set->spec)) full.insert(outcome_.hosts[host].name);
  if (full.empty()) return miss;
  return {"NODES_FULL",
          fmt::format("the nodes that it accepts ({}) have no room for it, and {}", text::Listed(full, 3), miss.fault),
          miss.fix};
}

Verdict Diagnosis::Obstacle(const Applicant& pod, const Places& places) {
  if (!places.hosts.empty()) return {};
  const std::optional<int32_t> cutoff = outcome_.cluster.problem().settings.priority_cutoff;
  if (cutoff && pod.set->spec.priority < *cutoff) {
    return {reason::kPriorityCutoff,
            fmt::format("its priority {} is below the cutoff of {}, so it buys no node, and none has room for it",
                        pod.set->spec.priority, *cutoff),
            "raise its priority, or lower the cutoff"};
  }
  Verdict too_few_values;
  Supply* nearest = nullptr;
  int example = -1;
  Cap cap;
  for (const Places::Offers& offers : places.offers) {
    Supply& supply = offers.fitter->supply();
    for (const int offering : offers.offerings) {
      const Cap each = supply.TightestCap(offering);
      if (each.launches() > 0) {
        Verdict miss = MinValuesMiss(supply, offers.offerings);
        if (miss.reason.empty()) return {};
        if (too_few_values.reason.empty()) too_few_values = std::move(miss);
        break;
      }
      const bool smaller = nearest == &supply && each.kind == cap.kind && each.draw < cap.draw;
      if (nearest != nullptr && each.kind <= cap.kind && !smaller) continue;
      nearest = &supply;
      example = offering;
      cap = each;
    }
  }
  return too_few_values.reason.empty() && nearest != nullptr ? DescribeCap(*nearest, cap, example) : too_few_values;
}

Diagnosis::Finding Diagnosis::Examine(int set, const Applicant& pod, bool with_affinity) {
  const std::vector<std::string>& unsupported = pod.set->spec.unsupported;
  if (!unsupported.empty()) {
    return {.verdict = {reason::kUnsupported,
                        text::Listed(Names(unsupported.begin(), unsupported.end()), unsupported.size())}};
  }
  Places places{.hosts = HostsWithRoom(pod)};
  for (const int at : fitter_index_.Admitting(pod.set->spec)) {
    Fitter::Fit fit = fitters_[at].Try(pod);
    if (!fit.offerings.empty()) places.offers.push_back({&fitters_[at], std::move(fit.offerings)});
  }
  if (places.empty()) return {.verdict = NearestMiss(pod)};
  // The rule, if any, that took away the last place that could be had.
  std::string narrowed_by;
  Verdict verdict = Obstacle(pod, places);
  for (DomainRule& rule : rules_.For(set, with_affinity)) {
    rules_.Apply(rule, places);
    if (places.empty()) {
      if (!rule.domains.empty()) {
        rule.verdict.fault += rule.only ? ", where no node can take it" : ", which leaves no node that can take it";
      }
      return {.verdict = std::move(rule.verdict)};
    }
    const bool was_open = verdict.reason.empty();
    verdict = Obstacle(pod, places);
    if (was_open && !verdict.reason.empty()) narrowed_by = rule.verdict.fault;
  }
  if (!narrowed_by.empty()) {
    verdict.fault = fmt::format("{}, and {}", narrowed_by, verdict.fault);
  } else if (!verdict.reason.empty() && verdict.reason != reason::kPriorityCutoff &&
             verdict.reason != reason::kMinValues) {
    // A pool's limit holds in every region.
    std::string hint = verdict.reason == reason::kPoolLimit ? OtherRegion(pod, places.offers) : OtherRegion(pod);
    if (!hint.empty()) verdict.fix = std::move(hint);
  }
  return {std::move(places), std::move(verdict)};
}

const Verdict& Diagnosis::Of(int set) {
  const PodSpec& spec = outcome_.sets[set].spec;
  const auto daemons = std::span(outcome_.sets).subspan(outcome_.cluster.WorkloadOfDaemon(0));
  const bool one_of_a_kind =
      rules_.Binds(set) || !spec.unsupported.empty() || !spec.host_ports.empty() || !spec.volumes.empty() ||
      std::ranges::any_of(daemons, [](const core::Workload& each) { return !each.rules.empty(); });
  std::string key = one_of_a_kind ? std::to_string(set) : fmt::format("{}{}", core::AdmissionKey(spec), spec.priority);
  for (const auto& [name, amount] : spec.requests) key += fmt::format(" {}={}", name, amount.millis());
  const auto [at, added] = verdicts_.try_emplace(std::move(key));
  if (added) at->second = Examine(set, ApplicantFor(set), true).verdict;
  return at->second;
}

}  // namespace stowage::explain
