// What Inspect finds, and that the documented policy is the least.
#include "test/providers/aws/rig.h"

namespace stowage::test {
namespace {

using Verdict = Finding::Verdict;

class InspectionRig : public LaunchRig {
 protected:
  InspectionRig() {
    options.regions[0].interruption_queue_url = "https://queue.test/1/shop";
    Set(R"("page_size": 1000)");
  }

  // Any call that could change something fails the test.
  Inspection Inspect(bool thorough = false) {
    if (!aws) aws = Make();
    Set(R"("read_only": true)");
    Inspection inspection = Must(aws->Inspect({.node_classes = {node_class}, .thorough = thorough}));
    Set(R"("read_only": false)");
    for (const Finding& each : inspection.findings) {
      CAPTURE(each.check, each.message);
      CHECK((each.provider == "aws" && !each.message.empty() &&
             each.remedy.empty() == (each.verdict == Verdict::kSound)));
    }
    return inspection;
  }

  // A line for each finding that is not sound: "fault SUBNETS of main: ...".
  std::string Troubles(bool thorough = false) {
    std::string lines;
    for (const Finding& each : Inspect(thorough).findings) {
      if (each.verdict == Verdict::kSound) continue;
      lines.append(each.verdict == Verdict::kFault ? "fault " : "warning ").append(each.check);
      lines.append(each.node_class.empty() ? "" : " of ")
          .append(each.node_class)
          .append(": ")
          .append(each.message)
          .append("\n");
    }
    return lines;
  }

  static std::string MessageOf(const Inspection& inspection, const std::string& check) {
    const auto found = std::ranges::find(inspection.findings, check, &Finding::check);
    return found == inspection.findings.end() ? "" : found->message;
  }
};

TEST_CASE_METHOD(InspectionRig, "A sound AWS set-up is found sound, with what its class selects") {
  node_class = AwsClass(R"("capacityReservationSelectorTerms": [{"id": "cr-1"}])");
  CHECK(Troubles(true).empty());
  const Inspection before = Inspect();
  std::map<std::string, int> kinds;
  for (const Selection& each : before.selections) ++kinds[each.kind];
  CHECK(
      kinds ==
      std::map<std::string, int>{
          {"capacityReservations", 1}, {"images", 5}, {"instanceProfiles", 1}, {"securityGroups", 1}, {"subnets", 4}});
  CHECK(before.selections.front() == Selection{"subnets",
                                               "subnet-us-east-1a-100",
                                               "aws",
                                               "us-east-1",
                                               {{"zone", "us-east-1a"}, {"zoneID", "id-us-east-1a"}}});
  for (const char* check : {"CREDENTIALS", "SUBNETS", "SECURITY_GROUPS", "IMAGES", "INSTANCE_PROFILE", "NODE_CLASS",
                            kNoticesCheck, "PRICES"}) {
    CHECK_FALSE(MessageOf(before, check).empty());
  }
  CheckHolds(MessageOf(Inspect(true), "PERMISSIONS"), {"dry runs of CreateLaunchTemplate, RunInstances, CreateFleet;",
                                                       "try these on: DeleteLaunchTemplate, TerminateInstances"});

  Must(Launch("k"));
  Control("send", "{}");
  CHECK(Inspect() == before);
  CheckHolds(MessageOf(Inspect(true), "PERMISSIONS"), {"CreateFleet, DeleteLaunchTemplate, TerminateInstances"});
  CHECK((Count("machines") == 1 && Count("templates") == 1 && Count("messages") == 1));
}

TEST_CASE_METHOD(InspectionRig,
                 "An AWS class whose nodes could not join or be as planned is at fault, and launches nothing") {
  const std::string subnets = R"("subnetSelectorTerms": [{"tags": {"use": "nodes"}}], )";
  const std::string own_image = R"("amiSelectorTerms": [{"id": "ami-1"}], )";
  const auto only = [&](const std::string& fields) {
    return NodeClass{.name = "main", .spec_json = "{" + subnets + fields + "}"};
  };
  const BootstrapOptions eks = options.bootstrap;
  const BootstrapOptions script = {.kind = BootstrapKind::kTemplate, .template_text = "join"};
  const BootstrapOptions flags = {.kind = BootstrapKind::kTemplate, .template_text = "join {{ stowage.kubeletFlags }}"};
  const BootstrapOptions k3s = {.kind = BootstrapKind::kK3s, .server = "https://k", .token = "t", .version = "v1"};
  const struct {
    BootstrapOptions boot;
    NodeClass node_class;
    std::string words;  // empty if it is sound
    std::vector<std::string> applies;
  } rows[] = {
      {eks, only(R"("securityGroupSelectorTerms": [{"name": "nodes"}])"), "no role or instanceProfile"},
      {eks, only(R"("role": "node")"), "no securityGroupSelectorTerms"},
      {eks, AwsClass(R"("metadataOptions": {"httpEndpoint": "disabled"})"), "httpEndpoint disabled"},
      {eks, AwsClass(R"("instanceProfile": "node-profile")"), "role and instanceProfile exclude each other"},
      {eks, AwsClass(R"("amiFamily": "Custom", "amiSelectorTerms": [{"alias": "al2023@latest"}])"), "amiFamily Custom"},
      {eks, AwsClass(R"("amiFamily": "Windows2022", "userData": "version: 1.0\ntasks: []")"), "EC2Launch's YAML"},
      {k3s, AwsClass(), "needs amiSelectorTerms"},
      {k3s, AwsClass(own_image + R"("kubelet": {"cpuCFSQuota": false})"), "cpuCFSQuota"},
      {{}, AwsClass(own_image + R"("kubelet": {"maxPods": 20})"), "not given the kubelet settings"},
      {{}, AwsClass(own_image + R"("kubelet": {"maxPods": 20})"), "", {"kubelet"}},
      {script, AwsClass(own_image + R"("kubelet": {"maxPods": 20})"), "not given the kubelet settings"},
      {flags, AwsClass(own_image + R"("kubelet": {"maxPods": 20})"), ""},
      {flags, AwsClass(own_image + R"("kubelet": {"cpuCFSQuota": false})"), "not given kubelet.cpuCFSQuota"},
      {flags, AwsClass(own_image + R"("instanceStorePolicy": "RAID0")"), "not given instanceStorePolicy", {"kubelet"}},
      {flags, AwsClass(own_image + R"("instanceStorePolicy": "RAID0")"), "", {"instanceStorePolicy"}},
  };
  int launches = 0;
  for (const auto& row : rows) {
    CAPTURE(row.node_class.spec_json);
    options.bootstrap = row.boot;
    options.boot_data_applies = row.applies;
    node_class = row.node_class;
    aws.reset();
    if (row.words.empty()) {
      CHECK(Troubles().empty());
      Must(Launch(std::to_string(++launches)));
    } else {
      CheckHolds(Troubles(), {"fault NODE_CLASS of main: ", row.words});
      CheckFails(Launch("k").status(), absl::StatusCode::kInvalidArgument, row.words);
    }
  }
  CHECK(Count("machines") == launches);
  node_class = AwsClass(R"("rol": "x")");
  CheckHolds(Troubles(), {"fault NODE_CLASS of main: ", "rol: unknown field"});
}

TEST_CASE_METHOD(InspectionRig, "Inspect names each fault of an AWS account, and blames the class only for its own") {
  const struct {
    std::string settings;
    std::string usual;  // how the findings start, or empty for none
    std::string thorough;
  } rows[] = {
      {R"("absent": ["nodes"])", "fault SECURITY_GROUPS of main"},
      {R"("absent": ["/aws/*"])", "fault IMAGES of main"},
      {R"("absent": ["role/node"])", "fault INSTANCE_PROFILE of main"},
      {R"("zone_letters": "")", "fault SUBNETS of main"},
      {R"("zone_letters": "a", "subnet_vpcs": {"subnet-us-east-1a-100": "x", "subnet-us-east-1a-4000": "x"})",
       "fault SUBNETS of main"},
      {R"("full_subnets": true)", "warning SUBNETS"},
      {R"("absent": ["https://queue.test/*"])", "warning NOTICES"},
      {R"("failing": {"GetProducts": "AccessDenied"})", "warning PRICES"},
      {R"("failing": {"DescribeSubnets": "drop"})", "warning SUBNETS: ", "fault SUBNETS: "},
      {R"("failing": {"DescribeImages": "UnauthorizedOperation"})", "warning IMAGES: ", "fault IMAGES: "},
      {R"("failing": {"DescribeCluster": "AccessDenied"})", "warning BOOT_DATA: ", "fault BOOT_DATA: "},
      {R"("revoked": ["static"])", "warning NOTICES", "fault CREDENTIALS: "},
      {R"("failing": {"CreateFleet": "UnauthorizedOperation"})", "", "fault PERMISSIONS: ec2:CreateFleet"},
      {R"("failing": {"RunInstances": "UnauthorizedOperation"})", "", "fault PERMISSIONS: ec2:RunInstances"},
      {R"("failing": {"CreateLaunchTemplate": "UnauthorizedOperation"})", "", "fault PERMISSIONS: ec2:CreateLaunchT"},
      {R"("failing": {"DescribeInstances": "UnauthorizedOperation"})", "", "fault PERMISSIONS: ec2:DescribeInstances"},
      {R"("absent": ["role/AWSServiceRoleForEC2Spot"])", "", "warning SPOT_ROLE"},
      {R"("access_entries": ["other-node"])", "", "fault ACCESS_ENTRY: "},
      {R"("access_entries": [], "authentication_mode": "API_AND_CONFIG_MAP")", "", "warning ACCESS_ENTRY: "},
      {R"("profiles": [], "page_size": 3)"},
  };
  for (const auto& row : rows) {
    CAPTURE(row.settings);
    REQUIRE(Count("forbidden") == 0);
    Control("reset");
    Set(R"("page_size": 1000)");
    Set(row.settings);
    aws.reset();
    for (const bool thorough : {false, true}) {
      const std::string& start = thorough && !row.thorough.empty() ? row.thorough : row.usual;
      const std::string troubles = Troubles(thorough);
      CAPTURE(troubles);
      CHECK((start.empty() ? troubles.empty() : troubles.starts_with(start)));
    }
  }
}

TEST_CASE_METHOD(InspectionRig, "Inspect goes by each AWS region, and by what is fresh") {
  UseKubeadm();
  options.regions.push_back({"us-west-2"});
  node_class.spec_json =
      R"({"amiSelectorTerms": [{"id": "ami-1"}], "subnetSelectorTerms": [{"id": "subnet-us-east-1a-100"}]})";
  CheckHolds(Troubles(), {"warning NOTICES: AWS us-west-2 has no queue", "warning SUBNETS of main: "});
  CHECK(Troubles().find("fault") == std::string::npos);

  Set(R"("failing": {"ReceiveMessage": "AccessDenied"}, "zone_letters": "b")");
  CHECK_FALSE(aws->PollInterruptions({}).ok());
  Pass(absl::Minutes(2));
  CheckHolds(Troubles(), {"warning NOTICES: the queue of us-east-1 cannot be read", "fault SUBNETS of main: "});
  Set(R"("failing": {"DescribeSubnets": "InternalError"})");
  Pass(absl::Minutes(2));
  CHECK(Troubles().find("fault") == std::string::npos);

  options.bootstrap.server.clear();
  aws.reset();
  CheckHolds(Troubles(), {"fault BOOT_DATA: bootstrap: server"});
  environment = {{"AWS_EC2_METADATA_DISABLED", "true"}};
  aws.reset();
  CheckHolds(Troubles(), {"warning CREDENTIALS: "});
  CheckHolds(Troubles(true), {"fault CREDENTIALS: "});
}

// That it allows every request, with its resources and tags, is checked at the end of each test.
TEST_CASE_METHOD(InspectionRig, "The documented AWS policy grants no action that is never called") {
  Set(R"("profiles": [], "shifts": {})");
  node_class = AwsClass(R"("capacityReservationSelectorTerms": [{"id": "cr-1"}])");
  const Machine machine = Must(Launch("k"));
  Must(aws->ListMachines({}));
  Control("send", "{}");
  Must(aws->PollInterruptions({}));
  CHECK(aws->Terminate({machine.id}).ok());
  CHECK(aws->Sweep({.everything = true}).ok());
  node_class.spec_json.replace(node_class.spec_json.find(R"("role": "node")"), 14,
                               R"("instanceProfile": "node-profile")");
  CHECK(Troubles(true).empty());
  const std::string unused = Control("unused-grants");
  CAPTURE(unused);
  CHECK(unused.empty());

  // The stand-in does heed the conditions.
  Set(R"("policy_cluster": "other")");
  CheckFails(Launch("2").status(), absl::StatusCode::kPermissionDenied, "ec2:CreateLaunchTemplate");
  CHECK(Count("forbidden") > 0);
  Control("reset");
}

}  // namespace
}  // namespace stowage::test
