#include "cli/migrate/originals.h"

#include <filesystem>
#include <optional>

#include "cli/files.h"
#include "cli/migrate/yaml.h"
#include "kube/client/survey.h"
#include "kube/manifests/folder.h"
#include "stowage/manifests.h"
#include "support/text/strings.h"

namespace stowage::cli::migrate {
namespace {

using document::Value;

std::optional<Original::Sort> SortOf(std::string_view group, std::string_view kind) {
  if (group == "karpenter.sh" && kind == "NodePool") return Original::Sort::kPool;
  if (group == "karpenter.sh" && kind == "NodeOverlay") return Original::Sort::kOverlay;
  if ((group == "karpenter.sh" || group.empty()) && kind == "Provisioner") return Original::Sort::kLegacy;
  const providers::NodeClassKind* known = FindClassKind(group, kind);
  if (known == nullptr || kube::GroupOf(known->api_version) == kube::kOwnGroup) return std::nullopt;
  return known->retired ? Original::Sort::kLegacy : Original::Sort::kClass;
}

absl::StatusOr<std::vector<std::string>> FilesAt(const std::string& path) {
  if (std::error_code error; path == "-" || !std::filesystem::is_directory(path, error)) return std::vector{path};
  return manifests::ManifestsUnder(path);
}

class Collector {
 public:
  absl::Status AddFile(const std::string& name, std::string bytes) {
    const absl::StatusOr<std::vector<std::string>> warnings = reader_.Update(name, bytes);
    if (!warnings.ok()) return warnings.status();
    // A pool whose kind is misspelt must not go missing in silence.
    std::ranges::copy_if(*warnings, std::back_inserter(findings_.unread), [](const std::string& each) {
      return each.find("is skipped") != std::string::npos || each.find("is not applied") != std::string::npos;
    });
    return Pick(name, std::move(bytes));
  }

  // One object that cannot be read must not hold up the move of a whole cluster.
  absl::Status AddLive(std::string json) {
    if (const absl::Status status = reader_.AddText("cluster", json); !status.ok())
      findings_.unread.emplace_back(status.message());
    return Pick("cluster", std::move(json));
  }

  absl::StatusOr<Findings> Finish() && {
    absl::StatusOr<Manifests> manifests = reader_.Build();
    if (!manifests.ok()) return manifests.status();
    findings_.problem = std::move(manifests->problem);
    for (auto& entry : originals_) findings_.originals.push_back(std::move(entry.second));
    return std::move(findings_);
  }

 private:
  absl::Status Pick(const std::string& name, std::string bytes) {
    return document::Parse(name, std::move(bytes), [&](Value root) { Visit(root, "", ""); });
  }

  // The items of a NodePoolList may lack their kind.
  void Visit(Value object, std::string_view kind, std::string_view api_version) {
    if (object.is_list()) {
      for (const Value item : object.Items()) Visit(item, kind, api_version);
    }
    if (!object.is_map()) return;
    api_version = object["apiVersion"].Text(object["kind"] ? "" : api_version);
    kind = object["kind"].Text(kind);
    if (object["items"].is_list() && (kind.empty() || kind.ends_with("List")))
      return Visit(object["items"], kind.substr(0, kind.rfind("List")), api_version);
    const std::string_view group = kube::GroupOf(api_version);
    const Value metadata = object["metadata"];
    if (group == kube::kOwnGroup) findings_.own_objects.insert(std::string(kind) + ' ' + metadata["name"].String());
    const std::optional<Original::Sort> sort = SortOf(group, kind);
    if (!sort) return;
    object.SetSubject(std::string(kind) + ' ' + metadata["name"].String());
    Original original{.sort = *sort,
                      .api_version = std::string(api_version),
                      .kind = std::string(kind),
                      .name = metadata["name"].Required().String(),
                      .labels = metadata["labels"].StringMap(),
                      .annotations = metadata["annotations"].StringMap(),
                      .spec = object["spec"] ? CopyOf(object["spec"]).text() : "{}",
                      .deleting = static_cast<bool>(metadata["deletionTimestamp"])};
    const std::pair key(*sort, original.Subject());
    originals_.insert_or_assign(key, std::move(original));
  }

  ManifestReader reader_;
  std::map<std::pair<Original::Sort, std::string>, Original> originals_;
  Findings findings_;
};

template <typename Predicate>
const providers::NodeClassKind* FirstClassKind(Predicate is_wanted) {
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    if (const auto found = std::ranges::find_if(kinds, is_wanted); found != kinds.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

const providers::NodeClassKind* FindClassKind(std::string_view group, std::string_view kind) {
  return FirstClassKind([&](const providers::NodeClassKind& each) {
    return each.kind == kind && (group.empty() || group == kube::GroupOf(each.api_version));
  });
}

const providers::NodeClassKind* TwinKindOf(std::string_view kind) {
  return FirstClassKind([&](const providers::NodeClassKind& each) { return !kind.empty() && each.twin_of == kind; });
}

absl::StatusOr<Findings> FindOriginals(kube::Api* api, const std::vector<std::string>& paths, const Console& console) {
  Collector collector;
  if (api != nullptr) {
    const auto served = kube::Survey(*api, kube::Kinds(),
                                     {.take = [&](std::string json) { return collector.AddLive(std::move(json)); },
                                      .start_over = [&] { collector = Collector(); }});
    if (!served.ok()) return served.status();
  }
  for (const std::string& path : paths) {
    const absl::StatusOr<std::vector<std::string>> files = FilesAt(path);
    if (!files.ok()) return files.status();
    for (const std::string& file : *files) {
      absl::StatusOr<std::string> bytes = ReadFile(file, console);
      if (!bytes.ok()) return bytes.status();
      if (absl::Status status = collector.AddFile(DisplayName(file), *std::move(bytes)); !status.ok()) return status;
    }
  }
  return std::move(collector).Finish();
}

}  // namespace stowage::cli::migrate
