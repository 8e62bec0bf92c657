// A journal in a scratch folder, and clouds on it that share a clock which the test moves.
#pragma once

#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "kube/fake_cloud/journaled_cloud.h"
#include "support/document/document.h"
#include "test/providers/scratch_folder.h"
#include "test/support/catch.h"

namespace stowage::fake_cloud {

// The scalar at `path` in a JSON object, or the JSON of anything else. Empty if it is missing.
inline std::string At(const std::string& json, const std::vector<std::string>& path) {
  std::string found;
  const absl::Status status = document::Parse("json", json, [&](document::Value value) {
    for (const std::string& key : path) value = value[key];
    if (value) found = value.is_scalar() ? value.String() : value.Json();
  });
  REQUIRE(status.ok());
  return found;
}

inline bool Has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

struct JournalRig {
  static Inventory Stock() {
    const Resources size = {{kCpu, Quantity::Units(4)}, {kMemory, Quantity::Mebibytes(8192)}};
    Resources with_gpu = size;
    with_gpu["nvidia.com/gpu"] = Quantity::Units(1);
    with_gpu["attachable-volumes/disks"] = Quantity::Units(8);
    const DeviceSlice cards = {.driver = "gpu.example.com",
                               .devices = {{.name = "gpu-0",
                                            .attributes = {{"uuid", {"GPU-00000000-0000-0000-0000-000000000000"}}},
                                            .capacity = {{"memory", {Quantity::Mebibytes(15360)}}}}}};
    return {
        .instance_types = {{.name = "small", .capacity = size, .allocatable = {{kMemory, Quantity::Mebibytes(7168)}}},
                           {.name = "gpu", .capacity = with_gpu, .labels = {{"card", "t4"}}, .devices = {cards}}},
        .offerings = {{"a", "small", "east", "east-a", kOnDemand, *Money::Parse("0.1")},
                      {"b", "small", "east", "east-b", kSpot, *Money::Parse("0.03")},
                      {"gpu", "gpu", "east", "east-a", kOnDemand, *Money::Parse("1")},
                      {"last", "gpu", "west", "west-a", kOnDemand, *Money::Parse("2"), 1}}};
  }

  static LaunchRequest Request(const std::string& name, const std::vector<std::string>& offerings = {"a"}) {
    LaunchRequest request{.idempotency_key = name + "/1", .name = name, .pool = "web"};
    for (const std::string& id : offerings) request.offerings.push_back({.id = id});
    return request;
  }

  std::unique_ptr<JournaledCloud> Replica() {
    return JournaledCloud::Open(path, Stock(), [this] { return now; }).value();
  }
  void Append(const std::string& text) const { std::ofstream(path, std::ios::app) << text; }
  void Steer(const std::string& line) const { Append(line + "\n"); }

  // Fails on a line that is not JSON.
  std::vector<std::string> Lines(const std::string& event) const {
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (At(line, {"event"}) == event) lines.push_back(line);
    }
    return lines;
  }

  test::ScratchFolder folder;
  std::string path = folder.path() + "/journal";
  absl::Time now = absl::FromUnixSeconds(1'800'000'000);
  std::unique_ptr<JournaledCloud> cloud = Replica();
};

}  // namespace stowage::fake_cloud
