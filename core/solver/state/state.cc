#include "core/solver/state/state.h"

#include <cassert>

namespace stowage::core::solver {

State::State(const Model& model)
    : model_(&model),
      loads_(model.dims),
      left_out_by_level_(model.levels),
      spend_by_tier_(model.tiers),
      terms_(model),
      order_(model),
      quotas_(model),
      balance_(model),
      groups_(model) {
  for (const PodClass& pod_class : model.classes) {
    left_out_.push_back(pod_class.count);
    left_out_by_level_[pod_class.level] += pod_class.count;
  }
  for (const OptionId option : model.running_options) {
    const HostId host = AddSlot();
    hosts_[host] = {.option = option, .profile = model.options[option].profile};
    terms_.CountNode(model.node_residents[host.index()], PlaceOf(host), 1, faults_);
  }
}

HostId State::AddSlot() {
  loads_.AddRow();
  terms_.AddSlot();
  return hosts_.Add({});
}

void State::CountOption(HostId host, int step) {
  const NodeOption& option = OptionOf(host);
  spend_by_tier_[model_->profiles[option.profile].tier] += step * option.spend;
  cost_ += step * option.cost;
  quotas_.CountNode(option, step, faults_);
  balance_.CountNode(option, step, faults_);
}

// Opens, closes or retypes.
void State::SetOption(HostId id, OptionId option) {
  Host& host = hosts_[id];
  const auto count_node = [&](int step) {
    const Residents& daemons = model_->profiles[host.profile].daemons;
    terms_.CountNode(daemons, {id, host.profile}, step, faults_);
    if (!daemons.empty()) order_.CountDaemons();
    idle_hosts_ += IsIdle(id) ? step : 0;
  };
  if (host.option) {
    CountOption(id, -1);
  } else {
    assert(free_slots_.back() == id);
    free_slots_.pop_back();
    host.profile = model_->options[option].profile;
    count_node(1);
  }
  host.option = option;
  if (option) {
    assert(model_->options[option].profile == host.profile);
    CountOption(id, 1);
  } else {
    count_node(-1);
    free_slots_.push_back(id);
  }
}

HostId State::Open(OptionId option) {
  if (free_slots_.empty()) free_slots_.push_back(AddSlot());
  const HostId host = free_slots_.back();
  journal_.push_back({Change::Type::kOption, host, OptionId().index()});
  SetOption(host, option);
  return host;
}

void State::Release(HostId host) {
  if (IsNew(host) && IsOpen(host) && hosts_[host].pods.empty()) Retype(host, OptionId());
}

void State::Retype(HostId host, OptionId option) {
  if (option == hosts_[host].option) return;
  journal_.push_back({Change::Type::kOption, host, hosts_[host].option.index()});
  SetOption(host, option);
}

void State::CountInDomains(ClassId id, Place place, int step) {
  const PodClass& pod_class = model_->classes[id];
  terms_.CountPod(pod_class, place, step, faults_);
  if (!pod_class.cycles.empty()) order_.CountPod(id, place, step);
}

void State::CountWithoutHost(ClassId pod_class, ProfileId profile, int step) {
  CountInDomains(pod_class, {HostId(), profile}, step);
}

void State::CountPod(HostId host_id, ClassId id, int step) {
  const PodClass& pod_class = model_->classes[id];
  Host& host = hosts_[host_id];
  const Profile& profile = model_->profiles[host.profile];
  const Amount* size = model_->sizes[pod_class.shape];
  Amount* load = loads_[host_id];
  for (int d = 0; d < model_->dims; ++d) load[d] += step * size[d];
  left_out_[id] -= step;
  left_out_by_level_[pod_class.level] -= step;
  if (pod_class.buys) {
    idle_hosts_ -= IsIdle(host_id) ? 1 : 0;
    host.buyers += step;
    idle_hosts_ += IsIdle(host_id) ? 1 : 0;
  }
  if (const int penalty = model_->SelectorOf(id).PenaltyAt(host.profile); penalty != 0)
    faults_.Charge(penalty, true, step);
  CountInDomains(id, {host_id, host.profile}, step);
  quotas_.CountPod(profile, size, step, faults_);
  if (!profile.spread_slots.empty()) balance_.CountPod(profile, size, step, faults_);
  groups_.CountPod(pod_class, step);
}

void State::Add(HostId host, ClassId pod_class) {
  assert(left_out_[pod_class] > 0 && Allows(host, pod_class));
  journal_.push_back({Change::Type::kAdd, host, pod_class.index()});
  hosts_[host].pods.push_back(pod_class);
  CountPod(host, pod_class, 1);
}

ClassId State::Remove(HostId host, int index) {
  std::vector<ClassId>& pods = hosts_[host].pods;
  const ClassId pod_class = pods[index];
  journal_.push_back({Change::Type::kRemove, host, pod_class.index(), index});
  pods[index] = pods.back();
  pods.pop_back();
  CountPod(host, pod_class, -1);
  return pod_class;
}

void State::Rollback(Mark mark) {
  for (; journal_.size() > mark; journal_.pop_back()) {
    const Change& change = journal_.back();
    std::vector<ClassId>& pods = hosts_[change.host].pods;
    switch (change.type) {
      case Change::Type::kOption:
        SetOption(change.host, OptionId(change.what));
        break;
      case Change::Type::kAdd:
        pods.pop_back();
        CountPod(change.host, ClassId(change.what), -1);
        break;
      case Change::Type::kRemove:
        pods.emplace_back(change.what);
        std::swap(pods[change.index], pods.back());
        CountPod(change.host, ClassId(change.what), 1);
        break;
    }
  }
}

std::vector<HostId> State::TouchedSince(Mark mark) const {
  std::vector<HostId> hosts;
  for (size_t i = mark; i < journal_.size(); ++i) {
    if (hosts.empty() || hosts.back() != journal_[i].host) hosts.push_back(journal_[i].host);
  }
  SortUnique(hosts);
  return hosts;
}

bool State::Offends(HostId host, ClassId pod_class) const {
  return terms_.Offends(model_->classes[pod_class], PlaceOf(host)) || order_.Offends(pod_class, PlaceOf(host));
}

Score State::score() const {
  const auto fillers = left_out_by_level_.begin() + model_->buying_levels;
  Score score(left_out_by_level_.begin(), fillers);
  score.push_back(faults_.penalty);
  score.insert(score.end(), spend_by_tier_.rbegin(), spend_by_tier_.rend());
  score.insert(score.end(), fillers, left_out_by_level_.end());
  score.push_back(new_hosts());
  return score;
}

int State::Vacancies(HostId host, ClassId pod_class, int most, bool heed_preferences) const {
  const Amount* size = model_->SizeOf(pod_class);
  const Amount* load = Load(host);
  const Amount* room = Room(host);
  if (!FitsBeside(size, load, room, model_->dims)) return 0;
  Amount count = most;
  for (int d = 0; d < model_->dims && count > 1; ++d) {
    if (size[d] > 0) count = std::min(count, (room[d] - load[d]) / size[d]);
  }
  const int by_terms = terms_.Allowance(model_->classes[pod_class], host, heed_preferences);
  return std::min({static_cast<int>(count), by_terms, quotas_.Allowance(ProfileOf(host), size)});
}

OptionId State::CheapestOption(HostId host, const Amount* extra) const {
  const NodeOption& current = OptionOf(host);
  for (const OptionId option : model_->profiles[current.profile].options) {
    const bool holds = extra == nullptr ? model_->Holds(option, Load(host))
                                        : FitsBeside(extra, Load(host), model_->room[option], model_->dims);
    if (holds && quotas_.Affords(model_->options[option], &current)) return option;
  }
  return {};
}

OptionId State::CheapestOption(ProfileId profile, ClassId pod_class) const {
  for (const OptionId option : model_->profiles[profile].options) {
    if (model_->Holds(option, model_->SizeOf(pod_class)) && quotas_.Affords(model_->options[option])) return option;
  }
  return {};
}

std::vector<HostId> State::NewHosts() const {
  std::vector<HostId> hosts = new_slots().ToVector();
  std::erase_if(hosts, [&](HostId host) { return !IsOpen(host); });
  return hosts;
}

int64_t State::price() const {
  int64_t price = 0;
  for (const HostId host : new_slots()) price += IsOpen(host) ? OptionOf(host).price : 0;
  return price;
}

}  // namespace stowage::core::solver
