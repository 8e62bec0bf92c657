#include "providers/local/provider.h"

#include "providers/common/offerings.h"
#include "providers/common/requests.h"
#include "stowage/boot_data.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/fingerprint.h"
#include "support/text/json.h"
#include "support/text/strings.h"

namespace stowage::local {
namespace {

using document::Value;
using text::Json;

constexpr char kName[] = "local";
constexpr std::string_view kIdPrefix = "local://";
constexpr int kHostIsFull = 409;

KubeletSettings KubeletOf(const NodeClass& node_class, const Resources& capacity) {
  const ImageDefaults image = {
      .os = "linux",
      .kubelet = {.max_pods = 110,
                  .kube_reserved = {{kCpu, Quantity::Millis(100)}, {kMemory, Quantity::Mebibytes(256)}},
                  .eviction_hard = {{"memory.available", "100Mi"}, {"nodefs.available", "10%"}}}};
  return core::FullKubelet(image, node_class.kubelet, capacity.Get(kCpu).units());
}

Inventory ReadInventory(Value catalog, const NodeClass& node_class) {
  Inventory inventory;
  for (const Value each : catalog["types"].Items()) {
    const InstanceType& type = inventory.instance_types.emplace_back(
        InstanceType{.name = each["name"].Required().String(),
                     .provider = kName,
                     .capacity = each["capacity"].Amounts(),
                     .labels = {{kOsLabel, "linux"}, {kArchLabel, catalog["arch"].Required().String()}}});
    const KubeletSettings kubelet = KubeletOf(node_class, type.capacity);
    for (const std::string& zone : catalog["zones"].Strings()) {
      Offering offering{.instance_type = type.name,
                        .region = kName,
                        .zone = zone,
                        .price_per_hour = each["pricePerHour"].Required().Dollars(),
                        .node_class = node_class.name,
                        .capacity = {{kPods, Quantity::Units(kubelet.max_pods.value_or(0))}},
                        .allocatable = providers::LeftForPods(type.capacity, kubelet)};
      offering.id = core::OfferingId(offering);
      inventory.offerings.push_back(std::move(offering));
    }
  }
  return inventory;
}

Machine ReadMachine(Value machine) {
  const Value tags = machine["tags"];
  return {.id = std::string(kIdPrefix) + machine["id"].Required().String(),
          .name = machine["name"].String(),
          .pool = tags["pool"].String(),
          .idempotency_key = tags["key"].String(),
          .offering_id = tags["offering"].String(),
          .instance_type = machine["type"].String(),
          .region = kName,
          .zone = machine["zone"].String(),
          .capacity_type = kOnDemand,
          .state = MachineState::kRunning,
          .launched = machine["launched"].Required().Time()};
}

class LocalProvider final : public CloudProvider {
 public:
  explicit LocalProvider(Options options) : options_(std::move(options)), client_(options_.http) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    const NodeClass node_class = providers::ClassFor(kName, request.node_classes);
    return Call({.url = options_.url + "/catalog"}, request.context,
                [&](Value catalog) { return ReadInventory(catalog, node_class); });
  }

  // The host is full for every type at once, so no fallback would help.
  LaunchResult Launch(const LaunchRequest& request) override {
    if (request.idempotency_key.empty() || request.offerings.empty()) {
      return {absl::InvalidArgumentError("a launch needs an idempotency key and an offering")};
    }
    const std::string id = text::Fingerprint(options_.cluster + "\n" + request.idempotency_key);
    const absl::StatusOr<std::string> boot_data = BootData(request, id);
    if (!boot_data.ok()) return {boot_data.status()};
    const Offering& offering = request.offerings.front();
    const Labels tags = {{"pool", request.pool}, {"key", request.idempotency_key}, {"offering", offering.id}};
    const Json order = Json::Object({{"name", request.name},
                                     {"type", offering.instance_type},
                                     {"zone", offering.zone},
                                     {"tags", Json::StringMap(tags)},
                                     {"bootData", *boot_data}});
    LaunchResult result{
        Call({.method = "PUT", .url = Machines() + "/" + id, .body = order.text()}, request.context, ReadMachine)};
    if (absl::IsResourceExhausted(result.machine.status())) {
      result.shortages.push_back({.scope = {{kProviderLabel, Operator::kIn, {kName}}},
                                  .avoid_for = absl::Seconds(30),
                                  .message = std::string(result.machine.status().message())});
    }
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override { return OnMachine("DELETE", request).status(); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return OnMachine("GET", request); }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return Call({.url = Machines()}, request.context, [](Value reply) {
      MachineList list;
      for (const Value each : reply["machines"].Required().Items()) list.machines.push_back(ReadMachine(each));
      return list;
    });
  }

 private:
  std::string Machines() const { return options_.url + "/clusters/" + http::UrlEscape(options_.cluster) + "/machines"; }

  template <typename Read, typename T = std::invoke_result_t<Read, Value>>
  absl::StatusOr<T> Call(const http::Request& request, const CallContext& context, const Read& read) {
    absl::StatusOr<http::Response> reply = client_.Send(request, context);
    if (!reply.ok()) return reply.status();
    if (!reply->ok()) {
      return absl::Status(
          reply->status == kHostIsFull ? absl::StatusCode::kResourceExhausted : http::StatusCodeOf(reply->status),
          "the local host answers " + text::Excerpt(reply->body));
    }
    absl::StatusOr<T> result = absl::UnavailableError("the local host's reply is empty");
    const absl::Status status =
        document::Parse("the local host's reply", std::move(reply->body), [&](Value root) { result = read(root); });
    if (!status.ok()) return absl::UnavailableError(status.message());
    return result;
  }

  absl::StatusOr<Machine> OnMachine(const char* method, const MachineRequest& request) {
    const std::string id = request.id.starts_with(kIdPrefix) ? request.id.substr(kIdPrefix.size()) : "";
    if (id.empty() || !text::MadeOf(id, "")) return absl::NotFoundError("that is no local machine's id");
    return Call({.method = method, .url = Machines() + "/" + id}, request.context, ReadMachine);
  }

  absl::StatusOr<std::string> BootData(const LaunchRequest& request, const std::string& id) {
    const absl::StatusOr<Inventory> inventory = ListOfferings({request.node_classes, request.context});
    if (!inventory.ok()) return inventory.status();
    const Offering& offering = request.offerings.front();
    const auto type = std::ranges::find(inventory->instance_types, offering.instance_type, &InstanceType::name);
    if (type == inventory->instance_types.end()) {
      return absl::InvalidArgumentError("the local host has no type " + text::Excerpt(offering.instance_type));
    }
    const auto labels_of_type = [&](const std::string& /*name*/) { return type->labels; };
    return bootstrap::Render(options_.bootstrap,
                             {.name = {request.name},
                              .provider_id = {std::string(kIdPrefix) + id},
                              .labels = providers::LabelsToBoot(kName, request, offering, labels_of_type),
                              .taints = request.taints,
                              .hugepages = request.hugepages,
                              .kubelet = KubeletOf(providers::ClassFor(kName, request.node_classes), type->capacity),
                              .ticket = request.ticket});
  }

  const Options options_;
  http::Client client_;
};

}  // namespace

std::unique_ptr<CloudProvider> MakeProvider(Options options) {
  return std::make_unique<LocalProvider>(std::move(options));
}

}  // namespace stowage::local
