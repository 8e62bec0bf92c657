#include "core/provision/device_view.h"

#include "absl/container/flat_hash_set.h"
#include "core/provision/pass.h"

namespace stowage::provision {
namespace {

devices::LoweringOptions LoweringOptionsOf(const Snapshot& seen, State& state) {
  if (!devices::HasDevices(seen.problem)) return {};
  absl::flat_hash_set<std::string> starting;
  for (const TrackedClaim& claim : state.claims.all()) {
    if (claim.starting()) starting.insert({claim->name, claim->node, claim->machine_id});
  }
  starting.erase("");
  return {.memory = &state.device_memory,
          .catalog = state.offerings.catalog(),
          .is_starting = [starting = std::move(starting)](const Node& node) {
            return starting.contains(node.name) || starting.contains(node.provider_id);
          }};
}

}  // namespace

DeviceView::DeviceView(const Snapshot& seen, State& state)
    : seen_(&seen), catalog_(state.offerings.catalog()), lowered_(seen.problem, LoweringOptionsOf(seen, state)) {
  if (!lowered_.has_devices()) return;
  // Not a copy of the whole, as the problem is most of it.
  lowered_snapshot_ = {lowered_.TakeProblem(), seen.claims, seen.cluster_id,          seen.faulty_pools,
                       seen.unreadable_claims, seen.uptime, seen.provider_generation, seen.requests};
}

}  // namespace stowage::provision
