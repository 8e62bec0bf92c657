// The labels that a pool's nodes get from their class and their cloud.
#include "kube/manifests/new_nodes.h"
#include "providers/built_in/providers.h"
#include "providers/descriptor/pool.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

constexpr size_t kLongestLabelValue = 63;

// Classes are found by name and provider, so one that only its cloud runs needs a name apart from the provider's other
// kinds. Where the input lacks it, it has its cloud's defaults.
void NameManagedClass(const NamedKind& named, const std::vector<ClassRecord>& classes, NodePool& pool,
                      std::vector<NodeClass>& listed) {
  ClassRecord its = BlankClass(*named.kind, named.provider, pool.node_class);
  bool clashes = false;
  for (const ClassRecord& each : classes) {
    if (each.node_class.name != pool.node_class) continue;
    if (each.kind == named.kind) its = each;
    clashes = clashes || each.kind != named.kind;
  }
  if (clashes) its.node_class.name = pool.node_class += "." + std::string(kube::GroupOf(named.kind->api_version));
  if (std::ranges::count(listed, its.node_class) == 0) listed.push_back(std::move(its.node_class));
}

void ImplyClassLabel(const PoolRecord& record, const NamedKind& named, bool launched_here, NodePool& pool) {
  std::string key;
  if (named.kind != nullptr) {
    key = named.kind->label;
  } else if (!launched_here && !record.class_group.empty() && !record.class_kind.empty()) {
    key = record.class_group + '/' + text::Lower(record.class_kind);
  }
  const std::string& name = record.pool.node_class;
  if (!key.empty() && !name.empty() && name.size() <= kLongestLabelValue) pool.implied_labels.push_back({key, name});
}

void AskEachCloud(const PoolRecord& record, const NamedKind& named, bool launched_here, const Problem& problem,
                  NodePool& pool, std::vector<std::string>& warnings) {
  for (const auto& cloud : providers::kEach<&providers::Descriptor::complete_pool>) {
    if (cloud.second == nullptr) continue;
    std::string spec = "{}";
    bool foreign = named.kind != nullptr && named.provider != cloud.first;
    for (const NodeClass& each : problem.node_classes) {
      if (each.name != pool.node_class) continue;
      if (each.provider == cloud.first && !each.spec_json.empty()) spec = each.spec_json;
      foreign = foreign || each.provider != cloud.first;
    }
    // The class's own reader has reported what is malformed.
    document::Parse(pool.node_class, std::move(spec), [&](Value root) {
      cloud.second({.problem = problem,
                    .class_kind = named.provider == cloud.first ? named.kind->kind : "",
                    .class_spec = root,
                    .has_class_of_another_cloud = foreign,
                    .own_pool = record.own,
                    .launched_here = launched_here,
                    .warnings = warnings},
                   pool);
    }).IgnoreError();
  }
}

// A managed node group's label looks as if it chose between spot and on-demand.
void WarnOfCapacityLabels(const NodePool& pool, std::vector<std::string>& warnings) {
  const auto is_named = [&](std::string_view key) {
    return pool.labels.contains(key) || std::ranges::count(pool.requirements, key, &Requirement::key) > 0;
  };
  if (is_named(kCapacityTypeLabel)) return;
  for (const std::string_view key : CapacityLabelKeys()) {
    if (!is_named(key) || std::ranges::count(pool.implied_labels, key, &ImpliedLabel::key) > 0) continue;
    warnings.push_back(
        fmt::format("{} does not choose between spot and on-demand, so the pool may buy either; require {}", key,
                    kCapacityTypeLabel));
  }
}

}  // namespace

void ImplyLabels(const Objects& objects, bool live, Problem& problem, Warnings& warnings) {
  const std::vector<ClassRecord> classes = objects.All<ClassRecord>();
  const PoolRecord of_default_pool;
  for (NodePool& pool : problem.pools) {
    const PoolRecord* record = objects.pools.Find(pool.name);
    if (record == nullptr) record = &of_default_pool;
    const NamedKind named = KindNamedBy(*record, classes);
    const bool launched_here = live && record->own;
    ImplyClassLabel(*record, named, launched_here, pool);
    if (!live && named.kind != nullptr && named.kind->managed && !pool.node_class.empty())
      NameManagedClass(named, classes, pool, problem.node_classes);
    std::vector<std::string> remarks;
    AskEachCloud(*record, named, launched_here, problem, pool, remarks);
    WarnOfCapacityLabels(pool, remarks);
    for (const std::string& remark : remarks)
      warnings.Add(fmt::format("NodePool {}: {}", text::Excerpt(pool.name), remark));
  }
}

}  // namespace stowage::manifests
