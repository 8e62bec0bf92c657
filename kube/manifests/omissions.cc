// What the input asks for that a plan leaves out, or takes too lightly.
#include "kube/manifests/join.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::manifests {
namespace {

using Subjects = std::set<std::string>;

void AddSubject(const std::string& namespace_name, const std::string& name, Subjects& subjects) {
  subjects.insert(text::Excerpt(namespace_name) + '/' + text::Excerpt(name));
}

void WarnOfSubjects(std::string_view what, const Subjects& subjects, Warnings& warnings) {
  if (!subjects.empty()) warnings.Add(fmt::format("{}: {}", what, text::Listed(subjects)));
}

void WarnOfMissingRequests(const Problem& problem, Warnings& warnings) {
  Subjects unsized;
  const auto check = [&](const auto& each) {
    if (!each.spec.requests.Has(kCpu) && !each.spec.requests.Has(kMemory)) {
      AddSubject(each.namespace_name, each.name, unsized);
    }
  };
  for (const PodSet& set : problem.pods) {
    if (set.role != PodRole::kHeadroom && set.role != PodRole::kDaemon) check(set);
  }
  for (const DaemonSet& daemon : problem.daemon_sets) check(daemon);
  WarnOfSubjects("these request no CPU or memory, so none is kept for them and their nodes may be too small", unsized,
                 warnings);
}

}  // namespace

void WarnOfOmissions(const Objects& objects, const std::vector<Composite>& composites, const Problem& problem,
                     Warnings& warnings) {
  WarnOfMissingRequests(problem, warnings);
  Subjects gated;
  Subjects unlisted_daemons;
  std::map<std::string_view, Subjects> by_scheduler;
  const auto check_pending = [&](const PodTemplate& pod, const std::string& name) {
    if (pod.gated) {
      AddSubject(pod.namespace_name, name, gated);
    } else if (!pod.scheduler.empty()) {
      AddSubject(pod.namespace_name, name, by_scheduler[pod.scheduler]);
    }
  };
  std::vector<bool> seen(objects.shapes.size());
  for (const PodRecord& record : objects.pods) {
    if (record.finished || record.pod.terminating || seen[record.shape]) continue;
    const PodTemplate& pod = objects.shapes[record.shape];
    if (pod.owner.kind == "DaemonSet") {
      seen[record.shape] = true;
      if (objects.daemon_sets.Find(pod.namespace_name + '/' + pod.owner.name) != nullptr) continue;
      AddSubject(pod.namespace_name, pod.owner.name, unlisted_daemons);
    } else if (record.pod.node.empty()) {
      check_pending(pod, pod.owner.name.empty() ? record.pod.name : pod.owner.name);
    }
  }
  for (const Workload& workload : objects.workloads) {
    if (workload.replicas > 0) check_pending(workload.pod, workload.pod.owner.name);
  }
  for (const Composite& composite : composites) {
    for (const Part& part : composite.parts) {
      if (!composite.idle && part.workload.replicas > 0) check_pending(part.workload.pod, composite.self.name);
    }
  }
  WarnOfSubjects("these have scheduling gates, so nothing is bought for them", gated, warnings);
  WarnOfSubjects("these DaemonSets have pods but are not in the input, so new nodes keep no room for them",
                 unlisted_daemons, warnings);
  for (const auto& [scheduler, subjects] : by_scheduler) {
    WarnOfSubjects(fmt::format("the scheduler {} places these, and its queues and its own rules are not modelled",
                               text::Excerpt(scheduler)),
                   subjects, warnings);
  }
}

}  // namespace stowage::manifests
