// What is kept of each object once its text is gone, and what a kind's reader is.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <typeindex>
#include <unordered_map>

#include "kube/manifests/pod_template.h"
#include "stowage/manifests.h"

namespace stowage::manifests {

inline constexpr char kDuplicateWarning[] = "is a duplicate, and replaces the earlier one";
// On a Node or a PersistentVolume.
inline constexpr char kDiscardVolumesAnnotation[] = "stowage.dev/discard-local-volumes";

// Records by "namespace/name", in the order in which they first came, until one is erased.
template <typename Record>
class Table {
 public:
  Table() = default;
  Table(Table&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque's may throw
  Table& operator=(Table&&) noexcept = default;

  // Keeps the record, unless its object had a fault.
  void Put(Value object, std::string key, Record record) {
    if (!object.failed() && !Set(std::move(key), std::move(record))) object.Warn(kDuplicateWarning);
  }
  // Returns whether the key is new.
  bool Set(std::string key, Record record) {
    const auto [at, added] = positions_.try_emplace(std::move(key), records_.size());
    if (added) {
      records_.push_back(std::move(record));
      entries_.push_back(&*at);
    } else {
      records_[at->second] = std::move(record);
    }
    return added;
  }
  void Erase(const std::string& key) {
    const auto found = positions_.find(key);
    if (found == positions_.end()) return;
    const size_t gap = found->second;
    std::swap(records_[gap], records_.back());
    entries_[gap] = entries_.back();
    entries_[gap]->second = gap;
    records_.pop_back();
    entries_.pop_back();
    positions_.erase(found);
  }
  const Record* Find(const std::string& key) const {
    const auto found = positions_.find(key);
    return found == positions_.end() ? nullptr : &records_[found->second];
  }
  bool empty() const { return records_.empty(); }
  size_t size() const { return records_.size(); }
  auto begin() const { return records_.begin(); }
  auto end() const { return records_.end(); }
  auto begin() { return records_.begin(); }
  auto end() { return records_.end(); }

 private:
  std::deque<Record> records_;
  std::unordered_map<std::string, size_t> positions_;
  std::vector<std::pair<const std::string, size_t>*> entries_;  // of positions_, one for each record
};

struct PodRecord {
  Pod pod;
  size_t shape = 0;  // in Objects::shapes
  bool finished = false;
  absl::Time protected_until;
  absl::Time started;
  bool unreadable = false;
  std::string bound_for;                        // a pending pod's nominated node, or a pending daemon pod's own
  bool preempted = false;                       // the scheduler has chosen it to make room
  absl::Time gone_by = absl::InfiniteFuture();  // if it is terminating or preempted
  bool queued = false;  // it is pending, and another scheduler has yet to find that no node has room
};

struct Workload {
  PodTemplate pod;  // its owner is this workload
  Owner owner;
  LabelSelector selector;
  int replicas = 0;
  int first_ordinal = 0;
  std::vector<std::pair<std::string, Claim>> claim_templates;
  Labels stand_ins;            // see ReadPodTemplate
  Pod replica;                 // what each new pod is like, but for its name
  std::optional<Group> group;  // of all its pods, listed ones too
  bool finished = false;       // it is a Job that has ended
  bool scalable = false;       // by an autoscaler
  Group gang;                  // that its scheduler will make of its pods, which then name it themselves
};

struct DaemonSetRecord {
  PodTemplate pod;
  std::string generation;  // of its template, as its pods are labelled
};

struct PodGroupRecord {
  Group group;
  std::vector<std::string> unsupported;
};

struct CapacityBuffer {
  std::string name;
  std::string namespace_name;
  Owner source;  // a workload or a PodTemplate
  std::optional<int> replicas;
  std::optional<int> percentage;
  Resources limits;
};

struct NamespaceRecord {
  std::string name;
  std::string uid;
  Labels labels;
};

struct PriorityClass {
  int32_t value = 0;
  bool global_default = false;
};

struct RuntimeClass {
  Resources overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

struct LimitRange {
  std::string namespace_name;
  Resources default_requests;
};

struct PersistentVolume {
  std::string name;
  std::string driver;
  NodeAffinity node_affinity;
  bool host_directory = false;  // its source is `local` or `hostPath`
  bool claimed = false;         // by its own account
  bool discardable = false;
  bool unreadable = false;
  bool may_be_anywhere = false;  // its node affinity cannot be read either
  // What a claim is matched against.
  bool available = false;
  std::string reserved_for;  // "namespace/name" of a claim
  std::string storage_class;
  Quantity capacity;
  std::vector<std::string> access_modes;
  bool block = false;
  Labels labels;
};

inline constexpr char kNoProvisioner[] = "kubernetes.io/no-provisioner";

struct StorageClass {
  std::string name;
  std::string driver;
  NodeAffinity allowed_topologies;
  bool waits_for_pod = false;
  bool is_default = false;
  absl::Time created;
};

struct NodeRecord {
  Node node;  // in the state that the Node alone shows
  bool not_ready = false;
  bool unreachable = false;
  bool discards_volumes = false;
  bool unreadable = false;
};

struct NodeClaim {
  Node node;  // as it will be once it registers
  std::string node_name;
  std::vector<Taint> startup_taints;
  bool initialized = false;
  bool unreadable = false;
};

struct PoolRecord {
  NodePool pool;
  std::vector<PodSet> headroom;
  std::string not_ready;     // what its Ready condition says, unless that holds or is out of date
  bool judged_anew = false;  // a running Stowage does not heed the condition: it is its own, or says nothing yet
  std::string class_group;   // of its nodeClassRef, which may leave these out
  std::string class_kind;
  bool own = false;
};

struct SettingsRecord {
  std::string name;
  std::string home_region;
  Settings settings;
  std::vector<std::pair<int Policy::*, int>> policy_numbers;
  std::vector<std::pair<bool Policy::*, bool>> policy_flags;
  bool unreadable = false;
};

// Each pool's name, with the key of each class that it takes.
using ClassUses = std::set<std::pair<std::string, std::string>>;

// An object that is set aside.
struct Fault {
  ManifestFault report;
  // It closes the pools whose nodes could match this, and those that take the class with this key.
  std::optional<Requirements> closes_nodes;
  std::string closes_class;
  bool pauses = false;
  bool may_hide_pool = false;
  bool may_hide_class = false;
};

struct Objects {
  // Pods that are written alike share one, which keeps a large dump small.
  std::deque<PodTemplate> shapes;
  std::unordered_multimap<size_t, size_t> shapes_by_hash;
  Table<PodRecord> pods;
  Table<Workload> workloads;  // by WorkloadKey
  Table<DaemonSetRecord> daemon_sets;
  Table<PodGroupRecord> pod_groups;  // by "api group/namespace/name"
  Table<CapacityBuffer> buffers;
  Table<NamespaceRecord> namespaces;
  Table<PriorityClass> priority_classes;
  Table<RuntimeClass> runtime_classes;
  Table<LimitRange> limit_ranges;
  Table<Claim> claims;
  Table<PersistentVolume> volumes;
  Table<StorageClass> storage_classes;
  Table<Resources> attach_limits;  // by node
  Table<NodeRecord> nodes;
  Table<NodeClaim> node_claims;
  Table<PoolRecord> pools;
  Table<SettingsRecord> settings;
  std::map<std::string, Fault> faults;  // by "kind/group/key", or "/name" for a text

  // Records that only their reader's file uses need no member here. There is one such table for each type.
  std::unordered_map<std::type_index, std::shared_ptr<void>> other_tables;
  template <typename Record>
  Table<Record>& TableOf() {
    std::shared_ptr<void>& table = other_tables[typeid(Record)];
    if (table == nullptr) table = std::make_shared<Table<Record>>();
    return *static_cast<Table<Record>*>(table.get());
  }
  template <typename Record>
  const Table<Record>& Records() const {
    static const auto* const none = new Table<Record>();  // never destroyed, as other threads may outlast main
    const auto found = other_tables.find(typeid(Record));
    return found == other_tables.end() ? *none : *static_cast<const Table<Record>*>(found->second.get());
  }
  template <typename Record>
  const Record* Find(const std::string& key) const {
    return Records<Record>().Find(key);
  }
  template <typename Record>
  std::vector<Record> All() const {
    return {Records<Record>().begin(), Records<Record>().end()};
  }
};

inline std::string WorkloadKey(const std::string& namespace_name, const Owner& workload) {
  return workload.kind + '/' + namespace_name + '/' + workload.name;
}

// Frees the shapes that replaced and removed pods have left behind, once there are enough of them.
void DropUnusedShapes(Objects& objects);

// Where the objects of a kind are kept.
struct Shelf {
  void (*forget)(const Meta& meta, Objects& objects);
  void (*recall)(const Meta& meta, Objects& before, Objects& objects);
};

// kIn<&Objects::pods>, or kIn<&Objects::TableOf<Quota>>.
template <auto kTable, auto kKeyOf = &Meta::Key>
inline constexpr Shelf kIn = {
    [](const Meta& meta, Objects& objects) { std::invoke(kTable, objects).Erase(std::invoke(kKeyOf, meta)); },
    [](const Meta& meta, Objects& before, Objects& objects) {
      const std::string key = std::invoke(kKeyOf, meta);
      const auto* last = std::invoke(kTable, before).Find(key);
      auto& table = std::invoke(kTable, objects);
      if (last != nullptr && table.Find(key) == nullptr) table.Set(key, *last);
    }};

// What a row of kube/kinds names. Each ends the file that reads its kind, and is `extern` so that the table links.
struct Reader {
  void (*read)(Value object, const Meta& meta, Objects& objects);
  Shelf shelf;
  // Called once `read` has failed. It keeps what is safe to assume of the object, and says in `fault` what else is
  // closed. With none, the last good version stands.
  void (*salvage)(Value object, const Meta& meta, Objects& objects, Fault& fault) = nullptr;
  // Adds all its records to a problem that has its nodes, pools, settings and pods.
  void (*join)(const Objects& objects, Problem& problem) = nullptr;
};

}  // namespace stowage::manifests
