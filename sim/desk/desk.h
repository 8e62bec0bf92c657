// A provisioner that leaves just three choices to a function: what to launch, where to place, and what to remove.
//
//   const auto decide = [](Desk& desk) {
//     for (const std::string& pod : desk.Pending()) desk.Place(pod, desk.Launch(desk.menu().on_sale().front()));
//   };
//   RunScenario(scenario, {}, [&](const Referee& referee) { return std::make_unique<Desk>(referee, decide); });
//
// It makes the calls, keeps a placement until its node is ready, and clears dead nodes away. It passes on what breaks a
// rule too, for the referee to refuse.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/desk/sketch.h"
#include "sim/referee/referee.h"

namespace stowage::sim {

class Desk final : public Provisioner {
 public:
  // Calls `decide` when pods, nodes or offerings have changed, and at least once in each consolidation interval.
  Desk(const Referee& referee, std::function<void(Desk&)> decide);
  Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) override;

  // All the rest is for `decide`. Each action shows at once in what the others answer.
  absl::Duration Elapsed(absl::Time time) const { return time - referee_->scenario().problem.now; }
  absl::Time now() const { return now_; }
  const Menu& menu() const { return menu_; }
  const Sketch& sketch() const { return sketch_; }
  // The pods that have no place, by priority and then oldest first.
  std::vector<std::string> Pending() const;
  // Those that are not being removed, oldest first.
  std::vector<std::string> Nodes() const;

  // Whether these would keep every rule. They answer false for a name that they do not know.
  bool Fits(const std::string& pod, const std::string& node);
  bool Fits(const std::string& pod, size_t choice);
  bool MayRemove(const std::string& node);

  // Returns the new node's name.
  std::string Launch(size_t choice);
  void Place(const std::string& pod, const std::string& node);
  // The node's pods end with it. Returns false if that will be refused.
  bool Remove(const std::string& node);

 private:
  using Stage = Sketch::Stage;

  bool TakeResults(const std::vector<CloudResult>& results);
  bool FollowMachines(const Problem& cluster);
  bool FollowPods(const Problem& cluster);
  void DropPromises(Sketch::Site& site);
  void Decide();
  void PlaceDuePods();
  Fleet& fleet();
  Disruptions& disruptions();

  const Referee* referee_;
  std::function<void(Desk&)> decide_;
  Menu menu_;
  Sketch sketch_;
  Fleet fleet_;  // with this step's launches
  bool prices_change_;
  std::map<int64_t, std::string> launches_;  // that await their results, by call
  int64_t calls_ = 0;
  int64_t steps_ = 0;
  int64_t promises_ = 0;
  int64_t launched_ = 0;
  absl::Time now_;
  absl::Time next_decision_ = absl::InfinitePast();
  absl::Time next_listing_ = absl::InfinitePast();

  // These last for one step.
  Actions actions_;
  bool fleet_is_fresh_ = false;
  Departures departures_;
  std::optional<Disruptions> disruptions_;
};

}  // namespace stowage::sim
