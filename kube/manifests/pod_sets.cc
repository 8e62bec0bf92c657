// Gathers listed pods, workloads' missing replicas and headroom into PodSets, with no pod name given twice.
#include <unordered_set>

#include "kube/manifests/autoscalers.h"
#include "kube/manifests/census.h"
#include "kube/manifests/families.h"
#include "kube/manifests/free_volumes.h"
#include "kube/manifests/join.h"
#include "kube/manifests/preemption.h"
#include "kube/manifests/workloads.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

// Whether a listed pod looks made from this template, though webhooks may have added to it.
bool IsSameRevision(const Workload& workload, const PodTemplate& listed) {
  const auto has_label = [&](const auto& label) {
    const std::string* value = FindLabel(listed.spec.labels, label.first);
    return value != nullptr && (*value == label.second || workload.stand_ins.contains(label.first));
  };
  const PodTemplate& pod = workload.pod;
  return std::ranges::all_of(pod.spec.labels, has_label) && HasContainersOf(pod, listed);
}

int64_t BufferSize(const CapacityBuffer& buffer, int scale, const Resources& requests) {
  std::optional<int64_t> size = buffer.replicas;
  if (buffer.percentage) size = std::max(size.value_or(0), (int64_t{scale} * *buffer.percentage + 99) / 100);
  for (const auto& [name, limit] : buffer.limits) {
    if (requests.Get(name) == Quantity()) continue;
    const int64_t fit = limit.millis() / requests.Get(name).millis();
    size = std::min(size.value_or(fit), fit);
  }
  return size.value_or(0);
}

class PodJoiner {
 public:
  PodJoiner(const Objects& objects, const std::vector<Composite>& composites, Joining how, Problem& problem,
            Warnings& warnings, std::vector<Fault>& clashes)
      : objects_(objects),
        how_(how),
        problem_(problem),
        warnings_(warnings),
        clashes_(clashes),
        admission_(objects, how.live, warnings),
        census_(objects),
        scales_(objects, composites, how.autoscalers_at_maximum, warnings),
        families_(objects, composites, census_, scales_, warnings, clashes),
        free_volumes_(objects, problem.nodes),
        preemptions_(how) {}

  void Join() {
    problem_.pods.reserve(objects_.shapes.size() + objects_.workloads.size());
    AddListedPods();
    // A StatefulSet's pods really have these names, so it keeps them in a clash.
    for (const Workload& workload : objects_.workloads) {
      const Owner& self = workload.pod.owner;
      if (self.kind == "StatefulSet" && !families_.SpeaksFor(workload))
        stems_.insert(workload.pod.namespace_name + '/' + self.name);
    }
    // All are counted before any is made, so that too many are refused at once.
    std::vector<Shortfall> shortfalls;
    const auto want = [&](const Workload& workload, const std::vector<size_t>& shapes) {
      const Shortfall shortfall = ShortfallOf(workload, shapes);
      if (shortfall.missing > 0 && Count(shortfall.missing, workload.pod.namespace_name, workload.pod.owner)) {
        shortfalls.push_back(shortfall);
      }
    };
    for (const Workload& workload : objects_.workloads) {
      if (how_.live) break;
      if (!census_.IsSpokenFor(workload) && !families_.SpeaksFor(workload)) want(workload, ShapesOf(workload));
    }
    for (const PartCopy& copy : families_.copies()) {
      if (!copy.has_child) want(copy.workload, copy.shapes);
    }
    for (const CapacityBuffer& buffer : objects_.buffers) WantBuffer(buffer);
    for (const PoolRecord& pool : objects_.pools) {
      for (const PodSet& set : pool.headroom) WantHeadroom(set, set.replicas);
    }
    if (!clashes_.empty()) shortfalls.clear();
    for (const Shortfall& shortfall : shortfalls) AddReplicas(shortfall);
    for (PodSet& set : headroom_) AddHeadroom(std::move(set));
    // In a live cluster they still run, and a drain must see them.
    if (!how_.live) preemptions_.RemoveVictims(problem_);
  }

 private:
  struct Shortfall {
    const Workload* workload;
    int missing = 0;
    const PodTemplate* revision = nullptr;  // of listed pods that the new ones will be like
  };

  // The index of the set for this owner and spec; `name` serves if it is new.
  size_t SetFor(const std::string& namespace_name, const Owner& owner, const std::string& name, PodSpec spec) {
    std::vector<size_t>& alike = sets_[fmt::format("{}/{}", WorkloadKey(namespace_name, owner), Hash(spec))];
    for (const size_t index : alike) {
      if (problem_.pods[index].spec == spec) return index;
    }
    alike.push_back(problem_.pods.size());
    problem_.pods.push_back(
        {.name = name, .namespace_name = namespace_name, .spec = std::move(spec), .role = owner.role()});
    return alike.back();
  }

  bool IsScaledAway(const Pod& pod, const PodTemplate& shape) const {
    const Workload* owner = objects_.workloads.Find(WorkloadKey(shape.namespace_name, shape.owner));
    if (owner == nullptr) return false;
    const int64_t first = owner->first_ordinal;
    const int64_t ordinal = internal::ParseInteger(pod.name.substr(pod.name.rfind('-') + 1)).value_or(first);
    return ordinal < first || ordinal >= first + scales_.ReplicasOf(*owner);
  }

  // It is made on first use, once the running pods are in the problem, as few inputs need it.
  NodeRooms& rooms() { return rooms_ ? *rooms_ : rooms_.emplace(problem_); }

  PodSpec Admit(const PodTemplate& pod, const std::vector<ClaimUse>& more_claims = {},
                const VolumeChoices& chosen = {}) const {
    PodSpec spec = admission_.Admit(pod, more_claims, chosen);
    if (const PartCopy* copy = families_.CopyOf(pod)) copy->Enrol(spec);
    return spec;
  }

  // The owner that the pod's missing siblings have.
  Owner OwnerOf(const PodTemplate& shape) const {
    const PartCopy* copy = families_.CopyOf(shape);
    return copy == nullptr || copy->has_child ? census_.TopOwner(shape) : copy->workload.pod.owner;
  }

  // Less those that it selects but a composite has made, as a Rollout does from a Deployment's template.
  std::vector<size_t> ShapesOf(const Workload& workload) const {
    std::vector<size_t> shapes = census_.ShapesOf(workload);
    std::erase_if(shapes, [&](size_t shape) {
      const PartCopy* copy = families_.CopyOf(objects_.shapes[shape]);
      return copy != nullptr && !copy->has_child;
    });
    return shapes;
  }

  std::string SetNameOf(const PodRecord& record) const {
    const Owner owner = OwnerOf(objects_.shapes[record.shape]);
    return owner.name.empty() ? record.pod.name : owner.name;
  }

  size_t SetFor(const PodRecord& record, PodSpec spec) {
    const PodTemplate& shape = objects_.shapes[record.shape];
    return SetFor(shape.namespace_name, OwnerOf(shape), SetNameOf(record), std::move(spec));
  }

  void AddListed(const PodRecord& record, size_t set) {
    const PodTemplate& shape = objects_.shapes[record.shape];
    Pod& pod = problem_.pods[set].pods.emplace_back(record.pod);
    pod.do_not_disrupt = record.protected_until > how_.now;
    pod.returns = pod.terminating && shape.owner.kind == "StatefulSet" && !IsScaledAway(pod, shape);
    const PartCopy* copy = families_.CopyOf(shape);
    if (copy != nullptr && !pod.runs_to_completion) pod.runs_to_completion = copy->workload.replica.runs_to_completion;
  }

  void AddListedPods() {
    std::unordered_set<std::string_view> nodes;
    for (const Node& node : problem_.nodes) nodes.insert(node.name);
    std::vector<std::optional<size_t>> set_of_shape(objects_.shapes.size());
    // What becomes of these depends on the room that the others leave.
    std::vector<const PodRecord*> daemons;
    std::vector<const PodRecord*> spoken_for;
    int without_node = 0;
    for (const PodRecord& record : objects_.pods) {
      if (record.finished) continue;
      const PodTemplate& shape = objects_.shapes[record.shape];
      if (record.pod.node.empty()) {
        if (shape.gated || record.pod.terminating) continue;
        if (shape.owner.role() == PodRole::kDaemon) {
          if (nodes.contains(record.bound_for)) daemons.push_back(&record);
          continue;
        }
        if (record.queued && how_.live) continue;
        if (record.queued) problem_.planning_only.push_back(shape.namespace_name + '/' + record.pod.name);
        if (nodes.contains(record.bound_for) || free_volumes_.MayServe(shape)) {
          spoken_for.push_back(&record);
          continue;
        }
      } else if (!nodes.contains(record.pod.node)) {
        ++without_node;
        continue;
      }
      std::optional<size_t>& set = set_of_shape[record.shape];
      if (!set) set = SetFor(record, Admit(shape));
      AddListed(record, *set);
      if (!record.pod.node.empty()) preemptions_.Note(record, *set, problem_.pods[*set].spec.priority);
    }
    for (const PodRecord* record : daemons) AddPendingDaemon(*record);
    for (const PodRecord* record : spoken_for) AddSpokenFor(*record);
    if (without_node > 0) {
      warnings_.Add(
          fmt::format("pods that run on nodes that are not in the input are left out ({} of them)", without_node));
    }
  }

  // It counts as running on its node, unless it could never start there.
  void AddPendingDaemon(const PodRecord& record) {
    const PodTemplate& shape = objects_.shapes[record.shape];
    PodSpec spec = admission_.Admit(shape);
    const size_t node = *rooms().Find(record.bound_for);
    if (!rooms().Accepts(node, spec) || !rooms().Fits(node, spec, spec.priority)) return;
    rooms().Add(node, shape.namespace_name + '/' + shape.owner.name, spec);
    problem_.pods[SetFor(record, std::move(spec))].pods.push_back(
        {.name = record.pod.name, .node = record.bound_for, .ready = false, .started = false});
  }

  // A pending pod that has been nominated to a node, or may take a free volume.
  void AddSpokenFor(const PodRecord& record) {
    const PodTemplate& shape = objects_.shapes[record.shape];
    const std::string workload = shape.namespace_name + '/' + SetNameOf(record);
    PodSpec spec = Admit(shape);
    if (free_volumes_.MayServe(shape)) {
      spec = Admit(shape, {}, free_volumes_.Choose(shape, {}, workload, spec, rooms()));
    }
    if (preemptions_.IsMakingRoom(record.bound_for) && preemptions_.Grant(record.bound_for, workload, spec, rooms())) {
      if (how_.live) return;
      // A preference, as the scheduler too looks elsewhere if a rule has come in the way. It replaces the pod's own.
      spec.node_preferences = {{100, {{kNodeNameField, Operator::kIn, {record.bound_for}}}}};
      for (auto* terms : {&spec.affinity, &spec.anti_affinity}) {
        std::erase_if(*terms, [](const PodAffinityTerm& each) { return each.weight > 0; });
      }
      std::erase_if(spec.spreads, [](const PodSpread& each) { return !each.required; });
    }
    AddListed(record, SetFor(record, std::move(spec)));
  }

  // What the names of new pods start with: `name`, unless something else has it.
  std::string TakeStem(const std::string& namespace_name, const Owner& owner) {
    std::string stem = owner.name;
    for (int attempt = 2; !stems_.insert(fmt::format("{}/{}", namespace_name, stem)).second; ++attempt) {
      stem = fmt::format("{}.{}", owner.name, attempt);
    }
    if (stem != owner.name) {
      warnings_.Add(fmt::format("{} {}/{}: shares its name with another, so the plan calls its pods {}-0 and so on",
                                owner.kind, text::Excerpt(namespace_name), text::Excerpt(owner.name),
                                text::Excerpt(stem)));
    }
    return stem;
  }

  // The first `count` ordinals from `first` whose names no listed pod has.
  std::vector<int> FreeOrdinals(const std::string& namespace_name, const std::string& stem, int first,
                                int count) const {
    std::vector<int> ordinals;
    for (int ordinal = first; std::ssize(ordinals) < count; ++ordinal) {
      const PodRecord* listed =
          objects_.pods.empty() ? nullptr : objects_.pods.Find(fmt::format("{}/{}-{}", namespace_name, stem, ordinal));
      if (listed == nullptr || listed->finished) ordinals.push_back(ordinal);
    }
    return ordinals;
  }

  static void AddNamed(const std::vector<int>& ordinals, const Pod& like, PodSet& set) {
    if (like == Pod() && set.replicas == 0 && ordinals.back() == std::ssize(ordinals) - 1) {
      set.replicas = static_cast<int>(ordinals.size());
      return;
    }
    for (const int ordinal : ordinals) {
      set.pods.emplace_back(like).name = fmt::format("{}-{}", set.name, ordinal);
    }
  }

  Shortfall ShortfallOf(const Workload& workload, const std::vector<size_t>& shapes) {
    Shortfall shortfall{&workload};
    const int replicas = scales_.ReplicasOf(workload);
    if (workload.pod.gated || replicas == 0) return shortfall;
    shortfall.missing = replicas;
    for (const size_t shape : shapes) {
      shortfall.missing -= census_.PodsOf(shape);
      const PodTemplate& listed = objects_.shapes[shape];
      if (!workload.stand_ins.empty() && IsSameRevision(workload, listed)) shortfall.revision = &listed;
    }
    return shortfall;
  }

  void AddReplicas(const Shortfall& shortfall) {
    const Workload& workload = *shortfall.workload;
    const PodTemplate* revision = shortfall.revision;
    const std::string& namespace_name = workload.pod.namespace_name;
    Owner self = workload.pod.owner;
    if (self.kind != "StatefulSet") self.name = TakeStem(namespace_name, self);
    const auto add = [&](const std::vector<int>& ordinals, const VolumeChoices& chosen) {
      PodSpec spec = Admit(workload.pod, ClaimsOf(workload, ordinals.front()), chosen);
      if (spec.group.name.empty() && shortfall.missing == scales_.ReplicasOf(workload)) spec.group = workload.gang;
      if (revision != nullptr) AdoptRevision(workload.stand_ins, revision->spec.labels, spec);
      const size_t set = SetFor(namespace_name, self, self.name, std::move(spec));
      PodSet& made = problem_.pods[set];
      const int replicas = made.replicas;
      size_t named = made.pods.size();
      AddNamed(ordinals, workload.replica, made);
      if (made.replicas > replicas) problem_.planning_only.push_back(fmt::format("{}/{}-*", namespace_name, made.name));
      for (; named < made.pods.size(); ++named)
        problem_.planning_only.push_back(fmt::format("{}/{}", namespace_name, made.pods[named].name));
    };
    // A replica whose claim or volume exists is tied to that volume, so it stands apart.
    std::vector<int> alike;
    bool volumes_left = !free_volumes_.empty() && !(workload.pod.claims.empty() && workload.claim_templates.empty());
    for (const int ordinal : FreeOrdinals(namespace_name, self.name, workload.first_ordinal, shortfall.missing)) {
      const bool has_claim = HasListedClaim(workload, ordinal);
      VolumeChoices chosen;
      if (volumes_left || has_claim) chosen = ChooseVolumes(workload, ordinal);
      if (has_claim || !chosen.empty()) {
        add({ordinal}, chosen);
      } else {
        alike.push_back(ordinal);
        volumes_left = volumes_left && free_volumes_.has_reserved();
      }
    }
    if (!alike.empty()) add(alike, {});
  }

  VolumeChoices ChooseVolumes(const Workload& workload, int ordinal) {
    const PodTemplate& pod = workload.pod;
    const std::vector<ClaimUse> claims = ClaimsOf(workload, ordinal);
    if (!free_volumes_.MayServe(pod, claims)) return {};
    return free_volumes_.Choose(pod, claims, pod.namespace_name + '/' + pod.owner.name, admission_.Admit(pod, claims),
                                rooms());
  }

  static std::vector<ClaimUse> ClaimsOf(const Workload& workload, int ordinal) {
    std::vector<ClaimUse> claims;
    claims.reserve(workload.claim_templates.size());
    for (const auto& [name, claim] : workload.claim_templates) {
      claims.push_back({fmt::format("{}-{}-{}", name, workload.pod.owner.name, ordinal), claim});
    }
    return claims;
  }

  bool HasListedClaim(const Workload& workload, int ordinal) const {
    if (workload.claim_templates.empty() || objects_.claims.empty()) return false;
    const std::vector<ClaimUse> claims = ClaimsOf(workload, ordinal);
    return std::any_of(claims.begin(), claims.end(), [&](const ClaimUse& use) {
      return objects_.claims.Find(workload.pod.namespace_name + '/' + use.name) != nullptr;
    });
  }

  void WantBuffer(const CapacityBuffer& buffer) {
    const Workload* source = objects_.workloads.Find(WorkloadKey(buffer.namespace_name, buffer.source));
    if (source == nullptr) {
      warnings_.Add(fmt::format("CapacityBuffer {}/{}: {} {} is not in the input, so the buffer is skipped",
                                text::Excerpt(buffer.namespace_name), text::Excerpt(buffer.name),
                                text::Excerpt(buffer.source.kind), text::Excerpt(buffer.source.name)));
      return;
    }
    // Spare room mounts nothing and joins no group.
    PodTemplate pod = source->pod;
    pod.claims.clear();
    pod.pod_group_api.clear();
    PodSet set{.name = buffer.name + ".buffer",
               .namespace_name = buffer.namespace_name,
               .spec = admission_.Admit(pod),
               .role = PodRole::kHeadroom};
    set.spec.group = {};
    const int64_t size = BufferSize(buffer, scales_.ReplicasOf(*source), set.spec.requests);
    WantHeadroom(std::move(set), size);
  }

  void WantHeadroom(PodSet set, int64_t size) {
    if (size == 0 || !Count(size, set.namespace_name, {"Headroom", set.name})) return;
    set.replicas = static_cast<int>(size);
    headroom_.push_back(std::move(set));
  }

  void AddHeadroom(PodSet set) {
    set.name = TakeStem(set.namespace_name, {"Headroom", set.name});
    const int size = std::exchange(set.replicas, 0);
    AddNamed(FreeOrdinals(set.namespace_name, set.name, 0, size), {}, set);
    problem_.pods.push_back(std::move(set));
  }

  // Returns whether they are within the limit.
  bool Count(int64_t replicas, const std::string& namespace_name, const Owner& owner) {
    if (replicas <= kMaxReplicas - added_) {
      added_ += replicas;
      return true;
    }
    const std::string key = namespace_name + '/' + owner.name;
    clashes_.push_back(
        {{owner.kind, key,
          fmt::format("{} {}: its {} replicas take the input's workloads and headroom past the limit of {} replicas",
                      owner.kind, text::Excerpt(key), replicas, kMaxReplicas)}});
    return false;
  }

  const Objects& objects_;
  Joining how_;
  Problem& problem_;
  Warnings& warnings_;
  std::vector<Fault>& clashes_;
  Admission admission_;
  Census census_;
  Scales scales_;
  Families families_;
  FreeVolumes free_volumes_;
  Preemptions preemptions_;
  std::optional<NodeRooms> rooms_;
  std::unordered_map<std::string, std::vector<size_t>> sets_;  // by owner and hash of spec
  std::unordered_set<std::string> stems_;
  std::vector<PodSet> headroom_;
  int64_t added_ = 0;
};

}  // namespace

void JoinPods(const Objects& objects, const std::vector<Composite>& composites, Joining how, Problem& problem,
              Warnings& warnings, std::vector<Fault>& clashes) {
  PodJoiner(objects, composites, how, problem, warnings, clashes).Join();
}

}  // namespace stowage::manifests
