// Whether the controller's account has each right that the shipped roles grant.
#include <algorithm>

#include "cli/doctor/checks.h"
#include "cli/doctor/shipped.h"
#include "fmt/format.h"

namespace stowage::cli::doctor {
namespace {

constexpr kube::Resource kServiceAccounts{"v1", "serviceaccounts", "ServiceAccount"};

// A Role moves with the controller, but not its rights to what Kubernetes keeps in kube-system: bootstrap tokens, and
// objects of other names.
Right AsInstalled(Right right, const Cluster& cluster) {
  const NamespacedName shipped = ShippedName();
  const bool stays = right.resource == "secrets" || (!right.name.empty() && right.name != shipped.name);
  if (stays || right.name_space != shipped.name_space) return right;
  const NamespacedName& own = right.resource == kube::kLeases.plural ? cluster.lease : cluster.account;
  right.name_space = own.name_space;
  if (!right.name.empty()) right.name = own.name;
  return right;
}

std::vector<Right> RightsOfRole(document::Value role, const Cluster& cluster) {
  std::vector<Right> rights;
  const std::string name_space = role["metadata"]["namespace"].String();
  for (const document::Value rule : role["rules"].Items()) {
    std::vector<std::string> names = rule["resourceNames"].Strings();
    if (names.empty()) names.emplace_back();
    for (const std::string& group : rule["apiGroups"].Strings()) {
      for (const std::string& resource : rule["resources"].Strings()) {
        for (const std::string& name : names) {
          for (const std::string& verb : rule["verbs"].Strings())
            rights.push_back(AsInstalled({verb, group, resource, name_space, name}, cluster));
        }
      }
    }
  }
  return rights;
}

// As kubectl takes it: "patch nodepools.stowage.dev/status".
std::string SpellRight(const Right& right) {
  std::string resource = right.resource;
  if (!right.group.empty()) resource.insert(std::min(resource.find('/'), resource.size()), '.' + right.group);
  return fmt::format("{} {}{}{}{}{}", right.verb, resource, right.name.empty() ? "" : " ", right.name,
                     right.name_space.empty() ? "" : " in ", right.name_space);
}

class RightsReview {
 public:
  RightsReview(const Cluster& cluster, Check& check) : cluster_(&cluster), check_(&check) {}

  void Demand(const std::vector<Right>& rights, const std::string& remedy) {
    std::vector<std::string> lacking;
    for (const Right& right : rights) {
      if (!status_.ok()) break;
      const absl::StatusOr<bool> allowed = AccountMay(*cluster_, right);
      status_ = allowed.status();
      if (allowed.ok() && !*allowed) lacking.push_back(SpellRight(right));
      ++reviewed_;
    }
    if (lacking.empty()) return;
    check_->Fault(fmt::format("{} may not {}", cluster_->account.Key(), text::Listed(lacking, 12)), remedy);
  }

  void DemandAllOf(const Shipped& file) {
    // docs/controller.md lets this right be withheld from a controller that makes no use of it.
    const bool patches_pods = cluster_->ControllerFlag("--steering").value_or("reserve") == "reserve" ||
                              !cluster_->ControllerFlag("--no-deletion-costs");
    file.ForEachObject(*check_, [&](document::Value role) {
      std::vector<Right> rights = RightsOfRole(role, *cluster_);
      std::erase_if(
          rights, [&](const Right& each) { return !patches_pods && each.verb == "patch" && each.resource == "pods"; });
      Demand(rights, fmt::format("Apply the {} {} of this release's {}, and bind it to {}.", role["kind"].Text(),
                                 role["metadata"]["name"].Text(), file.path, cluster_->account.Key()));
    });
  }

  void Conclude() {
    if (!status_.ok()) check_->Unchecked("the rights of " + cluster_->account.Key(), status_);
    check_->Otherwise(fmt::format("{} has all {} rights that it needs", cluster_->account.Key(), reviewed_));
  }

 private:
  const Cluster* cluster_;
  Check* check_;
  absl::Status status_;  // of the last review
  int reviewed_ = 0;
};

}  // namespace

void CheckRights(const Cluster& cluster, bool mints_tokens, Report& report) {
  Check check(report, "RBAC");
  // A review answers for an account whether or not it exists.
  if (!cluster.as_account &&
      absl::IsNotFound(cluster.api->Get(kServiceAccounts.Path(cluster.account.Key())).status())) {
    check.Fault("there is no ServiceAccount " + cluster.account.Key(),
                "Apply deploy/rbac.yaml, or name the controller's account with --service-account.");
  }
  RightsReview review(cluster, check);
  review.DemandAllOf(kShippedRights);
  if (cluster.ControllerFlag("--steering") == "bind") review.DemandAllOf(kShippedBindingRights);
  if (mints_tokens) review.DemandAllOf(kShippedMinting);
  review.Conclude();
}

}  // namespace stowage::cli::doctor
