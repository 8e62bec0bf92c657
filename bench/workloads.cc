#include "bench/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"
#include "stowage/manifests.h"

namespace stowage::bench {
namespace {

constexpr char kGpu[] = "nvidia.com/gpu";
constexpr char kGpuModelLabel[] = "karpenter.k8s.aws/instance-gpu-name";

// The standard fixes this engine's numbers, but not those of its distributions.
class Dice {
 public:
  int Between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool Chance(int percent) { return Between(1, 100) <= percent; }
  int OneOf(std::initializer_list<int> choices) { return std::data(choices)[engine_() % choices.size()]; }
  template <typename T>
  const T& OneOf(const std::vector<T>& choices) {
    return choices[engine_() % choices.size()];
  }

 private:
  std::mt19937_64 engine_{1};
};

constexpr char kPool[] = R"({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"},
 "spec": {"template": {"spec": {"requirements": [
  {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
  {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
  {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]}]}}}})";

constexpr char kJsonWorkload[] = R"({{"apiVersion": "apps/v1", "kind": "{kind}", "metadata": {{"name": "{name}"}},
 "spec": {{{replicas} "selector": {{"matchLabels": {{"app": "{name}"}}}}, "template": {{
  "metadata": {{"labels": {{"app": "{name}"}}}},
  "spec": {{{rule} "containers": [{{"name": "main", "image": "example.com/{name}:1",
   "resources": {{"requests": {{"cpu": "{cpu}m", "memory": "{memory}Mi"}}}}}}]}}}}}}}})";

constexpr char kYamlWorkload[] = R"(apiVersion: apps/v1
kind: {kind}
metadata:
  name: {name}
spec:
  {replicas}
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      {rule}
      containers:
        - name: main
          image: example.com/{name}:1
          resources:
            requests:
              cpu: {cpu}m
              memory: {memory}Mi)";

struct Workload {
  std::string name;
  int replicas = 0;  // zero for a daemon set
  int millicores = 0;
  int mebibytes = 0;
  std::string rule;  // one key and value of the pod's spec, as JSON
};

std::string Spell(const Workload& workload, Syntax syntax) {
  const bool json = syntax == Syntax::kJson;
  const auto entry = [&](const std::string& text) { return json && !text.empty() ? text + "," : text; };
  const bool daemon = workload.replicas == 0;
  return fmt::format(fmt::runtime(json ? &kJsonWorkload[0] : &kYamlWorkload[0]),
                     fmt::arg("kind", daemon ? "DaemonSet" : "Deployment"), fmt::arg("name", workload.name),
                     fmt::arg("replicas", entry(daemon ? "" : fmt::format("\"replicas\": {}", workload.replicas))),
                     fmt::arg("rule", entry(workload.rule)), fmt::arg("cpu", workload.millicores),
                     fmt::arg("memory", workload.mebibytes));
}

Workload RollService(std::string name, int most_replicas, Dice& dice) {
  Workload service{.name = std::move(name)};
  const int scale = dice.OneOf({2, 2, 2, 4, 4, 4, 8, 8, 16, 32, 64});
  service.replicas = std::min(most_replicas, dice.Between(scale, 2 * scale));
  service.millicores = dice.OneOf({50, 100, 100, 250, 250, 500, 500, 1000, 2000, 4000});
  service.mebibytes = service.millicores * dice.OneOf({1, 2, 2, 4, 4, 8}) + 32 * dice.Between(0, 8);
  const std::string selector = fmt::format(R"("labelSelector": {{"matchLabels": {{"app": "{}"}}}})", service.name);
  if (dice.Chance(30)) {
    service.rule = fmt::format(R"("topologySpreadConstraints": [{{"maxSkew": 1, "topologyKey": "{}", )"
                               R"("whenUnsatisfiable": "DoNotSchedule", {}}}])",
                               kZoneLabel, selector);
  } else if (service.replicas <= 8 && dice.Chance(25)) {
    service.rule = fmt::format(R"("affinity": {{"podAntiAffinity": {{"requiredDuringSchedulingIgnoredDuringExecution":)"
                               R"( [{{"topologyKey": "{}", {}}}]}}}})",
                               kHostnameLabel, selector);
  }
  return service;
}

PodSet RollChart(const std::string& name, Dice& dice) {
  PodSet chart{.name = name, .replicas = dice.OneOf({1, 2, 2, 3, 3, 3, 5, 6, 10, 15})};
  const int millicores = dice.OneOf({100, 100, 250, 250, 500, 500, 1000, 2000});
  chart.spec.labels = {{"app", name}};
  chart.spec.requests = {{kCpu, Quantity::Millis(millicores)},
                         {kMemory, Quantity::Mebibytes(millicores * dice.OneOf({1, 2, 2, 4, 8}))}};
  const Requirements own = {{"app", Operator::kIn, {name}}};
  if (dice.Chance(90)) chart.spec.spreads.push_back({.topology_key = kZoneLabel, .selector = own});
  if (dice.Chance(90)) {
    chart.spec.anti_affinity.push_back(
        {.topology_key = kHostnameLabel, .selector = own, .weight = dice.OneOf({0, 100})});
  }
  return chart;
}

absl::StatusOr<Problem> WithCatalog(Problem problem, absl::StatusOr<Inventory> inventory) {
  if (!inventory.ok()) return inventory.status();
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*std::move(inventory));
  if (!catalog.ok()) return catalog.status();
  problem.catalog = *catalog;
  return problem;
}

void KeepOnDemandInSixRegions(std::vector<Offering>& offerings) {
  std::set<std::string> regions;
  for (const Offering& offering : offerings) {
    if (regions.size() < 6) regions.insert(offering.region);
  }
  std::erase_if(offerings, [&](const Offering& each) {
    return !regions.contains(each.region) || each.capacity_type != kOnDemand;
  });
}

struct GpuOffering {
  Offering* offering;
  int64_t gpus;
  std::string model;
};

// Empties the stock of every GPU offering, and returns the third of them that are to get some back.
std::vector<GpuOffering> MakeGpusScarce(Inventory& inventory, Dice& dice) {
  std::map<std::string, const InstanceType*> types;
  for (const InstanceType& type : inventory.instance_types) types[type.name] = &type;
  std::vector<GpuOffering> stocked;
  for (Offering& offering : inventory.offerings) {
    const InstanceType& type = *types.at(offering.instance_type);
    const int64_t gpus = type.capacity.Get(kGpu).units();
    if (gpus == 0) continue;
    offering.available = 0;
    const std::string* model = FindLabel(type.labels, kGpuModelLabel);
    if (model != nullptr && dice.Chance(33)) stocked.push_back({&offering, gpus, *model});
  }
  return stocked;
}

// Returns how many GPUs the job asks for.
int AddJob(const std::string& name, const std::string& gpu_model, Dice& dice, std::vector<PodSet>& pods) {
  const int size = dice.Between(8, 64);
  const int loaders = dice.Between(1, size / 3);
  const int workers = size - loaders - 1;
  const int gpus = dice.OneOf({1, 1, 1, 1, 2, 4});
  const auto add = [&](const char* role, int replicas, int cores, int gibibytes) -> PodSpec& {
    PodSet& set = pods.emplace_back(PodSet{.name = name + role, .replicas = replicas});
    set.spec.requests = {{kCpu, Quantity::Units(cores)}, {kMemory, Quantity::Mebibytes(1024) * gibibytes}};
    set.spec.group = {.name = name, .topology_key = kZoneLabel, .size = size};
    return set.spec;
  };
  add("-head", 1, 2, dice.OneOf({8, 16, 64}));
  const int loader_cores = dice.OneOf({2, 4, 8});
  add("-loader", loaders, loader_cores, loader_cores * dice.OneOf({2, 4, 8}));
  PodSpec& worker = add("-worker", workers, 3 * gpus, 12 * gpus);
  worker.requests[kGpu] = Quantity::Units(gpus);
  if (dice.Chance(25)) worker.node_selector[kGpuModelLabel] = gpu_model;
  return workers * gpus;
}

}  // namespace

std::string ServiceManifests(int pods, Syntax syntax) {
  const bool json = syntax == Syntax::kJson;
  std::string text = json ? R"({"apiVersion": "v1", "kind": "List", "items": [)" : "---\n";
  text += kPool;
  const auto add = [&](const Workload& workload) { text += (json ? ",\n" : "\n---\n") + Spell(workload, syntax); };
  for (const char* name : {"network", "proxy", "logs"}) add({.name = name, .millicores = 100, .mebibytes = 128});
  Dice dice;
  for (int i = 0; pods > 0; ++i) {
    const Workload service = RollService(fmt::format("service{}", i), pods, dice);
    add(service);
    pods -= service.replicas;
  }
  return text + (json ? "]}\n" : "\n");
}

absl::StatusOr<Problem> ServiceProblem(int pods) {
  ManifestReader reader;
  if (absl::Status read = reader.AddText("services", ServiceManifests(pods, Syntax::kJson)); !read.ok()) return read;
  absl::StatusOr<Manifests> manifests = reader.Build();
  if (!manifests.ok()) return manifests.status();
  return WithCatalog(std::move(manifests->problem), BuiltInInventory("aws"));
}

absl::StatusOr<Problem> ChartProblem(int deployments, const std::string& capacity_type) {
  absl::StatusOr<Problem> problem = ServiceProblem(0);
  if (!problem.ok()) return problem;
  Requirements& requirements = problem->pools.front().requirements;
  std::erase_if(requirements, [](const Requirement& each) { return each.key == kCapacityTypeLabel; });
  requirements.push_back({kCapacityTypeLabel, Operator::kIn, {capacity_type}});
  requirements.push_back({"karpenter.k8s.aws/instance-cpu", Operator::kLt, {"33"}});
  Dice dice;
  for (int i = 0; i < deployments; ++i) problem->pods.push_back(RollChart(fmt::format("chart{}", i), dice));
  return problem;
}

absl::StatusOr<Problem> GroupProblem(int groups) {
  absl::StatusOr<Inventory> inventory = BuiltInInventory("aws");
  if (!inventory.ok()) return inventory.status();
  KeepOnDemandInSixRegions(inventory->offerings);
  Dice dice;
  const std::vector<GpuOffering> stocked = MakeGpusScarce(*inventory, dice);
  if (stocked.empty()) return absl::FailedPreconditionError("the built-in catalog has no GPUs");

  Problem problem;
  problem.pools.push_back(
      {.name = "jobs", .requirements = {{kRegionLabel, Operator::kExists}, {kArchLabel, Operator::kIn, {"amd64"}}}});
  int64_t gpus_wanted = 0;
  for (int i = 0; i < groups; ++i) {
    gpus_wanted += AddJob(fmt::format("job{}", i), dice.OneOf(stocked).model, dice, problem.pods);
  }
  while (gpus_wanted > 0) {
    const GpuOffering& lucky = dice.OneOf(stocked);
    lucky.offering->available = lucky.offering->available.value_or(0) + 1;
    gpus_wanted -= lucky.gpus;
  }
  return WithCatalog(std::move(problem), std::move(inventory));
}

absl::StatusOr<Problem> GpuProblem(int pods, bool by_claims) {
  Problem problem;
  if (by_claims) {
    problem.device_classes = {
        {"gpu", {"device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}}};
  }
  Dice dice;
  for (int i = 0; pods > 0; ++i) {
    PodSet& set = problem.pods.emplace_back(
        PodSet{.name = fmt::format("model{}", i), .replicas = std::min(pods, dice.OneOf({4, 16, 40, 100}))});
    const int gpus = dice.OneOf({1, 1, 2, 4});
    const int cpus = gpus * dice.OneOf({1, 3, 6, 11});
    set.spec.labels["app"] = set.name;
    set.spec.requests = {{kCpu, Quantity::Units(cpus)},
                         {kMemory, Quantity::Mebibytes(1024) * (cpus * dice.OneOf({2, 3, 7}))}};
    if (by_claims) {
      set.spec.device_claims = {{.requests = {{"gpus", {{.device_class = "gpu", .count = gpus}}}}}};
    } else {
      set.spec.requests["nvidia.com/gpu"] = Quantity::Units(gpus);
    }
    pods -= set.replicas;
  }
  return WithCatalog(std::move(problem), BuiltInInventory("aws"));
}

}  // namespace stowage::bench
