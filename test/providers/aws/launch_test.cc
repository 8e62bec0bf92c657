#include <set>
#include <thread>

#include "stowage/conformance.h"
#include "test/providers/aws/rig.h"

namespace stowage::test {
namespace {

using Code = absl::StatusCode;

TEST_CASE_METHOD(LaunchRig, "AWS passes the conformance suite") {
  options.regions = {{"us-east-1", "https://queue.test/1/shop"}, {"us-west-2"}};
  UseKubeadm();
  options.bootstrap.token = "abcdef.0123456789abcdef";
  Set(R"("hidden_for": 2, "page_size": 20, "policy_cluster": "*")");
  const ConformanceRig rig{.make_provider = [&](const std::string& cluster) -> std::shared_ptr<CloudProvider> {
                             options.cluster = cluster;
                             return Make();
                           },
                           .node_classes = {node_class},
                           .wait = [&] { Pass(absl::Seconds(10)); },
                           .set_sold_out =
                               [&](const Offering& offering, bool sold_out) {
                                 const std::string pool =
                                     offering.instance_type + "/" + offering.zone + "/" + offering.capacity_type;
                                 Set(R"("sold_out": [)" + (sold_out ? "\"" + pool + "\"" : "") + "]");
                               },
                           .reclaim =
                               [&](const Machine& machine) {
                                 Control("send", Event("EC2 Spot Instance Interruption Warning", machine.id));
                               }};
  for (const ConformanceFailure& failure : CheckConformance(rig)) FAIL_CHECK(failure.check << ": " << failure.message);
  CHECK(Count("CreateFleet") > 0);
  CHECK(Count("machines") == 0);
}

TEST_CASE_METHOD(LaunchRig, "An AWS launch that cannot work buys nothing") {
  const std::pair<void (*)(LaunchRequest&), const char*> rows[] = {
      {[](LaunchRequest& r) { r.offerings[0].region = "eastus"; }, "not one of this provider's"},
      {[](LaunchRequest& r) { r.offerings[0].instance_type = "m5.vast"; }, "no type m5.vast"},
      {[](LaunchRequest& r) { r.node_classes.clear(); }, "another node class"},
      {[](LaunchRequest& r) { r.node_classes[0].spec_json = "{}"; }, "subnetSelectorTerms"},
      {[](LaunchRequest& r) { r.node_classes = {AwsClass(R"("amiSelectorTerms": [{"name": "x"}])")}; }, "no image"},
      {[](LaunchRequest& r) { r.node_classes = {AwsClass(R"("amiFamily": "AL2")")}; }, "need a template"},
      {[](LaunchRequest& r) { r.node_classes = {AwsClass(R"("userData": ")" + std::string(17000, 'x') + "\"")}; },
       "16384"},
      {[](LaunchRequest& r) { r.labels["team"] = "a,b=c"; }, "label team"},
      {[](LaunchRequest& r) { r.idempotency_key.assign(300, 'k'); }, "256"},
  };
  for (const auto& [change, words] : rows) {
    LaunchRequest request = Request("k");
    change(request);
    CheckFails(aws->Launch(request).machine.status(), Code::kInvalidArgument, words);
  }
  CHECK(Count("CreateLaunchTemplate") + Count("CreateFleet") == 0);
}

TEST_CASE_METHOD(LaunchRig, "AWS falls back within a fleet and across fleets, and sets aside just what failed") {
  Set(R"("sold_out": ["*/spot", "m5.large/*a/on-demand"], "hidden_for": 100)");
  const LaunchRequest request =
      Request("k", {"m5.large/a/spot", "c5.large/b/spot", "m5.large/a/on-demand", "m5.large/b/on-demand"});
  const LaunchResult result = aws->Launch(request);
  CHECK(Must(result.machine).offering_id == Id("m5.large/b/on-demand"));
  CHECK(result.shortages.size() == 3);
  CHECK(SetAside() == std::set{Id("m5.large/a/spot"), Id("c5.large/b/spot"), Id("m5.large/a/on-demand")});

  // Spot is back and the machine cannot be seen yet, but a restarted provider must still reach the same one.
  Set(R"("sold_out": [])");
  CHECK(Must(Make()->Launch(request).machine).id == result.machine->id);
  CHECK(Count("machines") == 1);
  Pass(absl::Minutes(4));
  CHECK(SetAside().empty());
}

TEST_CASE_METHOD(LaunchRig, "Each AWS capacity error has its own scope") {
  const struct {
    std::string code;
    size_t offerings;
    Shortage::Cause cause;
  } rows[] = {{"UnfulfillableCapacity", 1, Shortage::Cause::kOutOfCapacity},
              {"Unsupported", 1, Shortage::Cause::kOutOfCapacity},
              // Standard on-demand types of four vCPUs or more, in both zones.
              {"VcpuLimitExceeded", 4, Shortage::Cause::kOverQuota},
              {"InsufficientFreeAddressesInSubnet", 14, Shortage::Cause::kOverQuota}};
  for (const auto& row : rows) {
    for (const bool inside_200 : {true, false}) {
      INFO(row.code << (inside_200 ? " inside HTTP 200" : ""));
      const std::string codes = "[\"" + row.code + "\"]";
      Set(inside_200 ? R"("page_size": 1000, "fleet_errors": )" + codes
                     : R"("faults": {"CreateFleet": )" + codes + "}");
      aws.reset();
      const LaunchRequest request = Request(row.code + std::to_string(int{inside_200}), {"m5.xlarge/a/on-demand"});
      const LaunchResult result = aws->Launch(request);
      CheckFails(result.machine.status(), Code::kResourceExhausted, row.code);
      CHECK(result.shortages.at(0).cause == row.cause);
      CHECK(SetAside().size() == row.offerings);
    }
  }
  Set(R"("fleet_errors": ["UnauthorizedOperation"])");
  CheckFails(aws->Launch(Request("denied")).machine.status(), Code::kPermissionDenied);
  CHECK(Count("machines") == 0);
}

TEST_CASE_METHOD(LaunchRig, "An AWS reservation is used until it is full") {
  node_class = AwsClass(R"("capacityReservationSelectorTerms": [{"id": "cr-1"}])");
  LaunchRequest request = Request("", {"m5.large/a/reserved:cr-1", "m5.large/a/on-demand"});
  for (const char* wanted : {"reserved:cr-1", "reserved:cr-1", "on-demand"}) {
    request.idempotency_key += "k";
    const Machine machine = Must(aws->Launch(request).machine);
    CHECK(Must(aws->GetMachine({machine.id})).offering_id == Id(std::string("m5.large/a/") + wanted));
  }
  CheckHolds(Last("boot"), {R"("CapacityReservationPreference": "none")"});
  CHECK(SetAside() == std::set{Id("m5.large/a/reserved:cr-1")});
}

TEST_CASE_METHOD(LaunchRig, "A repeated AWS launch never makes a second machine") {
  LaunchRequest request = Request("a*b?");
  Set(R"("hidden_for": 1000)");
  SECTION("a lost reply, throttling and a passing error inside HTTP 200") {
    Set(R"("faults": {"CreateFleet": ["RequestLimitExceeded", "", "lose"], "CreateLaunchTemplate": ["lose"]},
           "fleet_errors": ["InternalError"])");
    CHECK(Must(aws->Launch(request).machine).id == Must(Make()->Launch(request).machine).id);
  }
  SECTION("a refusal after a lost reply is not final") {
    Set(R"("faults": {"CreateFleet": ["InternalError", "UnauthorizedOperation"]})");
    CheckFails(aws->Launch(request).machine.status(), Code::kUnavailable);
    Must(aws->Launch(request).machine);
  }
  SECTION("the request changes while its machine cannot be seen") {
    Set(R"("hidden_for": 1)");
    const Machine first = Must(aws->Launch(request).machine);
    request.labels["changed"] = "yes";
    CheckFails(aws->Launch(request).machine.status(), Code::kUnavailable, "does not show yet");
    CHECK(Must(aws->Launch(request).machine).id == first.id);
  }
  SECTION("the request changes after a refusal") {
    Set(R"("fleet_errors": ["InsufficientInstanceCapacity"])");
    CheckFails(aws->Launch(request).machine.status(), Code::kResourceExhausted);
    request.labels["changed"] = "yes";
    CheckFails(aws->Launch(request).machine.status(), Code::kUnavailable);
    Pass(absl::Minutes(6));
    Must(aws->Launch(request).machine);
  }
  CHECK(Count("machines") == 1);
}

TEST_CASE_METHOD(LaunchRig, "AWS terminates only this cluster's machines, even before they can be seen") {
  const LaunchRequest request = Request("k");
  const std::string stranger = "aws:///us-east-1a/" + Control("add-stranger", "shop2");
  Set(R"("hidden_for": 1000)");
  const Machine machine = Must(aws->Launch(request).machine);
  for (const std::string& id :
       {stranger, std::string("aws:///us-east-1a/i-*"), std::string("aws:///eu-west-1a/i-1"), std::string()}) {
    CheckFails(aws->Terminate({id}), Code::kNotFound);
  }
  CHECK(Count("TerminateInstances") == 0);
  CHECK(aws->Terminate({machine.id}).ok());
  CHECK(Count("machines") == 1);
}

TEST_CASE_METHOD(LaunchRig, "Launch templates are shared, made again if lost, and swept when idle") {
  Control("add-template", "stowage-52022542ea80f8a46519a3a514ced854 shop");  // as release 0.1.0 left them
  Control("add-template", "stowage-52022542ea80f8a46519a3a514ced855 other");
  Control("add-template", "mine shop");
  Must(Launch("1", {"m5.large/a/on-demand"}));
  Must(Launch("2", {"m6g.large/b/on-demand"}));
  CHECK(Count("CreateLaunchTemplate") == 1);
  CHECK(aws->Sweep({}).ok());
  Pass(absl::Hours(1));
  Must(Launch("3", {"c5.large/a/spot"}));
  CHECK(Count("templates") == 5);

  Set(R"("faults": {"DeleteLaunchTemplate": ["lose"]})");
  CHECK(aws->Sweep({}).ok());
  CHECK(Count("templates") == 3);
  CHECK(aws->Sweep({.everything = true}).ok());
  CHECK(Count("templates") == 2);

  Must(Launch("4", {"c5.large/a/spot"}));
  Control("delete-templates");
  Must(Launch("5", {"c5.large/a/spot"}));
  CHECK(Count("machines") == 5);
}

TEST_CASE_METHOD(LaunchRig, "1,000 AWS launches from one class make at most 10 launch templates") {
  constexpr int kLaunches = 1000;
  const bool kubeadm = GENERATE(false, true);
  if (kubeadm) UseKubeadm();
  Set(R"("burstable": true, "page_size": 1000, "sold_out": ["c5.large/*/spot"])");
  const std::vector<Offering> offerings = List().offerings;
  for (int i = 0; i < kLaunches; ++i) {
    const std::string name = "web-" + std::to_string(i);
    LaunchRequest request{.idempotency_key = name,
                          .name = name,
                          .pool = "web",
                          .node_classes = {node_class},
                          .labels = {{"stowage.dev/claim", name}}};
    for (int k = 0; k < 2 + i % 3; ++k) request.offerings.push_back(offerings[(i * 7 + k * 5) % offerings.size()]);
    if (kubeadm) request.ticket.token = std::to_string(100000 + i) + ".0123456789abcdef";
    Must(aws->Launch(request).machine);
    if (i % 100 == 0) CheckHolds(Last("user_data"), {"stowage.dev/claim=" + name, request.ticket.token});
  }
  CHECK(Count("machines") == kLaunches);
  CHECK(Count("templates-made") <= 10);
  CHECK(Count("CreateLaunchTemplate") <= 10);
  CHECK(Count("CreateFleet") < kLaunches * 11 / 10);
}

TEST_CASE_METHOD(LaunchRig, "An AWS launch that is repeated with another join token makes no second machine") {
  UseKubeadm();
  LaunchRequest request = Request("k", {"m5.large/a/spot", "m5.large/a/on-demand"});
  int tokens = 100000;
  const auto repeat = [&] {
    request.ticket.token = std::to_string(tokens++) + ".0123456789abcdef";
    return aws->Launch(request).machine;
  };
  Set(R"("hidden_for": 1000, "sold_out": ["*/spot"])");
  SECTION("by the same process, at once") {
    CHECK(Must(repeat()).id == Must(repeat()).id);
    CheckHolds(Last("user_data"), {"100000.0123456789abcdef"});
  }
  SECTION("after a restart") {
    request.offerings.erase(request.offerings.begin());
    Set(R"("hidden_for": 2)");
    const Machine first = Must(repeat());
    aws = Make();
    CheckFails(repeat().status(), Code::kUnavailable, "does not show yet");
    // No search works, so however long it has been, the machine may be there.
    Pass(absl::Minutes(6));
    Set(R"("failing": {"DescribeInstances": "InternalError"})");
    CheckFails(repeat().status(), Code::kUnavailable, "does not show yet");
    Set(R"("failing": {})");
    CHECK(Must(repeat()).id == first.id);
  }
  SECTION("each client token has a wait of its own") {
    request.offerings.erase(request.offerings.begin());
    Set(R"("fleet_errors": ["InsufficientInstanceCapacity"])");
    CheckFails(repeat().status(), Code::kResourceExhausted);
    aws = Make();
    CheckFails(repeat().status(), Code::kUnavailable);
    Pass(absl::Minutes(6));
    Must(repeat());
    request.labels["changed"] = "yes";
    CheckFails(repeat().status(), Code::kUnavailable, "does not show yet");
  }
  CHECK(Count("machines") == 1);
}

TEST_CASE_METHOD(LaunchRig, "A fleet that says nothing is not taken to have launched nothing") {
  const LaunchRequest request = Request("k");
  Set(R"("silent_fleets": 1, "hidden_for": 1)");
  CheckFails(aws->Launch(request).machine.status(), Code::kUnavailable, "does not show yet");
  CheckFails(aws->Launch(request).machine.status(), Code::kUnavailable, "does not show yet");
  Must(aws->Launch(request).machine);
  CHECK(Count("machines") == 1);
}

TEST_CASE_METHOD(LaunchRig, "A lasting AWS error outweighs throttling in the same reply") {
  Set(R"("fleet_errors": ["RequestLimitExceeded+UnauthorizedOperation", "InsufficientInstanceCapacity+RequestLimitExceeded"])");
  CheckFails(Launch("1").status(), Code::kPermissionDenied);
  CheckFails(Launch("2").status(), Code::kResourceExhausted);
  CHECK(Count("CreateFleet") == 2);

  // Throttling alone costs no template, and a repeat goes on from where the last try stopped.
  Set(R"("fleet_errors": ["Throttling", "Throttling", "Throttling", "Throttling", "Throttling", "Throttling"])");
  CheckFails(Launch("3").status(), Code::kAborted);
  Must(Launch("3"));
  CHECK(Count("CreateLaunchTemplate") == 1);
}

TEST_CASE_METHOD(LaunchRig, "With no service-linked role for spot, on-demand serves and a note names the role") {
  Set(R"("absent": ["role/AWSServiceRoleForEC2Spot"])");
  CHECK(Must(Launch("1", {"m5.large/a/spot", "m5.large/a/on-demand"})).capacity_type == kOnDemand);
  for (const Offering& each : List().offerings) CHECK((each.available == 0) == (each.capacity_type == kSpot));
  CheckHolds(NotesOf(List()), {"AWSServiceRoleForEC2Spot", "create-service-linked-role"});
  CheckFails(Launch("2", {"c5.large/b/spot"}).status(), Code::kResourceExhausted);
  Set(R"("absent": [])");
  Must(Launch("3", {"c5.large/b/spot"}));
  CHECK(NotesOf(List()).empty());
}

TEST_CASE_METHOD(LaunchRig, "Long boot data is spread over several fleets") {
  node_class = AwsClass(R"("userData": ")" + std::string(13000, 'x') + "\"");
  LaunchRequest request = Request("k", {});
  std::ranges::copy_if(List().offerings, std::back_inserter(request.offerings),
                       [](const Offering& each) { return each.capacity_type == kSpot; });
  Set(R"("sold_out": ["*"])");
  CHECK(aws->Launch(request).shortages.size() == request.offerings.size());
  CHECK(Count("largest-fleet") < 128 * 1024);
}

TEST_CASE_METHOD(LaunchRig, "AWS reports this cluster's notices and empties the queue") {
  options.regions[0].interruption_queue_url = "https://queue.test/1/shop";
  const LaunchRequest request = Request("k", {"m5.large/a/spot"});
  const std::string id = Must(aws->Launch(request).machine).id;
  for (const std::string& body : {Event("EC2 Instance Rebalance Recommendation", id), std::string("{not json"),
                                  Event("EC2 Spot Instance Interruption Warning", Control("add-stranger", "other")),
                                  Event("EC2 Instance State-change Notification", id, R"(, "state": "running")"),
                                  Event("EC2 Spot Instance Interruption Warning", id)}) {
    Control("send", body);
  }
  Set(R"("failing": {"DescribeInstances": "InternalError"})");
  CheckFails(aws->PollInterruptions({}).status(), Code::kUnavailable);
  CHECK(Count("messages") == 5);

  Set(R"("failing": {})");
  const absl::Time sent = absl::FromCivil(absl::CivilDay(2026, 1, 1), absl::UTCTimeZone());
  CHECK(Must(aws->PollInterruptions({})) ==
        std::vector<Interruption>{{id, Interruption::Kind::kAtRisk, sent},
                                  {id, Interruption::Kind::kReclaimed, sent + absl::Minutes(2)}});
  CHECK(Count("messages") == 0);
  CHECK(SetAside() == std::set{Id("m5.large/a/spot")});
  CheckHolds(NotesOf(Must(aws->ListOfferings({}))), {"AWS us-east-1 may miss interruptions: "});

  // A reclaimed machine would be terminated with its disks, whatever protects its node.
  Control("send", Event("EC2 Instance State-change Notification", id, R"(, "state": "stopping")"));
  CHECK(Must(aws->PollInterruptions({})) == std::vector<Interruption>{{id, Interruption::Kind::kAtRisk, sent}});
  CHECK(NotesOf(Must(aws->ListOfferings({}))).empty());
}

TEST_CASE_METHOD(LaunchRig, "An AWS region that hangs does not hold back another's notices") {
  options.regions = {{"us-east-1", "https://queue.test/1/shop"}, {"us-west-2", "https://queue.test/2/shop"}};
  options.region_timeout = absl::Hours(24);
  options.http.max_attempts = 1'000'000;
  const LaunchRequest request = Request("k", {"m5.large/a/spot"});
  const std::string id = Must(aws->Launch(request).machine).id;
  Control("send", Event("EC2 Spot Instance Interruption Warning", id));
  Set(R"("failing": {"us-west-2": "stall"})");
  CHECK(Must(aws->PollInterruptions({})).at(0).machine_id == id);
}

TEST_CASE_METHOD(LaunchRig, "An instance with the tags of release 0.1.0 is still the cluster's") {
  const LaunchRequest request = Request("00112233445566778899aabbccddeeff/0");
  const std::string id = "aws:///us-east-1a/" + Control("add-tagged", R"({
      "stowage.dev/cluster": "shop", "stowage.dev/launch": "52022542ea80f8a46519a3a514ced854",
      "stowage.dev/idempotency-key": "00112233445566778899aabbccddeeff/0", "stowage.dev/name": "web-1",
      "stowage.dev/pool": "web", "stowage.dev/node-class": "main", "stowage.dev/capacity-type": "on-demand"})");
  const Machine listed = Must(aws->ListMachines({})).machines.at(0);
  Machine expected = MachineFor(request, request.offerings.front());
  expected.id = id;
  expected.state = MachineState::kRunning;
  expected.launched = listed.launched;
  CHECK(listed == expected);
  CHECK(Must(aws->Launch(request).machine).id == id);
  CHECK(aws->Terminate({id}).ok());
  CHECK(Count("machines") == 0);
}

TEST_CASE_METHOD(LaunchRig, "With 30% of AWS calls failing, 1,000 launches leave 1,000 machines") {
  constexpr int kLaunches = 1000;
  const LaunchRequest model = Request("", {"m5.large/a/spot", "m5.large/a/on-demand", "c5.large/b/on-demand"});
  // Few attempts, so that many launches fail outright and are repeated by a provider that knows nothing of the first
  // try.
  options.http.max_attempts = 2;
  options.http.attempt_timeout = absl::Seconds(1);
  const std::unique_ptr<CloudProvider> providers[] = {Make(), Make()};
  Set(R"("fault_percent": 30, "hidden_for": 200, "page_size": 1000, "sold_out": ["*/spot"])");
  const int calls_before = Count("all");
  std::vector<absl::StatusOr<Machine>> machines(kLaunches);
  std::atomic<int> next = 0;
  std::atomic<int> repeats = 0;
  const auto work = [&] {
    for (int i = next++; i < kLaunches; i = next++) {
      LaunchRequest request = model;
      request.idempotency_key = "claim-" + std::to_string(i);
      for (int tries = 0; tries < 200; ++tries, ++repeats) {
        machines[i] = providers[tries % 2]->Launch(request).machine;
        if (!absl::IsUnavailable(machines[i].status()) && !absl::IsDeadlineExceeded(machines[i].status())) break;
      }
    }
  };
  std::vector<std::thread> threads(16);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();

  std::set<std::string> ids;
  for (const absl::StatusOr<Machine>& machine : machines) ids.insert(Must(machine).id);
  CHECK(ids.size() == kLaunches);
  CHECK(Count("machines") == kLaunches);
  CHECK(Count("faults") * 100 > (Count("all") - calls_before) * 27);
  CHECK(repeats > 100);
  // Interfaces and disks exist only as parts of an instance, and go with it.
  CheckHolds(Last("boot"),
             {R"("Ebs": {"DeleteOnTermination": true)", R"("NetworkInterfaces": [{"DeleteOnTermination": true)"});
  CHECK(Count("templates") <= 3);
}

}  // namespace
}  // namespace stowage::test
