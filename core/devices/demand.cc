#include "core/devices/demand.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/devices/cel/wording.h"
#include "fmt/format.h"
#include "fmt/ranges.h"

namespace stowage::devices {
namespace {

std::string Cited(std::string_view input) {
  std::string words(input);
  absl::RemoveExtraAsciiWhitespace(&words);
  std::ranges::replace(words, '\n', ' ');
  return cel::Shown(words, 200);
}

void AppendText(std::string_view text, std::string& key) {
  fmt::format_to(std::back_inserter(key), "{}:{}", text.size(), text);
}

std::string KeyOfFilter(const DeviceChoice& choice, const std::string& resource) {
  std::string key;
  AppendText(resource, key);
  AppendText(choice.device_class, key);
  for (const std::string& selector : choice.selectors) AppendText(selector, key += 's');
  for (const auto& [name, amount] : choice.capacity) AppendText(name, key += fmt::format("c{},", amount.millis()));
  for (const Toleration& each : choice.tolerations) {
    AppendText(each.key, key += fmt::format("t{},", each.effect ? static_cast<int>(*each.effect) : -1));
    if (each.value) AppendText(*each.value, key += '=');
  }
  return key;
}

bool Covers(const DeviceConstraint& constraint, const DeviceRequest& request, const DeviceChoice& choice) {
  return constraint.requests.empty() || std::ranges::any_of(constraint.requests, [&](const std::string& each) {
           return each == request.name || each == request.name + '/' + choice.name;
         });
}

std::string FaultOfClaim(const DeviceClaim& claim) {
  for (const DeviceRequest& request : claim.requests) {
    const auto malformed = [](const DeviceChoice& choice) {
      return (!choice.all && choice.count < 1) ||
             std::ranges::any_of(choice.capacity, [](const auto& each) { return each.second < Quantity(); });
    };
    if (request.choices.empty() || std::ranges::any_of(request.choices, malformed))
      return fmt::format("its device request {} asks for no device, or for a negative amount", Cited(request.name));
  }
  return "";
}

// Where several name one resource, the last counts.
const DeviceClass* FindClass(const DeviceChoice& choice, const std::string& resource,
                             const std::vector<DeviceClass>& classes) {
  const auto found = std::find_if(classes.rbegin(), classes.rend(), [&](const DeviceClass& each) {
    if (resource.empty()) return each.name == choice.device_class;
    return each.extended_resource == resource || std::string(kClassResourcePrefix) + each.name == resource;
  });
  return found == classes.rend() ? nullptr : &*found;
}

absl::Status CompileInto(const std::vector<std::string>& expressions, std::string_view owner, Filter& filter) {
  for (const std::string& expression : expressions) {
    absl::StatusOr<cel::Selector> selector = cel::Selector::Compile(expression);
    if (!selector.ok()) {
      return absl::InvalidArgumentError(fmt::format("{} `{}` cannot be judged: {}", owner, Cited(expression),
                                                    std::string(selector.status().message())));
    }
    filter.selectors.push_back(*std::move(selector));
  }
  return absl::OkStatus();
}

}  // namespace

Demand Demand::OfClaims(const std::vector<const DeviceClaim*>& claims) {
  Demand demand;
  for (int at = 0; at < std::ssize(claims); ++at) {
    const DeviceClaim& claim = *claims[at];
    if (demand.fault.empty()) demand.fault = FaultOfClaim(claim);
    const int first = static_cast<int>(demand.constraints.size());
    for (const DeviceConstraint& each : claim.constraints)
      demand.constraints.push_back({each.attribute, each.distinct});
    for (const DeviceRequest& request : claim.requests) {
      Request& made = demand.requests.emplace_back(Request{at});
      for (const DeviceChoice& choice : request.choices) {
        std::vector<int>& constraints = made.choices.emplace_back(Choice{choice}).constraints;
        for (int i = 0; i < std::ssize(claim.constraints); ++i) {
          if (Covers(claim.constraints[i], request, choice)) constraints.push_back(first + i);
        }
      }
    }
  }
  return demand;
}

Demand Demand::OfResource(const std::string& name, int count) {
  return {.requests = {{.choices = {{.asked = {.count = count}}}, .resource = name}}, .resource = name};
}

void Demand::Include(const Demand& of_resource) {
  const int claim = requests.empty() ? 0 : requests.back().claim + 1;
  requests.emplace_back(of_resource.requests.front()).claim = claim;
}

std::string Demand::Key() const {
  std::string key = of_daemon ? "daemon " : "";
  AppendText(fault, key);
  for (const Constraint& each : constraints) AppendText(each.attribute, key += each.distinct ? 'd' : 'm');
  for (const Request& request : requests) {
    key += fmt::format("r{}", request.claim);
    for (const auto& [asked, applying, filter] : request.choices) {
      key += fmt::format("({},{},{})", asked.all ? -1 : asked.count, asked.admin_access, fmt::join(applying, " "));
      AppendText(KeyOfFilter(asked, request.resource), key);
    }
  }
  return key;
}

std::string Demand::Summary() const {
  std::vector<std::string> parts;
  for (const Request& request : requests) {
    std::vector<std::string> choices;
    for (const Choice& choice : request.choices) {
      const DeviceChoice& asked = choice.asked;
      std::string words = asked.all ? "all" : std::to_string(asked.count);
      words += request.resource.empty() ? " of class " + Cited(asked.device_class) : " of " + Cited(request.resource);
      for (const auto& [name, amount] : asked.capacity)
        words += fmt::format(" with {} of {}", amount.ToString(), Cited(name));
      for (const std::string& selector : asked.selectors) words += fmt::format(" where `{}`", Cited(selector));
      choices.push_back(std::move(words));
    }
    parts.push_back(fmt::format("{}", fmt::join(choices, ", or else ")));
  }
  for (const Constraint& each : constraints)
    parts.push_back(fmt::format("{} {}", each.distinct ? "each with its own" : "with the same", Cited(each.attribute)));
  return fmt::format("{}", fmt::join(parts, "; "));
}

Demands::Demands(std::vector<Demand> demands, const std::vector<DeviceClass>& classes) : demands_(std::move(demands)) {
  for (const DeviceClass& each : classes) {
    if (!each.extended_resource.empty()) FilterOf({}, each.extended_resource, classes).IgnoreError();
  }
  for (Demand& demand : demands_) {
    for (Demand::Constraint& each : demand.constraints) {
      each.column = static_cast<int>(std::ranges::find(attributes_, each.attribute) - attributes_.begin());
      if (each.column == std::ssize(attributes_)) attributes_.push_back(each.attribute);
    }
    for (Demand::Request& request : demand.requests) {
      for (Demand::Choice& choice : request.choices) {
        const absl::StatusOr<int> filter = FilterOf(choice.asked, request.resource, classes);
        choice.filter = filter.value_or(0);
        if (demand.fault.empty()) demand.fault = std::string(filter.status().message());
      }
    }
    if (!demand.fault.empty()) demand.requests.clear();
  }
}

absl::StatusOr<int> Demands::FilterOf(const DeviceChoice& choice, const std::string& resource,
                                      const std::vector<DeviceClass>& classes) {
  const std::string key = KeyOfFilter(choice, resource);
  if (const auto known = filter_ids_.find(key); known != filter_ids_.end()) return known->second;
  const DeviceClass* of_class = FindClass(choice, resource, classes);
  if (of_class == nullptr && resource.empty())
    return absl::NotFoundError(fmt::format("DeviceClass {} is not in the input", Cited(choice.device_class)));
  Filter filter{.has_class = of_class != nullptr,
                .resource = resource,
                .capacity = choice.capacity,
                .tolerations = choice.tolerations};
  absl::Status status = CompileInto(choice.selectors, "its device selector", filter);
  if (of_class != nullptr) {
    const size_t own = filter.selectors.size();
    status.Update(
        CompileInto(of_class->selectors, fmt::format("DeviceClass {}'s selector", Cited(of_class->name)), filter));
    std::rotate(filter.selectors.begin(), filter.selectors.begin() + own, filter.selectors.end());
  }
  // A device plugin's pods do without the class.
  if (!status.ok() && resource.empty()) return status;
  filter.has_class &= status.ok();
  const int id = static_cast<int>(filters_.size());
  if (filter.has_class && !resource.empty()) class_resources_[resource] = id;
  filters_.push_back(std::move(filter));
  return filter_ids_[key] = id;
}

}  // namespace stowage::devices
