#include "vm_provider.h"

#include <nlohmann/json.hpp>

#include "stowage/boot_data.h"
#include "stowage/http_client.h"

namespace {

using namespace stowage;
using nlohmann::json;

constexpr std::string_view kIdPrefix = "vm://";
constexpr char kRegion[] = "basement";
constexpr char kZone[] = "rack-1";
const Labels kPlatform = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}};
// Taken off what each type offers, and given to its kubelet, so that the node is what was planned.
const Resources kReserved = {{kCpu, Quantity::Millis(100)}, {kMemory, Quantity::Mebibytes(512)}};
const Resources kEvictionThreshold = {{kMemory, Quantity::Mebibytes(100)}};

Inventory ReadTypes(const json& types) {
  Inventory inventory;
  for (const json& type : types) {
    const std::string name = type.at("name");
    const Resources capacity = {{kCpu, Quantity::Units(type.at("cores").get<int>())},
                                {kMemory, Quantity::Mebibytes(1024) * type.at("gibibytes").get<double>()},
                                {kPods, Quantity::Units(110)}};
    inventory.instance_types.push_back({.name = name,
                                        .provider = "vm",
                                        .capacity = capacity,
                                        .allocatable = capacity - kReserved - kEvictionThreshold,
                                        .labels = kPlatform});
    const Money price = Money::Nanos(1e9 * type.at("pricePerHour").get<double>());
    inventory.offerings.push_back(
        {.id = name, .instance_type = name, .region = kRegion, .zone = kZone, .price_per_hour = price});
  }
  return inventory;
}

Machine ReadMachine(const json& machine) {
  const std::string key = machine.at("key");
  return {.id = std::string(kIdPrefix) + key,
          .name = machine.at("name"),
          .pool = machine.at("pool"),
          .idempotency_key = key,
          .offering_id = machine.at("type"),
          .instance_type = machine.at("type"),
          .region = kRegion,
          .zone = kZone,
          .capacity_type = kOnDemand,
          .state = MachineState::kRunning,
          .launched = absl::FromUnixSeconds(machine.at("created"))};
}

class VmProvider final : public CloudProvider {
 public:
  explicit VmProvider(VmOptions options) : options_(std::move(options)) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return Call({.url = options_.url + "/types"}, request.context, ReadTypes);
  }

  // The service keeps the key, so a repeat finds its machine, also after a crash and under another type.
  LaunchResult Launch(const LaunchRequest& request) override {
    LaunchResult result{absl::InvalidArgumentError("a launch needs a key and an offering")};
    if (request.idempotency_key.empty()) return result;
    for (const Offering& offering : request.offerings) {
      result.machine = LaunchOne(request, offering);
      if (!absl::IsResourceExhausted(result.machine.status())) break;
      result.shortages.push_back({.scope = {{kInstanceTypeLabel, Operator::kIn, {offering.instance_type}}}});
    }
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override { return OnMachine("DELETE", request).status(); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return OnMachine("GET", request); }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return Call({.url = MachinesUrl()}, request.context, [](const json& machines) {
      MachineList list;
      for (const json& each : machines.get_ref<const json::array_t&>()) list.machines.push_back(ReadMachine(each));
      return list;
    });
  }

 private:
  std::string MachinesUrl() const {
    return options_.url + "/clusters/" + http::UrlEscape(options_.cluster) + "/machines";
  }
  std::string UrlOf(std::string_view key) const { return MachinesUrl() + "?key=" + http::UrlEscape(key); }

  // The client retries, and obeys the context.
  template <typename Read, typename Result = std::invoke_result_t<Read, json>>
  absl::StatusOr<Result> Call(const http::Request& request, const CallContext& context, const Read& read) {
    const absl::StatusOr<http::Response> reply = client_.Send(request, context);
    if (!reply.ok()) return reply.status();
    const std::string why = "the VM service answers " + std::to_string(reply->status);
    if (reply->status == 409) return absl::ResourceExhaustedError(why);
    if (reply->status == 410) return absl::NotFoundError(why);
    // This one may come from a proxy or a wrong URL, so it must not pass for a machine that is gone.
    if (reply->status == 404) return absl::UnavailableError(why);
    if (!reply->ok()) return absl::Status(http::StatusCodeOf(reply->status), why);
    try {
      return read(json::parse(reply->body));
    } catch (const json::exception&) {
      return absl::UnavailableError("the VM service's reply is malformed");  // the call may have taken effect
    }
  }

  absl::StatusOr<Machine> OnMachine(const char* method, const MachineRequest& request) {
    if (!request.id.starts_with(kIdPrefix)) return absl::NotFoundError("that is no VM's id");
    return Call({.method = method, .url = UrlOf(request.id.substr(kIdPrefix.size()))}, request.context, ReadMachine);
  }

  absl::StatusOr<Machine> LaunchOne(const LaunchRequest& request, const Offering& offering) {
    const absl::StatusOr<std::string> user_data =
        bootstrap::Render(options_.join, {.name = {request.name},
                                          .provider_id = {std::string(kIdPrefix) + request.idempotency_key},
                                          .labels = request.labels,
                                          .taints = request.taints,
                                          .hugepages = request.hugepages,
                                          .kubelet = {.kube_reserved = kReserved},
                                          .ticket = request.ticket});
    if (!user_data.ok()) return user_data.status();
    const json order = {
        {"name", request.name}, {"type", offering.instance_type}, {"pool", request.pool}, {"userData", *user_data}};
    return Call({.method = "PUT", .url = UrlOf(request.idempotency_key), .body = order.dump()}, request.context,
                ReadMachine);
  }

  const VmOptions options_;
  http::Client client_;
};

}  // namespace

std::unique_ptr<stowage::CloudProvider> MakeVmProvider(VmOptions options) {
  return std::make_unique<VmProvider>(std::move(options));
}
