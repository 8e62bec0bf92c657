// Evicts pods within their disruption budgets, hands their room to their successors, and retires drained nodes.
#include <algorithm>

#include "core/disrupt/budgets.h"
#include "core/provision/stages.h"

namespace stowage::provision {
namespace {

// A node's pods are evicted this long before its deadline, whether or not they have a place, to let them shut down.
constexpr absl::Duration kLastCall = absl::Seconds(30);
// Once a pod is gone, its successor comes within this. If none is seen pending, it was bound at once or is not wanted.
constexpr absl::Duration kSuccessorDue = absl::Seconds(15);

// How many more pods each disruption budget lets go. The Eviction API has the last word, but several moves at once
// should not have to be told.
class Allowances {
 public:
  explicit Allowances(const Turn& turn) : turn_(&turn) {}

  // Draws on every budget that selects the pod, or on none.
  bool Take(BoundPod pod) {
    if (!budgets_) Count();
    const auto has_room = [&](int budget) { return drawn_[budget] < budgets_->Allowed(budget); };
    if (!std::ranges::all_of(Covering(pod), has_room)) return false;
    Draw(pod);
    return true;
  }

 private:
  const std::vector<int>& Covering(BoundPod pod) const {
    return budgets_->Covering(static_cast<int>(pod.set - turn_->problem.pods.data()));
  }
  void Draw(BoundPod pod) {
    for (const int budget : Covering(pod)) drawn_[budget] += pod.pod->ready ? 1 : 0;
  }
  // Evictions that the snapshot does not show yet have drawn already.
  void Count() {
    budgets_ = std::make_unique<disrupt::PodBudgets>(turn_->problem);
    for (const Host& host : turn_->hosts) {
      if (host.claim == nullptr || turn_->state.evictions.empty()) continue;
      for (const BoundPod& each : host.pods) {
        if (!each.pod->terminating && turn_->state.evictions.contains(each.Name())) Draw(each);
      }
    }
  }

  const Turn* turn_;
  std::unique_ptr<disrupt::PodBudgets> budgets_;
  std::map<int, int64_t> drawn_;
};

// Null if the pod is not there.
const Pod* FindOnSource(Turn& turn, const Transfer& transfer) {
  const Host* host = turn.FindHost(transfer.from);
  if (host == nullptr) return nullptr;
  const std::string_view name = std::string_view(transfer.pod).substr(transfer.kind->namespace_name.size() + 1);
  for (const auto& [set, pod] : host->pods) {
    if (pod->name == name && set->namespace_name == transfer.kind->namespace_name) return pod;
  }
  return nullptr;
}

// A successor has the name of the pod that left, as in a StatefulSet, or else is of its kind.
void FillVacancies(Turn& turn) {
  State& state = turn.state;
  const auto nominate = [&](const std::string& pod, const Transfer& vacancy) {
    return state.nominations.try_emplace(pod, Nomination{vacancy.to, state.next_order++}).second;
  };
  std::erase_if(state.vacancies,
                [&](const Transfer& each) { return turn.pending.contains(each.pod) && nominate(each.pod, each); });
  for (const auto& entry : turn.pending) {
    if (state.vacancies.empty()) return;
    if (state.nominations.contains(entry.first)) continue;
    const PodSet& set = *entry.second;
    const auto vacancy = std::find_if(state.vacancies.begin(), state.vacancies.end(), [&](const Transfer& each) {
      return each.kind->namespace_name == set.namespace_name && each.kind->spec == set.spec;
    });
    if (vacancy == state.vacancies.end()) continue;
    nominate(entry.first, *vacancy);
    state.vacancies.erase(vacancy);
  }
}

void Evict(Turn& turn, Allowances& allowances, BoundPod pod) {
  std::string name = pod.Name();
  if (turn.state.evictions.contains(name)) return;
  turn.Due(turn.now + kRepeatAfter);
  if (!allowances.Take(pod)) return;
  turn.state.evictions[name] = turn.now;
  turn.actions.evict.push_back(std::move(name));
}

void EvictNextWave(Turn& turn, Allowances& allowances, Move& move) {
  std::map<std::string, BoundPod> staying;
  bool open_ended = false;
  for (const std::string& name : move.step.plan.remove_nodes) {
    const Host* host = turn.FindHost(name);
    if (host == nullptr || !host->In(ClaimPhase::kDraining)) continue;
    for (const BoundPod& each : host->pods) {
      if (each.set->role == PodRole::kDaemon || each.pod->terminating) continue;
      staying.emplace(each.Name(), each);
      open_ended |= (*host->claim)->deadline == absl::InfiniteFuture();
    }
  }
  if (open_ended && turn.Due(move.progress + turn.options.drain_timeout)) {
    return CallOff(turn, move, staying.begin()->first + " could not be evicted");
  }
  for (const std::vector<std::string>& wave : move.step.waves) {
    bool under_way = false;
    for (const std::string& pod : wave) {
      const auto found = staying.find(pod);
      if (found == staying.end()) continue;
      under_way = true;
      if (!found->second.pod->do_not_disrupt) Evict(turn, allowances, found->second);
    }
    if (under_way) return;
  }
}

// Pods on a dead node never finish terminating.
bool IsDrained(const Host& host) {
  const bool dead = host.node == nullptr || host.node->state == NodeState::kUnhealthy;
  return std::all_of(host.pods.begin(), host.pods.end(), [&](BoundPod each) {
    return each.set->role == PodRole::kDaemon || (dead && each.pod->terminating);
  });
}

}  // namespace

void FollowTransfers(Turn& turn) {
  State& state = turn.state;
  for (Move& move : state.moves) {
    std::erase_if(move.transfers, [&](const auto& entry) {
      const Transfer& transfer = entry.second;
      const Pod* pod = FindOnSource(turn, transfer);
      if (pod != nullptr && !pod->terminating && !turn.FindHost(transfer.from)->In(ClaimPhase::kTerminating))
        return false;
      state.vacancies.push_back(transfer);
      move.progress = turn.now;
      return true;
    });
  }
  FillVacancies(turn);
  for (Transfer& vacancy : state.vacancies) {
    if (vacancy.expires == absl::InfiniteFuture() && FindOnSource(turn, vacancy) == nullptr) {
      vacancy.expires = turn.now + std::min(turn.options.placement_timeout, kSuccessorDue);
    }
  }
  std::erase_if(state.vacancies, [&](const Transfer& vacancy) { return vacancy.expires <= turn.now; });
}

void Drain(Turn& turn) {
  State& state = turn.state;
  std::erase_if(state.evictions, [&](const auto& entry) { return entry.second + kRepeatAfter <= turn.now; });
  Allowances allowances(turn);
  std::set<const Host*> unchecked;
  for (Move& move : state.moves) {
    if (move.draining) {
      EvictNextWave(turn, allowances, move);
    } else {
      for (const std::string& name : move.step.plan.remove_nodes) unchecked.insert(turn.FindHost(name));
    }
  }
  for (const Host& host : turn.hosts) {
    if (!host.In(ClaimPhase::kDraining) || !host.claim->durable()) continue;
    const absl::Time deadline = (*host.claim)->deadline;
    if (turn.Due(deadline) || (IsDrained(host) && !unchecked.contains(&host))) {
      turn.Retire(*host.claim);
    } else if (turn.Due(deadline - kLastCall)) {
      for (const BoundPod& each : host.pods) {
        if (each.set->role == PodRole::kManaged && !each.pod->terminating && !each.pod->do_not_disrupt) {
          Evict(turn, allowances, each);
        }
      }
    }
  }
  if (!state.evictions.empty()) turn.Due(turn.now + kRepeatAfter);
}

}  // namespace stowage::provision
