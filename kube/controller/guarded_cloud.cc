#include "kube/controller/guarded_cloud.h"

#include "fmt/format.h"
#include "stowage/internal/clock.h"

namespace stowage::controller {
namespace {

std::string_view NameOfClasses(const std::vector<NodeClass>& classes) {
  return classes.empty() ? std::string_view() : classes.front().name;
}

}  // namespace

GuardedCloud::GuardedCloud(CloudProvider& cloud, std::function<bool()> leading, Reporter& reporter, Metrics& metrics)
    : cloud_(&cloud), leading_(std::move(leading)), reporter_(&reporter), metrics_(&metrics) {
  // A leader that never gets a listing must show an age too.
  metrics_->SetAge(kCatalogAge, internal::SteadyNow());
}

void GuardedCloud::Count(const char* call, const absl::Status& status, std::string_view subject) const {
  reporter_->Trace(fmt::format("cloud: {}{}{}: {}", call, subject.empty() ? "" : " ", subject, status.ToString()));
  metrics_->Add(kCloudCalls, {{"call", call}, {"code", absl::StatusCodeToString(status.code())}});
}

absl::StatusOr<Inventory> GuardedCloud::ListOfferings(const ListOfferingsRequest& request) {
  absl::StatusOr<Inventory> inventory = cloud_->ListOfferings(request);
  if (inventory.ok()) metrics_->SetAge(kCatalogAge, internal::SteadyNow());
  return Counted("ListOfferings", std::move(inventory), NameOfClasses(request.node_classes));
}

LaunchResult GuardedCloud::Launch(const LaunchRequest& request) {
  if (!leading_()) return {absl::CancelledError("no longer the leader")};
  LaunchResult result = cloud_->Launch(request);
  Count("Launch", result.machine.status(), request.name);
  return result;
}

absl::Status GuardedCloud::Terminate(const MachineRequest& request) {
  if (!leading_()) return absl::CancelledError("no longer the leader");
  absl::Status status = cloud_->Terminate(request);
  Count("Terminate", status, request.id);
  return status;
}

absl::StatusOr<Machine> GuardedCloud::GetMachine(const MachineRequest& request) {
  return Counted("GetMachine", cloud_->GetMachine(request), request.id);
}

absl::StatusOr<MachineList> GuardedCloud::ListMachines(const ListMachinesRequest& request) {
  return Counted("ListMachines", cloud_->ListMachines(request));
}

absl::StatusOr<std::vector<Interruption>> GuardedCloud::PollInterruptions(const PollInterruptionsRequest& request) {
  return Counted("PollInterruptions", cloud_->PollInterruptions(request));
}

absl::StatusOr<Inspection> GuardedCloud::Inspect(const InspectRequest& request) {
  return Counted("Inspect", cloud_->Inspect(request), NameOfClasses(request.node_classes));
}

absl::Status GuardedCloud::Sweep(const SweepRequest& request) {
  if (!leading_()) return absl::CancelledError("no longer the leader");
  absl::Status status = cloud_->Sweep(request);
  Count("Sweep", status);
  if (!status.ok() && !absl::IsCancelled(status))
    reporter_->Warn("could not sweep what launches have left behind: " + status.ToString());
  return status;
}

}  // namespace stowage::controller
