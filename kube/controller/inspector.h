// Has the cloud inspect its set-up for each node class, in the background.
#pragma once

#include <optional>
#include <vector>

#include "kube/controller/background.h"
#include "kube/controller/reporter.h"
#include "stowage/cloud_provider.h"

namespace stowage::controller {

// Times are by the steady clock.
class Inspector {
 public:
  static constexpr absl::Duration kInspectEvery = absl::Minutes(1);

  using Result = absl::StatusOr<Inspection>;

  // `wake` is called from another thread when the cloud has answered.
  Inspector(CloudProvider& cloud, Reporter& reporter, const std::function<void()>& wake)
      : cloud_(&cloud), reporter_(&reporter), inspecting_(wake) {}

  // Takes in what has come, and starts what is due: for the classes of each open pool, for each class of our own, and
  // for the providers' defaults.
  void Review(const Mirror& mirror, const Snapshot& snapshot, absl::Time now);
  // The last result for exactly these classes. Null until there is one.
  const Result* Find(const std::vector<NodeClass>& classes) const;

  bool busy() const { return inspecting_.busy(); }
  absl::Time wake_at() const;

 private:
  struct Subject {
    std::vector<NodeClass> classes;
    bool in_use = false;
    absl::Time due = absl::InfinitePast();
    std::optional<Result> result;
  };

  void ListSubjects(const Mirror& mirror, const Snapshot& snapshot);
  void Take(Subject& subject, Result result);

  CloudProvider* cloud_;
  Reporter* reporter_;
  std::vector<Subject> subjects_;
  int64_t provider_generation_ = 0;
  Background<std::vector<Subject>> inspecting_;
};

// "aws us-east-1: no subnet matches (Tag one.)"
std::string DescribeFinding(const Finding& finding);
// False, with the first one's check as its reason, and the words of the first few. There is at least one.
Condition ConditionOfFindings(std::string type, const std::vector<const Finding*>& findings);

}  // namespace stowage::controller
