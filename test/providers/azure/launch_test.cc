#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "stowage/conformance.h"
#include "stowage/multi_provider.h"
#include "support/process/process.h"
#include "test/providers/azure/rig.h"

namespace stowage::test {
namespace {

TEST_CASE_METHOD(AzureRig, "Azure conforms") {
  const std::string way = GENERATE("plain VMs", "no zones", "AKS", "a multi of two regions");
  CAPTURE(way);
  if (way == "AKS") UseAks();
  if (way == "no zones") options.regions[0].name = "westcentralus";
  const auto make = [&](const std::string& cluster) -> std::shared_ptr<CloudProvider> {
    options.cluster = cluster;
    if (!way.starts_with("a multi")) return Make();
    AzureOptions west = options;
    west.regions[0].name = "westcentralus";
    return MakeMultiProvider({.parts = {{"east", Make()}, {"west", MakeAzureProvider(west).value()}}}).value();
  };
  const ConformanceRig rig = {.make_provider = make,
                              .wait = [] {},
                              .max_waits = 10,
                              .set_sold_out =
                                  [&](const Offering& offering, bool sold_out) {
                                    Set(fmt::format(R"({{"failing": {{"{}": "{}"}}}})", offering.instance_type,
                                                    sold_out ? "AllocationFailed" : ""));
                                  },
                              .reclaim = [&](const Machine& machine) { server.Post("/test/evict", machine.id); }};
  for (const ConformanceFailure& failure : CheckConformance(rig)) FAIL_CHECK(failure.check << ": " << failure.message);
  for (int poll = 0; poll < 2; ++poll) REQUIRE(provider().ListMachines({}).ok());
  CHECK(Ask("count") == 0);
}

TEST_CASE_METHOD(AzureRig, "a machine of zone 0 is asked for with no zone, and is listed in zone 0") {
  if (GENERATE(false, true)) UseAks();
  const std::string zoneless = "Standard_D2s_v5/eastus/0/on-demand";
  CHECK(List()->FindOffering(zoneless)->on_request == std::vector<std::string>{kZoneLabel});
  // A zone in the request would come back as "eastus-0".
  CHECK(Launch("a", {zoneless}).machine.value().zone == "0");
}

TEST_CASE_METHOD(AzureRig, "a shortage sets aside only its scope, for a time, and leaves nothing behind") {
  struct Case {
    std::string settings;
    std::string launched;
    Shortage::Cause cause;
    size_t set_aside;  // offerings, one of each size with no zone among them
  };
  constexpr auto kCapacity = Shortage::Cause::kOutOfCapacity;
  constexpr auto kQuota = Shortage::Cause::kOverQuota;
  AddRegionWithoutZones();
  options.regions[0].public_ip = true;
  int key = 0;
  for (const Case& each : std::vector<Case>{
           {R"({"failing": {"Standard_D8s_v5": "ZonalAllocationFailed"}})", kD8, kCapacity, 1},
           {R"({"failing": {"Standard_D8s_v5": "OverconstrainedZonalAllocationRequest"}})", kD8, kCapacity, 1},
           {R"({"failing": {"Standard_D8s_v5": "AllocationFailed"}})", kD8, kCapacity, 4},
           {R"({"failing": {"Standard_D8s_v5": "SkuNotAvailable"}})", kD8, kCapacity, 4},
           {R"({"failing": {}, "limits": {"standardDSv5Family": 2}})", kD4, kQuota, 3 + 4},  // D4 and D8
           {R"({"limits": {"cores": 4}})", kD8, kQuota, 4 + 4},                              // D8 and E8
           {R"({"limits": {"lowPriorityCores": 0}})", kD2Spot, kQuota, 23}}) {
    CAPTURE(each.settings);
    Set(each.settings);
    const LaunchResult result = Launch(std::to_string(++key), {each.launched});
    CAPTURE(result.machine.status().ToString());
    CHECK(absl::IsResourceExhausted(result.machine.status()));
    REQUIRE(result.shortages.size() == 1);
    CHECK(result.shortages[0].cause == each.cause);
    const auto set_aside = [&] {
      const std::vector<Offering> offerings = List()->inventory().offerings;
      return static_cast<size_t>(
          std::count_if(offerings.begin(), offerings.end(), [](const Offering& one) { return one.available == 0; }));
    };
    CHECK(set_aside() == each.set_aside);
    Pass(result.shortages[0].avoid_for);
    CHECK(set_aside() == 0);
    // Only a VM that was refused outright has its interface held.
    CHECK(Ask("count") == (each.cause == kQuota ? 2 : 0));
    CHECK(provider().Sweep({}).ok());
    CHECK(Ask("count") == 0);
  }
}

TEST_CASE_METHOD(AzureRig, "a launch does not wait for the interface that Azure holds") {
  std::atomic<bool> waited = false;
  options.http.sleep = [&](absl::Duration wait) { waited = waited || wait > absl::ZeroDuration(); };
  Set(R"({"limits": {"cores": 0}})");
  CHECK(absl::IsResourceExhausted(Launch("a", {kD2}).machine.status()));
  CHECK(!waited);
  CHECK(Ask("count-calls", "DELETE") == 1);
  CHECK(provider().Sweep({}).ok());
  CHECK(absl::IsUnavailable(provider().Sweep({.everything = true})));
  CHECK(Ask("count") == 1);
  Pass(absl::Minutes(3));
  CHECK(provider().Sweep({}).ok());
  CHECK(Ask("count") == 0);
}

TEST_CASE_METHOD(AzureRig, "a size that is not supported for the subscription is a shortage of both capacity types") {
  UseAks();
  Set(fmt::format(R"({{"unsupported": {{"Standard_D2s_v5": "{}"}}}})", GENERATE("BadRequest", "VMSizeNotSupported")));
  const LaunchResult result = Launch("a", {kD2Spot, kD2, kD4});
  CHECK(result.machine.value().offering_id == kD4);
  CHECK(result.shortages.size() == 1);
  CHECK(List()->FindOffering(kD2)->available == 0);
}

TEST_CASE_METHOD(AzureRig, "a machine boots with its launch's token, and a repeat with another makes no second one") {
  options.bootstrap.token.clear();
  LaunchRequest request = Request("a", {kD2});
  request.ticket.token = "first.token";
  Set(R"({"refusing": {"Compute/locations/here/operations": 503}})");
  REQUIRE(absl::IsUnavailable(provider().Launch(request).machine.status()));
  Set(R"({"refusing": {}})");
  request.ticket.token = "second.token";
  const std::string id = Make()->Launch(request).machine.value().id;
  CHECK(Holds(server.Post("/test/boot-data", id), "first.token"));
  CHECK(Ask("count-calls", "PUT .*/virtualMachines/") == 1);
  CHECK(Ask("tally", "provisioned") == 1);
}

TEST_CASE_METHOD(AzureRig, "a fallback boots with its own labels") {
  Set(R"({"failing": {"Standard_D2s_v5": "AllocationFailed"}})");
  options.regions[0].public_ip = options.bootstrap.external_ip = true;
  LaunchRequest request = Request("a", {kD2, "Standard_D2s_v5/eastus/eastus-2/on-demand", kArm});
  request.taints = {{.key = "gpu", .value = "yes"}};
  const LaunchResult result = provider().Launch(request);
  REQUIRE(result.machine.status().ToString() == "OK");
  CHECK(result.machine->offering_id == kArm);
  CHECK(result.machine->id.starts_with("azure:///subscriptions/sub/resourceGroups/nodes/providers/Microsoft.Compute/"));
  CHECK(result.shortages.size() == 1);
  CHECK(Ask("count-calls", "PUT .*/virtualMachines/") == 2);
  const std::string boot = server.Post("/test/boot-data", result.machine->id);
  for (const std::string& part : {std::string("instance-type=Standard_D2ps_v5"),
                                  {"team=red"},
                                  {"gpu=yes:NoSchedule"},
                                  {"203.0.113.7"},
                                  {"max-pods=110"},
                                  "provider-id=" + result.machine->id}) {
    CAPTURE(part, boot);
    CHECK(Holds(boot, part));
  }
  CHECK(!Holds(boot, "Standard_D2s_v5"));
}

TEST_CASE_METHOD(AzureRig, "a launch that fails for good says why and leaves nothing behind") {
  const auto expect = [&](absl::StatusCode code, const std::string& reason) {
    Restart();
    const LaunchResult result = Launch("a", {kD2, kD4});
    CAPTURE(reason, result.machine.status().ToString());
    CHECK(result.machine.status().code() == code);
    CHECK(Holds(std::string(result.machine.status().message()), reason));
    CHECK(result.shortages.empty());
    CHECK(Ask("count") == 0);
  };
  Set(R"({"failing": {"Standard_D2s_v5": "OSProvisioningTimedOut"}})");
  expect(absl::StatusCode::kAborted, "OSProvisioningTimedOut");
  Set(R"({"failing": {}, "refusing": {"PUT .*/virtualMachines/": 403}})");
  expect(absl::StatusCode::kPermissionDenied, "Injected");
  options.regions[0].public_ip = true;
  classes = {{.name = "a", .spec_json = R"({"vnetSubnetID": "/subnets/missing"})"}};
  expect(absl::StatusCode::kInvalidArgument, "subnet was not found");
  classes = {{.name = "a", .os = "windows", .spec_json = R"({"userData": "Write-Host hello"})"}};
  options.bootstrap = {};
  Set(R"({"refusing": {"/extensions/": 400}})");
  expect(absl::StatusCode::kInvalidArgument, "Injected");

  const int puts = Ask("count-calls", "PUT");
  for (const auto& [spec, reason] : {std::pair{R"({"linuxOSConfig": {"swapFileSize": "1Gi"}})", "linuxOSConfig"},
                                     {R"({"kubelet": {"cpuManagerPolicy": "static"}})", "kubelet.cpuManagerPolicy"},
                                     {R"({"tags": {"Stowage.dev_cluster": "other"}})", "Stowage's own"},
                                     {R"({"userdata": "a"})", "userdata"},
                                     {R"({"tags": {"a/b": "c"}})", "a/b"}}) {
    classes = {{.name = "a", .spec_json = spec}};
    expect(absl::StatusCode::kInvalidArgument, reason);
  }
  CHECK(Ask("count-calls", "PUT") == puts);
}

TEST_CASE_METHOD(AzureRig, "what an abandoned launch left is swept up, by its own cluster alone") {
  REQUIRE(Launch("kept", {kD2}).machine.ok());
  Set(R"({"refusing": {"PUT .*/virtualMachines/": 503}})");
  CHECK(absl::IsUnavailable(Launch("abandoned", {kD2}).machine.status()));
  const auto interfaces_after_a_sweep = [&](CloudProvider& sweeper) {
    CHECK(sweeper.Sweep({}).ok());
    return Ask("count", "networkinterfaces");
  };
  CHECK(interfaces_after_a_sweep(provider()) == 2);
  Pass(absl::Hours(1));
  options.cluster = "other";
  CHECK(interfaces_after_a_sweep(*Make()) == 2);
  CHECK(interfaces_after_a_sweep(provider()) == 1);
  CHECK(Ask("count", "virtualmachines") == 1);
}

TEST_CASE_METHOD(AzureRig, "only an eviction is an interruption") {
  const std::string evicted = Launch("a", {kD2Spot}).machine.value().id;
  const std::string terminated = Launch("b", {kD2Spot}).machine.value().id;
  REQUIRE(Launch("c", {kD2Spot}).machine.ok());
  Restart();
  CHECK(provider().PollInterruptions({}).value().empty());
  server.Post("/test/evict", evicted);
  REQUIRE(provider().Terminate({.id = terminated}).ok());
  const std::vector<Interruption> notices = provider().PollInterruptions({}).value();
  REQUIRE(notices.size() == 1);
  CHECK(notices[0].machine_id == evicted);
  CHECK(provider().PollInterruptions({}).value().empty());
}

TEST_CASE_METHOD(AzureRig, "an AKS machine whose VM was evicted is an interruption, and is not made again") {
  UseAks();
  const LaunchRequest request = Request("aaaaaaaaaaaaaaaa-a/0", {kD2Spot});
  const std::string id = provider().Launch(request).machine.value().id;
  server.Post("/test/evict", id);
  Restart();
  CHECK(provider().PollInterruptions({}).value().at(0).machine_id == id);
  CHECK(provider().ListMachines({}).value().machines.at(0).state == MachineState::kTerminating);
  CHECK(provider().Launch(request).machine.value().state == MachineState::kTerminating);
  CHECK(Ask("tally", "provisioned") == 1);
  Set(R"({"polls": 1})");
  Pass(absl::Hours(1));
  CHECK((GENERATE(false, true) ? provider().Terminate({id}) : provider().Sweep({})).ok());
  CHECK(provider().ListMachines({}).value().machines.empty());
}

TEST_CASE_METHOD(AzureRig, "polls list only regions with spot machines, and at most a page in five seconds") {
  const auto pages_in_a_minute = [&] {
    const int before = Ask("count-calls", "GET .*/virtualMachines[?]");
    for (int poll = 0; poll < 12; ++poll) {
      provider().PollInterruptions({}).IgnoreError();
      Pass(absl::Seconds(5));
    }
    return Ask("count-calls", "GET .*/virtualMachines[?]") - before;
  };
  options.http.max_attempts = 1;
  Set(R"({"polls": 1})");
  REQUIRE(Launch("on-demand", {kD2}).machine.ok());
  CHECK(pages_in_a_minute() == 1);
  const std::string id = Launch("spot", {kD2Spot}).machine.value().id;
  CHECK(pages_in_a_minute() == 12);
  Set(R"({"refusing": {"/virtualMachines": 429}})");
  CHECK(pages_in_a_minute() == 2);
  Set(R"({"refusing": {}})");
  for (int i = 0; i < 14; ++i) REQUIRE(Launch(std::to_string(i), {kD2Spot}).machine.ok());
  CHECK(pages_in_a_minute() == 12);  // in four listings

  // What any listing shows is told at the next poll.
  server.Post("/test/evict", id);
  REQUIRE(provider().ListMachines({}).ok());
  CHECK(provider().PollInterruptions({}).value().at(0).machine_id == id);
}

TEST_CASE_METHOD(AzureRig, "a mistaken AKS cluster is an error, not an empty list") {
  UseAks();
  CHECK(provider().ListMachines({}).value().machines.empty());
  const std::string id = Launch("a", {kD2}).machine.value().id;
  options.aks = AksCluster{.resource_group = "Clusters", .name = "mistyped"};
  CHECK(absl::IsFailedPrecondition(Make()->ListMachines({}).status()));
  CHECK(absl::IsFailedPrecondition(Make()->GetMachine({id}).status()));
  CHECK(absl::IsFailedPrecondition(Make()->Terminate({id})));
}

TEST_CASE_METHOD(AzureRig, "1,000 launches with 30% of calls going wrong make 1,000 machines and nothing else") {
  constexpr int kLaunches = 1000;
  // One launch in ten must first fail and be cleaned up.
  const LaunchRequest direct = Request("", {kD2});
  const LaunchRequest falling_back = Request("", {kD8, kD2});
  options.http.max_attempts = 2;
  options.http.attempt_timeout = absl::Milliseconds(250);
  // Repeats alternate between two providers, as they would across a restart.
  const std::shared_ptr<CloudProvider> providers[] = {Make(), Make()};
  Set(R"({"fault_percent": 30, "polls": 1, "failing": {"Standard_D8s_v5": "AllocationFailed"}})");

  std::vector<absl::StatusOr<Machine>> machines(kLaunches);
  std::atomic<int> next = 0;
  std::vector<std::thread> workers(48);
  for (std::thread& worker : workers) {
    worker = std::thread([&] {
      for (int i = next++; i < kLaunches; i = next++) {
        LaunchRequest request = i % 10 == 0 ? falling_back : direct;
        request.name = request.idempotency_key = "claim-" + std::to_string(i);
        for (int repeat = 0; repeat < 10'000; ++repeat) {
          request.ticket.token = "token." + std::to_string(repeat);
          machines[i] = providers[repeat % 2]->Launch(request).machine;
          if (!absl::IsUnavailable(machines[i].status()) && !absl::IsDeadlineExceeded(machines[i].status())) break;
        }
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  CHECK(Ask("tally", "faults") * 100 > Ask("tally", "calls") * 28);
  Set(R"({"fault_percent": 0})");

  std::set<std::string> launched;
  for (const absl::StatusOr<Machine>& machine : machines) {
    REQUIRE(machine.status().ToString() == "OK");
    launched.insert(machine->id);
  }
  const MachineList list = provider().ListMachines({}).value();
  std::set<std::string> listed;
  for (const Machine& machine : list.machines) listed.insert(machine.id);
  CHECK(launched.size() == kLaunches);
  CHECK((listed == launched));
  CHECK(Ask("tally", "provisioned") == kLaunches);
  for (const char* kind : {"virtualmachines", "networkinterfaces", "disks"}) CHECK(Ask("count", kind) == kLaunches);
}

TEST_CASE_METHOD(AzureRig, "Microsoft's SDK works against the stand-in, and sends what we send") {
  const auto launch_and_terminate = [&](const LaunchRequest& request) {
    const absl::StatusOr<Machine> machine = provider().Launch(request).machine;
    REQUIRE(machine.status().ToString() == "OK");
    REQUIRE(provider().Terminate({.id = machine->id}).ok());
    for (int poll = 0; poll < 2; ++poll) REQUIRE(provider().ListMachines({}).ok());
    REQUIRE(provider().Sweep({}).ok());
  };
  UseWholeNetwork();
  options.node_identity_id = "/identities/a";
  options.bootstrap.kind = BootstrapKind::kKubeadm;
  options.bootstrap.ca_cert_hash = "sha256:00";
  // A refused launch, for the calls that clean up.
  Set(R"({"limits": {"cores": 0}})");
  REQUIRE(!Launch("linux", {kD2}).machine.ok());
  Pass(absl::Minutes(3));
  REQUIRE(provider().Sweep({}).ok());
  Set(R"({"limits": {}, "failing": {"Standard_D8s_v5": "ZonalAllocationFailed"}})");
  launch_and_terminate(Request("linux", {kD2}));
  REQUIRE(provider().Inspect({.thorough = true}).ok());
  UseClass(ImageIds({ImageId("windows")}) + R"(, "imageFamily": "Windows2022",
      "security": {"encryptionAtHost": true, "trustedLaunch": {"secureBoot": true}})");
  launch_and_terminate(Request("windows", {kD2Spot}));
  options.regions = {{.name = "eastus", .subnet_id = SubnetId("firewalled")}};
  UseClass(ImageIds({ImageId("a/versions/1.0.0"), kManagedImageId}));
  REQUIRE(Make()->Inspect({classes}).ok());

  options.regions = {{.name = "eastus"}};
  UseAks();
  Restart();
  REQUIRE(provider().ListMachines({}).ok());
  classes = {{.name = "a", .spec_json = R"({"imageFamily": "AzureLinux", "osDiskSizeGB": 64, "maxPods": 50,
      "fipsMode": "FIPS", "vnetSubnetID": "/subnets/b", "security": {"trustedLaunch": {"vtpm": true}},
      "artifactStreaming": {"enabled": true},
      "kubelet": {"cpuManagerPolicy": "static", "cpuCFSQuota": true, "cpuCFSQuotaPeriod": "100ms",
                  "imageGCHighThresholdPercent": 80, "imageGCLowThresholdPercent": 70, "topologyManagerPolicy": "none",
                  "allowedUnsafeSysctls": ["net.*"], "containerLogMaxSize": "50Mi", "containerLogMaxFiles": 5,
                  "podPidsLimit": 99, "failSwapOn": false}})"}};
  LaunchRequest request = Request("aks", {"Standard_NC4as_T4_v3/eastus/eastus-1/spot"});
  request.labels["kubernetes.azure.com/mode"] = "system";
  request.taints = {{.key = "gpu", .value = "yes"}};
  launch_and_terminate(request);

  const process::Result check =
      process::Run({Python(), "-B", "test/providers/azure/sdk_check.py", server.url()}, {}, absl::Minutes(10)).value();
  CAPTURE(check.output, check.errors);
  CHECK(check.exit_code == 0);
  CHECK(Holds(check.output, "requests match"));
}

TEST_CASE_METHOD(AzureRig, "every kind of AKS machine that we ask for conforms to Microsoft's schema") {
  UseAks();
  int key = 0;
  for (const char* family :
       {"Ubuntu", "Ubuntu2204", "Ubuntu2404", "AzureLinux", "Windows2019", "Windows2022", "Windows2025"}) {
    UseClass(fmt::format(R"("imageFamily": "{}")", family));
    REQUIRE(Launch(std::to_string(++key), {kD2}).machine.ok());
  }
  for (const char* mode : {"Driver", "None"}) {
    UseClass(fmt::format(R"("gpu": {{"mode": "{}"}}, )", mode) + R"("fipsMode": "FIPS", "vnetSubnetID": "/subnets/b",
        "artifactStreaming": {"enabled": true}, "security": {"encryptionAtHost": true, "trustedLaunch": {"vtpm": true}},
        "kubelet": {"cpuManagerPolicy": "static", "cpuCFSQuota": true, "cpuCFSQuotaPeriod": "100ms",
                    "imageGCHighThresholdPercent": 80, "imageGCLowThresholdPercent": 70, "topologyManagerPolicy": "none",
                    "allowedUnsafeSysctls": ["net.*"], "containerLogMaxSize": "50Mi", "containerLogMaxFiles": 5,
                    "podPidsLimit": 99, "failSwapOn": false})");
    LaunchRequest request = Request(std::to_string(++key), {"Standard_NC4as_T4_v3/eastus/0/spot"});
    request.labels["kubernetes.azure.com/mode"] = "system";
    request.taints = {{.key = "gpu", .value = "yes"}};
    REQUIRE(provider().Launch(request).machine.status().ToString() == "OK");
  }
  const process::Result check =
      process::Run({Python(), "-B", "test/providers/azure/aks_schema.py", server.url()}, {}, absl::Minutes(10)).value();
  CAPTURE(check.errors);
  CHECK(check.output == "9 machines conform\n");
}

}  // namespace
}  // namespace stowage::test
