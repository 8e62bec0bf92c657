// A machine outlives the program that launched it. Were its tags or name to change, an upgrade would lose the machine,
// or launch it a second time.
#include "providers/aws/machines.h"
#include "providers/azure/fleet.h"
#include "test/support/catch.h"

namespace stowage {
namespace {

void WithStoredTags(const std::function<void(document::Value)>& check) {
  bool called = false;
  const absl::Status status = document::ParseFile("test/compat/files/cloud-tags.json", [&](document::Value root) {
    called = true;
    check(root);
  });
  CHECK(status.ToString() == "OK");
  CHECK(called);
}

TEST_CASE("an EC2 instance keeps its tags") {
  Labels tags = aws::InstanceTags({.idempotency_key = "7f3a/1", .name = "general-x1", .pool = "general"},
                                  {.capacity_type = kSpot, .node_class = "default"});
  tags[aws::kClusterTag] = "shop";
  WithStoredTags([&](document::Value root) {
    for (const auto& [key, value] : root["aws"].Required().StringMap()) CHECK(tags[key] == value);
  });
}

TEST_CASE("an Azure machine keeps its name, and is read back from its tags") {
  WithStoredTags([](document::Value root) {
    const azure::Instance instance = azure::ReadInstance(root["azure"], root["azure"]["tags"], "eastus");
    CHECK(instance.name == azure::MachineName("shop", "7f3a/1"));
    CHECK(instance.cluster == "shop");
    CHECK(instance.machine.idempotency_key == "7f3a/1");
    CHECK(instance.machine.name == "general-x1");
    CHECK(instance.machine.pool == "general");
    CHECK(instance.machine.offering_id == "Standard_D2s_v5/eastus/eastus-1/spot");
    CHECK(absl::ToUnixSeconds(instance.machine.launched) == 1'772'355'600);
  });
}

}  // namespace
}  // namespace stowage
