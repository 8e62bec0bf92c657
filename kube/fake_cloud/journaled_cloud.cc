#include "kube/fake_cloud/journaled_cloud.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "core/problem/node_shape.h"
#include "stowage/http_client.h"
#include "stowage/internal/clock.h"
#include "support/text/escape.h"
#include "support/text/fingerprint.h"

namespace stowage::fake_cloud {
namespace {

absl::Status NoMachine(const std::string& id) {
  return absl::NotFoundError("no live machine is called " + text::Excerpt(id));
}

std::string NoOffering(const std::string& id) { return "no offering has the id \"" + id + "\""; }

NodeFacts FactsOf(const std::shared_ptr<const Catalog>& catalog, const Offering& offering,
                  const LaunchRequest& request) {
  // A pool that says no more than the request does. A kubelet knows nothing of the planner's own limit on pods.
  NodePool pool;
  if (!request.node_classes.empty()) pool.node_class = request.node_classes.front().name;
  for (const auto& [name, amount] : request.hugepages) pool.resources.push_back({.name = name, .quantity = amount});
  Problem problem;
  problem.catalog = catalog;
  problem.pools = {pool};
  problem.node_classes = request.node_classes;
  problem.policy.max_pods_per_node = 0;

  NodeFacts node{.labels = catalog->LabelsOf(offering), .taints = request.taints};
  node.labels.insert(request.labels.begin(), request.labels.end());
  node.labels.insert({{kHostnameLabel, request.name}, {kOsLabel, "linux"}, {kArchLabel, "amd64"}});
  const core::NodeResources resources = core::ResourcesOf(core::Cluster(problem), pool, offering, node.labels);
  for (const auto& [name, amount] : resources.allocatable) {
    if (name.starts_with(kAttachLimitPrefix)) continue;  // a CSINode's business
    if (name.starts_with(kDevicesPrefix)) continue;      // a ResourceSlice's
    node.allocatable[name] = std::max(amount, Quantity());
    node.capacity[name] = std::max(resources.capacity.Get(name), node.allocatable[name]);
  }
  return node;
}

}  // namespace

template <typename Result, typename Work>
Result JournaledCloud::Locked(const CallContext& context, Work work) {
  const std::lock_guard lock(mutex_);
  if (absl::Status status = journal_->Lock(context); !status.ok()) return status;
  const absl::Cleanup unlock = [&] { journal_->Unlock(); };
  if (absl::Status status = ReadOn(); !status.ok()) return status;
  if (absl::Status status = WriteWhatIsDue(); !status.ok()) return status;
  return work();
}

absl::StatusOr<std::unique_ptr<JournaledCloud>> JournaledCloud::Open(const std::string& path, Inventory inventory,
                                                                     std::function<absl::Time()> clock) {
  auto catalog = Catalog::Create(std::move(inventory));
  if (!catalog.ok()) return catalog.status();
  auto journal = Journal::Open(path);
  if (!journal.ok()) return journal.status();

  std::unique_ptr<JournaledCloud> cloud(new JournaledCloud(*std::move(catalog), *std::move(journal), std::move(clock)));
  if (absl::Status status = cloud->Locked({}, [&] { return cloud->journal_->Mend(); }); !status.ok()) return status;
  std::erase_if(cloud->notices_, [&](const Interruption& each) { return !cloud->live_.contains(each.machine_id); });
  return cloud;
}

absl::Status JournaledCloud::ReadOn() {
  absl::StatusOr<std::vector<std::string>> lines = journal_->TakeLines();
  if (!lines.ok()) return lines.status();
  for (std::string& line : *lines) {
    const std::string place = journal_->path() + ":" + std::to_string(++lines_read_);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    absl::StatusOr<Event> event = ParseEvent(place, std::move(line));
    if (!event.ok()) {
      warnings_.push_back(std::string(event.status().message()) + "; the line is skipped");
    } else if (const absl::Status status = Apply(*std::move(event)); !status.ok()) {
      warnings_.push_back(place + ": " + std::string(status.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status JournaledCloud::Write(std::string line) {
  const absl::Status status = journal_->Append(std::move(line));
  return status.ok() ? ReadOn() : status;
}

// What time and the user's lines bring about is written down, so that reading the journal needs no clock.
absl::Status JournaledCloud::WriteWhatIsDue() {
  for (const absl::Time now = Now();;) {
    std::vector<std::string> due;
    for (const auto& [id, live] : live_) {
      if (live.notice_to_give) {
        due.push_back(NoticeLine(live.machine, now, std::min(live.ends, now + *live.notice_to_give)));
      } else if (live.lost || live.ends <= now) {
        due.push_back(TerminateLine(live.machine, now, live.lost ? "lost" : "interrupted"));
      } else if (live.machine.state == MachineState::kPending && live.machine.launched + boot_delay_ <= now) {
        due.push_back(BootLine(live.machine, now));
      }
    }
    if (due.empty()) return absl::OkStatus();
    for (std::string& line : due) {
      if (absl::Status status = Write(std::move(line)); !status.ok()) return status;
    }
  }
}

absl::Status JournaledCloud::Apply(Event event) {
  using Kind = Event::Kind;
  if (event.kind == Kind::kLaunch) return ApplyLaunch(std::move(event));
  if (event.kind == Kind::kInspection) {
    inspection_ = std::move(event.inspection);
    return absl::OkStatus();
  }
  if (event.kind == Kind::kDelays) {
    launch_delay_ = event.launch_delay.value_or(launch_delay_);
    boot_delay_ = event.boot_delay.value_or(boot_delay_);
    resources_delay_ = event.resources_delay.value_or(resources_delay_);
    shutdown_delay_ = event.shutdown_delay.value_or(shutdown_delay_);
    return absl::OkStatus();
  }
  if (event.kind == Kind::kSellOut || event.kind == Kind::kRestock) {
    const std::vector<Offering>& all = catalog_->inventory().offerings;
    const auto in_scope = [&](const Offering& each) { return Matches(event.scope, catalog_->LabelsOf(each)); };
    if (std::none_of(all.begin(), all.end(), in_scope)) return absl::NotFoundError("no offering matches");
    stock_rules_.push_back({std::move(event.scope), event.kind == Kind::kSellOut});
    return absl::OkStatus();
  }

  const std::string& name = event.machine.id;
  auto found = live_.find(name);
  if (found == live_.end()) {
    found =
        std::find_if(live_.begin(), live_.end(), [&](const auto& each) { return each.second.machine.name == name; });
  }
  if (found == live_.end()) return NoMachine(name);
  Live& live = found->second;
  if (event.kind == Kind::kBoot) {
    live.machine.state = MachineState::kRunning;
    live.booted = event.time;
  } else if (event.kind == Kind::kRegister) {
    live.registered = true;
  } else if (event.kind == Kind::kInterrupt) {
    live.notice_to_give = event.notice;
  } else if (event.kind == Kind::kNotice) {
    live.notice_to_give.reset();
    live.ends = event.ends;
    notices_.push_back({.machine_id = live.machine.id, .when = event.ends});
  } else if (event.kind == Kind::kLose) {
    live.lost = true;
  } else if (event.kind == Kind::kHide || event.kind == Kind::kShow) {
    live.hidden = event.kind == Kind::kHide;
  } else {
    ended_.insert(found->first);
    if (live.lease) ledger_.GiveBack(*live.lease);
    live_.erase(found);
  }
  return absl::OkStatus();
}

absl::Status JournaledCloud::ApplyLaunch(Event event) {
  const Machine& machine = event.machine;
  const std::string& token = machine.idempotency_key;
  if (live_.contains(machine.id) || (!token.empty() && !made_by_token_.try_emplace(token, machine).second)) {
    return absl::AlreadyExistsError("repeats an earlier launch; the line is skipped");
  }
  Live& live = live_[machine.id] = {machine, std::make_shared<const NodeFacts>(std::move(event.node))};
  const Offering* offering = catalog_->FindOffering(machine.offering_id);
  std::vector<Shortage> shortages;
  if (offering != nullptr) {
    live.devices = catalog_->TypeOf(*offering).devices;
    live.lease = TakeStock(*offering, live.node->labels, shortages);
  }
  if (live.lease) return absl::OkStatus();
  const std::string why = offering == nullptr ? NoOffering(machine.offering_id) : shortages.front().message;
  return absl::NotFoundError(why + " in this catalog; the machine is kept");
}

std::optional<fake::Lease> JournaledCloud::TakeStock(const Offering& offering, const Labels& more,
                                                     std::vector<Shortage>& shortages) {
  Labels labels = catalog_->LabelsOf(offering);
  labels.insert(more.begin(), more.end());
  return ledger_.Take(offering, labels, shortages);
}

bool JournaledCloud::SoldOut(const Offering& offering) const {
  const Labels labels = catalog_->LabelsOf(offering);
  const auto rule = std::find_if(stock_rules_.rbegin(), stock_rules_.rend(),
                                 [&](const StockRule& each) { return Matches(each.scope, labels); });
  return rule != stock_rules_.rend() && rule->sold_out;
}

absl::Status JournaledCloud::LaunchOnce(const LaunchRequest& request, LaunchResult& result) {
  for (const Offering& wanted : request.offerings) {
    const Offering* offering = catalog_->FindOffering(wanted.id);
    if (offering == nullptr) return absl::InvalidArgumentError(NoOffering(wanted.id));
    if (SoldOut(*offering)) {
      result.shortages.push_back({.scope = fake::ScopeOf(*offering), .message = offering->id + " is out of stock"});
      continue;
    }
    const std::optional<fake::Lease> trial = TakeStock(*offering, request.labels, result.shortages);
    if (!trial) continue;
    // The stock is taken for good when the line is read back, so a write that fails leaves nothing behind.
    ledger_.GiveBack(*trial);

    Machine machine = MachineFor(request, *offering);
    // Tokens are unique, so two journals' machines cannot be taken for each other.
    machine.id = "fake://" + text::Fingerprint(request.idempotency_key).substr(0, 16);
    machine.launched = Now();
    return Write(LaunchLine(machine, ledger_.PriceOf(*trial), FactsOf(catalog_, *offering, request)));
  }
  return absl::ResourceExhaustedError(result.shortages.front().message);
}

LaunchResult JournaledCloud::Launch(const LaunchRequest& request) {
  if (request.idempotency_key.empty() || request.name.empty() || request.offerings.empty()) {
    return {absl::InvalidArgumentError("a launch needs an idempotency key, a name and an offering")};
  }
  LaunchResult result;
  absl::Time reply_at = absl::InfinitePast();
  absl::Status status = Locked(request.context, [&] {
    if (!made_by_token_.contains(request.idempotency_key)) {
      if (absl::Status launched = LaunchOnce(request, result); !launched.ok()) return launched;
      reply_at = internal::SteadyNow() + launch_delay_;
    }
    const auto made = made_by_token_.find(request.idempotency_key);
    if (made == made_by_token_.end()) return absl::InternalError(journal_->path() + ": a launch was not read back");
    const auto live = live_.find(made->second.id);
    result.machine = made->second;
    result.machine->state = live != live_.end() ? live->second.machine.state : MachineState::kTerminating;
    return absl::OkStatus();
  });
  while (status.ok() && internal::SteadyNow() < reply_at) {
    absl::SleepFor(absl::Milliseconds(10));
    status = http::CheckContext(request.context);
  }
  if (!status.ok()) result.machine = status;
  return result;
}

absl::StatusOr<Inventory> JournaledCloud::ListOfferings(const ListOfferingsRequest& request) {
  return Locked<absl::StatusOr<Inventory>>(request.context, [&] { return ledger_.remaining(); });
}

absl::Status JournaledCloud::Terminate(const MachineRequest& request) {
  return Locked(request.context, [&] {
    const auto live = live_.find(request.id);
    if (live == live_.end() || live->second.hidden) return NoMachine(request.id);
    return Write(TerminateLine(live->second.machine, Now(), "requested"));
  });
}

absl::StatusOr<Machine> JournaledCloud::GetMachine(const MachineRequest& request) {
  absl::StatusOr<MachineList> list = ListMachines({request.context});
  if (!list.ok()) return list.status();
  for (Machine& machine : list->machines) {
    if (machine.id == request.id) return std::move(machine);
  }
  return NoMachine(request.id);
}

absl::StatusOr<MachineList> JournaledCloud::ListMachines(const ListMachinesRequest& request) {
  return Locked<absl::StatusOr<MachineList>>(request.context, [&] {
    MachineList list;
    for (const auto& [id, live] : live_) {
      if (!live.hidden) list.machines.push_back(live.machine);
    }
    return list;
  });
}

absl::StatusOr<std::vector<Interruption>> JournaledCloud::PollInterruptions(const PollInterruptionsRequest& request) {
  return Locked<absl::StatusOr<std::vector<Interruption>>>(request.context,
                                                           [&] { return std::exchange(notices_, {}); });
}

absl::StatusOr<Inspection> JournaledCloud::Inspect(const InspectRequest& request) {
  return Locked<absl::StatusOr<Inspection>>(request.context, [&] { return inspection_; });
}

absl::StatusOr<std::vector<Host>> JournaledCloud::Hosts(const CallContext& context) {
  return Locked<absl::StatusOr<std::vector<Host>>>(context, [&] {
    const absl::Time now = Now();
    std::vector<Host> hosts;
    for (const auto& [id, live] : live_) {
      if (live.machine.state != MachineState::kRunning) continue;
      hosts.push_back({id, live.machine.name, live.node, live.registered, live.booted + resources_delay_ <= now,
                       shutdown_delay_, live.devices});
    }
    return hosts;
  });
}

bool JournaledCloud::HasEnded(const std::string& id) {
  const std::lock_guard lock(mutex_);
  return ended_.contains(id);
}

absl::Status JournaledCloud::NoteRegistered(const MachineRequest& request) {
  return Locked(request.context, [&] {
    const auto live = live_.find(request.id);
    if (live == live_.end()) return NoMachine(request.id);
    return live->second.registered ? absl::OkStatus() : Write(RegisterLine(live->second.machine, Now()));
  });
}

std::vector<std::string> JournaledCloud::TakeWarnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace stowage::fake_cloud
