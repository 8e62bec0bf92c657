#include "kube/controller/condition.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "support/text/escape.h"
#include "support/text/time.h"

namespace stowage::controller {
namespace {

constexpr size_t kLongestMessage = 1024;

// As valid UTF-8: what the API server gives back must equal what was written, or it would be written for ever.
std::string FitToStore(std::string_view raw) {
  std::string message = text::Printable(raw);
  if (message.size() > kLongestMessage) {
    size_t end = kLongestMessage - 3;
    while (end > 0 && (static_cast<unsigned char>(message[end]) & 0xC0) == 0x80) --end;
    message.replace(end, std::string::npos, "...");
  }
  return message;
}

}  // namespace

Conditions ReadConditions(document::Value object) {
  Conditions conditions;
  for (const document::Value each : object["status"]["conditions"].Items()) {
    const std::string status = each["status"].Verbatim();
    conditions.push_back({each["type"].Verbatim(),
                          status == "True" || status == "False" ? std::optional(status == "True") : std::nullopt,
                          each["reason"].Verbatim(), each["message"].Verbatim(),
                          each["lastTransitionTime"].Verbatim()});
  }
  return conditions;
}

const Condition* FindCondition(const Conditions& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? nullptr : &*found;
}

Condition AsStored(const Conditions& stored, const std::string& type, const std::string& awaited) {
  const Condition* found = FindCondition(stored, type);
  return found != nullptr ? *found : Condition{type, std::nullopt, "Pending", awaited};
}

Conditions Dated(Conditions wanted, const Conditions& stored, absl::Time now) {
  for (Condition& each : wanted) {
    const Condition* before = FindCondition(stored, each.type);
    if (before == nullptr || before->message != each.message) each.message = FitToStore(each.message);
    const bool lasts = before != nullptr && before->holds == each.holds && !before->since.empty();
    each.since = lasts ? before->since : text::UtcSeconds(now);
  }
  return wanted;
}

text::Json ConditionsJson(const Conditions& conditions, std::optional<int64_t> generation) {
  using text::Json;
  Json all = Json::Array();
  for (const Condition& each : conditions) {
    const char* known = each.holds == true ? "True" : "False";
    Json one = Json::Object({{"type", each.type},
                             {"status", each.holds.has_value() ? known : "Unknown"},
                             {"reason", each.reason},
                             {"message", each.message},
                             {"lastTransitionTime", each.since}});
    if (generation) one.Set("observedGeneration", *generation);
    all.Push(one);
  }
  return all;
}

std::string InCamelCase(std::string_view code) {
  std::string word;
  char before = '_';
  for (const char each : code) {
    if (each != '_') word.push_back(before == '_' ? each : absl::ascii_tolower(each));
    before = each;
  }
  return word;
}

}  // namespace stowage::controller
