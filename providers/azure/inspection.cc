#include "providers/azure/inspection.h"

#include <algorithm>

#include "providers/azure/inspector.h"
#include "providers/common/requests.h"
#include "support/parallel/fan_out.h"

namespace stowage::azure {
namespace {

Finding CheckCredentials(Arm& arm, const InspectRequest& request) {
  const absl::Status status = arm.SignIn(request.context);
  if (status.ok()) return {.check = "CREDENTIALS", .message = "signed in to Azure"};
  return Unchecked("CREDENTIALS", "the credentials", status, request.thorough);
}

bool IsClassFault(const Finding& finding) {
  return finding.verdict == Finding::Verdict::kFault && !finding.node_class.empty();
}

void InspectRegions(Arm& arm, const AzureOptions& options, const NodeSettings& settings, const InspectRequest& request,
                    Inspection& all) {
  std::vector<absl::StatusOr<Inspection>> parts = parallel::FanOut().Run<Inspection>(
      options.regions.size(), request.context, options.region_timeout, /*first_success=*/false,
      [&](size_t i, const CallContext& context) {
        return Inspector(arm, options, options.regions[i], settings, request.thorough, context).Run();
      });
  // A subnet is in one region, and so may an image be. The class still serves there.
  const bool serves_somewhere = std::ranges::any_of(
      parts, [](const auto& part) { return !part.ok() || std::ranges::none_of(part->findings, IsClassFault); });
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string& region = options.regions[i].name;
    Inspection part = parts[i].ok()
                          ? *std::move(parts[i])
                          : Inspection{.findings = {Unchecked("REGION", region, parts[i].status(), request.thorough)}};
    for (Finding& each : part.findings) {
      each.region = region;
      if (serves_somewhere && IsClassFault(each)) each.verdict = Finding::Verdict::kWarning;
      all.findings.push_back(std::move(each));
    }
    std::ranges::move(part.selections, std::back_inserter(all.selections));
  }
}

}  // namespace

absl::StatusOr<Inspection> InspectSetUp(Arm& arm, const AzureOptions& options, const InspectRequest& request) {
  if (absl::Status status = http::CheckContext(request.context); !status.ok()) return status;
  Inspection all = {.findings = {CheckCredentials(arm, request)}};
  const absl::StatusOr<NodeSettings> settings = ReadNodeSettings(request.node_classes, options);
  if (!settings.ok()) {
    all.findings.push_back({.check = "NODE_CLASS",
                            .verdict = Finding::Verdict::kFault,
                            .message = std::string(settings.status().message()),
                            .remedy = "correct that field of the node class",
                            .node_class = providers::ClassFor(kProviderName, request.node_classes).name});
  } else if (all.findings.front().verdict == Finding::Verdict::kSound) {
    InspectRegions(arm, options, *settings, request, all);
  }
  if (request.context.cancellation.cancelled()) return absl::CancelledError("cancelled");
  for (Finding& each : all.findings) each.provider = kProviderName;
  return all;
}

}  // namespace stowage::azure
