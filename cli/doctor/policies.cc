// Whether the shipped admission policies are in force for the controller's account.
#include <algorithm>

#include "absl/strings/str_replace.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/shipped.h"
#include "fmt/format.h"

namespace stowage::cli::doctor {
namespace {

using document::Value;

constexpr kube::Resource kAdmissionPolicies{"admissionregistration.k8s.io/v1", "validatingadmissionpolicies",
                                            "ValidatingAdmissionPolicy"};
constexpr kube::Resource kAdmissionBindings{"admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings",
                                            "ValidatingAdmissionPolicyBinding"};

// Without their white space, which YAML's styles change.
std::set<std::string> ExpressionsOf(Value list) {
  std::set<std::string> expressions;
  for (const Value each : list.Items())
    expressions.insert(absl::StrReplaceAll(each["expression"].String(), {{" ", ""}, {"\n", ""}, {"\"", "'"}}));
  return expressions;
}

void ComparePolicy(Value shipped, Value installed, const Cluster& cluster, const std::string& subject, Check& check) {
  const auto names = [&](Value spec, const NamespacedName& account) {
    const std::string quoted = '\'' + account.User() + '\'';
    return std::ranges::any_of(ExpressionsOf(spec["matchConditions"]),
                               [&](const std::string& each) { return each.find(quoted) != std::string::npos; });
  };
  if (names(shipped, ShippedName()) && !names(installed, cluster.account)) {
    check.Fault(fmt::format("{} does not apply to {}", subject, cluster.account.Key()),
                fmt::format("Put '{}' in its matchConditions.", cluster.account.User()));
  }
  if (ExpressionsOf(shipped["validations"]) != ExpressionsOf(installed["validations"]) ||
      ExpressionsOf(shipped["variables"]) != ExpressionsOf(installed["variables"])) {
    check.Warn(subject + " has other rules than this release's, so it may refuse what the controller does",
               fmt::format("Apply this release's {}.", kShippedPolicies.path));
  }
}

void CompareBinding(Value shipped, Value installed, const std::string& subject, Check& check) {
  if (installed["policyName"].Text() == shipped["policyName"].Text() &&
      std::ranges::count(installed["validationActions"].Strings(), "Deny") > 0) {
    return;
  }
  check.Fault(fmt::format("{} does not enforce the policy {}", subject, shipped["policyName"].Text()),
              fmt::format("Apply this release's {}, whose validationActions are [Deny].", kShippedPolicies.path));
}

}  // namespace

void CheckPolicies(const Cluster& cluster, Report& report) {
  Check check(report, "POLICY");
  if (!AccountMay(cluster, {"patch", "", "pods"}).value_or(true))
    return check.Sound(cluster.account.Key() + " may not patch pods, so no policy needs to limit that");
  const absl::Status served = cluster.api->Get(kAdmissionPolicies.Path() + "?limit=1").status();
  if (absl::IsNotFound(served)) {
    return check.Warn("this Kubernetes has no admission policies, so the controller could change any pod's image",
                      "Upgrade to 1.30, or run with --steering nominate --no-deletion-costs and withhold that right.");
  }
  kShippedPolicies.ForEachObject(check, [&](Value shipped) {
    const bool binding = shipped["kind"].Text() == kAdmissionBindings.kind;
    const std::string name = shipped["metadata"]["name"].String();
    const std::string subject = fmt::format("the {} {}", shipped["kind"].Text(), name);
    const absl::Status status =
        cluster.Get((binding ? kAdmissionBindings : kAdmissionPolicies).Path(name), [&](Value installed) {
          binding ? CompareBinding(shipped["spec"], installed["spec"], subject, check)
                  : ComparePolicy(shipped["spec"], installed["spec"], cluster, subject, check);
        });
    if (absl::IsNotFound(status)) {
      check.Fault(subject + " is missing, so the controller may change more than it needs to",
                  fmt::format("Apply {}.", kShippedPolicies.path));
    } else if (!status.ok()) {
      check.Unchecked("the admission policies", status);
    }
  });
  check.Otherwise("the admission policies are in force for " + cluster.account.Key());
}

}  // namespace stowage::cli::doctor
