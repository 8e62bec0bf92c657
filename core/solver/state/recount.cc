// Checks a state's counts, which are only ever stepped up and down, against those of one built from nothing.
#include "core/solver/state/state.h"

namespace stowage::core::solver {

bool State::MatchesRecount() const {
  State fresh(*model_);
  for (const HostId host : all_slots()) {
    if (IsNew(host)) fresh.AddSlot();
    if (IsNew(host) && IsOpen(host)) {
      fresh.free_slots_.push_back(host);
      fresh.Open(hosts_[host].option);
    }
    for (const ClassId pod_class : hosts_[host].pods) fresh.Add(host, pod_class);
    if (hosts_[host].buyers != fresh.hosts_[host].buyers) return false;
    if (!std::equal(Load(host), Load(host) + model_->dims, fresh.Load(host))) return false;
  }
  // On a copy, as this counts as work, and a build without the check must make the same plan.
  BindingOrder order = order_;
  order.Waiting(terms_);
  fresh.order_.Waiting(fresh.terms_);
  return new_hosts() == std::ssize(NewHosts()) && left_out_ == fresh.left_out_ &&
         left_out_by_level_ == fresh.left_out_by_level_ && spend_by_tier_ == fresh.spend_by_tier_ &&
         cost_ == fresh.cost_ && idle_hosts_ == fresh.idle_hosts_ && faults_ == fresh.faults_ &&
         terms_ == fresh.terms_ && order == fresh.order_ && quotas_ == fresh.quotas_ && balance_ == fresh.balance_ &&
         groups_ == fresh.groups_;
}

}  // namespace stowage::core::solver
