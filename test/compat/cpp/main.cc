// A program written against release 0.1. Its argument is the folder of stored files. It opens no connection.
#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <sstream>
#include <thread>
#include <utility>

#include "stowage/aws_provider.h"
#include "stowage/azure_provider.h"
#include "stowage/bootstrap_options.h"
#include "stowage/cancellation.h"
#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"
#include "stowage/cloud_call.h"
#include "stowage/cloud_provider.h"
#include "stowage/conformance.h"
#include "stowage/consolidate.h"
#include "stowage/disruption.h"
#include "stowage/driver.h"
#include "stowage/fake_provider.h"
#include "stowage/http_options.h"
#include "stowage/manifests.h"
#include "stowage/money.h"
#include "stowage/multi_provider.h"
#include "stowage/offering.h"
#include "stowage/plan.h"
#include "stowage/pod.h"
#include "stowage/pool.h"
#include "stowage/problem.h"
#include "stowage/proto.h"
#include "stowage/provisioner.h"
#include "stowage/quantity.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "stowage/simulator.h"
#include "stowage/solve.h"
#include "stowage/taints.h"
#include "stowage/topology.h"
#include "stowage/verify.h"

#define EXPECT(...) Expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)

namespace {

using namespace stowage;

void Expect(bool holds, const char* claim, int line) {
  if (holds) return;
  std::cerr << "main.cc:" << line << ": not so: " << claim << '\n';
  std::_Exit(1);
}

Money Dollars(const char* text) { return Money::Parse(text).value(); }
Resources Cores(int count) { return {{kCpu, Quantity::Units(count)}}; }

std::string Contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

// Two cores for $0.10 or eight for $0.36, in two zones. Spot is half of that.
Inventory Market() {
  Inventory inventory{.notes = {"made up"}};
  for (const int cores : {2, 8}) {
    const std::string name = "m" + std::to_string(cores);
    const Resources capacity = Cores(cores) + Resources{{kMemory, Quantity::Mebibytes(4096) * cores},
                                                        {kPods, Quantity::Units(110)},
                                                        {kEphemeralStorage, Quantity::Mebibytes(20480)}};
    inventory.instance_types.push_back({.name = name,
                                        .provider = "example",
                                        .capacity = capacity,
                                        .allocatable = {},
                                        .labels = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}}});
    const Money price = Dollars(cores == 2 ? "0.1" : "0.36");
    for (const char* zone : {"east-a", "east-b"}) {
      Offering offering{.instance_type = name, .region = "east", .zone = zone, .price_per_hour = price};
      inventory.offerings.push_back(offering);
      offering.capacity_type = kSpot;
      offering.price_per_hour = PriceChange{.scale = 500'000, .offset = Money()}.Apply(price);
      offering.available = 50;
      inventory.offerings.push_back(offering);
    }
  }
  return inventory;
}

Problem WebProblem(int replicas) {
  return {.catalog = Catalog::Create(Market()).value(),
          .pods = {{.name = "web", .replicas = replicas, .spec = {.labels = {{"app", "web"}}, .requests = Cores(2)}}},
          .policy = Policy::Cheapest()};
}

void Values() {
  EXPECT(Quantity::Parse("1.5Gi") == Quantity::Mebibytes(1536) && !Quantity::Parse("1GB"));
  EXPECT((Quantity::Millis(250) * 4).ToString() == "1" && Quantity::Units(2).millis() == 2000);
  EXPECT((Quantity::Units(3) - Quantity::Millis(1)).units() == 2);
  EXPECT((Dollars("0.096") * 730).ToString() == "70.08" && Money::Nanos(5).nanos() == 5);
  EXPECT((Dollars("1") + Dollars("0.75") - Dollars("0.25")).dollars() == 1.5);

  Resources room = Cores(4);
  room[std::string(kHugepagesPrefix) + "2Mi"] = Quantity::Mebibytes(2);
  room.Override(Cores(6));
  EXPECT((Cores(2) * 3).FitsIn(room) && room.Has(kCpu) && room.Get(kNodes) == Quantity());
  room.Erase("hugepages-2Mi");
  for (const auto& [name, amount] : room - Cores(1)) EXPECT(name == kCpu && amount == Quantity::Units(5));

  const Labels labels = {{kZoneLabel, "east-a"}, {"generation", "5"}};
  EXPECT(Matches({{kZoneLabel, Operator::kIn, {"east-a"}},
                  {kZoneLabel, Operator::kNotIn, {"east-b"}},
                  {"generation", Operator::kGt, {"4"}},
                  {"generation", Operator::kLte, {"5"}},
                  {kProviderLabel, Operator::kDoesNotExist}},
                 labels));
  EXPECT(Selects(Requirements{}, labels) && !Selects(LabelSelector(), labels) && !FindLabel(labels, kRegionLabel));
  EXPECT(Tolerates({Toleration{.key = "gpu"}}, Taint{"gpu", "yes", TaintEffect::kNoExecute}));
}

void SolveAndVerify() {
  const Problem problem = WebProblem(5);
  Money last_reported;
  const SolveOptions options{.effort = Effort::kThorough,
                             .seed = 1,
                             .threads = 1,
                             .time_limit = absl::InfiniteDuration(),
                             .clock = [] { return absl::UnixEpoch(); },
                             .on_progress = [&](const Progress& progress) { last_reported = progress.price_per_hour; }};
  Plan plan = Solve(problem, options).value();
  EXPECT(plan.status == PlanStatus::kOptimal && plan.price_per_hour == Dollars("0.46"));
  EXPECT(plan.lower_bound_per_hour == plan.price_per_hour && last_reported == plan.price_per_hour);
  EXPECT(plan.cluster_price_before == Money() && plan.cluster_price_after == plan.price_per_hour);
  for (const PlannedNode& node : plan.nodes) {
    const Offering offering = *problem.catalog->FindOffering(node.offering_id);
    EXPECT(problem.catalog->TypeOf(offering).name == node.instance_type && node.capacity_type == kOnDemand);
    EXPECT(problem.catalog->LabelsOf(offering).at(kZoneLabel) == node.zone && node.region == "east");
    EXPECT(node.requested.FitsIn(problem.catalog->AllocatableOf(offering)) && node.pool == "default");
    for (const Fallback& fallback : node.fallbacks) EXPECT(problem.catalog->FindOffering(fallback.offering_id));
  }
  EXPECT(Verify(problem, plan).empty());
  plan.nodes[0].pods.push_back(plan.nodes[1].pods.back());
  plan.nodes[1].pods.pop_back();
  const std::vector<Violation> violations = Verify(problem, plan);
  EXPECT(!violations.empty() && !violations[0].rule.empty() && !violations[0].message.empty());

  const Cancellation cancellation;
  cancellation.Cancel();
  EXPECT(cancellation.cancelled() && absl::IsCancelled(Solve(problem, {.cancellation = cancellation}).status()));
  EXPECT(absl::IsInvalidArgument(Solve(Problem{}).status()));
}

void EveryKindOfRule() {
  Problem problem = WebProblem(4);
  const Requirements web = {{"app", Operator::kIn, {"web"}}};
  problem.pools.push_back(
      {.name = "general",
       .requirements = {{.key = kCapacityTypeLabel, .op = Operator::kIn, .values = {kOnDemand}, .min_values = 0}},
       .labels = {{"team", "shop"}},
       .taints = {{"shop", "", TaintEffect::kNoSchedule}},
       .startup_taints = {{.key = "starting"}},
       .weight = 1,
       .limits = Cores(64),
       .node_class = "plain",
       .kubelet = {.max_pods = 20, .eviction_hard = {{"memory.available", "5%"}}},
       .region_policy = RegionPolicy::kHomeFirst,
       .spreads = {{.topology_key = kZoneLabel, .max_skew = 2, .required = true, .by = SpreadMeasure::kNodes}},
       .resources = {{.name = "example.com/fuse", .kind = ResourceRule::Kind::kFlat, .quantity = Quantity::Units(4)}},
       .ignored_resources = {"ignored.example.com/*"},
       .headroom_percent = 5,
       .disruption = {.consolidation = ConsolidationPolicy::kWhenEmpty,
                      .consolidate_after = absl::Minutes(1),
                      .budgets = {DisruptionBudget{.nodes = {.value = 20, .percent = true}}}}});
  problem.node_classes = {{.name = "plain", .provider = "example", .disk_size = Quantity::Mebibytes(40960)}};
  problem.overlays = {{.name = "deal", .weight = 1, .price = PriceChange{.scale = 900'000}}};
  problem.quotas = {{.name = "cores", .amount = Quantity::Units(64), .resource = kCpu, .counts_running = true}};
  problem.pod_disruption_budgets = {{.name = "web", .selector = web, .max_unavailable = CountOrPercent{1}}};
  problem.namespace_labels["default"] = {{"stage", "live"}};
  problem.home_region = "east";
  problem.policy = Policy::Resilient();
  problem.settings = {.ignore_preferences = false, .priority_cutoff = -1, .impaired_zones = {"west-a"}};
  problem.now = absl::FromUnixSeconds(1'772'355'600);

  PodSpec& spec = problem.pods[0].spec;
  spec.tolerations = {{.key = "shop", .effect = TaintEffect::kNoSchedule}};
  spec.node_selector = {{"team", "shop"}};
  spec.node_affinity = NodeAffinity{{{kArchLabel, Operator::kExists}}};
  spec.node_preferences = {NodePreference{.weight = 5, .requirements = {{kInstanceTypeLabel, Operator::kIn, {"m8"}}}}};
  spec.spreads = {PodSpread{.topology_key = kZoneLabel, .selector = web, .max_skew = 1}};
  spec.volumes = {Volume{.driver = "disk.example.com"}};
  const std::vector<Toleration> any = {Toleration{}};
  problem.daemon_sets = {{.name = "logs", .spec = {.requests = {{kCpu, Quantity::Millis(100)}}, .tolerations = any}}};
  problem.pods.push_back({.name = "cache",
                          .namespace_name = "default",
                          .pods = {Pod{.name = "cache-a"}, Pod{.name = "cache-b"}},
                          .spec = {.requests = {{"example.com/fuse", Quantity::Units(1)}},
                                   .tolerations = any,
                                   .affinity = {PodAffinityTerm{.topology_key = kHostnameLabel, .selector = web}},
                                   .host_ports = {HostPort{.port = 6379}},
                                   .priority = 10,
                                   .group = Group{.name = "cache", .topology_key = kRegionLabel, .size = 2}},
                          .role = PodRole::kBare});
  problem.pods.push_back({.name = "odd", .replicas = 1, .spec = {.unsupported = {"it is odd"}}});

  const Plan plan = Solve(problem).value();
  EXPECT(Verify(problem, plan).empty() && !plan.bind_order.empty() && problem.pods[1].PendingCount() == 2);
  EXPECT(plan.unschedulable.size() == 1 && plan.unschedulable[0].pod == "default/odd-0");
  EXPECT(!plan.unschedulable[0].reason.empty() && !plan.unschedulable[0].message.empty());
  const Problem copy = ParseProblem(SerializeProblem(problem).value()).value();
  EXPECT(copy.pods == problem.pods && copy.pools == problem.pools && copy.settings == problem.settings);
  EXPECT(ParsePlan(SerializePlan(plan).value()).value() == plan);
}

void ConsolidateAShrunkCluster() {
  Problem problem = ApplyPlan(WebProblem(4), Solve(WebProblem(4)).value()).value();
  const Node node = problem.nodes.at(0);
  EXPECT(node.state == NodeState::kReady && node.labels.at(kNodePoolLabel) == "default");
  problem.pods[0].pods.resize(1);
  const ConsolidateOptions options{.solve = {.effort = Effort::kFast}, .ignore_budgets = true, .min_saving_percent = 1};
  const Consolidation result = Consolidate(problem, options).value();
  EXPECT(result.plan.remove_nodes == std::vector{node.name} && result.plan.cluster_price_after == Dollars("0.1"));
  const Step& step = result.steps.at(0);
  EXPECT(step.removals.at(0).cause == RemovalCause::kUnderutilized && step.waves.size() == 1);
  EXPECT(NameOf(step.removals[0].cause) == "Underutilized");
  EXPECT(VerifyStep(problem, step, options).empty() && VerifyConsolidation(problem, result, options).empty());
  problem.nodes[0].do_not_disrupt = true;
  EXPECT(Consolidate(problem, options).value().kept.at(0).reason == "DO_NOT_DISRUPT");
}

// The manifests and the catalog folder must go on meaning what the saved problem holds.
void StoredFiles(const std::string& folder) {
  const Problem saved = ParseProblem(Contents(folder + "/problem.pb")).value();
  const Plan plan = ParsePlan(Contents(folder + "/plan.pb")).value();
  EXPECT(!plan.nodes.empty() && Verify(saved, plan).empty());

  const auto catalog = Catalog::Create(ReadCatalogFolder(folder + "/catalog").value()).value();
  EXPECT(catalog->inventory() == saved.catalog->inventory());

  ManifestReader reader;
  EXPECT(reader.AddPath(folder + "/manifests.yaml").ok() && absl::IsInvalidArgument(reader.AddText("bad", "a: [")));
  const Manifests manifests = reader.Build({.policy = Policy::Resilient(), .now = saved.now}).value();
  const Problem& read = manifests.problem;
  EXPECT(manifests.kinds.at("NodePool") == 2 && read.pools == saved.pools && read.pods == saved.pods);
  EXPECT(read.nodes == saved.nodes && read.daemon_sets == saved.daemon_sets && read.overlays == saved.overlays);
  EXPECT(read.quotas == saved.quotas && read.policy == saved.policy && read.settings == saved.settings);
  EXPECT(ParseScenario("scenario", Contents(folder + "/scenario.yaml"), saved).value().events.size() == 10);
}

// Overrides only what release 0.1 demands.
class OwnProvider final : public CloudProvider {
 public:
  explicit OwnProvider(std::shared_ptr<CloudProvider> cloud) : cloud_(std::move(cloud)) {}
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return cloud_->ListOfferings(request);
  }
  LaunchResult Launch(const LaunchRequest& request) override { return cloud_->Launch(request); }
  absl::Status Terminate(const MachineRequest& request) override { return cloud_->Terminate(request); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return cloud_->GetMachine(request); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return cloud_->ListMachines(request);
  }

 private:
  std::shared_ptr<CloudProvider> cloud_;
};

void Providers() {
  const std::shared_ptr<FakeProvider> fake = FakeProvider::Create(Market(), {.seed = 1, .cluster = "shop"}).value();
  const std::unique_ptr<CloudProvider> multi =
      MakeMultiProvider({.parts = {{.name = "own", .provider = std::make_shared<OwnProvider>(fake)}}}).value();
  LaunchRequest request{.idempotency_key = "a/1",
                        .name = "a",
                        .pool = "default",
                        .offerings = {multi->ListOfferings({}).value().offerings.at(0)},
                        .context = {.deadline = absl::InfiniteFuture()}};
  const Machine machine = multi->Launch(request).machine.value();
  EXPECT(machine.name == "a" && machine.idempotency_key == "a/1" && multi->Launch(request).machine->id == machine.id);
  EXPECT(MachineFor(request, request.offerings[0]).instance_type == machine.instance_type);
  EXPECT(Perform(*multi, {.id = 1, .kind = CloudCall::Kind::kListMachines}).machines.machines.size() == 1);
  EXPECT(fake->Machines().at(0).price_per_hour == Dollars("0.1"));
  EXPECT(fake->Interrupt(machine.id, absl::Hours(1), Interruption::Kind::kAtRisk).ok());
  EXPECT(fake->PollInterruptions({}).value().at(0).machine_id == machine.id);
  EXPECT(multi->Terminate({.id = machine.id}).ok());
  fake->SellOut({}, absl::Hours(1));
  request.idempotency_key = "b/1";
  const LaunchResult refused = multi->Launch(request);
  EXPECT(absl::IsResourceExhausted(refused.machine.status()));
  EXPECT(refused.shortages.at(0).cause == Shortage::Cause::kOutOfCapacity);

  const Inventory joined = JoinInventories({BuiltInInventory("azure").value(), Market()}).value();
  EXPECT(MakeCatalogProvider(joined)->ListOfferings({}).value().offerings.size() == joined.offerings.size());

  const HttpOptions http{.connect_timeout = absl::Seconds(1), .max_attempts = 1, .requests_per_second = 5};
  const BootstrapOptions bootstrap{.kind = BootstrapKind::kK3s,
                                   .server = "https://127.0.0.1:6443",
                                   .token_file = "token",
                                   .version = "v1.33.4+k3s1"};
  const std::string nowhere = "http://127.0.0.1:1";
  EXPECT(MakeAwsProvider({.cluster = "shop",
                          .regions = {{.name = "us-east-1"}},
                          .bootstrap = bootstrap,
                          .pod_network = AwsPodNetwork::kOverlay,
                          .endpoints = {{"*", nowhere}},
                          .http = http,
                          .environment = [](const std::string& name) -> std::string {
                            return name == "AWS_EC2_METADATA_DISABLED" ? "true" : "";
                          }})
             .ok());
  EXPECT(MakeAzureProvider({.cluster = "shop",
                            .subscription_id = "00000000-0000-0000-0000-000000000000",
                            .regions = {{.name = "eastus", .resource_group = "nodes"}},
                            .bootstrap = bootstrap,
                            .credentials = {.kind = AzureCredentials::Kind::kCli},
                            .endpoints = {.management = nowhere, .login = nowhere, .prices = nowhere, .metadata = ""},
                            .http = http})
             .ok());
}

void Conformance() {
  std::map<std::string, std::shared_ptr<CloudProvider>> clouds;
  const ConformanceRig rig{.make_provider =
                               [&](const std::string& cluster) {
                                 std::shared_ptr<CloudProvider>& cloud = clouds[cluster];
                                 if (!cloud) cloud = FakeProvider::Create(Market(), {.cluster = cluster}).value();
                                 return std::make_shared<OwnProvider>(cloud);
                               },
                           .wait = [] {},
                           .max_waits = 3};
  for (const ConformanceFailure& failure : CheckConformance(rig)) {
    Expect(false, (failure.check + ": " + failure.message).c_str(), __LINE__);
  }
}

// Stores claims, and tells when one has a machine.
class OwnCluster final : public ClusterAccess {
 public:
  absl::StatusOr<Snapshot> Read() override {
    Snapshot snapshot{.problem = WebProblem(1)};
    for (const auto& [name, claim] : claims_) snapshot.claims.push_back(claim);
    return snapshot;
  }
  void Apply(const Actions& actions) override {
    for (const Claim& claim : actions.store) {
      claims_[claim.name] = claim;
      if (claim.phase == ClaimPhase::kBooting && !std::exchange(told_, true)) launched.set_value(claim);
    }
    if (!actions.store.empty()) driver->Wake();
  }

  Driver* driver = nullptr;
  std::promise<Claim> launched;

 private:
  std::map<std::string, Claim> claims_;
  bool told_ = false;
};

void Drive() {
  const std::unique_ptr<FakeProvider> cloud = FakeProvider::Create(Market()).value();
  OwnCluster cluster;
  std::future<Claim> launched = cluster.launched.get_future();
  const DriverOptions options{.provisioner = {.batch_idle = absl::Milliseconds(1)}, .parallel_calls = 2};
  const std::unique_ptr<Driver> driver = Driver::Create(*cloud, cluster, options).value();
  cluster.driver = driver.get();
  std::thread loop([&] { driver->Run(); });
  const Claim claim = launched.get();
  driver->Stop();
  loop.join();
  EXPECT(claim.pods == std::vector<std::string>{"default/web-0"} && claim.offerings.at(0).instance_type == "m2");
  EXPECT(cloud->Machines().at(0).machine.id == claim.machine_id);
  EXPECT(cloud->Machines().at(0).labels.at(kClaimLabel) == claim.name);
}

class OwnPolicy final : public Provisioner {
 public:
  Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) override {
    return inner_->Step(snapshot, std::move(results), now);
  }

 private:
  std::unique_ptr<Provisioner> inner_ = Provisioner::Create({.solve = {.effort = Effort::kFast}}).value();
};

void Simulation() {
  const Scenario scenario{
      .problem = WebProblem(1),
      .events = {{.at = absl::Minutes(10), .kind = ScenarioEvent::Kind::kScale, .workload = "default/web", .count = 3}},
      .duration = absl::Minutes(30)};
  size_t placements = 0;
  const SimulationOptions options{.make_policy = [] { return std::make_unique<OwnPolicy>(); },
                                  .observe = [&](const Snapshot&, const Actions& actions,
                                                 FakeProvider&) { placements += actions.placements.size(); }};
  const SimulationReport report = Simulate(scenario, options).value();
  const SimulationSample& end = report.samples.back();
  EXPECT(end.running_pods == 3 && end.pending_pods == 0 && end.cost > Money() && placements >= 3 && report.pods == 3);
}

}  // namespace

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  Values();
  SolveAndVerify();
  EveryKindOfRule();
  ConsolidateAShrunkCluster();
  StoredFiles(argv[1]);
  Providers();
  Conformance();
  Drive();
  Simulation();
  std::cout << "Release 0.1's program still works.\n";
}
