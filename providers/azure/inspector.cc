#include "providers/azure/inspector.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "providers/azure/aks_cluster.h"
#include "providers/azure/launch.h"
#include "providers/azure/permissions.h"
#include "providers/azure/resource_id.h"
#include "providers/common/minting.h"
#include "stowage/boot_data.h"
#include "support/text/escape.h"

namespace stowage::azure {
namespace {

using document::Value;

constexpr char kAssignTheRole[] = "assign the role of docs/providers/azure-role.json to the controller's identity";

Labels ImageDetails(bool arm64, bool generation2) {
  return {{"architecture", arm64 ? "arm64" : "amd64"}, {"generation", generation2 ? "2" : "1"}};
}

// Renders boot data as a launch would, with a made-up ticket.
absl::Status TryBootData(const AzureOptions& options, const AzureRegion& region, const NodeSettings& settings) {
  const absl::StatusOr<std::string> data =
      bootstrap::Render(options.bootstrap, {.name = {"node"},
                                            .provider_id = {"azure:///node"},
                                            .external_ip = {region.public_ip ? "255.255.255.255" : ""},
                                            .windows = settings.windows(),
                                            .kubelet = settings.kubelet,
                                            .user_data = settings.user_data,
                                            .ticket = providers::MadeUpTicket(options.bootstrap)});
  if (data.ok() && data->size() > kMostBootData) return absl::InvalidArgumentError("the boot data is over 64 KiB");
  return data.status();
}

}  // namespace

Finding Unchecked(const char* check, const std::string& what, const absl::Status& error, bool thorough) {
  Finding finding = {.check = check,
                     .verdict = thorough ? Finding::Verdict::kFault : Finding::Verdict::kWarning,
                     .message = fmt::format("could not check {}: {}", what, std::string(error.message())),
                     .remedy = "check that Azure's endpoints can be reached from here, and try again"};
  if (absl::IsUnauthenticated(error)) {
    finding.check = "CREDENTIALS";
    finding.verdict = Finding::Verdict::kFault;
    finding.remedy =
        "set AZURE_TENANT_ID and AZURE_CLIENT_ID, for the subscription's tenant, with AZURE_FEDERATED_TOKEN_FILE or "
        "AZURE_CLIENT_SECRET; or use a managed identity or az login";
  } else if (absl::IsPermissionDenied(error)) {
    // A launch needs less than an inspection does, and PERMISSIONS judges that.
    finding.verdict = Finding::Verdict::kWarning;
    finding.remedy = kAssignTheRole;
  }
  return finding;
}

Inspection Inspector::Run() {
  options_.aks ? CheckAksCluster() : CheckGroup();
  const std::optional<Exits> exits = CheckSubnet();
  if (exits && !options_.aks) CheckOutbound(*exits);
  CheckSecurityGroup();
  CheckImages();
  CheckClass();
  CheckNotices();
  if (thorough_) CheckPermissions();
  return std::move(found_);
}

void Inspector::CheckGroup() {
  constexpr char kCheck[] = "RESOURCE_GROUP";
  const std::string& name = region_.resource_group;
  if (name.empty()) {
    return Fault(kCheck, "the region has no resource group, so nothing can be bought there",
                 "set the region's resourceGroup in the providers file");
  }
  bool deleting = false;
  const absl::Status status = arm_.Get(arm_.Scope(name) + "?api-version=2021-04-01", context_, [&](Value group) {
    deleting = group["properties"]["provisioningState"].Text() == "Deleting";
  });
  if (IsMissing(status) || deleting) {
    return Fault(
        kCheck, deleting ? fmt::format("the resource group {} is being deleted", name) : std::string(status.message()),
        fmt::format("correct subscriptionId and resourceGroup, or run: az group create --name '{}' --location {}", name,
                    region_.name));
  }
  if (!status.ok()) return Doubt(kCheck, "the resource group " + name, status);
  Sound(kCheck, fmt::format("the resource group {} exists", name));
}

void Inspector::CheckAksCluster() {
  constexpr char kCheck[] = "RESOURCE_GROUP";
  const AksCluster& cluster = *options_.aks;
  const std::string what = fmt::format("the AKS cluster {} in {}", cluster.name, cluster.resource_group);
  const absl::StatusOr<AksFacts> facts = FetchAksFacts(arm_, cluster, context_);
  if (IsMissing(facts.status())) {
    return Fault(kCheck, what + " does not exist", "correct subscriptionId, aks.resourceGroup and aks.name");
  }
  if (!facts.ok()) return Doubt(kCheck, what, facts.status());
  Sound("OUTBOUND", "AKS connects its nodes, with the outbound type " + text::Excerpt(facts->outbound_type));
  if (!IsRegion(facts->location, region_.name)) {
    return Fault(kCheck, fmt::format("{} is in {}", what, text::Excerpt(facts->location)),
                 "name that region in the providers file");
  }
  bool takes_machines = true;
  const absl::Status status = arm_.Get(AgentPoolId(arm_, cluster) + kAksVersion, context_, [&](Value pool) {
    takes_machines = pool["properties"]["mode"].Text() == "Machines";
  });
  if (!status.ok() && !absl::IsNotFound(status)) return Doubt(kCheck, "the agent pool " + cluster.agent_pool, status);
  if (takes_machines) return Sound(kCheck, what + " exists");
  Fault(kCheck, fmt::format("the mode of the agent pool {} is not Machines", cluster.agent_pool),
        "set aks.agentPool to a name that is free, and the first launch will make the pool");
}

void Inspector::CheckImages() {
  if (options_.aks) {
    Select("images", fmt::format("AKS:{}", settings_.image.name), {});
    return Sound("IMAGES", fmt::format("AKS supplies its {} images", settings_.image.name));
  }
  if (settings_.image_ids.empty()) return CheckMarketplaceImages();
  std::vector<std::string> misfits;
  for (const std::string& id : settings_.image_ids) {
    const absl::StatusOr<Image> image = FetchImage(arm_, id, region_.name, context_);
    if (!image.ok()) {
      Doubt("IMAGES", "the image " + id, image.status());
    } else if (const std::string misfit = settings_.MisfitOf(*image); !misfit.empty()) {
      misfits.push_back(fmt::format("the image {} {}", id, misfit));
    } else {
      Select("images", id, ImageDetails(image->arm64, image->generation2));
      Sound("IMAGES", fmt::format("the image {} can be booted", id));
    }
  }
  constexpr char kRemedy[] = "name a generalized image for the class's imageFamily that has a copy in the region";
  const bool none_serves = misfits.size() == settings_.image_ids.size();
  for (std::string& misfit : misfits) {
    none_serves ? Fault("IMAGES", std::move(misfit), kRemedy, true) : Warn("IMAGES", std::move(misfit), kRemedy);
  }
}

void Inspector::CheckMarketplaceImages() {
  const ImageFamily& family = settings_.image;
  std::vector<std::string> missing;
  int named = 0;
  for (const std::string_view variant : {family.generation2, family.generation1, family.arm64}) {
    if (variant.empty()) continue;
    ++named;
    const std::string urn = fmt::format("{}:{}:{}:latest", family.publisher, family.offer, variant);
    Select("images", urn, ImageDetails(variant == family.arm64, variant != family.generation1));
    if (!thorough_) continue;
    const absl::StatusOr<size_t> versions = arm_.Count(
        fmt::format("{}/providers/Microsoft.Compute/locations/{}/publishers/{}/artifacttypes/vmimage/offers/{}/skus/{}/"
                    "versions{}&%24top=1",
                    arm_.Scope(), region_.name, family.publisher, family.offer, variant, kComputeVersion),
        context_);
    if (!versions.ok() && !absl::IsNotFound(versions.status())) return Doubt("IMAGES", urn, versions.status());
    if (versions.value_or(0) == 0) missing.push_back(urn);
  }
  if (missing.empty()) return Sound("IMAGES", fmt::format("machines boot the marketplace's latest {}", family.name));
  std::string message = fmt::format("the marketplace has no {}", fmt::join(missing, " or "));
  constexpr char kRemedy[] = "choose another imageFamily, or name your own imageIDs";
  std::ssize(missing) == named ? Fault("IMAGES", std::move(message), kRemedy, true)
                               : Warn("IMAGES", std::move(message), kRemedy);
}

void Inspector::CheckClass() {
  constexpr char kCheck[] = "NODE_CLASS";
  // What fails with no class too is not the class's fault.
  const NodeSettings plain;
  if (const absl::Status status = CheckSettings(options_, settings_); !status.ok()) {
    return Fault(kCheck, std::string(status.message()), "remove or correct what is named",
                 CheckSettings(options_, plain).ok());
  }
  if (options_.aks) return Sound(kCheck, "AKS can honour all that the class asks");
  if (const absl::Status status = TryBootData(options_, region_, settings_); !status.ok()) {
    const bool of_class = TryBootData(options_, region_, plain).ok();
    return Fault(kCheck, std::string(status.message()),
                 of_class ? "change the class's imageFamily, userData or kubelet to suit the kind of bootstrap"
                          : "correct bootstrap in the providers file",
                 of_class);
  }
  if (!settings_.windows() && options_.ssh_public_key.empty()) {
    return Fault(kCheck, "Azure makes no Linux machine without a key", "set sshPublicKey in the providers file");
  }
  const BootstrapKind kind = options_.bootstrap.kind;
  const bool bare = settings_.image_ids.empty() && settings_.user_data.empty();
  if (bare && kind == BootstrapKind::kNone) {
    return Fault(kCheck, "nothing would make a machine join the cluster",
                 "set bootstrap in the providers file, or give the class userData or imageIDs that join it", true);
  }
  if (bare && kind == BootstrapKind::kKubeadm) {
    return Fault(kCheck, "the marketplace's images have no kubeadm, so no machine could join",
                 "give the class userData that installs it, or imageIDs that have it", true);
  }
  Sound(kCheck, "machines have what they need to join");
}

void Inspector::CheckNotices() {
  if (options_.eviction_agent || (options_.aks && !settings_.windows())) {
    return Sound(kNoticesCheck, "a spot node's condition PreemptionScheduled gives notice of its eviction");
  }
  Warn(kNoticesCheck, "Azure warns only the VM itself, so an eviction is noticed when the machine is already going",
       "run an agent on each node, such as node-problem-detector, that polls Scheduled Events and sets the node "
       "condition PreemptionScheduled for a Preempt event; then set evictionAgent: true in the providers file");
}

void Inspector::CheckPermissions() {
  constexpr char kCheck[] = "PERMISSIONS";
  const size_t before = found_.findings.size();
  for (const auto& [scope, actions] : ActionsNeeded(arm_, options_, region_, settings_)) {
    const absl::StatusOr<std::vector<std::string>> lacking = ActionsLacking(arm_, scope, actions, context_);
    if (absl::IsPermissionDenied(lacking.status())) {
      Fault(kCheck, std::string(lacking.status().message()), fmt::format("{} on {}", kAssignTheRole, scope));
    } else if (IsMissing(lacking.status())) {
      Warn(kCheck, fmt::format("could not check {}, which does not exist", scope), "mend that first");
    } else if (!lacking.ok()) {
      Doubt(kCheck, "the permissions on " + scope, lacking.status());
    } else if (!lacking->empty()) {
      Fault(kCheck, fmt::format("no role grants {} on {}", fmt::join(*lacking, ", "), scope),
            fmt::format("{} there", kAssignTheRole));
    }
  }
  // Only a call shows that a role reaches up to the subscription.
  const absl::Status status = FetchAllowances(arm_, region_.name, context_).status();
  if (absl::IsPermissionDenied(status)) {
    Fault(kCheck, std::string(status.message()), fmt::format("{} on {}", kAssignTheRole, arm_.Scope()));
  } else if (!status.ok()) {
    Doubt(kCheck, "the permissions on the subscription", status);
  }
  if (found_.findings.size() == before) Sound(kCheck, "roles grant every action that launches need");
}

void Inspector::Sound(const char* check, std::string message) {
  found_.findings.push_back({.check = check, .message = std::move(message)});
}

void Inspector::Warn(const char* check, std::string message, std::string remedy) {
  found_.findings.push_back({check, Finding::Verdict::kWarning, std::move(message), std::move(remedy)});
}

void Inspector::Fault(const char* check, std::string message, std::string remedy, bool of_class) {
  found_.findings.push_back({check, Finding::Verdict::kFault, std::move(message), std::move(remedy)});
  if (of_class && !settings_.from_options) found_.findings.back().node_class = settings_.class_name;
}

void Inspector::Doubt(const char* check, const std::string& what, const absl::Status& error) {
  found_.findings.push_back(Unchecked(check, what, error, thorough_));
}

void Inspector::Select(const char* kind, const std::string& id, Labels details) {
  found_.selections.push_back({kind, id, kProviderName, region_.name, std::move(details)});
}

}  // namespace stowage::azure
