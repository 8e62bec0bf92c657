#include "sim/desk/menu.h"

#include <algorithm>
#include <set>

#include "core/problem/matching.h"

namespace stowage::sim {
namespace {

// Any workload may get pods, so the labels that each reads must count.
Problem WithAllWorkloadsPending(Problem problem) {
  problem.home_region = core::Cluster(problem).home_region();
  problem.policy = Policy::Cheapest();
  problem.nodes.clear();
  for (PodSet& set : problem.pods) {
    set.pods.clear();
    set.replicas = 1;
  }
  return problem;
}

}  // namespace

Resources FreeRoom(const core::NodeResources& node, const core::NodeLoad& load) {
  Resources free;
  for (const auto& [name, amount] : node.allocatable) {
    free[name] = node.Room(name).value_or(amount) - node.Taken(name, load.total());
  }
  return free;
}

Menu::Menu(const Scenario& scenario) : problem_(WithAllWorkloadsPending(scenario.problem)), rules_(problem_) {
  for (const NodePool& pool : rules_.pools()) {
    for (const Labels& own : rules_.OwnLabelChoices(pool)) {
      for (const int index : rules_.Launchable(pool, own)) {
        const Offering& offering = rules_.offering(index);
        Choice& choice =
            choices_.emplace_back(Choice{&pool, own, &offering, core::ShapeOf(rules_, pool, own, offering)});
        choice.price = offering.price_per_hour;
        Resources& room = choice.shape.resources.allocatable;
        for (const auto& [name, amount] : scenario.hidden) {
          if (room.Has(name)) room[name] = std::max(room.Get(name) - amount, Quantity());
        }
        choice.daemons = core::DaemonsAwaited(problem_, choice.shape.labels, pool.taints);
        for (const int daemon : choice.daemons) {
          choice.load.Add(problem_.daemon_sets[daemon].namespace_name, problem_.daemon_sets[daemon].spec);
        }
      }
    }
  }
}

std::vector<size_t> Menu::Representatives() const {
  std::set<std::pair<const NodePool*, Labels>> seen;
  std::vector<size_t> representatives;
  for (size_t i = 0; i < choices_.size(); ++i) {
    Labels read = choices_[i].shape.labels;
    std::erase_if(read, [&](const auto& label) { return !rules_.keys_read().contains(label.first); });
    if (seen.emplace(choices_[i].pool, std::move(read)).second) representatives.push_back(i);
  }
  return representatives;
}

size_t Menu::ChoiceOf(const FakeMachine& machine) const {
  const auto made_it = [&](const Choice& choice) {
    return choice.offering->id == machine.machine.offering_id && choice.own_labels == machine.labels;
  };
  return std::ranges::find_if(choices_, made_it) - choices_.begin();
}

void Menu::NoteShortage(const Shortage& shortage, absl::Time now) {
  for (Choice& choice : choices_) {
    if (Matches(shortage.scope, choice.shape.labels)) choice.sold_out_until = now + shortage.avoid_for;
  }
  next_change_ = now;
}

void Menu::NotePrices(const Inventory& inventory) {
  const Offering* first = problem_.catalog->inventory().offerings.data();
  for (Choice& choice : choices_) {
    const Money price = inventory.offerings[choice.offering - first].price_per_hour;
    if (std::exchange(choice.price, price) != price) next_change_ = absl::InfinitePast();
  }
}

void Menu::AdvanceTo(absl::Time now) {
  if (now < next_change_) return;
  next_change_ = absl::InfiniteFuture();
  on_sale_.clear();
  for (size_t i = 0; i < choices_.size(); ++i) {
    if (choices_[i].sold_out_until <= now) {
      on_sale_.push_back(i);
    } else {
      next_change_ = std::min(next_change_, choices_[i].sold_out_until);
    }
  }
  std::ranges::stable_sort(on_sale_, {}, [&](size_t i) { return choices_[i].price; });
  ++version_;
}

}  // namespace stowage::sim
