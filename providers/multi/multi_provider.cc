#include "stowage/multi_provider.h"

#include <set>

#include "providers/common/answers.h"
#include "providers/common/inbox.h"
#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"
#include "support/cache/troubles.h"
#include "support/parallel/fan_out.h"

namespace stowage {
namespace {

// Where a part has listed offerings.
struct Territory {
  std::set<std::string> providers;  // holds an empty one if a type names none
  std::set<std::string> regions;

  // A part's quota or shortage must not bind the others' offerings.
  void Narrow(Requirements& scope) const {
    for (const auto& [key, values] : {std::pair{&kProviderLabel[0], &providers}, {kRegionLabel, &regions}}) {
      const bool stated = std::any_of(scope.begin(), scope.end(), [key = key](const Requirement& each) {
        return each.key == key && each.op == Operator::kIn;
      });
      if (stated || values->empty() || values->contains("")) continue;
      scope.push_back({key, Operator::kIn, {values->begin(), values->end()}});
    }
  }
};

class MultiProvider final : public CloudProvider {
 public:
  explicit MultiProvider(MultiOptions options)
      : parts_(std::move(options.parts)), timeout_(options.part_timeout), territories_(parts_.size()) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    auto results = AskAll<Inventory>(request.context, false, [this, request](size_t i, const CallContext& context) {
      ListOfferingsRequest own = request;
      own.context = context;
      return OfferingsOf(i, own);
    });
    std::vector<Inventory> answers;
    std::vector<std::string> notes;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (results[i].ok()) {
        answers.push_back(*std::move(results[i]));
      } else {
        notes.push_back(parts_[i].name + " is left out: " + std::string(results[i].status().message()));
      }
    }
    if (answers.empty()) return Named(0, results.front().status());
    troubles_.AddTo(notes);
    absl::StatusOr<Inventory> joined = JoinInventories(std::move(answers));
    if (joined.ok()) joined->notes.insert(joined->notes.end(), notes.begin(), notes.end());
    return joined;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    for (size_t i = 0; i < parts_.size() && !request.offerings.empty(); ++i) {
      const std::string prefix = Prefix(i);
      if (!request.offerings.front().id.starts_with(prefix)) continue;
      LaunchRequest own = request;
      std::erase_if(own.offerings, [&](const Offering& each) { return !each.id.starts_with(prefix); });
      for (Offering& offering : own.offerings) offering.id.erase(0, prefix.size());
      LaunchResult result = parts_[i].provider->Launch(own);
      if (result.machine.ok()) Adopt(i, *result.machine);
      for (Shortage& shortage : result.shortages) TerritoryOf(i).Narrow(shortage.scope);
      return result;
    }
    return {.machine = absl::InvalidArgumentError("a launch needs an offering that this provider listed")};
  }

  absl::Status Terminate(const MachineRequest& request) override {
    // Each part knows its own machines, even those that GetMachine does not show yet, and leaves others alone.
    return FirstFound(fan_out_.Run<Machine>(
                          parts_.size(), request.context, absl::InfiniteDuration(), true,
                          [this, id = request.id](size_t i, const CallContext& context) -> absl::StatusOr<Machine> {
                            absl::Status status = parts_[i].provider->Terminate({id, context});
                            if (!status.ok()) return status;
                            return Machine();
                          }))
        .status();
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    return FirstFound(
        AskAll<Machine>(request.context, true, [this, id = request.id](size_t i, const CallContext& context) {
          return parts_[i].provider->GetMachine({id, context});
        }));
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    auto results = AskAll<MachineList>(request.context, false, [this, request](size_t i, const CallContext& context) {
      ListMachinesRequest own = request;
      own.context = context;
      return parts_[i].provider->ListMachines(own);
    });
    for (size_t i = 0; i < parts_.size(); ++i) Note(i, "cannot list its machines", results[i].status());
    if (providers::NoneAnswered(results)) return Named(0, results.front().status());
    MachineList all;
    for (size_t i = 0; i < parts_.size(); ++i) {
      std::set<std::string> unreachable;
      if (results[i].ok()) {
        for (Machine& machine : results[i]->machines) all.machines.push_back(std::move(Adopt(i, machine)));
        unreachable.insert(results[i]->unreachable_regions.begin(), results[i]->unreachable_regions.end());
      } else {
        unreachable = TerritoryOf(i).regions;
        unreachable.insert(parts_[i].regions.begin(), parts_[i].regions.end());
        // A list that could not say what it lacks would make the part's machines look gone.
        if (unreachable.empty()) return Named(i, results[i].status());
      }
      all.unreachable_regions.insert(all.unreachable_regions.end(), unreachable.begin(), unreachable.end());
    }
    return all;
  }

  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    absl::StatusOr<providers::Inbox::Mail> mail = inbox_.Collect(request.context);
    if (!mail.ok()) return mail.status();
    for (size_t i = 0; i < parts_.size(); ++i) Note(i, "cannot poll for interruptions", mail->outcomes[i]);
    if (mail->notices.empty() && std::ranges::none_of(mail->outcomes, [](const auto& each) { return each.ok(); })) {
      return Named(0, mail->outcomes.front());
    }
    return std::move(mail->notices);
  }

  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override {
    auto results = AskAll<Inspection>(request.context, false, [this, request](size_t i, const CallContext& context) {
      InspectRequest own = request;
      own.context = context;
      return parts_[i].provider->Inspect(own);
    });
    if (providers::NoneAnswered(results)) return Named(0, results.front().status());
    Inspection all;
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (results[i].ok()) {
        std::ranges::move(results[i]->selections, std::back_inserter(all.selections));
        std::ranges::move(results[i]->findings, std::back_inserter(all.findings));
      } else {
        all.findings.push_back({.check = "INSPECTION",
                                .verdict = Finding::Verdict::kWarning,
                                .message = std::string(Named(i, results[i].status()).message()),
                                .remedy = "Try again once it answers."});
      }
    }
    return all;
  }

  absl::Status Sweep(const SweepRequest& request) override {
    absl::Status first_failure;
    for (size_t i = 0; i < parts_.size(); ++i) first_failure.Update(Named(i, parts_[i].provider->Sweep(request)));
    return first_failure;
  }

 private:
  template <typename T>
  providers::Answers<T> AskAll(const CallContext& context, bool first_success, const parallel::FanOut::Call<T>& call) {
    return fan_out_.Run<T>(parts_.size(), context, timeout_, first_success, call);
  }

  absl::Status Poll(size_t part, const CallContext& context, std::vector<Interruption>& notices) const {
    absl::StatusOr<std::vector<Interruption>> polled = parts_[part].provider->PollInterruptions({context});
    if (!polled.ok()) return polled.status();
    notices = *std::move(polled);
    return absl::OkStatus();
  }

  void Note(size_t part, const char* failure, const absl::Status& outcome) {
    troubles_.Set(parts_[part].name + " " + failure, outcome);
  }

  // NotFound only if every part says so.
  absl::StatusOr<Machine> FirstFound(providers::Answers<Machine> results) const {
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].ok()) return Adopt(i, *results[i]);
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (!absl::IsNotFound(results[i].status())) return Named(i, results[i].status());
    }
    return absl::NotFoundError("no provider has the machine");
  }

  absl::StatusOr<Inventory> OfferingsOf(size_t part, const ListOfferingsRequest& request) {
    absl::StatusOr<Inventory> listed = parts_[part].provider->ListOfferings(request);
    if (!listed.ok()) return listed;
    // This gives each offering an id, and keeps one part's faulty listing from spoiling the whole.
    const auto catalog = Catalog::Create(*std::move(listed));
    if (!catalog.ok()) return catalog.status();
    Inventory inventory = (*catalog)->inventory();
    Territory territory;
    for (const InstanceType& type : inventory.instance_types) territory.providers.insert(type.provider);
    for (Offering& offering : inventory.offerings) {
      offering.id.insert(0, Prefix(part));
      territory.regions.insert(offering.region);
      if (const std::string* provider = FindLabel(offering.labels, kProviderLabel))
        territory.providers.insert(*provider);
    }
    for (Quota& quota : inventory.quotas) territory.Narrow(quota.requirements);
    const std::lock_guard lock(mutex_);
    territories_[part].providers.merge(territory.providers);
    territories_[part].regions.merge(territory.regions);
    return inventory;
  }

  std::string Prefix(size_t part) const { return parts_[part].name + ":"; }

  Machine& Adopt(size_t part, Machine& machine) const {
    if (!machine.offering_id.empty()) machine.offering_id.insert(0, Prefix(part));
    return machine;
  }

  absl::Status Named(size_t part, const absl::Status& status) const {
    return {status.code(), parts_[part].name + ": " + std::string(status.message())};
  }

  Territory TerritoryOf(size_t part) {
    const std::lock_guard lock(mutex_);
    return territories_[part];
  }

  const std::vector<MultiPart> parts_;
  const absl::Duration timeout_;
  cache::Troubles troubles_;
  std::mutex mutex_;  // guards the next
  std::vector<Territory> territories_;
  // Last, so that their calls end before the rest is destroyed.
  providers::Inbox inbox_{parts_.size(), timeout_, std::bind_front(&MultiProvider::Poll, this)};
  // A part that gives up on one of its own regions at the deadline needs a moment to return the rest.
  parallel::FanOut fan_out_{absl::Milliseconds(250)};
};

}  // namespace

absl::StatusOr<std::unique_ptr<CloudProvider>> MakeMultiProvider(MultiOptions options) {
  if (options.parts.empty()) return absl::InvalidArgumentError("multi: there are no parts");
  std::set<std::string> names;
  for (const MultiPart& part : options.parts) {
    if (part.name.empty() || part.name.find(':') != std::string::npos || !names.insert(part.name).second) {
      return absl::InvalidArgumentError("multi: each part needs a name of its own, without a colon");
    }
    if (!part.provider) return absl::InvalidArgumentError("multi: part " + part.name + " has no provider");
  }
  return std::make_unique<MultiProvider>(std::move(options));
}

}  // namespace stowage
