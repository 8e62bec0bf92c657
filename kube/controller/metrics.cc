#include "kube/controller/metrics.h"

#include "absl/strings/str_replace.h"
#include "fmt/format.h"

namespace stowage::controller {

void Metrics::Add(const Metric& metric, const Labels& labels, double amount) {
  const std::lock_guard lock(mutex_);
  families_.try_emplace(metric.name, Family{metric.help}).first->second.series[labels] += amount;
}

void Metrics::Set(const Metric& metric, Series series) {
  const std::lock_guard lock(mutex_);
  families_[metric.name] = {metric.help, std::move(series)};
}

std::string Metrics::Text() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [name, family] : families_) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : family.series) {
      std::string pairs;
      for (const auto& [key, label] : labels) {
        pairs += fmt::format("{}{}=\"{}\"", pairs.empty() ? '{' : ',', key,
                             absl::StrReplaceAll(label, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
      }
      text += fmt::format("{}{}{} {}\n", name, pairs, pairs.empty() ? "" : "}", value);
    }
  }
  return text;
}

void Metrics::SetReadiness(absl::Status status) {
  const std::lock_guard lock(mutex_);
  readiness_ = std::move(status);
}

absl::Status Metrics::readiness() const {
  const std::lock_guard lock(mutex_);
  return readiness_;
}

}  // namespace stowage::controller
