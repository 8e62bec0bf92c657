#include "providers/aws/instance_profiles.h"

#include <algorithm>
#include <vector>

#include "support/text/fingerprint.h"
#include "support/text/strings.h"

namespace stowage::aws {
namespace {

using ProfileState = InstanceProfile::State;

constexpr char kNoSuchEntity[] = "NoSuchEntity";

// IAM is global, while a cluster's name need only be unique in a region.
std::string OwnProfilePath(const Api& api) { return "/stowage/" + api.options().cluster + "/" + api.region + "/"; }

// Whether a program made it, and will delete it under our machines once its own are gone.
bool IsAnothersProfile(std::string_view name, std::string_view path) {
  const auto ends_in = [&](size_t count, std::string_view characters) {
    return name.size() > count && name.find_first_not_of(characters, name.size() - count) == std::string_view::npos;
  };
  const bool of_older_karpenter =
      name.find('_') != std::string_view::npos && ends_in(13, "0123456789");                // CLUSTER_HASH
  const bool of_node_group = name.starts_with("eks-") && ends_in(36, "0123456789abcdef-");  // eks-UUID
  return path.starts_with("/karpenter/") || path.starts_with("/stowage/") || of_older_karpenter || of_node_group;
}

// An error with one of the `harmless` codes is none.
absl::Status ChangeIam(const Api& api, const std::string& action, const http::Form& form,
                       std::initializer_list<std::string_view> harmless) {
  Fault fault;
  const absl::Status status = api.Query(kIam, action, form, &fault).status();
  return text::IsOneOf(fault.code, harmless) ? absl::OkStatus() : status;
}

absl::StatusOr<bool> ProfileIsInUse(const Api& api, const std::string& arn) {
  bool used = false;
  const Filters filters = {{"iam-instance-profile.arn", {arn}}, kNotTerminated};
  absl::Status status =
      api.Describe("DescribeInstances", FilterForm(filters), 1000, "reservationSet", [&](Xml) { used = true; });
  if (!status.ok()) return status;
  return used;
}

}  // namespace

absl::StatusOr<InstanceProfile> FindProfileOfRole(const Api& api, const std::string& role) {
  const std::string own = "stowage-" + text::Fingerprint(OwnProfilePath(api) + role);
  std::vector<std::string> lasting;
  Fault fault;
  const auto read = [&](Xml item) {
    const std::string name = Text(item, "InstanceProfileName");
    if (name == own || !IsAnothersProfile(name, Text(item, "Path"))) lasting.push_back(name);
  };
  absl::Status status =
      api.ListIam("ListInstanceProfilesForRole", {{"RoleName", role}}, "InstanceProfiles", read, &fault);
  if (fault.code == kNoSuchEntity) return InstanceProfile{"", role, ProfileState::kMissing};
  if (!status.ok()) return status;
  if (lasting.empty()) return InstanceProfile{own, role, ProfileState::kToBeMade};
  return InstanceProfile{std::ranges::count(lasting, own) > 0 ? own : std::ranges::min(lasting), role};
}

absl::StatusOr<InstanceProfile> FindNamedProfile(const Api& api, const std::string& name) {
  Fault fault;
  const absl::StatusOr<pugi::xml_document> reply =
      api.Query(kIam, "GetInstanceProfile", {{"InstanceProfileName", name}}, &fault);
  if (fault.code == kNoSuchEntity) return InstanceProfile{name, "", ProfileState::kMissing};
  if (!reply.ok()) return reply.status();
  return InstanceProfile{
      name, Text(reply->document_element(), "GetInstanceProfileResult/InstanceProfile/Roles/member/RoleName")};
}

absl::Status MakeProfile(const Api& api, const InstanceProfile& profile) {
  const http::Form::value_type name = {"InstanceProfileName", profile.name};
  absl::Status status =
      ChangeIam(api, "CreateInstanceProfile", {name, {"Path", OwnProfilePath(api)}}, {"EntityAlreadyExists"});
  // A profile holds one role at most, and this one is named for it.
  if (status.ok()) {
    status = ChangeIam(api, "AddRoleToInstanceProfile", {name, {"RoleName", profile.role}},
                       {"LimitExceeded", "EntityAlreadyExists"});
  }
  if (!absl::IsPermissionDenied(status)) return status;
  return absl::PermissionDeniedError(
      "the role " + profile.role +
      " has no instance profile that will last, and one cannot be made: " + std::string(status.message()));
}

absl::Status DeleteUnusedProfiles(const Api& api) {
  std::vector<std::pair<InstanceProfile, std::string>> made;  // each with its ARN
  const auto read = [&](Xml item) {
    if (Text(item, "Path") != OwnProfilePath(api)) return;
    made.push_back({{Text(item, "InstanceProfileName"), Text(item, "Roles/member/RoleName")}, Text(item, "Arn")});
  };
  absl::Status status =
      api.ListIam("ListInstanceProfiles", {{"PathPrefix", OwnProfilePath(api)}}, "InstanceProfiles", read);
  // Those who bring their own profiles may leave these rights out of the policy.
  if (absl::IsPermissionDenied(status)) return absl::OkStatus();
  for (const auto& [profile, arn] : made) {
    const absl::StatusOr<bool> used = ProfileIsInUse(api, arn);
    status.Update(used.status());
    if (!used.ok() || *used) continue;
    const http::Form::value_type name = {"InstanceProfileName", profile.name};
    if (!profile.role.empty()) {
      status.Update(
          ChangeIam(api, "RemoveRoleFromInstanceProfile", {name, {"RoleName", profile.role}}, {kNoSuchEntity}));
    }
    status.Update(ChangeIam(api, "DeleteInstanceProfile", {name}, {kNoSuchEntity}));
  }
  return status;
}

absl::StatusOr<bool> RoleExists(const Api& api, const std::string& role) {
  Fault fault;
  absl::Status status = api.Query(kIam, "GetRole", {{"RoleName", role}}, &fault).status();
  if (!status.ok() && fault.code != kNoSuchEntity) return status;
  return status.ok();
}

}  // namespace stowage::aws
