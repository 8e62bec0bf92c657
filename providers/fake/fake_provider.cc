#include "stowage/fake_provider.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <random>
#include <utility>

#include "absl/time/clock.h"
#include "providers/fake/ledger.h"

namespace stowage {
namespace fake {
namespace {

absl::Status LostReply() { return absl::DeadlineExceededError("the reply was lost"); }
absl::Status NoSuchMachine(const std::string& id) { return absl::NotFoundError("no machine " + id); }
absl::Status Unreachable(const std::string& region) { return absl::UnavailableError(region + " does not answer"); }

class Cloud final : public FakeProvider {
 public:
  Cloud(std::shared_ptr<const Catalog> catalog, FakeProviderOptions options)
      : options_(std::move(options)), ledger_(std::move(catalog)), random_(options_.seed), now_(options_.clock()) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    const auto lock = CatchUp();
    if (absl::Status status = Admit(request.context); !status.ok()) return status;
    return ledger_.remaining();
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    const auto lock = CatchUp();
    if (absl::Status status = Admit(request.context); !status.ok()) return {status};
    LaunchResult result;
    result.machine = FindOrLaunch(request, result.shortages);
    if (Happens(options_.faults.lost_reply)) return {LostReply()};
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override {
    const auto lock = CatchUp();
    const absl::StatusOr<Record*> record = Reach(request);
    if (!record.ok()) return record.status();
    FakeMachine& truth = (*record)->truth;
    truth.machine.state = MachineState::kTerminating;
    truth.ends = std::min(truth.ends, now_ + options_.termination_delay);
    return Happens(options_.faults.lost_reply) ? LostReply() : absl::OkStatus();
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    const auto lock = CatchUp();
    const absl::StatusOr<Record*> record = Reach(request);
    if (!record.ok()) return record.status();
    if (!Listed((*record)->truth.machine)) return NoSuchMachine(request.id);
    return (*record)->truth.machine;
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    const auto lock = CatchUp();
    if (absl::Status status = Admit(request.context); !status.ok()) return status;
    MachineList list;
    for (const Record& record : live_) {
      const Machine& machine = record.truth.machine;
      if (Listed(machine) && !cut_off_.contains(machine.region)) list.machines.push_back(machine);
    }
    for (const auto& [region, until] : cut_off_) list.unreachable_regions.push_back(region);
    return list;
  }

  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    const auto lock = CatchUp();
    if (absl::Status status = Admit(request.context); !status.ok()) return status;
    return std::exchange(notices_, {});
  }

  void SetFaults(const FakeFaults& faults) override {
    const auto lock = CatchUp();
    options_.faults = faults;
  }

  void SellOut(const Requirements& scope, absl::Duration duration) override {
    const auto lock = CatchUp();
    stock_outs_.push_back({scope, now_ + duration});
  }

  void ChangePrices(const Requirements& scope, PriceChange change) override {
    const auto lock = CatchUp();
    ledger_.ChangePrices(scope, change);
  }

  void FailZone(const std::string& zone, absl::Duration duration) override {
    const auto lock = CatchUp();
    stock_outs_.push_back({{{kZoneLabel, Operator::kIn, {zone}}}, now_ + duration});
    for (Record& record : live_) {
      if (record.truth.machine.zone == zone) record.truth.ends = now_;
    }
  }

  void CutOffRegion(const std::string& region, absl::Duration duration) override {
    const auto lock = CatchUp();
    absl::Time& until = cut_off_.try_emplace(region, now_).first->second;
    until = std::max(until, now_ + duration);
  }

  absl::Status Interrupt(const std::string& machine_id, absl::Duration notice, Interruption::Kind kind) override {
    const auto lock = CatchUp();
    Record* record = Find(machine_id);
    if (record == nullptr) return NoSuchMachine(machine_id);
    const absl::Time when = now_ + std::max(notice, absl::ZeroDuration());
    if (kind == Interruption::Kind::kReclaimed) record->truth.ends = std::min(record->truth.ends, when);
    notices_.push_back({machine_id, kind, when});
    return absl::OkStatus();
  }

  std::vector<FakeMachine> Machines() override {
    const auto lock = CatchUp();
    std::vector<FakeMachine> machines;
    machines.reserve(live_.size());
    for (const Record& record : live_) machines.push_back(WithBill(record));
    return machines;
  }

  Money Spent() override {
    const auto lock = CatchUp();
    return ledger_.spent();
  }

  std::vector<FakeMachine> PastMachines() override {
    const auto lock = CatchUp();
    return past_;
  }

 private:
  struct Record {
    FakeMachine truth;
    Lease lease;
  };
  struct StockOut {
    Requirements scope;
    absl::Time until;
  };

  FakeMachine WithBill(const Record& record) const {
    FakeMachine machine = record.truth;
    machine.price_per_hour = ledger_.PriceOf(record.lease);
    machine.cost = record.lease.spent();
    return machine;
  }

  // Takes the lock, then boots, bills and removes machines up to the clock's time.
  std::unique_lock<std::mutex> CatchUp() {
    std::unique_lock lock(mutex_);
    now_ = std::max(now_, options_.clock());
    const auto whole = [](absl::Time time) { return absl::FromUnixMillis(absl::ToUnixMillis(time)); };
    for (Record& record : live_) {
      FakeMachine& truth = record.truth;
      ledger_.Bill(record.lease, whole(std::min(now_, truth.ends)) - whole(truth.machine.launched));
      if (truth.machine.state == MachineState::kPending && truth.boots <= now_) {
        truth.machine.state = MachineState::kRunning;
      }
      if (truth.ends > now_) continue;
      ledger_.GiveBack(record.lease);
      past_.push_back(WithBill(record));
    }
    std::erase_if(live_, [&](const Record& record) { return record.truth.ends <= now_; });
    std::erase_if(stock_outs_, [&](const StockOut& each) { return each.until <= now_; });
    std::erase_if(cut_off_, [&](const auto& each) { return each.second <= now_; });
    return lock;
  }

  // From 0 up to 1. The standard's distributions differ from one library to the next.
  double Draw() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  bool Happens(double chance) { return chance > 0 && Draw() < chance; }
  bool Listed(const Machine& machine) const { return machine.launched + options_.listing_delay <= now_; }

  absl::Status Admit(const CallContext& context) {
    if (context.cancellation.cancelled()) return absl::CancelledError("the call was cancelled");
    if (context.deadline <= now_) return absl::DeadlineExceededError("the deadline has passed");
    return Happens(options_.faults.throttled) ? absl::UnavailableError("throttled") : absl::OkStatus();
  }

  Record* Find(const std::string& id) {
    const auto found =
        std::find_if(live_.begin(), live_.end(), [&](const Record& each) { return each.truth.machine.id == id; });
    return found == live_.end() ? nullptr : &*found;
  }

  absl::StatusOr<Record*> Reach(const MachineRequest& request) {
    if (absl::Status status = Admit(request.context); !status.ok()) return status;
    Record* record = Find(request.id);
    if (record == nullptr) return NoSuchMachine(request.id);
    if (cut_off_.contains(record->truth.machine.region)) return Unreachable(record->truth.machine.region);
    return record;
  }

  absl::StatusOr<Machine> FindOrLaunch(const LaunchRequest& request, std::vector<Shortage>& shortages) {
    if (request.idempotency_key.empty()) return absl::InvalidArgumentError("a launch needs an idempotency key");
    if (request.offerings.empty()) return absl::InvalidArgumentError("a launch needs an offering");
    if (const auto made = made_by_key_.find(request.idempotency_key); made != made_by_key_.end()) {
      Machine machine = made->second;
      if (cut_off_.contains(machine.region)) return Unreachable(machine.region);
      const Record* record = Find(machine.id);
      machine.state = record != nullptr ? record->truth.machine.state : MachineState::kTerminating;
      return machine;
    }
    for (const Offering& wanted : request.offerings) {
      const Offering* offering = ledger_.catalog().FindOffering(wanted.id);
      if (offering == nullptr) return absl::InvalidArgumentError("no offering has the id \"" + wanted.id + "\"");
      if (cut_off_.contains(offering->region)) return Unreachable(offering->region);
      Labels labels = ledger_.catalog().LabelsOf(*offering);
      labels.insert(request.labels.begin(), request.labels.end());
      if (SoldOut(*offering, labels, shortages)) continue;
      if (std::optional<Lease> lease = ledger_.Take(*offering, labels, shortages)) {
        return Start(request, *offering, *std::move(lease));
      }
    }
    return absl::ResourceExhaustedError(shortages.front().message);
  }

  bool SoldOut(const Offering& offering, const Labels& labels, std::vector<Shortage>& shortages) {
    const auto found = std::find_if(stock_outs_.begin(), stock_outs_.end(),
                                    [&](const StockOut& each) { return Matches(each.scope, labels); });
    if (found == stock_outs_.end() && !Happens(options_.faults.out_of_capacity)) return false;
    // A cloud names what was asked for and no more, so the caller has to find out how far a stock-out goes.
    shortages.push_back({.scope = ScopeOf(offering), .message = offering.id + " is out of stock"});
    return true;
  }

  Machine Start(const LaunchRequest& request, const Offering& offering, Lease lease) {
    FakeMachine truth{.labels = request.labels, .taints = request.taints, .hugepages = request.hugepages};
    if (!Happens(options_.faults.never_boots)) truth.boots = now_ + options_.boot_delay + options_.boot_jitter * Draw();
    truth.machine = MachineFor(request, offering);
    truth.machine.id = "fake://" + options_.cluster + "/" + std::to_string(made_by_key_.size() + 1);
    truth.machine.launched = now_;
    made_by_key_[request.idempotency_key] = truth.machine;
    live_.push_back({std::move(truth), std::move(lease)});
    return live_.back().truth.machine;
  }

  std::mutex mutex_;
  FakeProviderOptions options_;
  Ledger ledger_;
  std::mt19937_64 random_;
  absl::Time now_;
  std::vector<Record> live_;
  std::vector<FakeMachine> past_;
  std::map<std::string, Machine> made_by_key_;
  std::vector<StockOut> stock_outs_;
  std::map<std::string, absl::Time> cut_off_;
  std::vector<Interruption> notices_;
};

}  // namespace
}  // namespace fake

absl::StatusOr<std::unique_ptr<FakeProvider>> FakeProvider::Create(Inventory inventory, FakeProviderOptions options) {
  const FakeFaults& faults = options.faults;
  for (const double chance : {faults.throttled, faults.lost_reply, faults.out_of_capacity, faults.never_boots}) {
    if (!(chance >= 0 && chance <= 1)) return absl::InvalidArgumentError("the chance of a fault must be from 0 to 1");
  }
  for (absl::Duration* delay : {&options.boot_delay, &options.termination_delay}) {
    if (*delay == kUnsetDuration) *delay = absl::ZeroDuration();
  }
  if (std::min({options.boot_delay, options.boot_jitter, options.listing_delay, options.termination_delay}) <
      absl::ZeroDuration()) {
    return absl::InvalidArgumentError("a delay must not be negative");
  }
  if (!options.clock) options.clock = absl::Now;
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(std::move(inventory));
  if (!catalog.ok()) return catalog.status();
  return std::make_unique<fake::Cloud>(*std::move(catalog), std::move(options));
}

}  // namespace stowage
