// A provider for a rack of your own servers, and one round of list, solve and launch against it.
#include <algorithm>
#include <iostream>
#include <map>
#include <mutex>

#include "stowage/catalog.h"
#include "stowage/cloud_provider.h"
#include "stowage/solve.h"

namespace {

using namespace stowage;

struct ServerModel {
  const char* name;
  int cores;
  int gibibytes;
  int cents_per_hour;
  int in_rack;
};
constexpr ServerModel kModels[] = {{"small", 8, 32, 10, 4}, {"large", 32, 128, 30, 1}};

// A real one would power servers on and off where this one only keeps its books.
class Rack final : public CloudProvider {
 public:
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& /*request*/) override {
    const std::lock_guard lock(mutex_);
    Inventory inventory;
    for (const ServerModel& model : kModels) {
      inventory.instance_types.push_back({.name = model.name,
                                          .provider = "rack",
                                          .capacity = {{kCpu, Quantity::Units(model.cores)},
                                                       {kMemory, Quantity::Mebibytes(1024) * model.gibibytes},
                                                       {kPods, Quantity::Units(110)}},
                                          .labels = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}}});
      inventory.offerings.push_back({.id = model.name,
                                     .instance_type = model.name,
                                     .region = "basement",
                                     .zone = "rack-1",
                                     .price_per_hour = Money::Nanos(10'000'000) * model.cents_per_hour,
                                     .available = Idle(model.name)});
    }
    return inventory;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    const std::lock_guard lock(mutex_);
    // The id comes from the key, so a repeated request finds the machine that it made.
    const std::string id = "rack://" + request.idempotency_key;
    if (const auto found = machines_.find(id); found != machines_.end()) return {.machine = found->second};
    LaunchResult result{.machine = absl::ResourceExhaustedError("every such server is in use")};
    for (const Offering& offering : request.offerings) {
      if (Idle(offering.instance_type) == 0) {
        result.shortages.push_back({.scope = {{kInstanceTypeLabel, Operator::kIn, {offering.instance_type}}}});
        continue;
      }
      Machine& machine = machines_[id] = MachineFor(request, offering);
      machine.id = id;
      machine.state = MachineState::kRunning;
      result.machine = machine;
      break;
    }
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override {
    const std::lock_guard lock(mutex_);
    return machines_.erase(request.id) == 1 ? absl::OkStatus() : absl::NotFoundError(request.id);
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    const std::lock_guard lock(mutex_);
    const auto found = machines_.find(request.id);
    if (found == machines_.end()) return absl::NotFoundError(request.id);
    return found->second;
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& /*request*/) override {
    const std::lock_guard lock(mutex_);
    MachineList list;
    for (const auto& [id, machine] : machines_) list.machines.push_back(machine);
    return list;
  }

 private:
  int64_t Idle(const std::string& type) const {
    const auto in_use = [&](const auto& entry) { return entry.second.instance_type == type; };
    for (const ServerModel& model : kModels) {
      if (type == model.name) return model.in_rack - std::count_if(machines_.begin(), machines_.end(), in_use);
    }
    return 0;
  }

  std::mutex mutex_;
  std::map<std::string, Machine> machines_;
};

absl::Status Provision(CloudProvider& provider, const PodSet& pods) {
  absl::StatusOr<Inventory> inventory = provider.ListOfferings({});
  if (!inventory.ok()) return inventory.status();
  const absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*std::move(inventory));
  if (!catalog.ok()) return catalog.status();
  const absl::StatusOr<Plan> plan = Solve({.catalog = *catalog, .pods = {pods}});
  if (!plan.ok()) return plan.status();

  for (const PlannedNode& node : plan->nodes) {
    // A key is never used for two machines. A lasting loop stores it before it launches.
    LaunchRequest request{
        .idempotency_key = "round-1/" + node.name, .name = node.name, .pool = node.pool, .labels = node.labels};
    request.offerings.push_back(*(*catalog)->FindOffering(node.offering_id));
    for (const Fallback& other : node.fallbacks)
      request.offerings.push_back(*(*catalog)->FindOffering(other.offering_id));
    const LaunchResult result = provider.Launch(request);
    if (!result.machine.ok()) return result.machine.status();
    std::cout << result.machine->id << ": " << result.machine->instance_type << ", " << node.pods.size() << " pods\n";
  }
  std::cout << plan->nodes.size() << " servers at $" << plan->price_per_hour.ToString() << " an hour\n";
  return absl::OkStatus();
}

}  // namespace

int main() {
  Rack rack;
  const absl::Status status =
      Provision(rack, {.name = "encoder", .replicas = 12, .spec = {.requests = {{kCpu, Quantity::Units(4)}}}});
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
