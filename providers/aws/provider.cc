#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "providers/aws/drift.h"
#include "providers/aws/inspection.h"
#include "providers/aws/launcher.h"
#include "providers/aws/machines.h"
#include "providers/common/answers.h"
#include "providers/common/inbox.h"
#include "providers/common/shortages.h"
#include "stowage/aws_provider.h"
#include "support/parallel/fan_out.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage {
namespace aws {
namespace {

std::vector<AwsRegion> WithQueues(std::vector<AwsRegion> regions) {
  std::erase_if(regions, [](const AwsRegion& each) { return each.interruption_queue_url.empty(); });
  return regions;
}

class Provider final : public CloudProvider {
 public:
  explicit Provider(AwsOptions given) : transport_(std::move(given)) {
    for (const AwsRegion& region : options().regions) regions_.try_emplace(region.name);
  }

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    const absl::StatusOr<ClassSpec> spec = ReadClass(request.node_classes, options());
    if (!spec.ok()) return spec.status();
    auto parts = InEachRegion<Inventory>(
        request.context, [&](const Api& api) { return ListRegion(api, regions_.at(api.region).facts, *spec); });
    if (!parts.ok()) return parts.status();
    Inventory all = providers::JoinRegions("AWS", options().regions, *std::move(parts));
    for (const auto& [name, region] : regions_) {
      region.troubles.AddTo(all.notes);
      std::ranges::move(region.incidents.All(transport_.TimerNow()), std::back_inserter(all.notes));
    }
    shortages_.Apply(all, transport_.TimerNow());
    return all;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    if (absl::Status status = http::CheckContext(request.context); !status.ok()) return {.machine = status};
    LaunchResult result;
    result.machine = launcher_.Launch(ApiFor("", request.context), request, result.shortages);
    shortages_.Add(result.shortages, transport_.TimerNow());
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override {
    const std::optional<MachineId> id = MachineId::Parse(request.id);
    const absl::StatusOr<Machine> machine = GetMachine(request);
    // A machine that this process has just made is known to be the cluster's before EC2 shows its tags.
    const bool unseen = absl::IsNotFound(machine.status()) && launcher_.JustLaunched(request.id, transport_.TimerNow());
    if (!id || (!machine.ok() && !unseen)) return machine.status();
    if (machine.ok() && machine->state == MachineState::kTerminating) return absl::OkStatus();
    const Api api = ApiFor(RegionOf(id->zone), request.context);
    Fault fault;
    absl::Status status = api.Query(kEc2, "TerminateInstances", {{"InstanceId.1", id->instance}}, &fault).status();
    if (fault.code == "InvalidInstanceID.NotFound") return absl::UnavailableError(status.message());
    if (status.ok()) {
      launcher_.Forget(request.id);
      regions_.at(api.region).facts.ExpireUsage();
    }
    return status;
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    if (absl::Status status = http::CheckContext(request.context); !status.ok()) return status;
    absl::Status missing = absl::NotFoundError("the cluster has no machine " + text::Excerpt(request.id));
    const std::optional<MachineId> id = MachineId::Parse(request.id);
    if (!id || RegionOf(id->zone).empty()) return missing;
    const absl::StatusOr<std::vector<Instance>> found =
        GetInstances(ApiFor(RegionOf(id->zone), request.context), {id->instance});
    if (!found.ok()) return absl::IsNotFound(found.status()) ? missing : found.status();
    for (const Instance& instance : *found) {
      if (instance.machine.id != request.id) continue;
      NoteFailure(instance);
      if (!instance.gone) return instance.machine;
      launcher_.Forget(request.id);
      if (!instance.failure.empty()) return absl::NotFoundError("EC2 ended " + request.id + ": " + instance.failure);
    }
    return missing;
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    const auto rolls =
        InEachRegion<Roll>(request.context, [&](const Api& api) { return ListInstances(api, request.node_classes); });
    if (!rolls.ok()) return rolls.status();
    MachineList list;
    for (size_t i = 0; i < rolls->size(); ++i) {
      const absl::StatusOr<Roll>& roll = (*rolls)[i];
      if (!roll.ok() || !roll->gap.ok()) list.unreachable_regions.push_back(options().regions[i].name);
      if (!roll.ok()) continue;
      for (const Instance& instance : roll->instances) list.machines.push_back(instance.machine);
    }
    return list;
  }

  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    absl::StatusOr<providers::Inbox::Mail> mail = inbox_.Collect(request.context);
    if (!mail.ok()) return mail.status();
    absl::Status failure;
    for (size_t i = 0; i < queues_.size(); ++i) {
      failure.Update(mail->outcomes[i]);
      const std::string& region = queues_[i].name;
      regions_.at(region).troubles.Set("AWS " + region + " cannot poll for interruptions", mail->outcomes[i]);
      regions_.at(region).polls.Replace(queues_[i].interruption_queue_url, mail->outcomes[i], transport_.TimerNow());
    }
    for (auto& [name, region] : regions_)
      std::ranges::move(region.roster.TakeNotices(), std::back_inserter(mail->notices));
    // Notices have left their queues, so they go to the caller whatever else failed.
    if (mail->notices.empty() && !failure.ok()) return failure;
    return std::move(mail->notices);
  }

  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override {
    if (absl::Status status = http::CheckContext(request.context); !status.ok()) return status;
    Inspection inspection = InspectSetUp(ApiFor(options().regions.front().name, request.context), regions_, request);
    if (request.context.cancellation.cancelled()) return http::CheckContext(request.context);
    return inspection;
  }

  absl::Status Sweep(const SweepRequest& request) override {
    const auto sweep = [&](const Api& api) -> absl::StatusOr<bool> {
      RegionState& region = regions_.at(api.region);
      absl::Status status = region.templates.Sweep(api, request.everything);
      region.troubles.Set("AWS " + api.region + " cannot delete idle launch templates", status);
      if (request.everything) {
        status.Update(DeleteUnusedProfiles(api));
        region.facts.role_profiles.Expire();
      }
      if (!status.ok()) return status;
      return true;
    };
    // EC2 deletes a few templates a second, and there may be thousands. The last sweep has no next to leave them to.
    const auto answers =
        InEachRegion<bool>(request.context, sweep, request.everything ? absl::Hours(1) : absl::ZeroDuration());
    if (!answers.ok()) return answers.status();
    absl::Status status;
    for (const absl::StatusOr<bool>& answer : *answers) status.Update(answer.status());
    return status;
  }

 private:
  const AwsOptions& options() const { return transport_.options(); }
  Api ApiFor(const std::string& region, const CallContext& context) {
    return {&transport_, &credentials_, region, context};
  }

  // Empty if the zone is in none of ours.
  std::string RegionOf(const std::string& zone) const {
    for (const auto& [name, state] : regions_) {
      if (zone.size() > name.size() && zone.starts_with(name) && !absl::ascii_isdigit(zone[name.size()])) return name;
    }
    return "";
  }

  absl::StatusOr<Roll> ListInstances(const Api& api, const std::vector<NodeClass>& classes) {
    RegionState& region = regions_.at(api.region);
    const std::string subject = "AWS " + api.region;
    absl::StatusOr<Roll> roll = region.roster.List(api);
    region.troubles.Set(subject + " cannot list its machines", roll.ok() ? roll->gap : roll.status());
    if (!roll.ok() || !roll->gap.ok()) return roll;
    for (const Instance& instance : roll->instances) NoteFailure(instance);
    region.troubles.Set(subject + " cannot tell drift", MarkDrift(api, region.facts, classes, roll->instances));
    region.troubles.Set(subject + " cannot tell which machines are failing",
                        region.roster.Watch(api, region.facts, roll->instances));
    return roll;
  }

  // A fleet reports success before EC2 has tried the volume's key, say, or found the host.
  void NoteFailure(const Instance& instance) {
    if (instance.failure_code.empty()) return;
    const Machine& machine = instance.machine;
    const absl::Time now = transport_.TimerNow();
    regions_.at(machine.region)
        .incidents.Replace(instance.failure_code,
                           "AWS " + machine.region + " ended a machine that it could not run: " + instance.failure,
                           now);
    if (instance.failure_code == "Server.InsufficientInstanceCapacity") {
      shortages_.Add({{.scope = PoolScope(machine.instance_type, machine.zone, machine.capacity_type)}}, now);
    }
  }

  absl::Status PollQueue(size_t queue, const CallContext& context, std::vector<Interruption>& notices) {
    const AwsRegion& region = queues_[queue];
    const Notices received = ReceiveNotices(ApiFor(region.name, context), region.interruption_queue_url);
    if (received.legibility) {
      regions_.at(region.name).troubles.Set("AWS " + region.name + " may miss interruptions", *received.legibility);
    }
    for (const auto& [notice, machine] : received.ours) {
      notices.push_back(notice);
      if (notice.kind != Interruption::Kind::kReclaimed || machine.capacity_type != kSpot) continue;
      // Its replacement would most likely be taken back too.
      shortages_.Add({{.scope = PoolScope(machine.instance_type, machine.zone, kSpot)}}, transport_.TimerNow());
    }
    return received.failure;
  }

  // Asks all regions at once, and answers in the order of the options. An error if no region answers.
  template <typename T, typename Ask>
  absl::StatusOr<providers::Answers<T>> InEachRegion(const CallContext& context, const Ask& ask,
                                                     absl::Duration more_time = {}) {
    if (absl::Status status = http::CheckContext(context); !status.ok()) return status;
    const std::vector<AwsRegion>& regions = options().regions;
    providers::Answers<T> answers = parallel::FanOut().Run<T>(
        regions.size(), context, options().region_timeout + more_time, /*first_success=*/false,
        [&](size_t i, const CallContext& own) { return ask(ApiFor(regions[i].name, own)); });
    if (context.cancellation.cancelled()) return http::CheckContext(context);
    if (providers::NoneAnswered(answers)) return answers.front().status();
    return answers;
  }

  Transport transport_;
  Credentials credentials_{transport_};
  RegionStates regions_;  // its keys never change
  Launcher launcher_{regions_};
  providers::Shortages shortages_;
  const std::vector<AwsRegion> queues_ = WithQueues(options().regions);
  // Last, so that its polls end before the rest is destroyed.
  providers::Inbox inbox_{queues_.size(), options().region_timeout, std::bind_front(&Provider::PollQueue, this)};
};

absl::Status BadOption(const std::string& what) { return absl::InvalidArgumentError("AWS: " + what); }

absl::Status CheckRegions(const std::vector<AwsRegion>& regions) {
  if (regions.empty()) return BadOption("name at least one region");
  std::set<std::string> seen;
  for (const AwsRegion& region : regions) {
    const std::string subject = "the region \"" + text::Excerpt(region.name) + "\" ";
    // The name becomes part of a host's.
    if (region.name.empty() ||
        region.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
      return BadOption(subject + "is malformed");
    }
    if (region.name.starts_with("cn-")) return BadOption(subject + "is not supported, as its prices are in yuan");
    if (!seen.insert(region.name).second) return BadOption(subject + "is named twice");
  }
  return absl::OkStatus();
}

absl::Status CheckOptions(const AwsOptions& options) {
  if (options.cluster.empty() || options.cluster.size() > 100 || !text::MadeOf(options.cluster, "-_.")) {
    return BadOption("the cluster's name must be 1 to 100 letters, digits, dashes, underscores or dots");
  }
  if (!(options.memory_overhead_percent >= 0 && options.memory_overhead_percent < 100)) {
    return BadOption("the memory overhead must be at least 0 and under 100 percent");
  }
  if (options.reserved_interfaces < 0) return BadOption("reserved interfaces cannot be negative");
  for (const std::string& field : options.boot_data_applies) {
    if (!text::IsOneOf(field, {"kubelet", "instanceStorePolicy"})) {
      return BadOption("bootDataApplies takes kubelet and instanceStorePolicy, not " + text::Quoted(field));
    }
  }
  std::set<std::string> services = {"*"};
  for (const Service* service : kServices) services.insert(service->name);
  for (const auto& [service, url] : options.endpoints) {
    if (!services.contains(service)) return BadOption("no endpoint is used for " + text::Excerpt(service));
    if (!url.starts_with("https://") && !url.starts_with("http://")) {
      return BadOption("the endpoint for " + service + " is not an http or https URL");
    }
  }
  absl::Status status = CheckRegions(options.regions);
  status.Update(ReadClass({}, options).status());
  return status;
}

}  // namespace
}  // namespace aws

absl::StatusOr<std::unique_ptr<CloudProvider>> MakeAwsProvider(AwsOptions options) {
  if (absl::Status status = aws::CheckOptions(options); !status.ok()) return status;
  return std::make_unique<aws::Provider>(std::move(options));
}

}  // namespace stowage
