// Node classes, and which of them each pool takes. What differs from cloud to cloud is read by each provider's
// descriptor.
#include "kube/kinds/names.h"
#include "kube/manifests/new_nodes.h"
#include "providers/built_in/providers.h"

namespace stowage::manifests {
namespace {

std::pair<std::string_view, const providers::NodeClassKind*> ProviderAndKindOf(const Meta& meta) {
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    for (const providers::NodeClassKind& each : kinds) {
      const bool in_group = meta.version.empty() || kube::GroupOf(each.api_version) == meta.group;
      if (each.kind == meta.kind && in_group) return {provider, &each};
    }
  }
  return {};
}

bool IsOwnKind(const providers::NodeClassKind& kind) { return kube::GroupOf(kind.api_version) == kube::kOwnGroup; }

// Karpenter's kinds for one cloud succeed one another, so they share their keys.
std::string ClassKey(std::string_view provider, const providers::NodeClassKind& kind, const std::string& name) {
  return fmt::format("{}/{}/{}", provider, kind.managed || IsOwnKind(kind) ? kind.kind : "", name);
}

std::string KeyOfClass(const Meta& meta) {
  const auto [provider, kind] = ProviderAndKindOf(meta);
  return kind != nullptr ? ClassKey(provider, *kind, meta.name) : meta.name;
}

ClassRecord ClassOf(const providers::NodeClassKind* kind, std::string_view provider, const std::string& name,
                    Value spec) {
  NodeClass node_class{.name = name, .provider = std::string(provider), .kubelet = ReadKubelet(spec["kubelet"])};
  node_class.spec_json = spec ? spec.Json() : "{}";
  for (const auto& [each, read] : providers::kEach<&providers::Descriptor::read_node_class>) {
    if (each == provider) read(kind->kind, spec, node_class);
  }
  return {std::move(node_class), kind};
}

void ReadNodeClass(Value object, const Meta& meta, Objects& objects) {
  const auto [provider, kind] = ProviderAndKindOf(meta);
  objects.TableOf<ClassRecord>().Put(object, KeyOfClass(meta), ClassOf(kind, provider, meta.name, object["spec"]));
}

void SalvageNodeClass(Value /*object*/, const Meta& meta, Objects& objects, Fault& fault) {
  fault.closes_class = KeyOfClass(meta);
  Table<ClassRecord>& table = objects.TableOf<ClassRecord>();
  if (table.Find(fault.closes_class) != nullptr) return;
  // Its pools must not take a class of another kind in its place.
  const auto [provider, kind] = ProviderAndKindOf(meta);
  table.Set(fault.closes_class, {{.name = meta.name, .provider = std::string(provider)}, kind, true});
}

NamedKind KindInReference(const PoolRecord& record, bool in_any_group) {
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    for (const providers::NodeClassKind& each : kinds) {
      const bool in_group = record.class_group.empty() || record.class_group == kube::GroupOf(each.api_version);
      // Other projects have kinds called NodeClass too.
      if (each.kind == record.class_kind && (in_group || (in_any_group && !each.managed))) return {provider, &each};
    }
  }
  return {};
}

bool WantsOwnKind(const PoolRecord& record, const NamedKind& named) {
  return named.kind != nullptr ? IsOwnKind(*named.kind) : record.class_group == kube::kOwnGroup;
}

using TakenClasses = std::vector<const ClassRecord*>;

// One for each cloud that has any of this name: where it has two, ours or Karpenter's as `own` says.
TakenClasses OneForEachCloud(const std::string& name, bool own, const std::vector<ClassRecord>& classes) {
  TakenClasses taken;
  for (const ClassRecord& each : classes) {
    if (each.node_class.name != name || each.kind->managed) continue;
    const auto twin = std::ranges::find_if(
        taken, [&](const ClassRecord* other) { return other->node_class.provider == each.node_class.provider; });
    if (twin == taken.end()) {
      taken.push_back(&each);
    } else if (IsOwnKind(*each.kind) == own) {
      *twin = &each;
    }
  }
  return taken;
}

// None if the kind that it names is missing, and its twin would stand in for it or it is ours.
TakenClasses ClassesTakenBy(const PoolRecord& record, const std::vector<ClassRecord>& classes) {
  const NamedKind named = KindInReference(record, true);
  const bool own = WantsOwnKind(record, named);
  TakenClasses taken = OneForEachCloud(record.pool.node_class, own, classes);
  if (named.kind == nullptr || named.kind->managed) return taken;
  const auto its =
      std::ranges::find_if(taken, [&](const ClassRecord* each) { return each->node_class.provider == named.provider; });
  const bool missing = its == taken.end() ? own : IsOwnKind(*(*its)->kind) != own;
  return missing ? TakenClasses() : taken;
}

bool AreAlike(const TakenClasses& a, const TakenClasses& b) {
  return std::is_permutation(a.begin(), a.end(), b.begin(), b.end(), [](const ClassRecord* x, const ClassRecord* y) {
    return x->node_class == y->node_class && x->unreadable == y->unreadable;
  });
}

void ListClasses(const TakenClasses& taken, const std::string& name, Problem& problem) {
  for (const ClassRecord* each : taken) {
    if (!each->unreadable) problem.node_classes.emplace_back(each->node_class).name = name;
  }
}

struct ClassChoice {
  NodePool* pool;
  TakenClasses taken;
  bool own;
  std::string kind;  // or the group, if it names no kind

  // The first keeps the plain name. Machines carry that name, so it stays with the class that a migration starts from.
  auto Rank() const { return std::tuple(taken.empty(), own, std::string_view(kind)); }
};

}  // namespace

NamedKind KindNamedBy(const PoolRecord& record, const std::vector<ClassRecord>& classes) {
  if (!record.class_kind.empty()) return KindInReference(record, true);
  if (const TakenClasses taken = ClassesTakenBy(record, classes); !taken.empty())
    return {taken.front()->node_class.provider, taken.front()->kind};
  for (const ClassRecord& each : classes) {
    if (each.node_class.name == record.pool.node_class) return {each.node_class.provider, each.kind};
  }
  return {};
}

void WarnOfMixedReference(Value reference, const PoolRecord& record) {
  const NamedKind named = KindInReference(record, true);
  if (named.kind == nullptr || KindInReference(record, false).kind != nullptr) return;
  if (!IsOwnKind(*named.kind) && record.class_group != kube::kOwnGroup) return;
  reference.Warn(fmt::format("names the kind {}, whose group is {}; the kind holds", named.kind->kind,
                             kube::GroupOf(named.kind->api_version)));
}

ClassUses JoinNodeClasses(const Objects& objects, bool live, Problem& problem) {
  const std::vector<ClassRecord> classes = objects.All<ClassRecord>();
  ClassUses uses;
  std::map<std::string, std::vector<ClassChoice>> choices;  // by the name that the pools give
  for (NodePool& pool : problem.pools) {
    const PoolRecord* record = objects.pools.Find(pool.name);
    if (record == nullptr || pool.node_class.empty()) continue;
    const NamedKind named = KindInReference(*record, true);
    // A managed class joins when a pool's labels are implied.
    if (!live && named.kind != nullptr && named.kind->managed) continue;
    const ClassChoice& choice = choices[pool.node_class].emplace_back(
        ClassChoice{&pool, ClassesTakenBy(*record, classes), WantsOwnKind(*record, named),
                    record->class_kind.empty() ? record->class_group : record->class_kind});
    for (const ClassRecord* each : choice.taken)
      uses.emplace(pool.name, ClassKey(each->node_class.provider, *each->kind, each->node_class.name));
  }
  std::set<std::string_view> listed;
  for (const ClassRecord& each : classes) {
    const std::string& name = each.node_class.name;
    if (!listed.insert(name).second) continue;
    std::vector<ClassChoice>& rivals = choices[name];
    if (rivals.empty()) ListClasses(OneForEachCloud(name, false, classes), name, problem);
    std::ranges::stable_sort(rivals, {}, &ClassChoice::Rank);
    for (auto choice = rivals.begin(); choice != rivals.end(); ++choice) {
      const auto alike = std::find_if(rivals.begin(), choice,
                                      [&](const ClassChoice& other) { return AreAlike(other.taken, choice->taken); });
      std::string& its = choice->pool->node_class;
      if (alike != choice) {
        its = alike->pool->node_class;
        continue;
      }
      if (choice != rivals.begin()) its.append(1, kClassKindMark).append(choice->kind);
      ListClasses(choice->taken, its, problem);
    }
  }
  return uses;
}

ClassRecord BlankClass(const providers::NodeClassKind& kind, std::string_view provider, const std::string& name) {
  ClassRecord blank;
  document::Parse(name, "{}", [&](Value spec) { blank = ClassOf(&kind, provider, name, spec); }).IgnoreError();
  return blank;
}

extern const Reader kNodeClassReader = {ReadNodeClass, kIn<&Objects::TableOf<ClassRecord>, KeyOfClass>,
                                        SalvageNodeClass};

}  // namespace stowage::manifests
