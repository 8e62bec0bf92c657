// Describes flags without the parser's header, which is slow to compile. Each flag writes to a target that must
// outlive it, and leaves the target alone when it is not given.
//
//   Flags flags = {Required(TextFlag("--plan", "FILE", "The plan to check", plan_path_))};
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace stowage::cli {

struct Flag {
  std::string names;        // "-f,--filename"; a name without dashes is a positional argument
  std::string placeholder;  // "PATH"; empty for a switch, which takes no value
  std::string help;
  // Takes each value in turn. An error says what was expected: "a whole number".
  std::function<absl::Status(const std::string&)> set;
  bool repeats = false;
  bool required = false;
};

using Flags = std::vector<Flag>;

Flags Join(std::initializer_list<Flags> lists);
Flag Required(Flag flag);

Flag SwitchFlag(std::string names, std::string help, bool& target);
Flag TextFlag(std::string names, std::string placeholder, std::string help, std::string& target);
Flag ListFlag(std::string names, std::string placeholder, std::string help, std::vector<std::string>& target);
// "2s", "1m30s"; never negative.
Flag DurationFlag(std::string names, std::string help, absl::Duration& target);
// RFC 3339.
Flag TimeFlag(std::string names, std::string help, std::optional<absl::Time>& target);

Flag IntegerFlag(std::string names, std::string help, int64_t min, int64_t max, std::function<void(int64_t)> set);
Flag ChoiceFlag(std::string names, std::string help, std::vector<std::string> choices,
                std::function<void(size_t)> set_index);

// ChoiceFlag<Effort>("--effort", "...", {{"fast", Effort::kFast}, ...}, options.effort)
template <typename Value, typename Target>
Flag ChoiceFlag(std::string names, std::string help, const std::vector<std::pair<std::string, Value>>& choices,
                Target& target) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  return ChoiceFlag(std::move(names), std::move(help), std::move(words),
                    [choices, &target](size_t index) { target = choices[index].second; });
}

}  // namespace stowage::cli
