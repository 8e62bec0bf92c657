// A fresh account on the stand-in, and providers that can reach nothing else.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <set>
#include <string>

#include "absl/time/clock.h"
#include "stowage/aws_provider.h"
#include "test/providers/server.h"
#include "test/support/catch.h"

namespace stowage::test {

// Fields of a spec, to go between braces: enough to launch with.
inline constexpr char kLaunchable[] = R"("subnetSelectorTerms": [{"tags": {"use": "nodes"}}],
    "securityGroupSelectorTerms": [{"name": "nodes"}], "role": "node")";

inline NodeClass AwsClass(const std::string& more_fields = "") {
  return {.name = "main",
          .provider = "aws",
          .spec_json = "{" + std::string(kLaunchable) + (more_fields.empty() ? "" : ", ") + more_fields + "}"};
}

template <typename T>
T Must(absl::StatusOr<T> value) {
  INFO(value.status().ToString());
  REQUIRE(value.ok());
  return *std::move(value);
}

inline void CheckFails(const absl::Status& status, absl::StatusCode code, const std::string& words = "") {
  INFO(status.ToString());
  CHECK(status.code() == code);
  CHECK(std::string(status.message()).find(words) != std::string::npos);
}

inline void CheckHolds(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    INFO(text << "\nshould hold\n" << part);
    CHECK(text.find(part) != std::string::npos);
  }
}

inline const Offering* FindOffering(const Inventory& inventory, const std::string& id) {
  const auto found = std::find_if(inventory.offerings.begin(), inventory.offerings.end(),
                                  [&](const Offering& each) { return each.id == id; });
  return found == inventory.offerings.end() ? nullptr : &*found;
}

inline const Offering& OfferingOf(const Inventory& inventory, const std::string& id) {
  const Offering* found = FindOffering(inventory, id);
  if (found == nullptr) throw std::runtime_error("no offering " + id);
  return *found;
}

inline std::string NotesOf(const Inventory& inventory) {
  std::string notes;
  for (const std::string& note : inventory.notes) notes += note + "\n";
  return notes;
}

class AwsRig {
 public:
  AwsRig() {
    Control("reset");
    options.endpoints["*"] = server().url();
    // The process's own environment is never read, and instance metadata is off unless a test points it here.
    options.environment = [this](const std::string& name) {
      const std::string* value = FindLabel(environment, name);
      return value == nullptr ? "" : *value;
    };
    options.clock = [this] { return absl::Now() + absl::Seconds(skipped_seconds_.load()); };
  }
  // The provider gets by without some calls, so a gap in the documented policy might not show otherwise.
  ~AwsRig() { CHECK(Count("forbidden") == 0); }

  static const Server& server() {
    static const Server shared("test/providers/aws/stand_in.py");
    return shared;
  }
  static std::string Control(const std::string& path, const std::string& body = "") {
    return server().Post("/test/" + path, body);
  }
  // Fields of settings.py's Settings, to go between braces.
  static void Set(const std::string& fields) { Control("set", "{" + fields + "}"); }
  static int Count(const std::string& what) { return std::stoi(Control("count/" + what)); }
  static std::string Last(const std::string& what) { return Control("last/" + what); }

  void Pass(absl::Duration time) { skipped_seconds_ += absl::ToInt64Seconds(time); }
  std::unique_ptr<CloudProvider> Make() const { return Must(MakeAwsProvider(options)); }

  Labels environment = {
      {"AWS_ACCESS_KEY_ID", "static"}, {"AWS_SECRET_ACCESS_KEY", "secret"}, {"AWS_EC2_METADATA_DISABLED", "true"}};
  AwsOptions options{.cluster = "shop",
                     .regions = {{"us-east-1"}},
                     .bootstrap = {.kind = BootstrapKind::kEks},
                     .http = ImpatientHttp()};

 private:
  std::atomic<int64_t> skipped_seconds_ = 0;
};

// For one cluster, role and queue, which the policy then names.
class LaunchRig : public AwsRig {
 protected:
  LaunchRig() { Set(R"("policy_cluster": "shop", "policy_role": "node", "policy_queue": "shop")"); }

  Inventory List() {
    if (!aws) aws = Make();
    return Must(aws->ListOfferings({.node_classes = {node_class}}));
  }
  // Offerings are named "type/zone letter/capacity type", in us-east-1.
  LaunchRequest Request(const std::string& key, const std::vector<std::string>& names = {"m5.large/a/on-demand"}) {
    const Inventory inventory = List();
    LaunchRequest request{.idempotency_key = key, .name = "web-1", .pool = "web", .node_classes = {node_class}};
    for (const std::string& name : names) request.offerings.push_back(OfferingOf(inventory, Id(name)));
    return request;
  }
  absl::StatusOr<Machine> Launch(const std::string& key,
                                 const std::vector<std::string>& names = {"m5.large/a/on-demand"}) {
    const LaunchRequest request = Request(key, names);
    return aws->Launch(request).machine;
  }
  static std::string Id(std::string name) { return name.insert(name.find('/') + 1, "us-east-1/us-east-1") + "/main"; }
  std::set<std::string> SetAside() {
    std::set<std::string> ids;
    for (const Offering& offering : List().offerings) {
      if (offering.available == 0) ids.insert(offering.id);
    }
    return ids;
  }
  static std::string Event(const std::string& type, const std::string& machine, const std::string& more = "") {
    return R"({"detail-type": ")" + type + R"(", "time": "2026-01-01T00:00:00Z", "detail": {"instance-id": ")" +
           machine.substr(machine.rfind('/') + 1) + "\"" + more + "}}";
  }

  void UseKubeadm() {
    options.bootstrap = {.kind = BootstrapKind::kKubeadm, .server = "https://api.test", .ca_cert_hash = "sha256:ab"};
    node_class = AwsClass(R"("amiSelectorTerms": [{"id": "ami-x86"}, {"id": "ami-arm64"}])");
  }

  NodeClass node_class = AwsClass();
  std::unique_ptr<CloudProvider> aws;
};

}  // namespace stowage::test
