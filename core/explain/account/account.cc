#include "core/explain/account/account.h"

#include <map>

#include "core/devices/lowered.h"
#include "core/explain/account/alternatives.h"
#include "core/explain/account/facts.h"
#include "core/explain/refusals/refusals.h"
#include "core/explain/refusals/words.h"
#include "core/verify/check.h"

namespace stowage::account {
namespace {

absl::Status CheckPlan(const devices::Lowered& lowered, const Plan& plan) {
  std::vector<Violation> violations = verify::CheckRules(lowered.problem(), plan);
  lowered.Raise(violations);
  if (violations.empty()) return absl::OkStatus();
  const Violation& first = violations.front();
  if (first.rule == reason::kInvalidProblem) return absl::InvalidArgumentError(first.message);
  return absl::InvalidArgumentError(fmt::format(
      "the plan is not valid for this input, so it cannot be explained: {} [{}]", first.message, first.rule));
}

absl::Status NoSuch(const char* kind, const std::string& name, const explain::Names& known) {
  std::string hint = explain::DidYouMean(name, known);
  explain::Names longer;
  for (const std::string& each : known) {
    if (each.find(name) != std::string::npos) longer.insert(each);
  }
  if (!longer.empty()) hint = "names that contain it: " + text::Listed(longer, 3);
  if (hint.empty())
    hint = known.empty() ? "there are none" : fmt::format("the {}s are {}", kind, text::Listed(known, 3));
  return absl::NotFoundError(fmt::format("there is no {} \"{}\"; {}", kind, name, hint));
}

struct FoundPod {
  std::string name;
  int set = 0;
  const Pod* pod = nullptr;  // null for a replica
};

absl::StatusOr<FoundPod> FindPod(const Problem& problem, const std::string& name) {
  std::vector<FoundPod> found;
  explain::Names known;
  for (int at = 0; at < std::ssize(problem.pods); ++at) {
    const PodSet& set = problem.pods[at];
    const auto consider = [&](const std::string& own, const Pod* pod) {
      std::string full = set.namespace_name + '/' + own;
      if (own == name || full == name) found.push_back({full, at, pod});
      known.insert(std::move(full));
    };
    for (const Pod& pod : set.pods) consider(pod.name, &pod);
    for (int i = 0; i < set.replicas; ++i) consider(fmt::format("{}-{}", set.name, i), nullptr);
  }
  if (found.empty()) return NoSuch("pod", name, known);
  if (found.size() == 1) return found.front();
  explain::Names names;
  for (const FoundPod& each : found) names.insert(each.name);
  return absl::InvalidArgumentError(fmt::format("\"{}\" could be {}; give its namespace", name, text::Listed(names)));
}

class Narrator {
 public:
  Narrator(const devices::Lowered& lowered, const Plan& plan)
      : lowered_(lowered), cluster_(lowered.problem()), outcome_(cluster_, plan), trials_(outcome_) {}

  Account OfPod(const FoundPod& found) {
    const outcome::PlacedWorkload& set = outcome_.sets[found.set];
    const bool headroom = set.role == PodRole::kHeadroom;
    const std::string claims = lowered_.ClaimsOf(found.name);
    const std::string who = fmt::format("{} {}, which asks for {}{},", headroom ? "Headroom" : "Pod", found.name,
                                        SpellRequests(devices::WithoutStandIns(set.spec).requests),
                                        claims.empty() ? "" : " and for devices (" + claims + ")");
    const std::string from = found.pod == nullptr ? "" : found.pod->node;
    if (!outcome_.pod_names.Find(found.name)) return {who + ' ' + Untouched(*found.pod)};
    const Subject pod{found.name, found.set, HostOf(found.name)};
    if (pod.host == nullptr) {
      account_.headline = who + " is not placed";
      Add("Why not", WhyRefused(found.name));
      if (set.spec.unsupported.empty()) Add("Why not on a node of the plan", OtherNodes(outcome_, trials_, pod));
      return std::move(account_);
    }
    account_.headline =
        fmt::format("{} {} {}", who, from.empty() ? "goes on" : "moves from " + from + " to", Introduce(*pod.host));
    std::vector<std::string> here = RulesMet(outcome_, pod.set, *pod.host);
    here.emplace_back(pod.host->planned == nullptr ? "The node has room for it, and needs no launch"
                                                   : "The node has room for it");
    Add("Why here", std::move(here));
    Add("Why not another node", OtherNodes(outcome_, trials_, pod));
    AddNode(*pod.host);
    return std::move(account_);
  }

  absl::StatusOr<Account> OfNode(const std::string& name) {
    explain::Names known;
    for (const std::vector<outcome::Host>* hosts : {&outcome_.hosts, &outcome_.removed}) {
      for (const outcome::Host& host : *hosts) {
        known.insert(host.name);
        if (host.name != name) continue;
        const bool goes = hosts == &outcome_.removed;
        const char* verb = host.planned != nullptr ? "launches" : goes ? "removes" : "keeps";
        account_.headline = fmt::format("The plan {} {}", verb, Introduce(host));
        AddNode(host);
        if (goes) Add("Where its pods go", Destinations(name));
        return std::move(account_);
      }
    }
    return NoSuch("node", name, known);
  }

 private:
  void Add(std::string title, std::vector<std::string> lines) {
    for (std::string& line : lines) line = lowered_.Reworded(std::move(line));
    if (!lines.empty()) account_.sections.push_back({std::move(title), std::move(lines)});
  }

  void AddNode(const outcome::Host& host) {
    std::vector<std::string> lines = Contents(outcome_, host);
    if (host.planned == nullptr) return Add("What the node holds", std::move(lines));
    for (std::string& line : Purchase(outcome_, host)) lines.push_back(std::move(line));
    Add("Why this type", std::move(lines));
    Add("Why not a cheaper one for the same pods", CheaperOfferings(outcome_, trials_, host));
  }

  std::string Introduce(const outcome::Host& host) const {
    if (host.planned != nullptr) {
      return fmt::format("the new node {} of pool {}: {}", host.name, host.pool->name,
                         Describe(cluster_.offering(host.offering), host.planned->price_per_hour));
    }
    std::string text = "the existing node " + host.name;
    if (host.pool != nullptr) text += " of pool " + host.pool->name;
    if (const std::string* type = FindLabel(host.labels(), kInstanceTypeLabel)) text += ", type " + *type;
    if (const std::string* zone = FindLabel(host.labels(), kZoneLabel)) text += ", in " + *zone;
    if (host.shape->price) text += fmt::format(", at ${} an hour", host.shape->price->ToString());
    return text;
  }

  const outcome::Host* HostOf(const std::string& pod) const {
    const auto entry = outcome_.pod_names.Find(pod);
    const int host = entry ? outcome_.host_of[entry->number] : -1;
    return host < 0 ? nullptr : &outcome_.hosts[host];
  }

  // For a pod that is neither pending nor evicted.
  std::string Untouched(const Pod& pod) const {
    if (pod.terminating) return "is terminating, so no plan places it";
    const std::vector<std::string>& removed = outcome_.plan.remove_nodes;
    if (std::find(removed.begin(), removed.end(), pod.node) != removed.end()) {
      return fmt::format("is a daemon pod, and goes with its node {}, which the plan removes", pod.node);
    }
    return fmt::format("is on {} already, and the plan leaves it there", pod.node);
  }

  std::vector<std::string> WhyRefused(const std::string& pod) const {
    const std::vector<Refusal>& refusals = outcome_.plan.unschedulable;
    const auto stated = std::find_if(refusals.begin(), refusals.end(), [&](auto& each) { return each.pod == pod; });
    if (stated == refusals.end()) return {"The plan keeps no room for it; headroom is placed after all real pods"};
    // A stored plan may say anything, so the cause is worked out afresh. That does not follow evicted pods.
    if (outcome_.removed.empty()) {
      Plan plan = trials_.plan();
      plan.unschedulable = {{.pod = pod}};
      explain::ExplainRefusals(cluster_, plan);
      Refusal& shown = plan.unschedulable.front();
      lowered_.Raise(shown);
      if (!shown.reason.empty()) return {fmt::format("{}: {}", shown.reason, shown.message)};
    }
    return {fmt::format("The plan says, unchecked, {}: {}", stated->reason, stated->message)};
  }

  std::vector<std::string> Destinations(const std::string& node) const {
    std::map<std::string, explain::Names> pods_by_node;
    for (const PodSet& set : cluster_.problem().pods) {
      for (const Pod& pod : set.pods) {
        if (pod.node != node) continue;
        const std::string name = set.namespace_name + '/' + pod.name;
        if (const outcome::Host* host = HostOf(name)) pods_by_node[host->name].insert(name);
      }
    }
    std::vector<std::string> lines;
    lines.reserve(pods_by_node.size());
    for (const auto& [to, pods] : pods_by_node) lines.push_back(fmt::format("To {}: {}", to, text::Listed(pods)));
    return lines;
  }

  const devices::Lowered& lowered_;
  const core::Cluster cluster_;
  outcome::Outcome outcome_;
  const Trials trials_;
  Account account_;
};

}  // namespace

absl::StatusOr<Account> OfPod(const Problem& problem, const Plan& plan, const std::string& name) {
  const devices::Lowered lowered(problem);
  if (absl::Status status = CheckPlan(lowered, plan); !status.ok()) return status;
  const absl::StatusOr<FoundPod> found = FindPod(lowered.problem(), name);
  if (!found.ok()) return found.status();
  return Narrator(lowered, plan).OfPod(*found);
}

absl::StatusOr<Account> OfNode(const Problem& problem, const Plan& plan, const std::string& name) {
  const devices::Lowered lowered(problem);
  if (absl::Status status = CheckPlan(lowered, plan); !status.ok()) return status;
  return Narrator(lowered, plan).OfNode(name);
}

}  // namespace stowage::account
