// A plan in the making: hosts with pods, every rule's counts, and a journal so that any move can be taken back.
//
//   const State::Mark mark = state.Now();
//   state.Add(to, state.Remove(from, index));
//   if (!state.Valid()) state.Rollback(mark);
//
// A change is never refused. Rules between pods and quotas show in Broken(); that a pod is allowed on its host and
// fits there is the caller's to see to.
#pragma once

#include <numeric>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/solver/compile/model.h"
#include "core/solver/rules/binding_order.h"
#include "core/solver/rules/group_counts.h"
#include "core/solver/rules/pool_balance.h"
#include "core/solver/rules/quota_ledger.h"
#include "core/solver/rules/term_counts.h"

namespace stowage::core::solver {

// Lower is better, compared from the front: pods left out by level, unmet preferences, spend by tier from the least
// wanted, pods below the cutoff left out, and new nodes.
using Score = absl::InlinedVector<int64_t, 8>;

struct Host {
  OptionId option;  // none while the slot is free
  ProfileId profile;
  int buyers = 0;
  std::vector<ClassId> pods;
};

class State {
 public:
  using Mark = size_t;

  // The running nodes, with nothing placed.
  explicit State(const Model& model);

  HostId Open(OptionId option);
  // Closes a new host if it is empty.
  void Release(HostId host);
  // `option` is of the host's profile.
  void Retype(HostId host, OptionId option);
  void Add(HostId host, ClassId pod_class);
  // Returns the pod's class. The host's last pod takes its index.
  ClassId Remove(HostId host, int index);
  // Counts a pod in a profile's domains without giving it a host. Not journalled.
  void CountWithoutHost(ClassId pod_class, ProfileId profile, int step);

  Mark Now() const { return journal_.size(); }
  void Rollback(Mark mark);
  // The hosts that have changed, in order of id.
  std::vector<HostId> TouchedSince(Mark mark) const;
  // Makes every change final, and every mark void.
  void Commit() { journal_.clear(); }

  // Offenders against the hard rules, groups aside.
  int64_t Broken() { return faults_.broken + (model_->cycles.empty() ? 0 : order_.Waiting(terms_)); }
  bool Valid() { return groups_.partial() == 0 && idle_hosts_ == 0 && Broken() == 0; }
  // Whether this pod is one of the offenders, as of the last call to Broken. Pool spreads and groups aside.
  bool Offends(HostId host, ClassId pod_class) const;
  // The work that Broken has done since this was last called; for cyclic affinity it can be much.
  int64_t TakeWork() { return order_.TakeWork(); }
  Score score() const;
  const Faults& faults() const { return faults_; }
  // For assertions. It takes as long as placing every pod again.
  bool MatchesRecount() const;

  // How many more pods of the class the host can take as it is, up to `most`, by room, host caps and quotas.
  int Vacancies(HostId host, ClassId pod_class, int most, bool heed_preferences) const;
  // The cheapest affordable option of the host's profile that holds its load and `extra`, which may be null.
  OptionId CheapestOption(HostId host, const Amount* extra = nullptr) const;
  // The same for a new host of the profile, with one pod.
  OptionId CheapestOption(ProfileId profile, ClassId pod_class) const;
  // Whether the quotas and the pool's spreads take one more such node.
  bool MayBuy(const NodeOption& option) const { return quotas_.Affords(option) && balance_.Welcomes(option); }

  const Model& model() const { return *model_; }
  int slots() const { return static_cast<int>(hosts_.size()); }
  IdRange<HostId> all_slots() const { return hosts_.ids(); }
  // The running nodes come first, and are always open.
  int running_hosts() const { return static_cast<int>(model_->running_options.size()); }
  IdRange<HostId> new_slots() const { return {HostId(running_hosts()), hosts_.next_id()}; }
  int new_hosts() const { return slots() - running_hosts() - static_cast<int>(free_slots_.size()); }
  // The open ones.
  std::vector<HostId> NewHosts() const;

  const Host& host(HostId id) const { return hosts_[id]; }
  bool IsOpen(HostId host) const { return static_cast<bool>(hosts_[host].option); }
  bool IsNew(HostId host) const { return host.index() >= running_hosts(); }
  // A new host that no pod with the right to buy one is on.
  bool IsIdle(HostId host) const { return IsNew(host) && hosts_[host].buyers == 0 && !ProfileOf(host).static_pool; }
  bool Allows(HostId host, ClassId pod_class) const {
    return model_->ShapeOfClass(pod_class).allowed[hosts_[host].profile];
  }
  const NodeOption& OptionOf(HostId host) const { return model_->options[hosts_[host].option]; }
  const Profile& ProfileOf(HostId host) const { return model_->profiles[hosts_[host].profile]; }
  Place PlaceOf(HostId host) const { return {host, hosts_[host].profile}; }
  int PodCount(HostId host) const { return static_cast<int>(hosts_[host].pods.size()); }
  const Amount* Load(HostId host) const { return loads_[host]; }
  const Amount* Room(HostId host) const { return model_->room[hosts_[host].option]; }
  int64_t CostOf(HostId host) const { return OptionOf(host).cost; }
  int LeftOut(ClassId pod_class) const { return left_out_[pod_class]; }
  int Placed(ClassId pod_class) const { return model_->classes[pod_class].count - left_out_[pod_class]; }
  int64_t left_out() const { return std::reduce(left_out_by_level_.begin(), left_out_by_level_.end()); }
  int64_t price() const;
  int64_t cost() const { return cost_; }
  // What a search measures its progress by.
  int64_t outlay() const { return model_->has_free_options ? cost() : price(); }

  const TermCounts& terms() const { return terms_; }
  const QuotaLedger& quotas() const { return quotas_; }
  const PoolBalance& balance() const { return balance_; }
  const GroupCounts& groups() const { return groups_; }

 private:
  struct Change {
    enum class Type { kOption, kAdd, kRemove } type;
    HostId host;
    int what;       // the index of the class, or of the option that the host had
    int index = 0;  // kRemove
  };

  HostId AddSlot();
  void SetOption(HostId host, OptionId option);
  void CountOption(HostId host, int step);
  void CountPod(HostId host, ClassId pod_class, int step);
  void CountInDomains(ClassId pod_class, Place place, int step);

  const Model* model_;
  IdVector<HostId, Host> hosts_;
  Table<Amount, HostId> loads_;
  std::vector<HostId> free_slots_;
  std::vector<Change> journal_;

  IdVector<ClassId, int> left_out_;
  std::vector<int64_t> left_out_by_level_;
  std::vector<int64_t> spend_by_tier_;
  int64_t cost_ = 0;
  int idle_hosts_ = 0;
  Faults faults_;
  TermCounts terms_;
  BindingOrder order_;
  QuotaLedger quotas_;
  PoolBalance balance_;
  GroupCounts groups_;
};

}  // namespace stowage::core::solver
