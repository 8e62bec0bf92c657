#include "cli/input.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "absl/time/clock.h"
#include "cli/caveats.h"
#include "cli/files.h"
#include "kube/client/survey.h"
#include "stowage/catalog.h"
#include "stowage/manifests.h"
#include "stowage/proto.h"
#include "support/text/file.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace stowage::cli {
namespace {

// A saved problem opens with the tag of `format_version`, a byte that no YAML or JSON opens with.
bool IsSavedProblem(std::istream& bytes) { return bytes.peek() == '\x08'; }

absl::StatusOr<Input> ReadSavedProblem(const InputFlags& flags, const std::string& path, std::string_view bytes) {
  if (flags.paths.size() > 1) {
    return InFile(path, absl::InvalidArgumentError("a saved problem is complete, so it must be the only -f"));
  }
  if (flags.live()) {
    return InFile(path, absl::InvalidArgumentError("a saved problem is complete, so it cannot go with a live cluster"));
  }
  absl::StatusOr<Problem> problem = ParseProblem(bytes);
  if (!problem.ok()) return InFile(path, problem.status());
  if (problem->catalog == nullptr && flags.inventory.empty()) {
    return InFile(path, absl::InvalidArgumentError("the saved problem has no catalog; was it cut short?"));
  }
  if (flags.policy) problem->policy = *flags.policy;
  return Input{*std::move(problem)};
}

// Into an empty reader. Returns the kinds that the cluster serves.
absl::StatusOr<std::vector<std::string>> ReadLiveCluster(const InputFlags& flags, ManifestReader& reader) {
  if (!flags.live()) return std::vector<std::string>();
  const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(flags.api);
  if (!api.ok()) return api.status();
  return kube::Survey(**api, kube::Kinds(),
                      {.take = [&](std::string json) { return reader.AddText("cluster", std::move(json)); },
                       .start_over = [&] { reader = ManifestReader(); }});
}

// A saved problem is not for the reader, so its bytes are returned.
absl::StatusOr<std::optional<std::string>> AddPathTo(ManifestReader& reader, const std::string& path,
                                                     const Console& console) {
  absl::Status status;
  if (std::error_code error; path != "-" && std::filesystem::is_directory(path, error)) {
    status = reader.AddPath(path);
  } else {
    const size_t size = path == "-" ? 0 : text::SizeOfFile(path);
    std::ifstream file;
    if (path != "-") file.open(path, std::ios::binary);
    std::istream& bytes = path == "-" ? console.in : file;
    if (IsSavedProblem(bytes)) return text::ReadBytes(DisplayName(path), bytes, size);
    status = reader.AddStream(DisplayName(path), bytes, size);
  }
  if (!status.ok()) return status;
  return std::optional<std::string>();
}

absl::StatusOr<Input> ReadPaths(const InputFlags& flags, const Console& console, absl::Time default_now,
                                InputSource* source) {
  if (std::count(flags.paths.begin(), flags.paths.end(), "-") > 1) {
    return absl::InvalidArgumentError("-f: standard input can be read only once");
  }
  ManifestReader reader;
  // Files come second, so that theirs replace the cluster's objects.
  const absl::StatusOr<std::vector<std::string>> served = ReadLiveCluster(flags, reader);
  if (!served.ok()) return served.status();
  for (const std::string& path : flags.paths) {
    const absl::StatusOr<std::optional<std::string>> saved = AddPathTo(reader, path, console);
    if (!saved.ok()) return saved.status();
    if (saved->has_value()) return ReadSavedProblem(flags, path, **saved);
  }
  const ManifestOptions options = {.policy = flags.policy.value_or(Policy::Resilient()),
                                   .now = flags.now.value_or(default_now)};
  absl::StatusOr<Manifests> manifests = reader.Build(options);
  if (!manifests.ok()) return manifests.status();
  BelieveRunningNodes(manifests->problem);
  if (source != nullptr) *source = {std::move(reader), options, manifests->kinds, manifests->warnings};
  for (const std::string& warning : manifests->warnings) console.Warn(warning);
  for (const std::string& kind : *served) manifests->kinds.try_emplace(kind, 0);
  manifests->problem.now = default_now;
  return Input{std::move(manifests->problem), std::move(manifests->kinds)};
}

// The reader leaves many small holes in the heap, which the large arrays of a catalog and a solve cannot use.
void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void ApplyFlags(const InputFlags& flags, Problem& problem) {
  if (!flags.region.empty()) problem.home_region = flags.region;
  if (flags.now) problem.now = *flags.now;
  Settings& settings = problem.settings;
  settings.ignore_preferences |= flags.settings.ignore_preferences;
  if (flags.settings.priority_cutoff) settings.priority_cutoff = flags.settings.priority_cutoff;
  for (const std::string& zone : flags.settings.impaired_zones) settings.impaired_zones.push_back(zone);
}

}  // namespace

Flags InputFlags::Describe() {
  return Join({
      {ListFlag("-f,--filename", "PATH", "Manifests or a saved problem: a file, a folder or -", paths),
       SwitchFlag("--cluster", "Read the live cluster; --kubeconfig and --context imply this", cluster)},
      ClusterFlags(api),
      inventory.Describe(),
      {
          RegionFlag(region),
          PolicyFlag(policy),
          TimeFlag("--now", "The time for schedules and nodes' ages, as RFC 3339", now),
          SwitchFlag("--ignore-preferences", "Honour only the hard rules", settings.ignore_preferences),
          IntegerFlag("--priority-cutoff", "Pods below this priority buy no nodes", std::numeric_limits<int32_t>::min(),
                      std::numeric_limits<int32_t>::max(),
                      [this](int64_t cutoff) { settings.priority_cutoff = static_cast<int32_t>(cutoff); }),
          ListFlag("--impaired-zone", "ZONE", "Launch nothing in this zone", settings.impaired_zones),
          TextFlag("--save-problem", "FILE", "Write the whole problem to one file, which -f reads back", save_path),
      },
  });
}

absl::StatusOr<Input> LoadInput(const InputFlags& flags, const Console& console, absl::Time default_now,
                                InputSource* source) {
  if (flags.paths.empty() && !flags.live()) {
    return absl::InvalidArgumentError("--filename is required, unless --cluster is given");
  }
  if (flags.save_path == "-") return absl::InvalidArgumentError("--save-problem: standard output is for the result");
  const Stopwatch stopwatch;
  absl::StatusOr<Input> input = ReadPaths(flags, console, flags.live() ? absl::Now() : default_now, source);
  if (!input.ok()) return input;
  ReturnFreedMemory();
  const absl::Duration parsing = stopwatch.elapsed();
  Problem& problem = input->problem;
  if (absl::Status status = LoadCatalog(flags.inventory, problem); !status.ok()) return status;
  ApplyFlags(flags, problem);
  for (const std::string& warning : WarningsOfUnknownPlaces(problem)) console.Warn(warning);

  Stats& stats = input->stats;
  stats.AddTime("read", stopwatch.elapsed());
  stats.AddTime("read_manifests", parsing);
  int64_t pending = 0;
  for (const PodSet& set : problem.pods) pending += set.PendingCount();
  stats.AddCount("pending_pods", pending);
  stats.AddCount("existing_nodes", std::ssize(problem.nodes));
  stats.AddCount("offerings", std::ssize(problem.catalog->inventory().offerings));

  if (flags.save_path.empty()) return input;
  const absl::StatusOr<std::string> bytes = SerializeProblem(problem);
  if (!bytes.ok()) return InFile(flags.save_path, bytes.status());
  if (absl::Status status = WriteFile(flags.save_path, *bytes); !status.ok()) return status;
  return input;
}

absl::StatusOr<Problem> EditInput(const InputFlags& flags, const InputEdit& edit, InputSource& source,
                                  const Console& console) {
  if (!source.reader) {
    return absl::InvalidArgumentError("a saved problem holds no manifests, so --with and --hpa-max cannot change it");
  }
  for (const std::string& path : edit.paths) {
    const absl::StatusOr<std::optional<std::string>> saved = AddPathTo(*source.reader, path, console);
    if (!saved.ok()) return saved.status();
    if (saved->has_value())
      return InFile(path, absl::InvalidArgumentError("a saved problem is no edit; use --against"));
  }
  ManifestOptions options = source.options;
  options.autoscalers_at_maximum = edit.autoscalers_at_maximum;
  absl::StatusOr<Manifests> manifests = source.reader->Build(options);
  if (!manifests.ok()) return manifests.status();
  BelieveRunningNodes(manifests->problem);
  for (const std::string& warning : manifests->warnings) {
    // To replace an object is what an edit is for.
    const bool expected = warning.find("replaces the earlier one") != std::string::npos;
    if (!expected && std::ranges::count(source.warnings, warning) == 0) console.Warn(warning);
  }
  const auto edits = [&](const char* kind) { return manifests->kinds[kind] > source.kinds[kind]; };
  if (source.kinds["Pod"] > 0 && (edits("Deployment") || edits("StatefulSet"))) {
    console.Warn("--with: a workload adds only the replicas that it lacks; its listed pods stay as they are");
  }
  Problem& problem = manifests->problem;
  problem.now = options.now;
  if (absl::Status status = LoadCatalog(flags.inventory, problem); !status.ok()) return status;
  ApplyFlags(flags, problem);
  return std::move(problem);
}

}  // namespace stowage::cli
