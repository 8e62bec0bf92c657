// What sets the program up, and the small values within it. The input's first line names the parser that gets the
// rest. Files are only read, so no cloud is called and no plugin is run.
#include "providers/config/config.h"

#include "core/problem/schedule.h"
#include "kube/client/kubeconfig.h"
#include "kube/fake_cloud/events.h"
#include "providers/aws/machines.h"
#include "providers/aws/node_class.h"
#include "providers/aws/profiles.h"
#include "providers/azure/size.h"
#include "stowage/boot_data.h"
#include "stowage/catalog.h"
#include "stowage/simulator.h"
#include "support/document/document.h"
#include "support/http/url.h"
#include "support/text/json.h"
#include "test/fuzz/targets.h"
#include "test/providers/scratch_folder.h"

namespace stowage::fuzz::config {
namespace {

// Not the fuzz targets of these names.
namespace aws = stowage::aws;
namespace azure = stowage::azure;

template <typename Number>
int TryNumber(std::string_view text) {
  const std::optional<Number> number = Number::Parse(text);
  if (!number) return 0;
  Expect(Number::Parse(number->ToString()) == number, "a number reads back", text);
  Expect(text.starts_with('-') ? *number <= Number() : *number >= Number(), "a number keeps its sign", text);
  return 1;
}

int TrySchedule(std::string_view text) {
  const std::optional<core::Schedule> schedule = core::Schedule::Parse(text);
  if (!schedule) return 0;
  const absl::Time now = absl::FromUnixSeconds(1'800'000'000);
  Expect(!schedule->Holds(now, absl::Hours(1)) || schedule->Holds(now, absl::Hours(24)), "a longer window holds", text);
  return 1;
}

int TryUrl(std::string_view text) {
  const std::optional<http::Url> url = http::ParseUrl(std::string(text));
  if (!url) return 0;
  Expect(url->scheme == "http" || url->scheme == "https", "a URL is http or https", text);
  Expect(!url->IsLoopback() || url->IsLocal(), "loopback is local", text);
  return 1;
}

int TryScalar(std::string_view text) {
  using document::Value;
  int accepted = 0;
  for (void (*read)(Value) : {+[](Value value) { value.Int(); }, +[](Value value) { value.Number(); },
                              +[](Value value) { value.Duration(); }, +[](Value value) { value.Time(); }}) {
    accepted += Accepted(document::Parse("in", text::Json(text).text(), read));
  }
  return accepted;
}

int TryBootData(std::string_view text) {
  BootstrapOptions options{.kind = BootstrapKind::kTemplate,
                           .server = "https://127.0.0.1:6443",
                           .token = "the-secret",
                           .version = "v1.33.4+k3s1",
                           .template_text = std::string(text)};
  bootstrap::Node node{.name = {"node-1"},
                       .external_ip = {.command = "true"},
                       .windows = text.starts_with('<'),
                       .labels = {{"team", "red"}}};
  const absl::Status filled = bootstrap::Render(options, node).status();
  Expect(filled.ToString().find(options.token) == std::string::npos || text.find("secret") != std::string_view::npos,
         "no message holds the token");
  options.kind = BootstrapKind::kK3s;
  node.user_data = text;
  const absl::StatusOr<std::string> joined = bootstrap::Render(options, node);
  Expect(!joined.ok() || joined->find(options.token) != std::string::npos, "user data leaves the join in place");
  return Accepted(filled) + Accepted(joined.status());
}

int TryCloudName(std::string_view text) {
  const std::optional<aws::MachineId> id = aws::MachineId::Parse(text);
  Expect(!id || aws::MachineId::Parse(id->ToString()), "a machine's id reads back", text);
  return id || !azure::SizeName(text).accelerator.empty();
}

int TryValues(std::string_view text) {
  constexpr int kMostLines = 4;
  int accepted = 0;
  for (int lines = 0; lines < kMostLines && !text.empty(); ++lines) {
    const std::string_view line = TakeLine(text);
    accepted += TryNumber<Quantity>(line) + TryNumber<Money>(line) + TryScalar(line) + TrySchedule(line) +
                TryUrl(line) + TryCloudName(line);
  }
  return accepted;
}

// Such a file could have any file of this machine read, a device included.
bool MayNameOutsidePath(const std::string& text) {
  bool outside = false;
  const absl::Status read = document::Parse("in", text, [&](document::Value root) {
    const std::string json = root.Json();
    outside = outside || json.find("\"/") != std::string::npos || json.find("..") != std::string::npos;
  });
  read.IgnoreError();
  return outside;
}

int TryScenario(const std::string& text) {
  static const std::shared_ptr<const Catalog> catalog =
      Catalog::Create({.instance_types = {{.name = "small", .labels = {{"k", "v"}}}},
                       .offerings = {{.instance_type = "small", .region = "r", .zone = "a", .capacity_type = kSpot}}})
          .value();
  Problem problem{.catalog = catalog};
  problem.pods.push_back({.name = "web", .replicas = 1});
  return Accepted(ParseScenario("in", text, std::move(problem)).status());
}

int TryNodeClass(const std::string& text) {
  const NodeClass node_class{.name = "in", .provider = aws::kProviderName, .spec_json = text};
  return Accepted(aws::ReadClass({node_class}, {.cluster = "shop"}).status());
}

std::string Saved(const std::string& text) {
  static const test::ScratchFolder folder;
  return folder.Write("in", text);
}

}  // namespace

int Run(std::string_view input) {
  const std::string_view parser = TakeLine(input);
  const std::string text(input);
  if (parser == "boot") return TryBootData(text);
  if (parser == "class") return TryNodeClass(text);
  if (parser == "profiles") return !aws::ReadProfiles(Saved(text), Saved(text)).empty();
  if (parser == "scenario") return TryScenario(text);
  if (parser == "values") return TryValues(text);
  if (parser == "journal") return Accepted(fake_cloud::ParseEvent("in", text).status());
  if ((parser != "kubeconfig" && parser != "providers") || MayNameOutsidePath(text)) return 0;
  if (parser == "kubeconfig") return Accepted(kube::FindAccess({.kubeconfig = Saved(text)}).status());
  return Accepted(stowage::config::LoadProviders(Saved(text)).status());
}

}  // namespace stowage::fuzz::config
