// The parts of an AKSNodeClass that change what a node can hold, and the labels that AKS gives a node.
#include "providers/azure/allocatable.h"
#include "providers/azure/descriptor/descriptor.h"
#include "providers/descriptor/pool.h"

namespace stowage::azure {
namespace {

constexpr char kPlacementScopeLabel[] = "karpenter.azure.com/placement-scope";

std::string AksKey(std::string_view name) { return std::string(kAksPrefix).append(name); }

// One of the pool's own if there is one, as pools may differ in their subnets.
const Node* FindAksNode(const Problem& problem, const NodePool& pool) {
  const Node* found = nullptr;
  for (const Node& node : problem.nodes) {
    if (!node.labels.contains(kAksClusterLabel)) continue;
    const std::string* its_pool = FindLabel(node.labels, kNodePoolLabel);
    if (its_pool != nullptr && *its_pool == pool.name) return &node;
    if (found == nullptr) found = &node;
  }
  return found;
}

// AKS's own daemon sets select on these, and only a running node tells their values.
void ImplyClusterLabels(const Node* running, NodePool& pool) {
  if (running == nullptr) return pool.implied_labels.push_back({kAksClusterLabel, "unknown"});
  for (const char* name : {"cluster", "azure-cni-overlay", "ebpf-dataplane", "kubelet-identity-client-id",
                           "network-policy", "network-stateless-cni", "nodenetwork-vnetguid", "podnetwork-type"}) {
    if (const std::string* value = FindLabel(running->labels, AksKey(name)))
      pool.implied_labels.push_back({AksKey(name), *value});
  }
}

void ImplyAksLabels(const providers::PoolContext& context, NodePool& pool) {
  std::vector<ImpliedLabel>& implied = pool.implied_labels;
  const std::string family = context.class_spec["imageFamily"].String("Ubuntu");
  implied.push_back({AksKey("os-sku"), family.starts_with("Ubuntu") ? "Ubuntu" : family});
  if (context.class_spec["fipsMode"].Text() == "FIPS") implied.push_back({AksKey("fips_enabled"), "true"});
  implied.push_back({AksKey("role"), "agent"});
  implied.push_back({AksKey("mode"), "user"});
  // The mode is chosen at launch, so it must be among the labels that the launch is given.
  if (providers::Rejects(pool, AksKey("mode"), "user") && !providers::Rejects(pool, AksKey("mode"), "system"))
    pool.labels.try_emplace(AksKey("mode"), "system");
  for (const char* name : {"sku-cpu", "sku-memory"})
    implied.push_back({.key = AksKey(name), .source = std::string("karpenter.azure.com/") + name});
  implied.push_back({.key = kDiskZoneLabel, .source = kZoneLabel, .translations = {{kNoZone, ""}}});

  // AKS marks only spot nodes. Karpenter marks the others too, and says whether a node has a zone.
  const Labels spot = {{kSpot, "spot"}};
  if (context.own_pool) return implied.push_back({kScaleSetPriorityLabel, std::nullopt, kCapacityTypeLabel, spot});
  implied.push_back({kScaleSetPriorityLabel, "regular", kCapacityTypeLabel, spot});
  implied.push_back({AksKey("priority"), "regular", kCapacityTypeLabel, spot});
  implied.push_back({kPlacementScopeLabel, "zonal", kZoneLabel, {{kNoZone, "regional"}}});
}

// A live provider asks AKS instead. Only an overlay shows on a node's labels.
void ImplyMaxPods(const Node& running, const providers::PoolContext& context, NodePool& pool) {
  const std::string* network = FindLabel(running.labels, AksKey("podnetwork-type"));
  const bool stated =
      pool.kubelet.max_pods || context.class_spec["maxPods"] || context.class_spec["kubelet"]["maxPods"];
  if (!stated && network != nullptr && *network == "overlay") pool.kubelet.max_pods = kOverlayMaxPods;
}

bool NeedsNoZone(const Requirement& each) {
  if (each.op != Operator::kIn || each.values.size() != 1) return false;
  const std::string& value = each.values.front();
  return (each.key == kZoneLabel && value == kNoZone) || (each.key == kDiskZoneLabel && value.empty()) ||
         (each.key == kPlacementScopeLabel && value == "regional");
}

bool AwaitsNodeWithNoZone(const PodSet& set) {
  const auto in_every_term = [](const NodeAffinity& terms) {
    return !terms.empty() &&
           std::ranges::all_of(terms, [](const Requirements& term) { return std::ranges::any_of(term, NeedsNoZone); });
  };
  const auto selects = [](const auto& label) { return NeedsNoZone({label.first, Operator::kIn, {label.second}}); };
  const auto binds = [&](const Volume& volume) { return in_every_term(volume.node_affinity); };
  return (std::ranges::any_of(set.spec.node_selector, selects) || in_every_term(set.spec.node_affinity) ||
          std::ranges::any_of(set.spec.volumes, binds)) &&
         set.PendingCount() > 0;
}

}  // namespace

void ReadClassManifest(std::string_view /*kind*/, document::Value spec, NodeClass& node_class) {
  node_class.os = spec["imageFamily"].Text().starts_with("Windows") ? "windows" : "linux";
  if (spec["maxPods"]) node_class.kubelet.max_pods = spec["maxPods"].Int(0, 1);
  if (spec["osDiskSizeGB"]) node_class.disk_size = DiskCapacity(spec["osDiskSizeGB"].Int(0, 1));
  node_class.requirements = {{"karpenter.azure.com/sku-cpu", Operator::kGte, {std::to_string(kLeastAksCpus)}},
                             {"karpenter.azure.com/sku-memory", Operator::kGte, {std::to_string(kLeastAksMemoryMib)}}};
}

void CompletePool(const providers::PoolContext& context, NodePool& pool) {
  if (const std::string_view family = context.class_spec["imageFamily"].Text(); family.starts_with("Windows"))
    providers::ImplyWindowsBuild(family.substr(std::size("Windows") - 1), pool);
  if (context.has_class_of_another_cloud) return;

  // The controller also launches plain VMs from an AKSNodeClass, so there only a running node shows that this is AKS.
  const Node* running = FindAksNode(context.problem, pool);
  const bool looks_like_aks = !context.class_kind.empty() || !providers::KeyNamedUnder(kAksPrefix, pool).empty();
  if (running != nullptr || (looks_like_aks && !context.launched_here)) {
    ImplyClusterLabels(running, pool);
    ImplyAksLabels(context, pool);
  }
  if (running != nullptr && !context.own_pool && !context.class_kind.empty()) ImplyMaxPods(*running, context, pool);
  const bool names_scope =
      std::ranges::any_of(pool.requirements, [](const Requirement& each) { return each.key == kPlacementScopeLabel; });
  const bool awaited = std::ranges::any_of(context.problem.pods, AwaitsNodeWithNoZone);
  if (names_scope || awaited) pool.opt_ins[kZoneLabel] = kNoZone;
  // The disk driver gives a plain VM this label too.
  if (awaited && std::ranges::count(pool.implied_labels, kDiskZoneLabel, &ImpliedLabel::key) == 0)
    pool.implied_labels.push_back({.key = kDiskZoneLabel, .source = kZoneLabel, .translations = {{kNoZone, ""}}});
}

}  // namespace stowage::azure
