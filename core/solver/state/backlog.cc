#include "core/solver/state/backlog.h"

#include <bit>
#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace stowage::core::solver {
namespace {

int HostsNeeded(const Model& model, const Demand& demand) {
  const int cap = std::max(demand.CapIn(model), 1);
  return (demand.count + cap - 1) / cap;
}

// Within 0.09 of log2, and unlike the C library's the same on every processor.
double RoughLog2(double value) { return static_cast<double>(std::bit_cast<int64_t>(value)) * 0x1p-52 - 1023; }

// Splits the cluster whose members differ most, along the feature in which they do, until there are enough.
class Clusterer {
 public:
  Clusterer(const Model& model, const std::vector<Demand>& demands)
      : width_(model.dims + 1), features_(width_, demands.size()) {
    absl::flat_hash_map<ProfileSet, int> neediest;
    int most_hosts = 1;
    for (int i = 0; i < static_cast<int>(demands.size()); ++i) {
      int& holder = neediest.try_emplace(demands[i].where, i).first->second;
      if (HostsNeeded(model, demands[i]) > HostsNeeded(model, demands[holder])) holder = i;
      most_hosts = std::max(most_hosts, HostsNeeded(model, demands[i]));
    }
    // The demand that needs the most hosts sets the size of the fleet, so it stands alone.
    absl::flat_hash_map<std::pair<ProfileSet, int>, size_t> groups;
    for (int i = 0; i < static_cast<int>(demands.size()); ++i) {
      const Demand& demand = demands[i];
      const int hosts = HostsNeeded(model, demand);
      const double value = demand.ValueIn(model);
      const Size size = demand.SizeIn(model);
      for (int d = 0; d < model.dims; ++d) features_[i][d] = RoughLog2(static_cast<double>(size[d]) + 0.01);
      features_[i][model.dims] = 2.0 * hosts / most_hosts + 0.1 * RoughLog2(hosts);
      weights_.push_back(demand.count * value * std::sqrt(value));
      const int strictness = hosts == 1 ? 0 : (neediest[demand.where] == i ? 2 : (hosts * 10 >= most_hosts ? 1 : 0));
      const size_t group = groups.try_emplace({demand.where, strictness}, groups.size()).first->second;
      clusters_.resize(groups.size());
      clusters_[group].members.push_back(i);
    }
    for (Cluster& cluster : clusters_) Measure(cluster);
  }

  std::vector<std::vector<int>> Split(size_t most) {
    while (!clusters_.empty() && clusters_.size() < most) {
      Cluster& widest =
          *std::max_element(clusters_.begin(), clusters_.end(), [](auto& a, auto& b) { return a.spread < b.spread; });
      if (widest.spread <= 0) break;
      Cluster upper;
      std::erase_if(widest.members, [&](int member) {
        if (features_[member][widest.feature] <= widest.cut) return false;
        upper.members.push_back(member);
        return true;
      });
      Measure(widest);
      Measure(upper);
      clusters_.push_back(std::move(upper));
    }
    std::vector<std::vector<int>> members;
    members.reserve(clusters_.size());
    for (Cluster& cluster : clusters_) members.push_back(std::move(cluster.members));
    return members;
  }

 private:
  struct Cluster {
    std::vector<int> members;
    double spread = 0;
    int feature = 0;
    double cut = 0;
  };

  void Measure(Cluster& cluster) const {
    cluster.spread = 0;
    for (int f = 0; f < width_; ++f) {
      double weight = 0;
      double sum = 0;
      double low = INFINITY;
      double high = -INFINITY;
      for (const int member : cluster.members) {
        weight += weights_[member];
        sum += weights_[member] * features_[member][f];
        low = std::min(low, features_[member][f]);
        high = std::max(high, features_[member][f]);
      }
      if (low >= high) continue;
      const double mean = sum / weight;
      double spread = 0;
      for (const int member : cluster.members)
        spread += weights_[member] * (features_[member][f] - mean) * (features_[member][f] - mean);
      if (spread <= cluster.spread) continue;
      cluster.spread = spread;
      cluster.feature = f;
      cluster.cut = mean >= low && mean < high ? mean : low;
    }
  }

  int width_;
  Table<double> features_;
  std::vector<double> weights_;
  std::vector<Cluster> clusters_;
};

}  // namespace

Size Demand::SizeIn(const Model& model) const {
  Size size(model.SizeOf(pod_class), model.SizeOf(pod_class) + model.dims);
  for (const ClassId other : companions) {
    for (int d = 0; d < model.dims; ++d) size[d] += model.SizeOf(other)[d];
  }
  return size;
}

double Demand::ValueIn(const Model& model) const {
  double value = model.ShapeOfClass(pod_class).value;
  for (const ClassId other : companions) value += model.ShapeOfClass(other).value;
  return value;
}

// A bundle's classes are in order.
int Demand::CapIn(const Model& model) const {
  int cap = model.classes[pod_class].wanted_host_cap;
  int alike = 1;
  ClassId last = pod_class;
  for (const ClassId other : companions) {
    alike = std::exchange(last, other) == other ? alike + 1 : 1;
    cap = std::min(cap, model.classes[other].wanted_host_cap / alike);
  }
  return companions.empty() ? cap : std::max(cap, 1);
}

std::vector<ClassId> ClassesOf(const std::vector<Demand>& demands) {
  std::vector<ClassId> classes;
  for (const Demand& demand : demands) {
    classes.push_back(demand.pod_class);
    classes.insert(classes.end(), demand.companions.begin(), demand.companions.end());
  }
  SortUnique(classes);
  return classes;
}

Backlog::Backlog(const Model& model, std::vector<Demand> demands, int most_items)
    : model_(&model), demands_(std::move(demands)), items_(model.dims) {
  std::vector<std::vector<int>> clusters = Clusterer(model, demands_).Split(most_items);
  // Large pods first, as they are the hardest to add to a node later.
  const auto value = [&](const std::vector<int>& members) { return demands_[members.front()].ValueIn(model); };
  std::stable_sort(clusters.begin(), clusters.end(), [&](auto& a, auto& b) { return value(a) > value(b); });
  for (const std::vector<int>& members : clusters) AddItem(members);
}

void Backlog::AddItem(const std::vector<int>& members) {
  Items::Item item{.where = demands_[members.front()].where};
  Amount* mean = items_.mean_size.AddRow();
  Amount* largest = items_.largest_size.AddRow();
  std::vector<Queued>& queue = queues_.emplace_back();
  int hosts = 1;
  int64_t caps = 0;
  absl::InlinedVector<internal::Wide, 4> total(model_->dims);
  for (const int member : members) {
    const Demand& demand = demands_[member];
    item.count += demand.count;
    item.value += demand.count * demand.ValueIn(*model_);
    hosts = std::max(hosts, HostsNeeded(*model_, demand));
    caps += std::min(demand.count, demand.CapIn(*model_));
    queue.push_back(Enqueue(member));
    const Size size = demand.SizeIn(*model_);
    for (int d = 0; d < model_->dims; ++d) {
      total[d] += internal::Wide{size[d]} * demand.count;
      largest[d] = std::max(largest[d], size[d]);
    }
  }
  for (int d = 0; d < model_->dims; ++d) mean[d] = static_cast<Amount>((total[d] + item.count / 2) / item.count);
  std::make_heap(queue.begin(), queue.end());
  item.value /= item.count;
  item.per_node =
      static_cast<int>(members.size() == 1 ? caps : std::min<int64_t>(caps, (item.count + hosts - 1) / hosts));
  pods_ += item.count;
  items_.list.push_back(std::move(item));
}

Backlog::Queued Backlog::Enqueue(int demand) const {
  const int cap = demands_[demand].CapIn(*model_);
  return {static_cast<double>(demands_[demand].count) / std::max(cap, 1), demand};
}

int Backlog::Put(State& state, HostId host, const Demand& demand, int most) {
  if (demand.companions.empty()) {
    const int count = state.Vacancies(host, demand.pod_class, most, true);
    for (int i = 0; i < count; ++i) state.Add(host, demand.pod_class);
    return count;
  }
  const auto add = [&](ClassId pod_class) {
    if (state.Vacancies(host, pod_class, 1, true) == 0) return false;
    state.Add(host, pod_class);
    return true;
  };
  for (int count = 0; count < most; ++count) {
    const State::Mark mark = state.Now();
    if (add(demand.pod_class) && std::ranges::all_of(demand.companions, add)) continue;
    state.Rollback(mark);
    return count;
  }
  return most;
}

int Backlog::Take(State& state, HostId host, int item, int wanted) {
  constexpr int kMostMisses = 24;
  std::vector<Queued>& queue = queues_[item];
  const int64_t in_item = items_.list[item].count;
  int taken = 0;
  for (int before = -1; taken < wanted && taken > before;) {
    before = taken;
    served_.clear();
    for (int misses = 0; taken < wanted && !queue.empty() && misses < kMostMisses; queue.pop_back()) {
      std::pop_heap(queue.begin(), queue.end());
      Demand& demand = demands_[queue.back().demand];
      // Each demand gives its share, so that the pods taken have the item's mean size.
      const int share = static_cast<int>((int64_t{wanted} * demand.count + in_item - 1) / in_item);
      const int count = Put(state, host, demand, std::min({share, wanted - taken, demand.count}));
      demand.count -= count;
      taken += count;
      misses += count == 0 ? 1 : 0;
      if (demand.count > 0) served_.push_back(queue.back().demand);
    }
    for (const int demand : served_) {
      queue.push_back(Enqueue(demand));
      std::push_heap(queue.begin(), queue.end());
    }
  }
  items_.list[item].count -= taken;
  pods_ -= taken;
  return taken;
}

}  // namespace stowage::core::solver
