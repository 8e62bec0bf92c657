#include <filesystem>
#include <fstream>
#include <set>

#include "kube/kinds/kinds.h"
#include "kube/manifests/dispatcher.h"
#include "kube/manifests/folder.h"
#include "kube/manifests/join.h"
#include "kube/manifests/new_nodes.h"
#include "stowage/manifests.h"
#include "support/text/escape.h"
#include "support/text/file.h"

namespace stowage {
namespace {

namespace fs = std::filesystem;

void WarnOfMissingClasses(const manifests::Objects& objects, const Problem& problem, manifests::Warnings& warnings) {
  // With no class at all, the user has simply left them out.
  const auto is_managed = [](const manifests::ClassRecord& each) { return each.kind->managed; };
  if (problem.node_classes.empty() && std::ranges::all_of(objects.All<manifests::ClassRecord>(), is_managed)) return;
  for (const NodePool& pool : problem.pools) {
    const auto named = [&](const NodeClass& each) { return each.name == pool.node_class; };
    if (pool.node_class.empty() || std::ranges::any_of(problem.node_classes, named)) continue;
    warnings.Add(fmt::format("NodePool {}: its node class {} is not in the input, so defaults are used",
                             text::Excerpt(pool.name), text::Excerpt(pool.node_class)));
  }
}

void JoinOtherKinds(const manifests::Objects& objects, Problem& problem) {
  std::set<const manifests::Reader*> joined;  // kinds may share one
  for (const kube::Kind& kind : kube::Kinds()) {
    if (kind.reader->join != nullptr && joined.insert(kind.reader).second) kind.reader->join(objects, problem);
  }
}

}  // namespace

struct ManifestReader::State {
  manifests::Dispatcher dispatcher;
  manifests::Warnings warnings;
  bool live = false;
};

ManifestReader::ManifestReader() : state_(std::make_unique<State>()) {}
ManifestReader::ManifestReader(ManifestReader&&) noexcept = default;
ManifestReader& ManifestReader::operator=(ManifestReader&&) noexcept = default;
ManifestReader::~ManifestReader() = default;

absl::Status ManifestReader::AddText(std::string_view name, std::string text) {
  return state_->dispatcher.Add(name, std::move(text),
                                [&](std::string warning) { state_->warnings.Add(std::move(warning)); });
}

absl::Status ManifestReader::AddStream(std::string_view name, std::istream& stream, size_t expected_size) {
  return state_->dispatcher.Add(name, stream, expected_size,
                                [&](std::string warning) { state_->warnings.Add(std::move(warning)); });
}

absl::Status ManifestReader::AddPath(const std::string& path) {
  if (std::error_code error; !fs::is_directory(path, error)) {
    const size_t size = text::SizeOfFile(path);
    std::ifstream file(path, std::ios::binary);
    return AddStream(path, file, size);
  }
  const absl::StatusOr<std::vector<std::string>> files = manifests::ManifestsUnder(path);
  if (!files.ok()) return files.status();
  for (const std::string& file : *files) {
    if (absl::Status status = AddPath(file); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ManifestReader::Update(std::string_view name, std::string text) {
  return state_->dispatcher.Update(name, std::move(text));
}

absl::StatusOr<std::vector<std::string>> ManifestReader::Follow(std::string_view name, std::string text) {
  state_->live = true;
  return state_->dispatcher.Follow(name, std::move(text));
}

void ManifestReader::StartOver() {
  state_->dispatcher.StartOver();
  state_->warnings = {};
}

void ManifestReader::Remove(std::string_view api_version, std::string_view kind, std::string_view key) {
  state_->dispatcher.Forget(api_version, kind, key);
}

absl::StatusOr<Manifests> ManifestReader::Build(const ManifestOptions& options) const {
  const manifests::Objects& objects = state_->dispatcher.objects();
  manifests::Warnings warnings = state_->warnings;
  const manifests::Joining how{
      .now = options.now, .live = state_->live, .autoscalers_at_maximum = options.autoscalers_at_maximum};
  // A running cluster makes its own pods.
  const auto composites = how.live ? std::vector<manifests::Composite>() : AllComposites(objects, warnings);
  if (!composites.ok()) return composites.status();
  Manifests built{.problem = {.nodes = JoinNodes(objects, how, warnings), .policy = options.policy},
                  .kinds = state_->dispatcher.kinds()};
  Problem& problem = built.problem;
  problem.pools = JoinPools(objects, how, warnings);
  std::vector<manifests::Fault> clashes;
  ApplySettings(objects, problem, clashes);
  JoinPods(objects, *composites, how, problem, warnings, clashes);
  JoinRequests(objects, how, built, warnings, clashes);
  if (!clashes.empty() && !state_->live) return absl::InvalidArgumentError(clashes.front().report.message);
  problem.daemon_sets = JoinDaemonSets(objects, how, warnings);
  JoinOtherKinds(objects, problem);
  const manifests::ClassUses uses = JoinNodeClasses(objects, state_->live, problem);
  DescribeNewNodes(objects, state_->live, problem, warnings);
  for (const auto& [key, fault] : objects.faults) ApplyFault(fault, uses, built);
  for (const manifests::Fault& clash : clashes) ApplyFault(clash, uses, built);
  if (const manifests::NamespaceRecord* system = objects.namespaces.Find("kube-system")) built.cluster_id = system->uid;

  WarnOfMissingClasses(objects, problem, warnings);
  if (!how.live) WarnOfOmissions(objects, *composites, problem, warnings);
  built.warnings = warnings.List();
  const auto is_daemon = [](const PodSet& set) { return set.role == PodRole::kDaemon; };
  if (std::ranges::all_of(problem.pods, is_daemon)) built.warnings.emplace_back("the input has no pods to place");
  return built;
}

}  // namespace stowage
