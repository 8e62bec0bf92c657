#include "kube/controller/inspector.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/problem/node_classes.h"
#include "fmt/format.h"

namespace stowage::controller {
namespace {

constexpr absl::Duration kLongestInspection = absl::Minutes(1);

}  // namespace

std::string DescribeFinding(const Finding& finding) {
  std::string text = finding.provider;
  if (!finding.region.empty()) text.append(text.empty() ? "" : " ").append(finding.region);
  text.append(text.empty() ? "" : ": ").append(finding.message);
  return finding.remedy.empty() ? text : fmt::format("{} ({})", text, finding.remedy);
}

Condition ConditionOfFindings(std::string type, const std::vector<const Finding*>& findings) {
  constexpr size_t kMostTold = 3;
  std::string message;
  for (size_t i = 0; i < std::min(findings.size(), kMostTold); ++i)
    message.append(i == 0 ? "" : "; ").append(DescribeFinding(*findings[i]));
  if (findings.size() > kMostTold) message += fmt::format("; and {} more", findings.size() - kMostTold);
  return {std::move(type), false, InCamelCase(findings.front()->check), std::move(message)};
}

void Inspector::ListSubjects(const Mirror& mirror, const Snapshot& snapshot) {
  std::vector<Subject> known = std::exchange(subjects_, {});
  const auto add = [&](std::vector<NodeClass> classes, bool in_use) {
    if (std::ranges::count(subjects_, classes, &Subject::classes) > 0) return;
    const auto found = std::ranges::find(known, classes, &Subject::classes);
    if (found == known.end()) {
      subjects_.push_back({std::move(classes)});
    } else {
      subjects_.push_back(std::move(*found));
      known.erase(found);
    }
    subjects_.back().in_use = in_use;
  };
  for (const NodePool& pool : snapshot.problem.pools) {
    if (mirror.pools.contains(pool.name) && !snapshot.faulty_pools.contains(pool.name))
      add(core::ClassesNamed(pool.node_class, snapshot.problem.node_classes), true);
  }
  for (const auto& [key, facts] : mirror.classes) {
    if (key.first->own() && facts.node_class) add({*facts.node_class}, false);
  }
  add({}, false);
}

void Inspector::Take(Subject& subject, Result result) {
  const std::string about =
      subject.classes.empty() ? "the default set-up" : "node class " + subject.classes.front().name;
  if (!result.ok()) {
    reporter_->Warn(fmt::format("could not inspect {}: {}", about, result.status().ToString()));
  } else {
    const bool has_earlier = subject.result && subject.result->ok();
    for (const Finding& each : result->findings) {
      if (each.verdict == Finding::Verdict::kSound) continue;
      if (has_earlier && std::ranges::count((*subject.result)->findings, each) > 0) continue;
      const LogLevel level = each.verdict == Finding::Verdict::kFault ? LogLevel::kError : LogLevel::kWarning;
      reporter_->Raise(subject.in_use ? level : LogLevel::kInfo, fmt::format("{}: {}", about, DescribeFinding(each)));
    }
  }
  subject.result = std::move(result);
}

void Inspector::Review(const Mirror& mirror, const Snapshot& snapshot, absl::Time now) {
  ListSubjects(mirror, snapshot);
  for (Subject& answered : inspecting_.Take().value_or(std::vector<Subject>())) {
    const auto subject = std::ranges::find(subjects_, answered.classes, &Subject::classes);
    if (subject != subjects_.end()) Take(*subject, *std::move(answered.result));
  }
  if (std::exchange(provider_generation_, snapshot.provider_generation) != snapshot.provider_generation) {
    for (Subject& subject : subjects_) subject.due = absl::InfinitePast();
  }
  if (inspecting_.busy()) return;
  std::vector<Subject> due;
  for (Subject& subject : subjects_) {
    if (now < subject.due) continue;
    subject.due = now + kInspectEvery;
    due.push_back({subject.classes});
  }
  if (due.empty()) return;
  inspecting_.Start([cloud = cloud_, due = std::move(due)](const Cancellation& cancellation) mutable {
    for (Subject& each : due) {
      each.result = cancellation.cancelled()
                        ? absl::CancelledError("cancelled")
                        : cloud->Inspect({each.classes, false, {absl::Now() + kLongestInspection, cancellation}});
    }
    return std::move(due);
  });
}

const Inspector::Result* Inspector::Find(const std::vector<NodeClass>& classes) const {
  const auto subject = std::ranges::find(subjects_, classes, &Subject::classes);
  return subject == subjects_.end() || !subject->result ? nullptr : &*subject->result;
}

absl::Time Inspector::wake_at() const {
  absl::Time next = absl::InfiniteFuture();
  if (inspecting_.busy()) return next;
  for (const Subject& subject : subjects_) next = std::min(next, subject.due);
  return next;
}

}  // namespace stowage::controller
