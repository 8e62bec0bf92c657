#include "core/solver/search/squeeze.h"

#include <array>
#include <cassert>
#include <cmath>

#include "core/solver/search/insert.h"

namespace stowage::core::solver {

Squeeze::Squeeze(State& state, Context& context)
    : state_(state),
      model_(state.model()),
      context_(context),
      weights_(model_.dims),
      blocks_((model_.dims + 3) / 4),
      sizes_(blocks_ * model_.classes.size()),
      slack_(model_.dims),
      from_excess_(blocks_),
      to_excess_(blocks_),
      given_(blocks_),
      nothing_(blocks_) {
  for (int d = 0; d < model_.dims; ++d) {
    double total = 0;
    double pods = 0;
    for (const PodClass& pod_class : model_.classes) {
      if (model_.sizes[pod_class.shape][d] == 0 || !model_.shapes[pod_class.shape].allowed.Any()) continue;
      total += static_cast<double>(model_.sizes[pod_class.shape][d]) * pod_class.count;
      pods += pod_class.count;
    }
    weights_[d] = total > 0 ? pods / total : 0;
    for (const ClassId c : model_.classes.ids())
      sizes_[c.index() * blocks_ + d / 4][d % 4] =
          static_cast<float>(static_cast<double>(model_.SizeOf(c)[d]) * weights_[d]);
  }
}

void Squeeze::ListHosts() {
  hosts_.clear();
  new_hosts_.clear();
  std::fill(slack_.begin(), slack_.end(), 0);
  for (const HostId host : state_.all_slots()) {
    if (!state_.IsOpen(host)) continue;
    hosts_.push_back(host);
    if (state_.IsNew(host)) new_hosts_.push_back(host);
    for (int d = 0; d < model_.dims; ++d) slack_[d] += static_cast<double>(state_.Room(host)[d] - state_.Load(host)[d]);
  }
  context_.work += 4 * state_.slots();
}

HostId Squeeze::RandomNewHost() { return new_hosts_[context_.random.Below(new_hosts_.size())]; }

// A downsizing is the more promising the more it saves, and the less of the fleet's spare room its overflow needs.
void Squeeze::Consider(Downsizing downsizing, Downsizing& best) const {
  const auto cost = [&](OptionId option) { return option ? model_.options[option].cost : 0; };
  downsizing.saving = state_.CostOf(downsizing.first) + (downsizing.second ? state_.CostOf(downsizing.second) : 0) -
                      cost(downsizing.first_option) - cost(downsizing.second_option);
  if (downsizing.saving <= 0) return;
  double share_of_slack = 0;
  double pods = 0;
  for (int d = 0; d < model_.dims; ++d) {
    const auto room = [&](OptionId option) { return option ? model_.room[option][d] : 0; };
    const Amount load = state_.Load(downsizing.first)[d] + (downsizing.second ? state_.Load(downsizing.second)[d] : 0);
    const auto overflow = static_cast<double>(load - room(downsizing.first_option) - room(downsizing.second_option));
    if (overflow <= 0) continue;
    const double elsewhere =
        slack_[d] - static_cast<double>(state_.Room(downsizing.first)[d] +
                                        (downsizing.second ? state_.Room(downsizing.second)[d] : 0) - load);
    if (overflow > elsewhere) return;
    share_of_slack += overflow / elsewhere;
    pods += overflow * weights_[d];
  }
  downsizing.merit =
      static_cast<double>(downsizing.saving) / (0.002 + share_of_slack) / (1 + 0.02 * pods) / (1 + 4 * share_of_slack);
  if (downsizing.merit > best.merit) best = downsizing;
}

// Picks an option for the first host, and tries the dearest few for the second that still save something.
void Squeeze::ConsiderPair(HostId first, Downsizing& best) {
  HostId second = context_.random.OneIn(3) ? HostId() : RandomNewHost();
  const Profile& profile = state_.ProfileOf(first);
  if (second == first || (second && state_.ProfileOf(second).tier != profile.tier)) second = {};
  const auto cheaper_than = [&](const std::vector<OptionId>& options, int64_t cost) {
    const auto cheaper = [&](OptionId option) { return model_.options[option].cost < cost; };
    return static_cast<int>(std::ranges::partition_point(options, cheaper) - options.begin());
  };
  const int cheaper = cheaper_than(profile.options, state_.CostOf(first));
  const int picked = cheaper - 1 - context_.random.Below(context_.random.Below(cheaper + 1) + 1);
  const OptionId first_option =
      picked < 0 || (second && context_.random.OneIn(6)) ? OptionId() : profile.options[picked];
  const std::vector<OptionId>& options = state_.ProfileOf(second ? second : first).options;
  const int64_t budget = state_.CostOf(first) + (second ? state_.CostOf(second) : 0) -
                         (first_option ? model_.options[first_option].cost : 0);
  const int affordable = cheaper_than(options, budget);
  for (int k = affordable - 1; k >= std::max(affordable - 8, 0); --k) {
    if (second || first_option) Consider({first, first_option, second, options[k]}, best);
  }
}

Squeeze::Downsizing Squeeze::ChooseDownsizing() {
  Downsizing best;
  const int samples = 1 << context_.random.Below(7);
  for (int sample = 0; sample < samples || (!best.first && sample < 64); ++sample) {
    const HostId host = RandomNewHost();
    Consider({.first = host}, best);
    ConsiderPair(host, best);
    const std::vector<OptionId>& options = state_.ProfileOf(host).options;
    const auto own = std::find(options.begin(), options.end(), state_.host(host).option);
    for (auto option = own - std::min<ptrdiff_t>(own - options.begin(), 12); option != own; ++option) {
      if (!context_.random.OneIn(3)) Consider({host, *option}, best);
    }
    context_.work += 250;
  }
  return best;
}

double Squeeze::Overflow(HostId host) const {
  double overflow = 0;
  for (int d = 0; d < model_.dims; ++d)
    overflow += static_cast<double>(std::max<Amount>(state_.Load(host)[d] - state_.Room(host)[d], 0)) * weights_[d];
  return overflow;
}

// Predictions are summed in floats, and in no dimension do all pods together weigh more than their number.
bool Squeeze::Agree(double predicted, double real) const {
  return std::abs(predicted - real) <= 1e-6 * model_.dims * model_.pods;
}

void Squeeze::TrackOverflow(HostId host) {
  const auto listed = std::find(overfull_.begin(), overfull_.end(), host);
  const bool fits = Fits(state_.Load(host), state_.Room(host), model_.dims);
  if (!fits && listed == overfull_.end()) overfull_.push_back(host);
  if (fits && listed != overfull_.end()) overfull_.erase(listed);
}

// Moves every pod to where it overflows least.
bool Squeeze::Empty(HostId host) {
  std::erase(hosts_, host);
  while (!state_.host(host).pods.empty()) {
    const ClassId pod_class = state_.Remove(host, state_.PodCount(host) - 1);
    const Amount* size = model_.SizeOf(pod_class);
    std::pair<double, HostId> best = {INFINITY, HostId()};
    const size_t start = context_.random.Below(hosts_.size());
    for (size_t i = 0; i <= hosts_.size() && (i < 48 || !best.second) && !hosts_.empty(); ++i) {
      const HostId to = i == 0 && partner_ ? partner_ : hosts_[(start + i) % hosts_.size()];
      if (!state_.Allows(to, pod_class)) continue;
      double added = 0;
      for (int d = 0; d < model_.dims; ++d)
        added +=
            static_cast<double>(std::clamp<Amount>(state_.Load(to)[d] + size[d] - state_.Room(to)[d], 0, size[d])) *
            weights_[d];
      context_.work += 8;
      if (added >= best.first) continue;
      const State::Mark mark = state_.Now();
      state_.Add(to, pod_class);
      if (state_.Broken() <= state_.balance().TotalExcess() && state_.faults().penalty <= penalty_) best = {added, to};
      state_.Rollback(mark);
      context_.work += 60;
    }
    if (!best.second) return false;
    [[maybe_unused]] const double before = Overflow(best.second);
    state_.Add(best.second, pod_class);
    assert(Agree(best.first, Overflow(best.second) - before));
    TrackOverflow(best.second);
  }
  state_.Release(host);
  return true;
}

// Some pods of `from` that look free to go to `to`.
void Squeeze::Sample(HostId from, HostId to, std::vector<int>& indices) {
  const std::vector<ClassId>& pods = state_.host(from).pods;
  indices.clear();
  for (size_t i = 0; i < std::min(pods.size(), kSample); ++i) {
    // One from each stretch of the list, so that none comes twice.
    const size_t stretch = std::max(pods.size() / kSample, size_t{1});
    const size_t at = pods.size() <= kSample ? i : i * pods.size() / kSample + context_.random.Below(stretch + 1);
    const auto index = static_cast<int>(at < pods.size() ? at : at - pods.size());
    if (!indices.empty() && (indices.back() == index || indices.front() == index)) continue;
    const PodClass& pod_class = model_.classes[pods[index]];
    if (state_.host(from).profile != state_.host(to).profile) {
      if (!state_.Allows(to, pods[index])) continue;
      const auto crosses = [&](const TermRole& role) {
        return state_.terms().DomainOf(role.term, state_.PlaceOf(from)) !=
               state_.terms().DomainOf(role.term, state_.PlaceOf(to));
      };
      if (std::ranges::any_of(pod_class.domain_roles, crosses) && !context_.random.OneIn(8)) continue;
    }
    indices.push_back(index);
  }
  std::erase_if(indices,
                [&](int index) { return state_.terms().Allowance(model_.classes[pods[index]], to, true) == 0; });
}

float Squeeze::MeasureExcess(HostId from, HostId to) {
  const auto excess = [&](HostId host, int d) {
    return static_cast<float>(static_cast<double>(state_.Load(host)[d] - state_.Room(host)[d]) * weights_[d]);
  };
  float overflow = 0;
  for (int d = 0; d < model_.dims; ++d) {
    from_excess_[d / 4][d % 4] = excess(from, d);
    to_excess_[d / 4][d % 4] = excess(to, d);
    overflow += std::max(excess(from, d), 0.0F) + std::max(excess(to, d), 0.0F);
  }
  return overflow;
}

// Of trading what is given for these two. The sums go lane by lane, so no compiler can round them otherwise.
inline void Squeeze::Weigh(Exchange exchange, const Block* one, const Block* other, float before,
                           Exchange& best) const {
  float after = 0;
  for (int b = 0; b < blocks_; ++b) {
    const Block shift = given_[b] - one[b] - other[b];
    const Block from = from_excess_[b] - shift;
    const Block to = to_excess_[b] + shift;
    const Block overflow = (from > 0 ? from : Block{}) + (to > 0 ? to : Block{});
    after = after + overflow[0] + overflow[1] + overflow[2] + overflow[3];
  }
  exchange.change = after - before;
  if (exchange.change >= best.change) return;
  float moved = 0;
  for (int b = 0; b < blocks_; ++b) {
    const Block shift = given_[b] - one[b] - other[b];
    moved = moved + std::abs(shift[0]) + std::abs(shift[1]) + std::abs(shift[2]) + std::abs(shift[3]);
  }
  if (moved > 1e-6F) best = exchange;
}

// The best of giving a pod or two, and taking back none, one or two.
Squeeze::Exchange Squeeze::BestExchange(HostId from, HostId to) {
  const float before = MeasureExcess(from, to);
  const auto size = [&](HostId host, int index) { return &sizes_[state_.host(host).pods[index].index() * blocks_]; };
  const Block* nothing = nothing_.data();
  const size_t gives = gives_.size();
  const size_t takes = takes_.size();
  std::array<const Block*, kSample> taken = {};
  for (size_t t = 0; t < takes; ++t) taken[t] = size(to, takes_[t]);
  Exchange best{.change = INFINITY};
  for (size_t g = 0; g < gives; ++g) {
    const int give = gives_[g];
    for (int b = 0; b < blocks_; ++b) given_[b] = size(from, give)[b];
    Weigh({.give = give}, nothing, nothing, before, best);
    for (size_t t = 0; t < takes; ++t) Weigh({.give = give, .take = takes_[t]}, taken[t], nothing, before, best);
    for (size_t t = 0, skip = takes > 1 ? 1 + context_.random.Below(takes - 1) : 0; t < takes && skip > 0; ++t) {
      const size_t also = t + skip < takes ? t + skip : t + skip - takes;
      Weigh({.give = give, .take = takes_[t], .also_take = takes_[also]}, taken[t], taken[also], before, best);
    }
    if (gives < 2) continue;
    const int partner = gives_[(g + 1 + context_.random.Below(gives - 1)) % gives];
    for (int b = 0; b < blocks_; ++b) given_[b] += size(from, partner)[b];
    for (size_t t = 0; t < takes; ++t)
      Weigh({.give = give, .also_give = partner, .take = takes_[t]}, taken[t], nothing, before, best);
  }
  context_.work += 100 + 4 * static_cast<int64_t>(gives * (3 * takes + 1));
  return best;
}

bool Squeeze::Apply(HostId from, HostId to, const Exchange& exchange) {
  const State::Mark mark = state_.Now();
  // The higher index first, as a removal moves the last pod.
  const auto lift = [&](HostId host, int one, int other) {
    const ClassId first = std::max(one, other) < 0 ? ClassId() : state_.Remove(host, std::max(one, other));
    return std::pair{first, std::min(one, other) < 0 ? ClassId() : state_.Remove(host, std::min(one, other))};
  };
  const auto given = lift(from, exchange.give, exchange.also_give);
  const auto taken = lift(to, exchange.take, exchange.also_take);
  for (const auto& [host, pod_class] :
       {std::pair{to, given.first}, {to, given.second}, {from, taken.first}, {from, taken.second}}) {
    if (pod_class) state_.Add(host, pod_class);
  }
  context_.work += 150;
  if (state_.Broken() == 0 && state_.faults().penalty <= penalty_) return true;
  state_.Rollback(mark);
  return false;
}

bool Squeeze::Relieve(int64_t patience) {
  double total = 0;
  for (const HostId host : overfull_) total += Overflow(host);
  double least = total;
  const double temperature = context_.random.OneIn(2) ? 0 : 0.05 * context_.random.Fraction();
  int64_t idle = 0;
  for (int64_t step = 1; !overfull_.empty() && idle < patience && hosts_.size() > 1; ++idle, ++step) {
    if (step > 400 * patience || (step % 1024 == 0 && context_.Stopped())) break;
    const HostId from = overfull_[context_.random.Below(overfull_.size())];
    const bool to_partner = partner_ && idle < 64 && context_.random.OneIn(2);
    const HostId to = to_partner ? partner_ : hosts_[context_.random.Below(hosts_.size())];
    if (to == from) continue;
    Sample(from, to, gives_);
    if (gives_.empty()) continue;
    Sample(to, from, takes_);
    const Exchange exchange = BestExchange(from, to);
    // From the exact loads, as the rounding in a sum of changes would pass for endless progress.
    const double before = Overflow(from) + Overflow(to);
    if (exchange.change > 1e-6 + temperature * context_.random.Fraction() * context_.random.Fraction() ||
        !Apply(from, to, exchange))
      continue;
    TrackOverflow(from);
    TrackOverflow(to);
    const double change = Overflow(from) + Overflow(to) - before;
    assert(Agree(exchange.change, change));
    total += change;
    if (total >= least * 0.999 - 1e-4) continue;
    least = total;
    idle = 0;
  }
  return overfull_.empty();
}

bool Squeeze::Try(int64_t patience) {
  ListHosts();
  if (new_hosts_.empty()) return false;
  Downsizing downsizing = ChooseDownsizing();
  if (!downsizing.first) return false;
  const State::Mark mark = state_.Now();
  const Score before = state_.score();
  [[maybe_unused]] const int64_t cost = state_.cost();
  penalty_ = state_.faults().penalty;
  overfull_.clear();
  if (downsizing.second) {
    state_.Retype(downsizing.second, downsizing.second_option);
  } else if (downsizing.second_option) {
    hosts_.push_back(downsizing.second = state_.Open(downsizing.second_option));
  }
  partner_ = downsizing.second;
  if (partner_) TrackOverflow(partner_);
  bool emptied = true;
  if (downsizing.first_option) {
    state_.Retype(downsizing.first, downsizing.first_option);
    TrackOverflow(downsizing.first);
  } else {
    // Its quota is given back only at the end, which must not fault the moves before.
    state_.Retype(downsizing.first, state_.ProfileOf(downsizing.first).options.front());
    emptied = Empty(downsizing.first);
  }
  assert(!emptied || cost - state_.cost() == downsizing.saving);
  if (emptied && state_.Broken() == 0 && state_.faults().penalty <= penalty_ && Relieve(patience)) {
    ShrinkSince(state_, mark);
    if (state_.Valid() && state_.score() < before) return true;
  }
  state_.Rollback(mark);
  return false;
}

}  // namespace stowage::core::solver
