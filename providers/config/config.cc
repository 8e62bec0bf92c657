#include "providers/config/config.h"

#include "providers/built_in/providers.h"
#include "providers/config/region_labels.h"
#include "providers/descriptor/config.h"
#include "providers/local/provider.h"
#include "stowage/catalog_provider.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::config {
namespace {

void ReadCatalog(document::Value folder, const Shared& shared, Part& part) {
  absl::StatusOr<Inventory> inventory = ReadCatalogFolder(shared.Path(folder));
  if (!inventory.ok()) return folder.Fail(std::string(inventory.status().message()));
  part.provider = MakeCatalogProvider(*std::move(inventory));
}

void ReadLocal(document::Value section, const Shared& shared, Part& part) {
  section.AllowOnly({"url", "bootstrap", "http"});
  part.join = shared.Bootstrap(section);
  part.provider =
      local::MakeProvider({shared.Cluster(), section["url"].Required().String(), part.join, shared.Http(section)});
}

Part ReadPart(document::Value entry, const Shared& shared, const std::vector<MultiPart>& earlier) {
  std::apply([&](auto... names) { entry.AllowOnly({"name", names..., "catalog", "local"}); }, providers::kNames);
  Part part;
  std::vector<std::string_view> kinds;
  int given = 0;
  const auto read_if_given = [&](std::string_view kind, providers::ConfigReader* read) {
    kinds.push_back(kind);
    if (!entry[kind] || ++given > 1) return;
    part.name = entry["name"].String(kind);
    read(entry[kind], shared, part);
  };
  for (const auto& [name, read] : providers::kEach<&providers::Descriptor::read_config>) read_if_given(name, read);
  read_if_given("catalog", ReadCatalog);
  read_if_given("local", ReadLocal);
  if (given != 1) entry.Fail("needs exactly one of " + text::Listed(kinds, kinds.size()));
  if (part.name.empty() || part.name.find(':') != std::string::npos)
    entry["name"].FailExpecting("a name with no colon");
  for (const MultiPart& other : earlier) {
    if (other.name == part.name)
      entry.Fail("another provider is called " + text::Excerpt(part.name) + "; give this one a name");
  }
  return part;
}

}  // namespace

absl::StatusOr<ProvidersFile> LoadProviders(const std::string& path, const TicketOffice& tickets) {
  ProvidersFile file;
  MultiOptions options;
  RegionLabels labels;
  int documents = 0;
  absl::Status status = document::ParseFile(path, [&](document::Value root) {
    if (++documents > 1) return root.Fail("the file may hold only one document");
    root.AllowOnly({"cluster", "providers", "regionLabels", "bootstrap", "http"});
    const Shared shared{root, std::filesystem::path(path).parent_path()};
    for (const document::Value entry : root["providers"].Required().Items()) {
      Part part = ReadPart(entry, shared, options.parts);
      if (part.provider && part.join.kind != BootstrapKind::kNone) {
        file.joins[part.name] = part.join;
        if (tickets) part.provider = std::make_shared<providers::Ticketed>(part.provider, part.join, tickets);
      }
      options.parts.push_back(std::move(part));
    }
    file.cluster = root["cluster"].String();
    labels = ReadRegionLabels(root["regionLabels"]);
  });
  if (!status.ok()) return status;
  if (options.parts.empty()) return absl::InvalidArgumentError(text::Excerpt(path) + ": names no providers");
  absl::StatusOr<std::unique_ptr<CloudProvider>> provider = MakeMultiProvider(std::move(options));
  if (!provider.ok()) return provider.status();
  file.cloud = labels.empty() ? *std::move(provider) : WithRegionLabels(*std::move(provider), std::move(labels));
  return file;
}

}  // namespace stowage::config
