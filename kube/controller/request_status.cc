#include "kube/controller/request_status.h"

namespace stowage::controller {
namespace {

Conditions ConditionsOfRequest(const RequestStatus& status, Conditions conditions) {
  const auto set = [&](Condition wanted, bool replace = true) {
    const auto found = std::ranges::find(conditions, wanted.type, &Condition::type);
    if (found == conditions.end()) {
      conditions.push_back(std::move(wanted));
    } else if (replace || found->holds != wanted.holds) {
      *found = std::move(wanted);
    }
  };
  const std::string reason = InCamelCase(status.reason);
  const bool met = status.phase == RequestPhase::kProvisioned || status.phase == RequestPhase::kExpired;
  set({"Accepted", true, "Accepted", "Stowage serves it"}, /*replace=*/false);
  // Once it holds it stays as it is, as the booking is timed from it.
  set({"Provisioned", met, reason, status.message}, /*replace=*/!met);
  if (status.phase == RequestPhase::kExpired) set({"BookingExpired", true, reason, status.message});
  if (status.phase == RequestPhase::kFailed) set({"Failed", true, reason, status.message});
  return conditions;
}

}  // namespace

StatusWriter::Statuses RequestStatuses(const Mirror& mirror, const Actions& actions, absl::Time now) {
  using text::Json;
  StatusWriter::Statuses statuses;
  for (const auto& [key, status] : actions.requests) {
    const auto found = mirror.requests.find(key);
    if (found == mirror.requests.end()) continue;
    const RequestFacts& stored = found->second;
    const Conditions wanted = Dated(ConditionsOfRequest(status, stored.conditions), stored.conditions, now);
    if (wanted == stored.conditions) continue;
    const Json json = Json::Object({{"conditions", ConditionsJson(wanted, stored.generation)},
                                    {"provisioningClassDetails", Json::StringMap(status.place)}});
    // Kueue makes a request anew under the same name, which must not get the last one's answer.
    statuses[stored.uid] = {kube::kProvisioningRequests.Path(key), json.text(), stored.resource_version};
  }
  return statuses;
}

}  // namespace stowage::controller
