// What a listing of machines says of drift and health, and what becomes of its failures.
#include "test/providers/aws/rig.h"

namespace stowage::test {
namespace {

class FleetRig : public AwsRig {
 protected:
  struct Selectors {
    std::string images = R"({"name": "mine-new"})";
    std::string subnets = R"({"tags": {"use": "nodes"}})";
    std::string groups = R"({"name": "nodes"})";
  };

  static NodeClass ClassWith(const Selectors& selectors) {
    return {.name = "main",
            .spec_json = R"({"role": "node", "amiFamily": "AL2023", "amiSelectorTerms": [)" + selectors.images +
                         R"(], "subnetSelectorTerms": [)" + selectors.subnets +
                         R"(], "securityGroupSelectorTerms": [)" + selectors.groups + "]}"};
  }
  void Launch(const Selectors& selectors, const std::string& type = "m5.large") {
    aws = Make();
    const std::vector<NodeClass> classes = {ClassWith(selectors)};
    const Offering offering =
        OfferingOf(Must(aws->ListOfferings({.node_classes = classes})), type + "/us-east-1/us-east-1a/on-demand/main");
    Must(aws->Launch({.idempotency_key = "k", .name = "a", .offerings = {offering}, .node_classes = classes}).machine);
  }
  std::string DriftUnder(const std::vector<NodeClass>& classes) {
    return Must(aws->ListMachines({.node_classes = classes})).machines.at(0).drift;
  }
  std::string Drift(const Selectors& selectors) { return DriftUnder({ClassWith(selectors)}); }
  std::string Notes() { return NotesOf(Must(aws->ListOfferings({}))); }

  std::unique_ptr<CloudProvider> aws;
};

TEST_CASE_METHOD(FleetRig, "An AWS machine drifts by what its selectors resolve to, not by how they are written") {
  Launch({});
  CHECK(Drift({}).empty());
  CHECK(Drift({R"({"name": "mine-*"})", R"({"id": "subnet-us-east-1a-4000"})", R"({"id": "sg-nodes"})"}).empty());
  CheckHolds(Drift({.images = R"({"id": "mine-old"})"}), {"image is mine-new", "selects mine-old"});
  CheckHolds(Drift({.subnets = R"({"id": "subnet-us-east-1a-100"})"}), {"subnet-us-east-1a-4000"});
  CheckHolds(Drift({.groups = R"({"name": "other"})"}), {"groups are sg-nodes,", "selects sg-other"});
  CheckHolds(Drift({.groups = R"({"name": "*"})"}), {"selects sg-nodes, sg-other"});

  const int before = Count("all") - Count("DescribeInstances");
  Pass(absl::Seconds(30));
  CHECK(Drift({}).empty());
  CHECK(Count("all") - Count("DescribeInstances") == before);

  Set(R"("full_subnets": true)");
  Pass(absl::Hours(1));
  CHECK(Drift({}).empty());
}

TEST_CASE_METHOD(FleetRig, "An AWS machine drifts when a newer image appears") {
  const Selectors any = {.images = R"({"name": "mine-*"})"};
  Set(R"("absent": ["mine-new"])");
  Launch(any);
  Set(R"("absent": [])");
  Pass(absl::Hours(1));
  CheckHolds(Drift(any), {"image is mine-old"});
}

TEST_CASE_METHOD(FleetRig, "What AWS cannot resolve in full is no drift, and is noted") {
  Launch({});
  for (const Selectors& each : std::vector<Selectors>{
           {.images = R"({"name": "none"})"},
           {.images = R"({"name": "mine-old"}, {"name": "none"})"},
           {.subnets = R"({"id": "subnet-us-east-1a-100"}, {"tags": {"use": "none"}})"},
           {.groups = R"({"name": "other"}, {"id": "sg-none"})"},
           {.groups = R"({"misspelt": "other"})"},
       }) {
    CHECK(Drift(each).empty());
    CheckHolds(Notes(), {"AWS us-east-1 cannot tell drift: ", "main"});
  }
  const Selectors changed = {R"({"id": "mine-old"})", R"({"id": "subnet-us-east-1a-100"})", R"({"name": "other"})"};
  NodeClass renamed = ClassWith(changed);
  renamed.name = "other";
  NodeClass foreign = ClassWith(changed);
  foreign.provider = "azure";
  CHECK(DriftUnder({renamed, foreign, {.name = "main"}}).empty());
  CHECK(Notes().empty());

  REQUIRE_FALSE(Drift(changed).empty());
  Set(R"("failing": {"DescribeImages": "AuthFailure.No", "DescribeSubnets": "InternalError",
                     "DescribeSecurityGroups": "page"})");
  Pass(absl::Hours(1));
  CHECK(Drift(changed).empty());
  aws = Make();
  CHECK(Drift(changed).empty());
}

TEST_CASE_METHOD(FleetRig, "An AWS alias that lacks a GPU variant moves no GPU machine to the plain image") {
  const Selectors alias = {.images = R"({"alias": "al2023@latest"})"};
  Launch(alias, "g4dn.8xlarge");
  CHECK(Drift(alias).empty());
  CheckHolds(Drift({.images = R"({"alias": "al2023@v20260101"})"}), {"nvidia-1.33-v20260101"});
  Set(R"("absent": ["*nvidia*"])");
  Pass(absl::Hours(1));
  CHECK(Drift(alias).empty());
}

TEST_CASE_METHOD(FleetRig, "With several AWS regions, an id may be another region's") {
  options.regions.push_back({"us-west-2"});
  Launch({});
  CheckHolds(Drift({.groups = R"({"id": "sg-other"}, {"id": "sg-west"})"}), {"selects sg-other"});
}

TEST_CASE_METHOD(FleetRig, "What an AWS region fails at while others answer is noted until it works") {
  options.bootstrap = {};
  options.regions.push_back({"us-west-2", "https://queue.test/1/shop"});
  aws = Make();
  Set(R"("failing": {"us-west-2": "UnauthorizedOperation"})");
  CHECK(Must(aws->ListMachines({})).unreachable_regions == std::vector<std::string>{"us-west-2"});
  CheckFails(aws->GetMachine({"aws:///us-west-2a/i-1"}).status(), absl::StatusCode::kPermissionDenied);
  Set(R"("failing": {"DeleteMessageBatch": "AccessDenied"})");
  Control("send", R"({"detail-type": "Other"})");
  CheckFails(aws->PollInterruptions({}).status(), absl::StatusCode::kPermissionDenied);
  CheckHolds(Notes(), {"AWS us-west-2 cannot list its machines: ", "UnauthorizedOperation",
                       "AWS us-west-2 cannot poll for interruptions: sqs:DeleteMessageBatch"});
  Set(R"("failing": {})");
  Must(aws->ListMachines({}));
  Must(aws->PollInterruptions({}));
  CHECK(Notes().empty());

  Set(R"("failing": {"DescribeLaunchTemplates": "UnauthorizedOperation"})");
  CheckFails(aws->Sweep({}), absl::StatusCode::kPermissionDenied, "DescribeLaunchTemplates");
  CheckHolds(Notes(), {"AWS us-east-1 cannot delete idle launch templates: "});
}

TEST_CASE_METHOD(LaunchRig, "A capacity block is launched into, and drained before EC2 clears it") {
  Set(R"("block_ends_in": 120)");
  node_class = AwsClass(R"("capacityReservationSelectorTerms": [{"tags": {"use": "nodes"}}])");
  const Machine machine = Must(Launch("k", {"c5.large/a/reserved:cr-block", "m5.large/a/reserved:cr-1"}));
  CHECK(Must(aws->ListMachines({})).machines.at(0).offering_id == Id("c5.large/a/reserved:cr-block"));
  CheckHolds(Last("user_data"), {"capacity-reservation-type=capacity-block"});
  CHECK(Must(aws->PollInterruptions({})).empty());

  Pass(absl::Minutes(82));
  CHECK(SetAside() == std::set{Id("c5.large/a/reserved:cr-block")});
  Must(aws->ListMachines({}));
  const Interruption notice = Must(aws->PollInterruptions({})).at(0);
  CHECK((notice.machine_id == machine.id && notice.kind == Interruption::Kind::kReclaimed));
  CHECK(absl::AbsDuration(notice.when - machine.launched - absl::Minutes(90)) < absl::Minutes(5));
}

TEST_CASE_METHOD(LaunchRig, "While an AWS zone is down, the others' machines are still listed, launched and ended") {
  options.regions[0].interruption_queue_url = "https://queue.test/1/shop";
  const Machine stranded = Must(Launch("1", {"m5.large/a/on-demand"}));
  const Machine earlier = Must(Launch("2", {"m5.large/b/spot"}));
  aws = Make();
  const LaunchRequest request = Request("3", {"m5.large/b/on-demand"});
  Must(aws->ListMachines({}));

  Set(R"("down_zones": ["us-east-1a"])");
  const Machine later = Must(aws->Launch(request).machine);
  CHECK(Must(Make()->Launch(request).machine).id == later.id);
  const MachineList list = Must(aws->ListMachines({}));
  CHECK(list.unreachable_regions == std::vector<std::string>{"us-east-1"});
  REQUIRE(list.machines.size() == 2);
  CHECK((list.machines[0].id == earlier.id && list.machines[1].id == later.id));
  CheckFails(aws->GetMachine({stranded.id}).status(), absl::StatusCode::kUnavailable);
  Control("send", Event("EC2 Spot Instance Interruption Warning", earlier.id));
  CHECK(Must(aws->PollInterruptions({})).at(0).machine_id == earlier.id);
  CHECK(aws->Terminate({earlier.id}).ok());
  CHECK(Count("machines") == 2);
}

TEST_CASE_METHOD(LaunchRig, "A machine that EC2 ends at its launch says why") {
  Set(R"("stillborn": "Server.InsufficientInstanceCapacity")");
  const Machine machine = Must(Launch("1"));
  CheckFails(aws->GetMachine({machine.id}).status(), absl::StatusCode::kNotFound,
             "InsufficientInstanceCapacity: It did not start");
  CHECK(SetAside() == std::set{Id("m5.large/a/on-demand")});
  CheckHolds(NotesOf(List()), {"ended a machine that it could not run: Server.InsufficientInstanceCapacity"});

  Pass(absl::Minutes(20));
  Set(R"("stillborn": "Client.UserInitiatedShutdown")");
  CheckFails(aws->GetMachine({Must(Launch("2")).id}).status(), absl::StatusCode::kNotFound, "has no machine");
  CHECK(NotesOf(List()).empty());
}

TEST_CASE_METHOD(LaunchRig, "A machine that fails its status checks or is due to retire is at risk, with no queue") {
  const std::pair<std::string, bool> rows[] = {{R"("system", "10")", true},
                                               {R"("instance", "10")", true},
                                               {R"("instance", "-20")", false},
                                               {R"("event", "Degraded hardware")", true},
                                               {R"("event", "[Completed] Degraded hardware")", false}};
  std::string ailing = "\"" + Control("add-stranger", "other") + R"(": ["system", "10"])";
  std::vector<std::string> expected;
  for (const auto& [state, at_risk] : rows) {
    const std::string id = Must(Launch(state)).id;
    ailing.append(", \"").append(id.substr(id.rfind('/') + 1)).append("\": [").append(state).append("]");
    if (at_risk) expected.push_back(id);
  }
  Set(R"("ailing": {)" + ailing + "}");
  Must(aws->ListMachines({}));
  std::vector<std::string> ids;
  for (const Interruption& each : Must(aws->PollInterruptions({}))) {
    CHECK(each.kind == Interruption::Kind::kAtRisk);
    ids.push_back(each.machine_id);
  }
  CHECK(ids == expected);

  Set(R"("failing": {"DescribeInstanceStatus": "UnauthorizedOperation"})");
  Pass(absl::Minutes(2));
  CHECK(Must(aws->ListMachines({})).machines.size() == std::size(rows));
  CHECK(Must(aws->PollInterruptions({})).empty());
  CheckHolds(NotesOf(List()), {"cannot tell which machines are failing"});
}

}  // namespace
}  // namespace stowage::test
