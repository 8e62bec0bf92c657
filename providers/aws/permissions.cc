#include "providers/aws/permissions.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "providers/aws/fleet.h"
#include "providers/aws/machines.h"
#include "support/text/escape.h"

namespace stowage::aws {
namespace {

constexpr char kPermissionsCheck[] = "PERMISSIONS";

class Trials {
 public:
  Trials(const Api& api, Findings& findings) : api_(&api), findings_(&findings) {}

  void Read(const absl::Status& status, bool needed = true) {
    if (!status.ok()) findings_->Unanswered(kPermissionsCheck, status, needed);
    sound_ = sound_ && status.ok();
  }

  void DryRun(const std::string& action, http::Form form, bool needed = true) {
    form.emplace_back("DryRun", "true");
    Fault fault;
    const absl::Status status = api_->Query(kEc2, action, form, &fault).status();
    if (fault.code == "DryRunOperation") {
      allowed_.push_back(action);
    } else if (IsMissingTemplate(fault.code) || fault.code == "InvalidInstanceID.NotFound") {
      Skip(action);
    } else {
      Read(status.ok() ? absl::InternalError("ec2:" + action + " did not answer as to a dry run") : status, needed);
    }
  }

  void Skip(const std::string& action) { untried_.push_back(action); }

  void Conclude() {
    if (!sound_) return;
    std::string message = "EC2 allows the look-ups";
    if (!allowed_.empty()) message += ", and dry runs of " + absl::StrJoin(allowed_, ", ");
    if (!untried_.empty()) message += "; there is nothing yet to try these on: " + absl::StrJoin(untried_, ", ");
    findings_->Sound(kPermissionsCheck, message);
  }

 private:
  const Api* api_;
  Findings* findings_;
  bool sound_ = true;
  std::vector<std::string> allowed_;
  std::vector<std::string> untried_;
};

// What a fleet asks for on the caller's behalf. Its own dry run checks neither this nor the passing of the role.
http::Form RunForm(const FleetChoice& choice) {
  const LaunchTemplate& draft = choice.launch_template;
  http::Form form = draft.data;
  form.insert(form.end(), {{"ImageId", draft.image},
                           {"InstanceType", choice.offering->instance_type},
                           {"NetworkInterface.1.SubnetId", choice.subnet},
                           {"MinCount", "1"},
                           {"MaxCount", "1"}});
  AddTags("TagSpecification.2", "instance", draft.tags, form);
  AddTags("TagSpecification.3", "volume", draft.tags, form);
  return form;
}

void TryLaunch(const Api& api, Region& region, const ClassSpec& spec, const Specimen& specimen,
               const std::string& some_template, Trials& trials) {
  if (!specimen.offering) {
    for (const char* action : {"CreateLaunchTemplate", "RunInstances", "CreateFleet"}) trials.Skip(action);
    return;
  }
  const absl::StatusOr<LaunchTemplate> draft =
      DraftTemplate(api, region, spec, *specimen.offering, specimen.instance_profile);
  trials.Read(draft.status());
  if (!draft.ok()) return;
  FleetChoice choice{&*specimen.offering, specimen.subnet, *draft};
  // No template has this name, so that the dry run does not find it taken.
  choice.launch_template.name += "-trial";
  trials.DryRun("CreateLaunchTemplate", CreationForm(choice.launch_template));
  trials.DryRun("RunInstances", RunForm(choice));
  if (!some_template.empty()) choice.launch_template.name = some_template;
  trials.DryRun("CreateFleet", FleetForm(api.options(), spec, {.idempotency_key = "trial", .name = "trial"}, {choice}));
}

}  // namespace

void CheckPermissions(const Api& api, Region& region, const ClassSpec& spec, const Specimen& specimen,
                      Findings& findings) {
  Trials trials(api, findings);
  Notes ages;
  trials.Read(region.vcpu_limits.Get(api, ages).status(), /*needed=*/false);
  trials.Read(region.ailing.Get(api, ages).status(), /*needed=*/false);
  const absl::StatusOr<std::map<std::string, absl::Time>> templates = ListTemplates(api);
  trials.Read(templates.status(), /*needed=*/false);
  const std::string some_template = templates.ok() && !templates->empty() ? templates->begin()->first : "";
  TryLaunch(api, region, spec, specimen, some_template, trials);

  // The policy allows these two only on what has the cluster's tag, so they need something that has.
  if (some_template.empty()) {
    trials.Skip("DeleteLaunchTemplate");
  } else {
    trials.DryRun("DeleteLaunchTemplate", {{"LaunchTemplateName", some_template}}, /*needed=*/false);
  }
  const absl::StatusOr<std::vector<Instance>> machines = FindInstances(api, {kNotTerminated});
  trials.Read(machines.status());
  if (machines.ok() && !machines->empty()) {
    trials.DryRun("TerminateInstances", {{"InstanceId.1", machines->front().id}});
  } else {
    trials.Skip("TerminateInstances");
  }
  trials.Conclude();
}

void CheckAccessEntry(const Api& api, const Cluster& cluster, const ClassSpec& spec, const std::string& role,
                      Findings& findings) {
  constexpr char kCheck[] = "ACCESS_ENTRY";
  const std::string subject = "the role " + text::Excerpt(role);
  if (cluster.authentication_mode == "CONFIG_MAP") {
    return findings.Warn(kCheck,
                         "the cluster has no access entries, so whether " + subject + " may join is not checked",
                         "see that the ConfigMap aws-auth maps it to system:bootstrappers and system:nodes");
  }
  const absl::StatusOr<bool> found = HasAccessEntry(api, cluster, role);
  if (!found.ok()) return findings.Unanswered(kCheck, found.status(), /*needed=*/false);
  if (*found) return findings.Sound(kCheck, subject + " has an access entry");
  const std::string remedy = std::string("give it one of the type ") + (spec.windows() ? "EC2_WINDOWS" : "EC2_LINUX") +
                             " with `aws eks create-access-entry`";
  if (cluster.authentication_mode == "API") {
    return findings.Fail(kCheck, subject + " has no access entry, so its nodes cannot join", remedy);
  }
  findings.Warn(kCheck, subject + " has no access entry, so its nodes join only if the ConfigMap aws-auth maps it",
                remedy);
}

void CheckSpotRole(const Api& api, Findings& findings) {
  constexpr char kCheck[] = "SPOT_ROLE";
  const absl::StatusOr<bool> exists = RoleExists(api, kSpotRole);
  if (!exists.ok()) return findings.Unanswered(kCheck, exists.status(), /*needed=*/false);
  if (*exists) return findings.Sound(kCheck, std::string("the account has the role ") + kSpotRole);
  findings.Warn(kCheck, std::string("spot is unavailable, as the account lacks the role ") + kSpotRole,
                kHowToMakeSpotRole);
}

}  // namespace stowage::aws
