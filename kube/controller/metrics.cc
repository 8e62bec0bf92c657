#include "kube/controller/metrics.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "fmt/format.h"
#include "stowage/internal/clock.h"

namespace stowage::controller {
namespace {

std::string SampleLine(std::string_view name, std::string_view suffix, const Labels& labels, double value) {
  std::string pairs;
  for (const auto& [key, label] : labels) {
    pairs += fmt::format("{}{}=\"{}\"", pairs.empty() ? '{' : ',', key,
                         absl::StrReplaceAll(label, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
  }
  return fmt::format("{}{}{}{} {}\n", name, suffix, pairs, pairs.empty() ? "" : "}", value);
}

std::string HistogramLines(const Metric& metric, const Labels& labels, const std::vector<int64_t>& counts, double sum) {
  std::string text;
  Labels of_bucket = labels;
  for (size_t i = 0; i < counts.size(); ++i) {
    of_bucket["le"] = i < metric.buckets.size() ? fmt::format("{}", metric.buckets[i]) : "+Inf";
    text += SampleLine(metric.name, "_bucket", of_bucket, static_cast<double>(counts[i]));
  }
  return text + SampleLine(metric.name, "_sum", labels, sum) +
         SampleLine(metric.name, "_count", labels, static_cast<double>(counts.back()));
}

std::string_view PrometheusTypeOf(const Metric& metric) {
  if (!metric.buckets.empty()) return "histogram";
  return metric.name.ends_with("_total") ? "counter" : "gauge";
}

}  // namespace

void Metrics::Add(const Metric& metric, const Labels& labels, double amount) {
  const std::lock_guard lock(mutex_);
  families_.try_emplace(metric.name, Family{metric}).first->second.series[labels] += amount;
}

void Metrics::Set(const Metric& metric, Series series) {
  const std::lock_guard lock(mutex_);
  families_[metric.name] = {metric, std::move(series)};
}

void Metrics::SetAge(const Metric& metric, absl::Time since) {
  const std::lock_guard lock(mutex_);
  families_[metric.name] = {.metric = metric, .since = since};
}

void Metrics::Observe(const Metric& histogram, const Labels& labels, absl::Duration duration) {
  // Some are measured between two clocks.
  const double seconds = std::max(absl::ToDoubleSeconds(duration), 0.0);
  const std::lock_guard lock(mutex_);
  Family& family = families_.try_emplace(histogram.name, Family{histogram}).first->second;
  family.series[labels] += seconds;
  std::vector<int64_t>& counts = family.counts[labels];
  counts.resize(histogram.buckets.size() + 1);
  for (size_t i = 0; i < counts.size(); ++i) {
    if (i == histogram.buckets.size() || seconds <= histogram.buckets[i]) ++counts[i];
  }
}

std::string Metrics::Text() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [name, family] : families_) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.metric.help, PrometheusTypeOf(family.metric));
    if (family.since != absl::InfiniteFuture())
      text += SampleLine(name, "", {}, absl::ToDoubleSeconds(internal::SteadyNow() - family.since));
    for (const auto& [labels, value] : family.series) {
      text += family.counts.empty() ? SampleLine(name, "", labels, value)
                                    : HistogramLines(family.metric, labels, family.counts.at(labels), value);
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
