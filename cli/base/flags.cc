#include "cli/base/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "stowage/internal/numbers.h"

namespace stowage::cli {

Flags Join(std::initializer_list<Flags> lists) {
  Flags joined;
  for (const Flags& list : lists) joined.insert(joined.end(), list.begin(), list.end());
  return joined;
}

Flag Required(Flag flag) {
  flag.required = true;
  return flag;
}

Flag SwitchFlag(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), [&target](const std::string& /*value*/) {
            target = true;
            return absl::OkStatus();
          }};
}

// An empty value is most often a shell variable that was not set, so it does not pass for a flag left out.
Flag TextFlag(std::string names, std::string placeholder, std::string help, std::string& target) {
  return {std::move(names), std::move(placeholder), std::move(help), [&target](const std::string& value) {
            target = value;
            return value.empty() ? absl::InvalidArgumentError("a value") : absl::OkStatus();
          }};
}

Flag ListFlag(std::string names, std::string placeholder, std::string help, std::vector<std::string>& target) {
  const auto add = [&target](const std::string& value) {
    target.push_back(value);
    return value.empty() ? absl::InvalidArgumentError("a value") : absl::OkStatus();
  };
  return {std::move(names), std::move(placeholder), std::move(help), add, /*repeats=*/true};
}

Flag DurationFlag(std::string names, std::string help, absl::Duration& target) {
  return {std::move(names), "DURATION", std::move(help), [&target](const std::string& value) {
            if (absl::ParseDuration(value, &target) && target >= absl::ZeroDuration()) return absl::OkStatus();
            return absl::InvalidArgumentError("a duration such as 500ms, 2s or 1m30s");
          }};
}

Flag TimeFlag(std::string names, std::string help, std::optional<absl::Time>& target) {
  return {std::move(names), "TIME", std::move(help), [&target](const std::string& value) {
            absl::Time& time = target.emplace();
            const bool parsed = absl::ParseTime(absl::RFC3339_full, value, &time, nullptr);
            if (parsed && time != absl::InfiniteFuture() && time != absl::InfinitePast()) return absl::OkStatus();
            return absl::InvalidArgumentError("a time such as 2026-03-01T09:00:00Z");
          }};
}

Flag IntegerFlag(std::string names, std::string help, int64_t min, int64_t max, std::function<void(int64_t)> set) {
  return {std::move(names), "N", std::move(help), [min, max, set = std::move(set)](const std::string& value) {
            const std::optional<int64_t> number = internal::ParseInteger(value);
            if (!number || *number < min || *number > max) {
              return absl::InvalidArgumentError(fmt::format("a whole number from {} to {}", min, max));
            }
            set(*number);
            return absl::OkStatus();
          }};
}

Flag ChoiceFlag(std::string names, std::string help, std::vector<std::string> choices,
                std::function<void(size_t)> set_index) {
  std::string placeholder = fmt::format("{}", fmt::join(choices, "|"));
  return {std::move(names), std::move(placeholder), std::move(help),
          [choices = std::move(choices), set_index = std::move(set_index)](const std::string& value) {
            const auto found = std::find(choices.begin(), choices.end(), value);
            if (found == choices.end()) {
              return absl::InvalidArgumentError(fmt::format("one of {}", fmt::join(choices, ", ")));
            }
            set_index(found - choices.begin());
            return absl::OkStatus();
          }};
}

}  // namespace stowage::cli
