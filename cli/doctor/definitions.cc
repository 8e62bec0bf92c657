// Whether the shipped CRDs are installed, and know all that this release writes and reads.
#include <algorithm>

#include "cli/doctor/checks.h"
#include "cli/doctor/shipped.h"
#include "fmt/format.h"
#include "kube/controller/names.h"

namespace stowage::cli::doctor {
namespace {

using document::Value;

constexpr char kApplyDefinitions[] = "Apply this release's deploy/crds.yaml.";

void FindLackingFields(Value shipped, Value installed, const std::string& path, std::vector<std::string>& lacking) {
  if (!installed) return lacking.push_back(path);
  for (const Value field : shipped["properties"].Fields()) {
    FindLackingFields(field, installed["properties"][field.key()],
                      fmt::format("{}{}{}", path, path.empty() ? "" : ".", field.key()), lacking);
  }
  if (shipped["items"]) FindLackingFields(shipped["items"], installed["items"], path + "[]", lacking);
  const Value any_key = installed["additionalProperties"];
  if (shipped["additionalProperties"].is_map() && !any_key.is_scalar())
    FindLackingFields(shipped["additionalProperties"], any_key, path + ".*", lacking);
  const std::vector<std::string> allowed = installed["enum"].Strings();
  for (const std::string& word : shipped["enum"].Strings()) {
    if (!allowed.empty() && std::ranges::count(allowed, word) == 0) lacking.push_back(fmt::format("{}={}", path, word));
  }
}

void CompareDefinition(Value shipped, Value installed, Check& check) {
  const std::string subject = "the CRD " + shipped["metadata"]["name"].String();
  if (installed["metadata"]["deletionTimestamp"]) {
    return check.Fault(subject + " is being deleted, so no such object can be made",
                       "Run `stowage uninstall`, as in docs/guides/uninstall.md, and then apply deploy/crds.yaml.");
  }
  if (installed["status"]["conditions"].ItemWith("type", "Established")["status"].Text() != "True") {
    return check.Fault(subject + " is not established",
                       "Read its conditions with kubectl describe; another CRD may have taken one of its names.");
  }
  std::vector<std::string> lacking;
  for (const Value version : shipped["spec"]["versions"].Items()) {
    const Value served = installed["spec"]["versions"].ItemWith("name", version["name"].Text());
    if (!served["served"].Bool()) {
      lacking.push_back("the version " + version["name"].String());
      continue;
    }
    if (version["subresources"]["status"] && !served["subresources"]["status"])
      lacking.emplace_back("the subresource status");
    FindLackingFields(version["schema"]["openAPIV3Schema"], served["schema"]["openAPIV3Schema"], "", lacking);
  }
  if (lacking.empty()) return;
  check.Fault(fmt::format("{} is older than this program: it lacks {}, which the API server would drop or refuse",
                          subject, text::Listed(lacking, 8)),
              kApplyDefinitions);
}

// Any user may ask which kinds are served.
bool IsSurelyNotServed(const Cluster& cluster, Value spec) {
  const std::string_view version = (*spec["versions"].Items().begin())["name"].Text();
  bool served = false;
  const absl::Status status = cluster.Get(fmt::format("/apis/{}/{}", spec["group"].Text(), version), [&](Value root) {
    served = static_cast<bool>(root["resources"].ItemWith("name", spec["names"]["plural"].Text()));
  });
  return status.ok() ? !served : absl::IsNotFound(status);
}

}  // namespace

void CheckDefinitions(const Cluster& cluster, Report& report) {
  Check check(report, "CRDS");
  int count = 0;
  std::vector<std::string> unread;
  absl::Status why_unread;
  kShippedDefinitions.ForEachObject(check, [&](Value shipped) {
    ++count;
    const std::string name = shipped["metadata"]["name"].String();
    const absl::Status status = cluster.Get(controller::kDefinitions.Path(name),
                                            [&](Value installed) { CompareDefinition(shipped, installed, check); });
    if (status.ok()) return;
    if (absl::IsNotFound(status) || IsSurelyNotServed(cluster, shipped["spec"]))
      return check.Fault(fmt::format("the CRD {} is not installed", name), kApplyDefinitions);
    unread.push_back(name);
    why_unread.Update(status);
  });
  if (!unread.empty()) check.Unchecked("the fields of " + text::Listed(unread, 8), why_unread);
  check.Otherwise(fmt::format("all {} CRDs are established, and have this release's fields", count));
}

}  // namespace stowage::cli::doctor
