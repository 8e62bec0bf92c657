// The demand side of a random problem: its pods and daemon sets.
#include "test/properties/dice.h"
#include "test/support/builders.h"

namespace stowage::testing {
namespace {

class PodMaker {
 public:
  PodMaker(Dice& dice, Problem& problem)
      : dice_(dice), problem_(problem), sets_(dice.Between(2, dice.tiny() ? 4 : 14)) {}

  void AddAll() {
    int left = dice_.tiny() ? 8 : 150;
    for (int index = 0; index < sets_; ++index) {
      PodSet set = MakeSet("app" + std::to_string(index));
      set.replicas = std::min(left, dice_.Scaled(1, 3));
      if (!problem_.nodes.empty() && set.role != PodRole::kHeadroom && dice_.Percent(45)) AddRunningPods(set);
      left -= set.replicas;
      if (set.replicas > 0 && dice_.Percent(10)) {
        --set.replicas;
        set.pods.push_back({set.name + "-named"});
      }
      problem_.pods.push_back(set);
    }
    for (const char* name : {"logs", "agent"}) {
      if (dice_.Use(kWithDaemons, 70)) AddDaemonSet(name);
    }
    if (dice_.Has(kWithNamespaces)) problem_.namespace_labels["other"] = {{"stage", "test"}};
  }

 private:
  PodSet MakeSet(const std::string& name) {
    PodSet set = Pods(name).Label("tier", dice_.Word({"front", "back"}));
    PodSpec& spec = set.spec;
    spec.requests[kCpu] = Amount(dice_.Word({"250m", "500m", "1", "1", "1500m", "2", "3"}));
    spec.requests[kMemory] = Amount(dice_.Word({"512Mi", "1Gi", "2Gi", "3Gi", "6Gi"}));
    if (dice_.Use(kWithCustomResources)) spec.requests[dice_.Word({kGpu, kFuse})] = Quantity::Units(1);
    if (dice_.Use(kWithHugepages)) spec.requests[kPages] = Amount(dice_.Word({"1Gi", "2Gi"}));
    if (dice_.Use(kWithNamespaces, 40)) set.namespace_name = "other";
    if (dice_.Has(kWithPriorities)) spec.priority = dice_.Between(0, 2) * 10;
    if (dice_.Use(kWithCutoff, 40)) spec.priority = -dice_.Between(1, 2);
    if (dice_.Use(kWithHeadroom, 35)) set.role = PodRole::kHeadroom;
    if (dice_.Use(kWithUnsupported, 25)) spec.unsupported = {"spec.resourceClaims (DRA) is not modelled"};
    if (dice_.Use(kWithPorts, 60)) spec.host_ports = {RandomPort()};
    if (dice_.Use(kWithVolumes, 60)) spec.volumes = {RandomVolume()};
    if (set.role != PodRole::kHeadroom && dice_.Use(kWithGroups, 65)) spec.group = RandomGroup();
    AddNodeRules(spec);
    AddPodRules(name, spec);
    return set;
  }

  void AddNodeRules(PodSpec& spec) {
    if (dice_.Use(kWithSelectors) || dice_.Use(kWithOwnLabels, 30)) {
      const Requirement first = RandomNodeRequirement(dice_, problem_);
      if (first.op == Operator::kIn && dice_.Percent(50)) {
        spec.node_selector[first.key] = first.values[0];
      } else {
        spec.node_affinity = {{first}};
        if (dice_.Percent(30)) spec.node_affinity.push_back({RandomNodeRequirement(dice_, problem_)});
      }
    }
    if (!problem_.nodes.empty() && dice_.Use(kWithSelectors, 10)) {
      spec.node_affinity.push_back({{dice_.Word({kNodeNameField, kHostnameLabel}),
                                     dice_.OneOf({Operator::kIn, Operator::kNotIn}),
                                     {dice_.From(problem_.nodes).name}}});
    }
    while (dice_.Use(kWithNodePreferences, 45)) {
      spec.node_preferences.push_back({dice_.OneOf({1, 50, 100}), {RandomNodeRequirement(dice_, problem_)}});
    }
    if (dice_.Use(kWithTaints, 60)) spec.tolerations = {{.key = dice_.Word({"special", "special", ""})}};
  }

  void AddPodRules(const std::string& name, PodSpec& spec) {
    for (const int percent : {50, 12}) {
      if (dice_.Use(kWithAntiAffinity, percent)) spec.anti_affinity.push_back(RandomTerm(name, 70, 0));
      if (dice_.Use(kWithAffinity, percent)) spec.affinity.push_back(RandomTerm(name, 30, 0));
      if (dice_.Use(kWithPodSpread, percent)) AddSpread(name, /*required=*/true, spec);
    }
    if (dice_.Use(kWithSoftAffinity, 35)) spec.affinity.push_back(RandomTerm(name, 30, dice_.OneOf({10, 100})));
    if (dice_.Use(kWithSoftAffinity, 35)) spec.anti_affinity.push_back(RandomTerm(name, 60, dice_.OneOf({10, 100})));
    if (dice_.Use(kWithSoftPodSpread)) AddSpread(name, /*required=*/false, spec);
  }

  std::string RandomKey(int hostname_percent) {
    if (dice_.Percent(hostname_percent)) return kHostnameLabel;
    if (dice_.Use(kWithOwnLabels, 25)) return kTeamLabel;
    if (dice_.Use(kWithRegions, 25)) return kRegionLabel;
    return dice_.Percent(85) ? kZoneLabel : dice_.Word({kCapacityTypeLabel, kFamilyLabel});
  }

  Requirements RandomSelector(const std::string& own, int own_percent) {
    if (dice_.Percent(own_percent)) return App(own);
    if (dice_.Use(kWithDaemons, 15)) return App("logs");
    if (dice_.Percent(50)) return App("app" + std::to_string(dice_.Between(0, sets_ - 1)));
    if (dice_.Percent(80)) return {In("tier", {dice_.Word({"front", "back"})})};
    return dice_.Percent(70) ? Requirements{NotIn("app", {own})} : Requirements{};
  }

  PodAffinityTerm RandomTerm(const std::string& own, int hostname_percent, int weight) {
    PodAffinityTerm term = {
        .topology_key = RandomKey(hostname_percent), .selector = RandomSelector(own, 45), .weight = weight};
    if (dice_.Use(kWithNamespaces, 25)) term.namespaces = {"default"};
    if (dice_.Use(kWithNamespaces, 25)) {
      term.namespace_selector = dice_.Percent(50) ? Requirements{} : Requirements{Exists("stage")};
    }
    return term;
  }

  void AddSpread(const std::string& own, bool required, PodSpec& spec) {
    const PodSpread spread = {.topology_key = RandomKey(30),
                              .selector = RandomSelector(own, 70),
                              .max_skew = dice_.OneOf({1, 1, 2}),
                              .required = required,
                              .min_domains = required && dice_.Percent(15) ? 3 : 1,
                              .honor_node_affinity = dice_.Percent(85),
                              .honor_node_taints = dice_.Percent(25)};
    const auto same = [&](const PodSpread& other) {
      return other.topology_key == spread.topology_key && other.required == required;
    };
    if (std::none_of(spec.spreads.begin(), spec.spreads.end(), same)) spec.spreads.push_back(spread);
  }

  HostPort RandomPort() {
    return {dice_.OneOf({80, 80, 443}), dice_.Word({"TCP", "TCP", "UDP"}),
            dice_.Word({"", "", "10.0.0.1", "10.0.0.2"})};
  }

  // Pods that name one claim agree on what it is, as they would in a cluster.
  Volume RandomVolume() {
    Volume volume = {.claim = dice_.Word({"", "", "shared", "unbound", "bound", "exclusive"}), .driver = kDiskDriver};
    if (volume.claim == "unbound") volume.topology_key = kZoneLabel;
    if (volume.claim == "bound") volume.node_affinity = {{In(kZoneLabel, {"east-b"})}};
    volume.single_pod = volume.claim == "exclusive";
    return volume;
  }

  Group RandomGroup() {
    Group group = {.name = dice_.Word({"job", "job", "batch"})};
    if (dice_.Percent(60)) group.topology_key = RandomKey(10);
    if (dice_.Percent(25)) group.size = dice_.Scaled(1, 5);
    if (dice_.Percent(25)) group.min_count = dice_.Scaled(1, 4);
    return group;
  }

  void AddRunningPods(PodSet& set) {
    for (int index = 0, count = dice_.Between(1, dice_.tiny() ? 2 : 4); index < count; ++index) {
      set.pods.push_back({set.name + "-r" + std::to_string(index), dice_.From(problem_.nodes).name, dice_.Percent(12)});
    }
    if (dice_.Percent(30)) set.replicas = 0;
  }

  void AddDaemonSet(const std::string& name) {
    PodSet set = Pods(name, 0).Cpu(dice_.Word({"100m", "500m"})).Memory("256Mi").Role(PodRole::kDaemon);
    if (dice_.Percent(40)) set.spec.node_affinity = {{RandomNodeRequirement(dice_, problem_)}};
    if (dice_.Percent(70)) set.spec.tolerations = {Toleration{}};
    if (dice_.Use(kWithPorts, 30)) set.spec.host_ports = {RandomPort()};
    if (dice_.Use(kWithAntiAffinity, 10)) set.spec.anti_affinity = {RandomTerm("app0", 70, 0)};
    problem_.daemon_sets.push_back({name, set.namespace_name, set.spec});
    for (const Node& node : problem_.nodes) {
      if (dice_.Percent(50)) set.pods.push_back({name + "-" + node.name, node.name});
    }
    if (!set.pods.empty()) problem_.pods.push_back(set);
  }

  Dice& dice_;
  Problem& problem_;
  int sets_;
};

}  // namespace

void AddRandomPods(Dice& dice, Problem& problem) { PodMaker(dice, problem).AddAll(); }

}  // namespace stowage::testing
