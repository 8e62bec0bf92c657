// Times the provisioner's step for one more pod on a large cluster: stowage_bench --benchmark_filter=Everyday
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <random>

#include "core/problem/node_shape.h"
#include "stowage/catalog_provider.h"
#include "stowage/provisioner.h"

namespace stowage::bench {
namespace {

constexpr int kZones = 3;
constexpr int kPodsPerNode = 30;
constexpr char kRegion[] = "us-east-1";

Resources Requests(int millicores, int mebibytes) {
  return {{kCpu, Quantity::Millis(millicores)}, {kMemory, Quantity::Mebibytes(mebibytes)}};
}

// Claimed nodes of 16 cores in three zones, with three daemon sets and services of 2 to 256 replicas. Of those, a third
// spread over zones, a quarter keep to one pod a host, and a fifth have a disruption budget.
class ClusterMaker {
 public:
  explicit ClusterMaker(std::shared_ptr<const Catalog> catalog) { problem_.catalog = std::move(catalog); }

  Snapshot Make(int nodes) {
    AddPool(nodes);
    AddNodes(nodes);
    for (const char* name : {"network", "proxy", "logs"}) AddDaemon(name);
    int pods = nodes * (kPodsPerNode - static_cast<int>(problem_.daemon_sets.size()));
    for (int service = 0; pods > 0; ++service) pods -= AddService(service, pods);
    std::ranges::sort(snapshot_.claims, {}, &Claim::name);
    return std::move(snapshot_);
  }

 private:
  int OneOf(std::initializer_list<int> choices) { return std::data(choices)[dice_() % choices.size()]; }
  std::string Hex(int digits) { return fmt::format("{:016x}", dice_()).substr(0, digits); }

  void AddPool(int nodes) {
    problem_.home_region = kRegion;
    problem_.node_classes.push_back({.name = "default"});
    problem_.pools.push_back({.name = "general",
                              .requirements = {{kArchLabel, Operator::kIn, {"amd64"}},
                                               {kCapacityTypeLabel, Operator::kIn, {kOnDemand}},
                                               {kZoneLabel, Operator::kIn, {"us-east-1a", "us-east-1b", "us-east-1c"}},
                                               {"karpenter.k8s.aws/instance-category", Operator::kIn, {"c", "m", "r"}}},
                              .limits = {{kCpu, Quantity::Units(32 * nodes + 10'000)}},
                              .node_class = "default",
                              .disruption = {.consolidate_after = absl::InfiniteDuration()}});
  }

  void AddNodes(int nodes) {
    const core::Cluster cluster(problem_);
    const NodePool& pool = problem_.pools.front();
    std::map<std::string, std::vector<const Offering*>> by_zone;
    for (const int index : cluster.Launchable(pool, {})) {
      const Offering& offering = cluster.offering(index);
      if (offering.instance_type.starts_with('m') && offering.instance_type.ends_with(".4xlarge"))
        by_zone[offering.zone].push_back(&offering);
    }
    for (int at = 0; at < nodes; ++at) {
      const std::vector<const Offering*>& offerings = std::next(by_zone.begin(), at % kZones)->second;
      AddNode(cluster, *offerings[dice_() % offerings.size()]);
    }
  }

  void AddNode(const core::Cluster& cluster, const Offering& offering) {
    const NodePool& pool = problem_.pools.front();
    const size_t at = problem_.nodes.size();
    Claim claim{.name = "general-" + Hex(10),
                .uid = Hex(16),
                .pool = pool.name,
                .phase = ClaimPhase::kReady,
                .offerings = {offering},
                .machine_id = fmt::format("aws:///{}/i-0{}", offering.zone, Hex(16)),
                .node = fmt::format("ip-10-0-{}-{}.ec2.internal", at / 250, at % 250),
                .expire_after = absl::InfiniteDuration()};
    claim.labels = {{kNodePoolLabel, pool.name}, {kClaimLabel, claim.name}};
    core::NodeShape shape = core::ShapeOf(cluster, pool, claim.labels, offering, claim.node);
    shape.labels.erase(kNodeNameField);
    claim.capacity = shape.resources.capacity;
    claim.allocatable = shape.resources.allocatable;
    problem_.nodes.push_back({.name = claim.node,
                              .labels = std::move(shape.labels),
                              .capacity = claim.capacity,
                              .allocatable = claim.allocatable,
                              .provider_id = claim.machine_id});
    spare_.push_back(claim.allocatable);
    snapshot_.claims.push_back(std::move(claim));
  }

  void Seat(PodSet& set, const std::string& stem, size_t node) {
    set.pods.push_back({fmt::format("{}-{:05x}", stem, set.pods.size()), problem_.nodes[node].name});
    spare_[node] -= set.spec.requests;
  }

  void AddDaemon(const std::string& name) {
    PodSet set{.name = name, .namespace_name = "kube-system", .role = PodRole::kDaemon};
    set.spec = {.labels = {{"app", name}}, .requests = Requests(100, 128)};
    for (size_t node = 0; node < problem_.nodes.size(); ++node) Seat(set, name, node);
    problem_.daemon_sets.push_back({set.name, set.namespace_name, set.spec});
    problem_.pods.push_back(std::move(set));
  }

  // Returns how many pods it has. They go round the zones, each to a random node with room that has none of them yet.
  int AddService(int service, int most) {
    PodSet set{.name = fmt::format("service-{}", service), .namespace_name = fmt::format("team-{}", service % 200)};
    const int millicores = OneOf({50, 100, 100, 250, 250, 500, 500, 500, 1000, 1500});
    const std::string revision = Hex(10);
    set.spec = {.labels = {{"app", set.name}, {"pod-template-hash", revision}, {"team", set.namespace_name}},
                .requests = Requests(millicores, millicores * OneOf({1, 2, 2, 4}))};
    const Requirements own = {{"app", Operator::kIn, {set.name}}};
    if (service % 3 == 0) set.spec.spreads.push_back({.topology_key = kZoneLabel, .selector = own});
    if (service % 4 == 0) set.spec.anti_affinity.push_back({.topology_key = kHostnameLabel, .selector = own});
    if (service % 5 == 0) {
      problem_.pod_disruption_budgets.push_back(
          {.name = set.name, .namespace_name = set.namespace_name, .selector = own, .max_unavailable = {{1, false}}});
    }
    const int scale = OneOf({2, 2, 4, 4, 8, 8, 16, 16, 32, 64, 128});
    const size_t in_zone = problem_.nodes.size() / kZones;
    const int replicas = std::min({most, scale + static_cast<int>(dice_() % (scale + 1)), static_cast<int>(in_zone)});
    std::set<size_t> taken;
    while (std::ssize(set.pods) < replicas) {
      const size_t node = dice_() % in_zone * kZones + (set.pods.size() + service / kZones) % kZones;
      if (set.spec.requests.FitsIn(spare_[node]) && taken.insert(node).second)
        Seat(set, set.name + '-' + revision, node);
    }
    problem_.pods.push_back(std::move(set));
    return replicas;
  }

  Snapshot snapshot_{.cluster_id = "everyday"};
  Problem& problem_ = snapshot_.problem;
  std::vector<Resources> spare_;
  std::mt19937_64 dice_{1};
};

// A provisioner that has taken a cluster in. The cloud lists offerings, and answers nothing else.
class LoadedCluster {
 public:
  absl::Status Load(int nodes) {
    absl::StatusOr<Inventory> inventory = BuiltInInventory("aws");
    if (!inventory.ok()) return inventory.status();
    std::erase_if(inventory->offerings, [](const Offering& each) { return each.region != kRegion; });
    absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*inventory);
    if (!catalog.ok()) return catalog.status();
    snapshot_ = ClusterMaker(*catalog).Make(nodes);
    // With no wait for a batch, one step sees the pod, solves and acts.
    provisioner_ = *Provisioner::Create({.batch_idle = absl::ZeroDuration(), .consolidation_interval = absl::Hours(1)});
    std::vector<CloudResult> results;
    for (const CloudCall& call : provisioner_->Step(snapshot_, {}, now_).calls) {
      if (call.kind == CloudCall::Kind::kListOfferings) results.push_back({.id = call.id, .inventory = *inventory});
    }
    provisioner_->Step(snapshot_, std::move(results), now_);
    return absl::OkStatus();
  }

  std::vector<PodSet>& sets() { return snapshot_.problem.pods; }

  // Times one step, on a fresh copy of the snapshot as a controller would give, and stores its claims.
  Actions Step(benchmark::State& state, absl::Duration later = absl::Milliseconds(1)) {
    seen_.reset();
    seen_ = std::make_unique<Snapshot>(snapshot_);
    now_ += later;
    state.ResumeTiming();
    Actions actions = provisioner_->Step(*seen_, {}, now_);
    state.PauseTiming();
    for (const Claim& claim : actions.store) {
      std::erase_if(snapshot_.claims, [&](const Claim& each) { return each.name == claim.name; });
      snapshot_.claims.insert(std::ranges::lower_bound(snapshot_.claims, claim.name, {}, &Claim::name), claim);
    }
    return actions;
  }

  void Describe(benchmark::State& state) const {
    size_t pods = 0;
    for (const PodSet& set : snapshot_.problem.pods) pods += set.pods.size();
    state.counters["pods"] = static_cast<double>(pods);
    state.counters["sets"] = static_cast<double>(snapshot_.problem.pods.size());
  }

 private:
  Snapshot snapshot_;
  std::unique_ptr<Snapshot> seen_;
  std::unique_ptr<Provisioner> provisioner_;
  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
};

// Each of these adds to the cluster and takes a step. It returns whether the step did what it should.
using Turn = bool (*)(benchmark::State&, LoadedCluster&);

bool BindNewReplica(benchmark::State& state, LoadedCluster& cluster, PodSet& set) {
  Pod& pod = set.pods.emplace_back(Pod{fmt::format("{}-new-{}", set.name, set.pods.size())});
  const Actions actions = cluster.Step(state);
  if (actions.placements.size() != 1 || actions.placements[0].pod != set.namespace_name + '/' + pod.name) return false;
  pod.node = actions.placements[0].node;
  return actions.store.empty();
}

// Another service each time.
PodSet& NextService(benchmark::State& state, LoadedCluster& cluster, bool with_rules) {
  std::vector<PodSet*> services;
  for (PodSet& set : cluster.sets()) {
    const size_t rules = set.spec.spreads.size() + set.spec.anti_affinity.size();
    if (set.role == PodRole::kManaged && rules == (with_rules ? 2 : 0)) services.push_back(&set);
  }
  return *services[static_cast<size_t>(++state.counters["turns"]) % services.size()];
}

bool Fits(benchmark::State& state, LoadedCluster& cluster) {
  return BindNewReplica(state, cluster, NextService(state, cluster, false));
}

bool Spreads(benchmark::State& state, LoadedCluster& cluster) {
  return BindNewReplica(state, cluster, NextService(state, cluster, true));
}

// The pod is larger than any node, and than what the nodes bought for earlier ones have left.
bool Buys(benchmark::State& state, LoadedCluster& cluster) {
  const std::string name = fmt::format("large-{}", cluster.sets().size());
  cluster.sets().push_back({.name = name, .pods = {{name}}, .spec = {.requests = Requests(28'000, 32'768)}});
  const Actions actions = cluster.Step(state);
  return actions.store.size() == 1 && actions.store[0].pods == std::vector{"default/" + name};
}

bool Rests(benchmark::State& state, LoadedCluster& cluster) {
  const Actions actions = cluster.Step(state);
  return actions.store.empty() && actions.placements.empty();
}

// Four times a minute, a step also works out the deletion costs if any pod has come or gone.
bool OrdersDeletions(benchmark::State& state, LoadedCluster& cluster) {
  std::ranges::max_element(cluster.sets(), {}, [](const PodSet& set) {
    return set.role == PodRole::kManaged ? set.pods.size() : 0;
  })->pods.pop_back();
  return cluster.Step(state, absl::Seconds(15)).deletion_costs.has_value();
}

void Everyday(benchmark::State& state, Turn turn) {
  LoadedCluster cluster;
  if (const absl::Status status = cluster.Load(static_cast<int>(state.range(0))); !status.ok())
    return state.SkipWithError(status.ToString().c_str());
  cluster.Describe(state);
  while (state.KeepRunning()) {
    state.PauseTiming();
    const bool done = turn(state, cluster);
    state.ResumeTiming();
    if (!done) return state.SkipWithError("the step did not do what was due");
  }
}

// The count is fixed, as each turn leaves its pod in the cluster.
void Sizes(benchmark::internal::Benchmark* runs) {
  runs->ArgName("nodes")->Arg(500)->Arg(5'000)->Iterations(30)->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime();
}

BENCHMARK_CAPTURE(Everyday, fits, Fits)->Apply(Sizes);
BENCHMARK_CAPTURE(Everyday, buys, Buys)->Apply(Sizes);
BENCHMARK_CAPTURE(Everyday, spreads, Spreads)->Apply(Sizes);
BENCHMARK_CAPTURE(Everyday, rests, Rests)->Apply(Sizes);
BENCHMARK_CAPTURE(Everyday, orders_deletions, OrdersDeletions)->Apply(Sizes);

}  // namespace
}  // namespace stowage::bench
