#include "providers/azure/launch.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "providers/azure/offerings.h"
#include "providers/common/requests.h"
#include "support/text/escape.h"
#include "support/text/time.h"

namespace stowage::azure {
namespace {

constexpr absl::Duration kPollInterval = absl::Seconds(5);

absl::Status CheckTags(const Labels& tags) {
  for (const auto& [name, value] : tags) {
    if (name.empty() || name.size() > 512 || name.find_first_of("<>%&\\?/") != std::string::npos ||
        value.size() > 256) {
      return absl::InvalidArgumentError("azure: tag \"" + text::Excerpt(name) +
                                        R"(": a name cannot hold < > % & \ ? /, nor a value more than 256 characters)");
    }
  }
  return absl::OkStatus();
}

Labels UsersTags(const AzureOptions& options, const NodeSettings& settings) {
  Labels tags = settings.tags;
  tags.insert(options.tags.begin(), options.tags.end());
  return tags;
}

Labels LabelsFor(const LaunchRequest& request, const Offering& offering, const Skus& skus) {
  return providers::LabelsToBoot(kProviderName, request, offering, [&](const std::string& name) {
    const auto sku = skus.find(name);
    return sku == skus.end() ? Labels() : DescribeSize(sku->second.size).labels;
  });
}

class Launcher {
 public:
  Launcher(const LaunchSite& site, const std::string& name, const LaunchRequest& request)
      : site_(site), name_(name), request_(request), context_(request.context), settings_(site.settings) {}

  LaunchResult Run() {
    absl::StatusOr<Machine> machine = Launch();
    return {.machine = std::move(machine), .shortages = std::move(shortages_)};
  }

 private:
  absl::StatusOr<Machine> Launch() {
    if (absl::Status status = Prepare(); !status.ok()) return status;
    absl::StatusOr<std::optional<Instance>> found = Settle();
    // Of the latest try.
    const Order* tried = nullptr;
    absl::Status error;
    for (size_t tries = 0; found.ok(); ++tries) {
      if (const std::optional<Instance>& instance = *found; instance.has_value()) {
        const Order& order = OrderOf(*instance);
        absl::Status failure = instance->failure;
        if (failure.ok() && !instance->vm_gone) failure = site_.fleet.Finish(order, context_);
        if (failure.ok()) return instance->machine;
        if (IsPassing(failure)) return failure;
        // An operation's own error says more than the machine's state does.
        if (!absl::IsAborted(error) || tried != &order) error = failure;
        NoteShortage(error, order);
        if (absl::Status status = DeleteMachine(); !status.ok()) return status;
      } else if (tried != nullptr) {
        if (error.ok() || absl::IsAlreadyExists(error))
          return absl::UnavailableError("azure: the machine has vanished");
        NoteShortage(error, *tried);
      }
      const auto next = std::find_if(orders_.begin(), orders_.end(), [&](const Order& each) { return !IsShort(each); });
      if (next == orders_.end() || (!error.ok() && !short_)) return GiveUp(error);
      if (tries > 2 * orders_.size()) return absl::UnavailableError("azure: another launch keeps taking the name");
      tried = &*next;
      error = site_.fleet.Create(*tried, context_);
      if (IsPassing(error)) return error;
      // Even after a refusal: it may have answered the repeat of a request whose first reply was lost.
      found = Settle();
    }
    return found.status();
  }

  // Checks all that can be checked before anything is bought.
  absl::Status Prepare() {
    if (absl::Status status = CheckSettings(site_.options, settings_); !status.ok()) return status;
    Labels tags = UsersTags(site_.options, settings_);
    tags.insert({{kClusterTag, site_.options.cluster},
                 {kKeyTag, request_.idempotency_key},
                 {kNameTag, request_.name},
                 {kPoolTag, request_.pool},
                 {kLaunchedTag, text::UtcSeconds(cache::TimeOfDay(site_.options.clock))}});
    for (const Offering& offering : request_.offerings) {
      const auto sku = site_.skus.find(offering.instance_type);
      if (offering.region != request_.offerings.front().region || sku == site_.skus.end()) continue;
      const std::string* os = FindLabel(offering.labels, kOsLabel);
      if ((os != nullptr && *os == "windows") != settings_.windows()) {
        return absl::InvalidArgumentError("azure: the offering was listed for a node class with another OS");
      }
      if (!settings_.HasImageFor(sku->second)) continue;
      tags[kOfferingTag] = offering.id;
      orders_.push_back(
          {name_, request_, settings_, offering, sku->second, LabelsFor(request_, offering, site_.skus), tags});
      if (absl::Status status = CheckTags(tags); !status.ok()) return status;
    }
    if (orders_.empty()) {
      return absl::InvalidArgumentError("azure: the subscription cannot launch " +
                                        text::Excerpt(request_.offerings.front().instance_type) + " in " +
                                        request_.offerings.front().region + " with the class's images");
    }
    return site_.fleet.Check(orders_.front());
  }

  // Waits while the machine is being made or deleted. Nothing if there is none.
  absl::StatusOr<std::optional<Instance>> Settle() {
    constexpr int kMostPolls = 500;
    for (int poll = 0; poll < kMostPolls; ++poll) {
      absl::StatusOr<Instance> instance = site_.fleet.Read(name_, context_);
      if (absl::IsNotFound(instance.status())) return std::optional<Instance>();
      if (!instance.ok()) return instance.status();
      if (instance->cluster != site_.options.cluster || instance->machine.idempotency_key != request_.idempotency_key) {
        return absl::AlreadyExistsError("azure: a machine named " + name_ + " exists, and is not this launch's");
      }
      const Machine& machine = instance->machine;
      const bool running = machine.state == MachineState::kRunning && !machine.id.empty();
      // A key whose machine has been evicted must not make another.
      const bool evicted = instance->vm_gone && !instance->deleting;
      if (running || evicted || !instance->failure.ok()) return std::optional(*std::move(instance));
      if (absl::Status status = site_.arm.Wait(kPollInterval, context_); !status.ok()) return status;
    }
    return absl::DeadlineExceededError("azure: machine " + name_ + " is still changing");
  }

  // Until it is gone, the launch has not failed for good, so every error here asks for a repeat.
  absl::Status DeleteMachine() {
    absl::Status status = site_.fleet.Delete(name_, context_);
    if (status.ok()) status = site_.arm.Wait(kPollInterval, context_);
    if (status.ok()) {
      const absl::StatusOr<std::optional<Instance>> left = Settle();
      status = left.ok() && left->has_value() ? absl::UnavailableError("it is still there") : left.status();
    }
    if (status.ok() || IsPassing(status)) return status;
    return absl::UnavailableError("azure: cannot delete the failed machine " + name_ + ": " +
                                  std::string(status.message()));
  }

  absl::Status GiveUp(const absl::Status& error) {
    // An interface that Azure still holds is left to the sweep, as waiting for it would hold up other launches.
    absl::Status cleaned = site_.fleet.DeleteLeftovers(name_, context_);
    if (IsPassing(cleaned)) return cleaned;
    std::string message(error.message());
    if (!cleaned.ok() && !IsInterfaceHeld(cleaned))
      message.append("; cleaning up is left for later: ").append(std::string(cleaned.message()));
    if (short_) return absl::ResourceExhaustedError(message);
    return NotOfAMachine({error.code(), message});
  }

  const Order& OrderOf(const Instance& instance) const {
    const Machine& machine = instance.machine;
    const auto found = std::find_if(orders_.begin(), orders_.end(), [&](const Order& order) {
      return order.offering.instance_type == machine.instance_type && order.offering.zone == machine.zone &&
             order.offering.capacity_type == machine.capacity_type;
    });
    return found == orders_.end() ? orders_.front() : *found;
  }

  void NoteShortage(const absl::Status& error, const Order& order) {
    std::optional<Shortage> shortage = ShortageOf(error, order.offering, site_.skus);
    short_ = shortage.has_value();
    if (shortage) shortages_.push_back(*std::move(shortage));
  }

  bool IsShort(const Order& order) const {
    return std::any_of(shortages_.begin(), shortages_.end(),
                       [&](const Shortage& shortage) { return Matches(shortage.scope, order.labels); });
  }

  const LaunchSite& site_;
  const std::string& name_;
  const LaunchRequest& request_;
  const CallContext& context_;
  const NodeSettings& settings_;
  std::vector<Order> orders_;
  std::vector<Shortage> shortages_;
  bool short_ = false;  // whether the latest failure was for capacity or quota
};

}  // namespace

absl::Status CheckSettings(const AzureOptions& options, const NodeSettings& settings) {
  if (!settings.unsupported.empty()) {
    return absl::InvalidArgumentError(
        "azure: " +
        (settings.from_options ? "the default node class" : "node class " + text::Excerpt(settings.class_name)) +
        " sets " + absl::StrJoin(settings.unsupported, ", ") + ", which a launch " +
        (options.aks ? "through AKS" : "of a plain VM") + " cannot honour");
  }
  const Labels tags = UsersTags(options, settings);
  constexpr size_t kMostUsersTags = 44;
  if (tags.size() > kMostUsersTags) {
    return absl::InvalidArgumentError("azure: a machine can have at most 50 tags, six of which are Stowage's own");
  }
  for (const auto& tag : tags) {
    if (absl::StartsWithIgnoreCase(tag.first, kTagPrefix)) {
      return absl::InvalidArgumentError("azure: tag \"" + text::Excerpt(tag.first) + "\" is Stowage's own");
    }
  }
  return CheckTags(tags);
}

LaunchResult LaunchMachine(const LaunchSite& site, const std::string& name, const LaunchRequest& request) {
  return Launcher(site, name, request).Run();
}

}  // namespace stowage::azure
