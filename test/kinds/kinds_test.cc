#include "kube/kinds/kinds.h"

#include <fmt/format.h>

#include <set>

#include "stowage/manifests.h"
#include "support/document/document.h"
#include "test/support/catch.h"

namespace stowage::kube {
namespace {

using Names = std::set<std::string>;

std::string FullName(std::string_view plural, std::string_view group) { return fmt::format("{}.{}", plural, group); }

// The resources on which the role has the verb; with no name, on which any role has.
Names Granted(std::string_view verb, std::string_view role = {}) {
  Names granted;
  const auto read = [&](document::Value object) {
    if (!role.empty() && object["metadata"]["name"].Text() != role) return;
    for (const document::Value rule : object["rules"].Items()) {
      const std::vector<std::string> verbs = rule["verbs"].Strings();
      if (std::ranges::count(verbs, verb) + std::ranges::count(verbs, "*") == 0) continue;
      for (const std::string& group : rule["apiGroups"].Strings()) {
        for (const std::string& plural : rule["resources"].Strings()) granted.insert(FullName(plural, group));
      }
    }
  };
  REQUIRE(document::ParseFile("deploy/rbac.yaml", read) == absl::OkStatus());
  return granted;
}

TEST_CASE("the shipped roles may list and watch every kind that the controller follows, and no other") {
  Names followed;
  for (const Kind& kind : Kinds()) {
    if (kind.role != Role::kUnwatched) followed.insert(FullName(kind.resource.plural, kind.resource.group()));
  }
  for (const char* verb : {"list", "watch"}) {
    CHECK(Granted(verb, "stowage-watch") == followed);
    CHECK(Granted(verb) == followed);
  }
}

TEST_CASE("the shipped definitions are those of the table's own kinds") {
  Names own;
  for (const Kind& kind : Kinds()) {
    if (!kind.own() || kind.Has(Kind::kFilesOnly)) continue;
    own.insert(fmt::format("{} {} {} {}", kind.resource.api_version, kind.resource.plural, kind.resource.kind,
                           kind.Has(Kind::kNamespaced) ? "Namespaced" : "Cluster"));
  }
  Names defined;
  const auto read = [&](document::Value object) {
    const document::Value spec = object["spec"];
    for (const document::Value version : spec["versions"].Items()) {
      defined.insert(fmt::format("{}/{} {} {} {}", spec["group"].Text(), version["name"].Text(),
                                 spec["names"]["plural"].Text(), spec["names"]["kind"].Text(), spec["scope"].Text()));
    }
  };
  REQUIRE(document::ParseFile("deploy/crds.yaml", read) == absl::OkStatus());
  CHECK(defined == own);
}

TEST_CASE("an object of any kind that cannot be read is a fault until it is removed") {
  for (const Kind& kind : Kinds()) {
    const Resource& resource = kind.resource;
    CAPTURE(resource.api_version, resource.kind);
    ManifestReader reader;
    // Each reader looks into at least one of these.
    const std::string text = fmt::format(
        "{{apiVersion: {}, kind: {}, metadata: {{name: x, labels: 1}}, spec: 1, value: [], overhead: 1, provisioner: "
        "[]}}",
        resource.api_version, resource.kind);
    CHECK_FALSE(reader.Follow("cluster", text).ok());
    const std::vector<ManifestFault> faults = reader.Build().value().faults;
    REQUIRE(faults.size() == 1);
    CHECK(faults.front().kind == resource.kind);
    reader.Remove(resource.api_version, resource.kind, kind.Has(Kind::kNamespaced) ? "default/x" : "x");
    CHECK(reader.Build().value().faults.empty());
  }
}

}  // namespace
}  // namespace stowage::kube
