// Pods that wait to be packed, gathered into a few items so that planning does not grow with the number of apps.
// Plans are made over items; Take then picks real pods for a real host, and checks each.
#pragma once

#include <vector>

#include "core/solver/state/state.h"

namespace stowage::core::solver {

// Pods of one class that may go to any of these profiles.
struct Demand {
  ClassId pod_class;
  int count;
  ProfileSet where;
  // If any, each of the pods goes in a bundle with one pod of each of these, which is packed as if it were one.
  std::vector<ClassId> companions;

  // These are of one bundle.
  Size SizeIn(const Model& model) const;
  double ValueIn(const Model& model) const;
  // How many bundles one host should take.
  int CapIn(const Model& model) const;
};

// The classes of all their pods, in order.
std::vector<ClassId> ClassesOf(const std::vector<Demand>& demands);

// Pods of like size that may go to the same profiles.
struct Items {
  struct Item {
    ProfileSet where;
    int count = 0;
    int per_node = kNoCap;
    double value = 0;  // of one pod
  };
  std::vector<Item> list;
  Table<Amount> mean_size;
  Table<Amount> largest_size;

  explicit Items(int dims) : mean_size(dims), largest_size(dims) {}
  int size() const { return static_cast<int>(list.size()); }
};

// How many pods of which items go on one node.
struct Portion {
  int item;
  int count;
  bool operator==(const Portion&) const = default;
};
using Pattern = std::vector<Portion>;

class Backlog {
 public:
  // Demands that differ in `where` never share an item, so there can be more than `most_items`.
  Backlog(const Model& model, std::vector<Demand> demands, int most_items);

  const Items& items() const { return items_; }
  int pods() const { return pods_; }
  // Puts up to `wanted` pods of the item on the host, those that need the most hosts first. Returns how many.
  int Take(State& state, HostId host, int item, int wanted);
  // As given, less what has been taken.
  const std::vector<Demand>& demands() const { return demands_; }

 private:
  struct Queued {
    double urgency;
    int demand;
    bool operator<(const Queued& other) const {
      return std::pair{urgency, other.demand} < std::pair{other.urgency, demand};
    }
  };

  // Returns how many the host took.
  static int Put(State& state, HostId host, const Demand& demand, int most);
  void AddItem(const std::vector<int>& members);
  Queued Enqueue(int demand) const;

  const Model* model_;
  std::vector<Demand> demands_;
  Items items_;
  std::vector<std::vector<Queued>> queues_;  // heaps, by item
  std::vector<int> served_;
  int pods_ = 0;
};

}  // namespace stowage::core::solver
