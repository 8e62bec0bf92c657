// NodePools of Karpenter and of stowage.dev, and the Provisioner that came before them.
#include "core/problem/closed_pool.h"
#include "kube/kinds/names.h"
#include "kube/manifests/devices.h"
#include "kube/manifests/join.h"
#include "kube/manifests/new_nodes.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

const Words kStowagePoolFields = {
    "regionPolicy", "topologySpreadConstraints", "resources", "ignoredResources", "headroom", "devices"};

void RefuseStowageFields(Value map, Words ours = kStowagePoolFields) {
  for (const Value field : map.Fields()) {
    if (!IsOneOf(field.key(), ours)) continue;
    field.Fail("is not a field of karpenter.sh pools; make this a NodePool with apiVersion: stowage.dev/v1");
  }
}

// Where a karpenter.sh pool draws only a warning.
void RefuseSlips(Value spec) {
  spec["template"]["spec"]["kubelet"].AllowOnly(
      {"maxPods", "podsPerCore", "kubeReserved", "systemReserved", "evictionHard", "evictionSoft",
       "evictionSoftGracePeriod", "evictionMaxPodGracePeriod", "clusterDNS", "imageGCHighThresholdPercent",
       "imageGCLowThresholdPercent", "cpuCFSQuota"});
  for (const Value limit : spec["limits"].Fields()) {
    bool declared = false;
    for (const Value rule : spec["resources"].Items()) declared = declared || rule["name"].Text() == limit.key();
    if (!declared) RefuseOddResource(limit.key(), limit);
  }
}

// What every version spells alike, wherever it keeps them.
void ReadNodeTemplate(Value spec, Value labels, FieldCheck check, NodePool& pool) {
  pool.labels = ReadNodeSelector(labels);
  if (pool.labels.contains(kHostnameLabel)) labels[kHostnameLabel].Fail("cannot give all nodes one host name");
  pool.requirements = ReadPoolRequirements(spec["requirements"], check);
  pool.taints = ReadTaints(spec["taints"], check);
  pool.startup_taints = ReadTaints(spec["startupTaints"], check);
}

DisruptionBudget ReadBudget(Value entry, FieldCheck check) {
  check(entry, {"nodes", "reasons", "schedule", "duration"});
  DisruptionBudget budget{.schedule = entry["schedule"].String(), .duration = entry["duration"].Duration()};
  if (entry["nodes"]) budget.nodes = ReadCountOrPercent(entry["nodes"]);
  for (const Value reason : entry["reasons"].Items()) {
    if (!IsOneOf(reason.Text(), {"Empty", "Underutilized", "Drifted", "Expired"})) {
      reason.FailExpecting("one of Empty, Underutilized, Drifted, Expired");
    }
    budget.reasons.push_back(reason.String());
  }
  if (budget.schedule.empty() == static_cast<bool>(entry["duration"]))
    entry.Fail("takes schedule and duration together");
  return budget;
}

DisruptionPolicy ReadDisruption(Value disruption, Value node_spec, FieldCheck check) {
  check(disruption, {"consolidationPolicy", "consolidateAfter", "budgets", "expireAfter", "repair"});
  constexpr auto kUnderutilized = ConsolidationPolicy::kWhenEmptyOrUnderutilized;
  DisruptionPolicy policy{
      .consolidation = disruption["consolidationPolicy"].OneOf<ConsolidationPolicy>(
          {{"WhenEmptyOrUnderutilized", kUnderutilized},
           {"WhenEmpty", ConsolidationPolicy::kWhenEmpty},
           {"WhenUnderutilized", kUnderutilized},  // v1beta1
           {"Balanced", kUnderutilized}}),         // consolidation always weighs savings against evictions
      .consolidate_after = disruption["consolidateAfter"].Duration(),
      // v1beta1 keeps it under `disruption`.
      .expire_after = node_spec["expireAfter"].Duration(disruption["expireAfter"].Duration(absl::Hours(720))),
      .termination_grace_period = node_spec["terminationGracePeriod"].Duration(absl::InfiniteDuration()),
      .repair = disruption["repair"].OneOf<RepairPolicy>({{"Unprotected", RepairPolicy::kUnprotected},
                                                          {"Always", RepairPolicy::kAlways},
                                                          {"Never", RepairPolicy::kNever}})};
  if (disruption["budgets"]) policy.budgets.clear();
  for (const Value entry : disruption["budgets"].Items()) policy.budgets.push_back(ReadBudget(entry, check));
  return policy;
}

NodeSpread ReadNodeSpread(Value entry) {
  entry.AllowOnly({"topologyKey", "maxSkew", "whenUnsatisfiable", "by", "weights"});
  const PodSpread common = ReadSpread(entry);
  if (IsOneOf(common.topology_key, {kHostnameLabel, kNodeNameField})) {
    entry["topologyKey"].FailExpecting("a label that nodes share, such as their zone");
  }
  NodeSpread spread{
      .topology_key = common.topology_key,
      .max_skew = common.max_skew,
      .required = common.required,
      .by = entry["by"].OneOf<SpreadMeasure>(
          {{"nodes", SpreadMeasure::kNodes}, {"cpu", SpreadMeasure::kCpu}, {"pods", SpreadMeasure::kPods}})};
  spread.nodes_only = entry["by"] && spread.by == SpreadMeasure::kNodes;
  for (const Value weight : entry["weights"].Fields()) {
    // A value left out gets no new nodes, which is what a weight of zero says.
    if (const int share = weight.Int(0, 0, 1'000'000); share > 0) spread.weights.emplace(weight.key(), share);
  }
  if (entry["weights"] && spread.weights.empty()) entry["weights"].Fail("needs a weight above zero");
  return spread;
}

ResourceRule ReadResourceRule(Value entry) {
  entry.AllowOnly({"name", "quantity", "percent", "of", "fromRequests", "requirements"});
  ResourceRule rule{.name = entry["name"].Required().String(),
                    .requirements = ReadNodeRequirements(entry["requirements"])};
  const bool from_requests = entry["fromRequests"].Bool();
  if ((entry["quantity"] ? 1 : 0) + (entry["percent"] ? 1 : 0) + (from_requests ? 1 : 0) != 1) {
    entry.Fail("takes exactly one of quantity, percent and fromRequests");
  }
  if (entry["of"] && !entry["percent"]) entry["of"].Fail("goes with percent");
  const bool pages = rule.name.starts_with(kHugepagesPrefix);
  if (pages && Quantity::Parse(rule.name.substr(std::string_view(kHugepagesPrefix).size())) <= Quantity()) {
    entry["name"].FailExpecting("a page size, as in hugepages-2Mi");
  }
  if (from_requests) {
    rule.kind = ResourceRule::Kind::kFromRequests;
    if (!pages) entry["fromRequests"].Fail("is for hugepages only");
  } else if (const Value percent = entry["percent"]) {
    rule.kind = ResourceRule::Kind::kShare;
    if (percent.Number() < 0) percent.FailExpecting("a percentage that is not negative");
    rule.quantity = percent.Amount();
    rule.of = entry["of"].Required().String();
  } else {
    rule.quantity = entry["quantity"].Amount();
  }
  return rule;
}

PodSet ReadHeadroomPods(Value entry, const NodePool& pool, size_t index) {
  entry.AllowOnly({"name", "replicas", "requests", "nodeSelector"});
  // No real namespace has a dot in its name.
  PodSet set{.name = fmt::format("{}.{}", pool.name, ReadName(entry["name"], std::to_string(index))),
             .namespace_name = "stowage.headroom",
             .replicas = entry["replicas"].Int(1, 0, kMaxReplicas),
             .spec = {.requests = ReadRequests(entry["requests"].Required()),
                      .node_selector = ReadNodeSelector(entry["nodeSelector"])},
             .role = PodRole::kHeadroom};
  set.spec.node_selector[kNodePoolLabel] = pool.name;
  for (const Taint& taint : pool.taints) set.spec.tolerations.push_back({taint.key, taint.value, taint.effect});
  return set;
}

void ReadStowageFields(Value spec, PoolRecord& record) {
  NodePool& pool = record.pool;
  pool.region_policy = spec["regionPolicy"].OneOf<RegionPolicy>(
      {{"HomeFirst", RegionPolicy::kHomeFirst}, {"Cheapest", RegionPolicy::kCheapest}});
  for (const Value entry : spec["topologySpreadConstraints"].Items()) pool.spreads.push_back(ReadNodeSpread(entry));
  for (const Value entry : spec["resources"].Items()) pool.resources.push_back(ReadResourceRule(entry));
  for (const Value entry : spec["devices"].Items()) pool.devices.push_back(ReadDeviceRule(entry));
  pool.ignored_resources = spec["ignoredResources"].Strings();
  const Value headroom = spec["headroom"];
  headroom.AllowOnly({"percent", "pods"});
  pool.headroom_percent = headroom["percent"].Int(0, 0, 99);
  for (const Value entry : headroom["pods"].Items()) {
    record.headroom.push_back(ReadHeadroomPods(entry, pool, record.headroom.size()));
  }
}

void ReadReadiness(Value object, const Meta& meta, PoolRecord& record) {
  const Value ready = FindCondition(object, "Ready");
  if (!ready || ConditionHolds(object, "Ready")) return;
  if (meta.own() && ready["reason"].Verbatim() == kInvalidBudgetReason) return;
  const int generation = object["metadata"]["generation"].Int();
  if (ready["observedGeneration"].Int(generation) < generation) return;
  const std::string status = ready["status"].Verbatim();
  record.judged_anew = meta.own() || status == "Unknown";
  record.not_ready = "its Ready condition is " + text::Excerpt(status);
  for (const Value detail : {ready["reason"], ready["message"]}) {
    if (!detail.Verbatim().empty()) record.not_ready += ", " + text::Excerpt(detail.Verbatim());
  }
}

void PutPool(Value object, const Meta& meta, PoolRecord record, Objects& objects) {
  // It launches nothing more, but its nodes are still its own.
  if (meta.deleting) {
    core::StopLaunches(record.pool);
    record.pool.why_closed = "it is being deleted";
    record.pool.replicas.reset();
    record.headroom.clear();
  }
  objects.pools.Put(object, meta.name, std::move(record));
}

void ReadNodePool(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  const Value node_spec = spec["template"]["spec"];
  if (meta.own()) {
    RefuseSlips(spec);
  } else {
    RefuseStowageFields(spec);
    RefuseStowageFields(spec["disruption"], {"repair"});
  }
  const FieldCheck check = FieldCheckFor(meta);
  check(spec, {"template", "disruption", "limits", "weight", "replicas", "regionPolicy", "topologySpreadConstraints",
               "resources", "ignoredResources", "headroom", "devices"});
  check(spec["template"], {"metadata", "spec"});
  check(spec["template"]["metadata"], {"labels", "annotations"});
  for (const Value field : node_spec.Fields()) {
    // v1beta1 prints an empty `resources` here.
    if (!IsOneOf(field.key(), kStowagePoolFields) || (field.is_map() && field.Fields().empty())) continue;
    field.Fail("belongs directly under the spec of a stowage.dev/v1 pool");
  }
  check(node_spec, {"requirements", "taints", "startupTaints", "nodeClassRef", "expireAfter", "terminationGracePeriod",
                    "kubelet", "resources"});
  check(node_spec["nodeClassRef"], {"name", "kind", "group", "apiVersion"});
  PoolRecord record{.pool = {.name = meta.name,
                             .weight = spec["weight"].Int(),
                             .limits = ReadLimits(spec["limits"]),
                             .node_class = node_spec["nodeClassRef"]["name"].String(),
                             .kubelet = ReadKubelet(node_spec["kubelet"]),
                             .disruption = ReadDisruption(spec["disruption"], node_spec, check)}};
  ReadNodeTemplate(node_spec, spec["template"]["metadata"]["labels"], check, record.pool);
  if (spec["replicas"]) record.pool.replicas = spec["replicas"].Int(0, 0, 100'000);
  ReadStowageFields(spec, record);
  ReadReadiness(object, meta, record);
  const Value class_ref = node_spec["nodeClassRef"];
  record.class_group = class_ref["group"].Text(kube::GroupOf(class_ref["apiVersion"].Text()));
  record.class_kind = class_ref["kind"].Text();
  WarnOfMixedReference(class_ref, record);
  record.own = meta.own();
  PutPool(object, meta, std::move(record), objects);
}

void ReadProvisioner(Value object, const Meta& meta, Objects& objects) {
  const Value spec = object["spec"];
  RefuseStowageFields(spec);
  WarnOfUnknownFields(
      spec, {"labels", "annotations", "requirements", "taints", "startupTaints", "limits", "weight", "provider",
             "providerRef", "kubeletConfiguration", "consolidation", "ttlSecondsAfterEmpty", "ttlSecondsUntilExpired"});
  WarnOfUnknownFields(spec["limits"], {"resources"});
  WarnOfUnknownFields(spec["providerRef"], {"name", "kind", "apiVersion"});
  WarnOfUnknownFields(spec["consolidation"], {"enabled"});
  NodePool pool{.name = meta.name,
                .weight = spec["weight"].Int(),
                .limits = ReadLimits(spec["limits"]["resources"]),
                .node_class = spec["providerRef"]["name"].String(),
                .kubelet = ReadKubelet(spec["kubeletConfiguration"]),
                .disruption = {.budgets = {}}};
  ReadNodeTemplate(spec, spec["labels"], WarnOfUnknownFields, pool);
  if (spec["provider"]) spec["provider"].Warn("is not read; move it to an AWSNodeTemplate");
  // Karpenter's webhook filled these in.
  for (const auto& fallback : Labels{{kOsLabel, "linux"}, {kArchLabel, "amd64"}, {kCapacityTypeLabel, kOnDemand}}) {
    const auto mentions = [&](const Requirement& each) { return each.key == fallback.first; };
    if (!pool.labels.contains(fallback.first) && std::ranges::none_of(pool.requirements, mentions)) {
      pool.requirements.push_back({fallback.first, Operator::kIn, {fallback.second}});
    }
  }
  const auto seconds = [](Value ttl) { return ttl ? absl::Seconds(ttl.Int()) : absl::InfiniteDuration(); };
  pool.disruption.expire_after = seconds(spec["ttlSecondsUntilExpired"]);
  if (!spec["consolidation"]["enabled"].Bool()) {
    pool.disruption.consolidation = ConsolidationPolicy::kWhenEmpty;
    pool.disruption.consolidate_after = seconds(spec["ttlSecondsAfterEmpty"]);
  }
  PutPool(object, meta, {std::move(pool)}, objects);
}

void SalvagePool(Value /*object*/, const Meta& meta, Objects& objects, Fault& fault) {
  // Its nodes are still its own, and an input with no pool would get the default one.
  if (objects.pools.Find(meta.name) == nullptr) objects.pools.Set(meta.name, {{.name = meta.name}});
  fault.closes_nodes = {{kNodePoolLabel, Operator::kIn, {meta.name}}};
}

}  // namespace

std::vector<NodePool> JoinPools(const Objects& objects, Joining how, Warnings& warnings) {
  std::vector<NodePool> pools;
  for (const PoolRecord& record : objects.pools) {
    NodePool& pool = pools.emplace_back(record.pool);
    if (record.not_ready.empty() || (how.live && record.judged_anew)) continue;
    core::StopLaunches(pool);
    pool.why_closed = record.not_ready;
    warnings.Add(fmt::format("NodePool {}: launches nothing, as {}", text::Excerpt(pool.name), record.not_ready));
  }
  return pools;
}

extern const Reader kNodePoolReader = {ReadNodePool, kIn<&Objects::pools>, SalvagePool};
extern const Reader kProvisionerReader = {ReadProvisioner, kIn<&Objects::pools>, SalvagePool};

}  // namespace stowage::manifests
