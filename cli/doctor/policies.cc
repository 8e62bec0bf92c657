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

void ComparePolicy(const Shipped& file, Value shipped, Value installed, const Cluster& cluster,
                   const std::string& subject, Check& check) {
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
               fmt::format("Apply this release's {}.", file.path));
  }
}

void CompareBinding(const Shipped& file, Value shipped, Value installed, const std::string& subject, Check& check) {
  if (installed["policyName"].Text() == shipped["policyName"].Text() &&
      std::ranges::count(installed["validationActions"].Strings(), "Deny") > 0) {
    return;
  }
  check.Fault(fmt::format("{} does not enforce the policy {}", subject, shipped["policyName"].Text()),
              fmt::format("Apply this release's {}, whose validationActions are [Deny].", file.path));
}

// `guarded` is the right that the file's policies narrow.
void CheckPoliciesOf(const Shipped& file, const Right& guarded, const Cluster& cluster, Check& check) {
  if (!AccountMay(cluster, guarded).value_or(true)) return;
  if (absl::IsNotFound(cluster.api->Get(kAdmissionPolicies.Path() + "?limit=1").status())) {
    return check.Warn(fmt::format("this Kubernetes has no admission policies, so nothing narrows the right to {} {}",
                                  guarded.verb, guarded.resource),
                      "Upgrade to 1.30, or do without that right, as docs/controller.md describes.");
  }
  file.ForEachObject(check, [&](Value shipped) {
    const bool binding = shipped["kind"].Text() == kAdmissionBindings.kind;
    if (!binding && shipped["kind"].Text() != kAdmissionPolicies.kind) return;
    const std::string name = shipped["metadata"]["name"].String();
    const std::string subject = fmt::format("the {} {}", shipped["kind"].Text(), name);
    const absl::Status status =
        cluster.Get((binding ? kAdmissionBindings : kAdmissionPolicies).Path(name), [&](Value installed) {
          binding ? CompareBinding(file, shipped["spec"], installed["spec"], subject, check)
                  : ComparePolicy(file, shipped["spec"], installed["spec"], cluster, subject, check);
        });
    if (absl::IsNotFound(status)) {
      check.Fault(
          fmt::format("{} is missing, so nothing narrows the right to {} {}", subject, guarded.verb, guarded.resource),
          fmt::format("Apply {}.", file.path));
    } else if (!status.ok()) {
      check.Unchecked("the admission policies", status);
    }
  });
}

}  // namespace

void CheckPolicies(const Cluster& cluster, Report& report) {
  Check check(report, "POLICY");
  CheckPoliciesOf(kShippedPolicies, {"patch", "", "pods"}, cluster, check);
  CheckPoliciesOf(kShippedMinting, {"create", "", "secrets", "kube-system"}, cluster, check);
  check.Otherwise(cluster.account.Key() + " has no right that lacks its admission policy");
}

}  // namespace stowage::cli::doctor
