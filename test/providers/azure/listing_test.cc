// Offerings, their cache, and the credentials that every call needs.
#include <filesystem>
#include <fstream>
#include <set>

#include "providers/azure/fleet.h"
#include "providers/azure/offerings.h"
#include "test/providers/azure/rig.h"

namespace stowage::test {
namespace {

TEST_CASE_METHOD(AzureRig, "offerings follow restrictions, prices and zones") {
  AddRegionWithoutZones();
  const auto catalog = List();
  CHECK(catalog->inventory().notes.empty());
  for (const auto& [id, price] : std::vector<std::pair<std::string, std::string>>{
           {kD2, "0.096"},
           {kD2Spot, "0.024"},
           {kD4, "0.192"},
           {"Standard_D2s_v5/westcentralus//on-demand", "0.096"},
           {"Standard_D4s_v5/eastus/eastus-2/on-demand", "none"},    // a restricted zone
           {"Standard_M8ms/eastus/eastus-1/on-demand", "none"},      // a restricted region
           {"Standard_F2s_v9/eastus/eastus-1/on-demand", "none"},    // no price
           {"Standard_DC2as_v5/eastus/eastus-1/on-demand", "none"},  // confidential
           {"Standard_B1s/eastus/eastus-1/spot", "none"}}) {
    const Offering* offering = catalog->FindOffering(id);
    CAPTURE(id);
    CHECK((offering == nullptr ? "none" : offering->price_per_hour.ToString()) == price);
  }
  CHECK(catalog->AllocatableOf(*catalog->FindOffering(kD2)) ==
        Resources{{kCpu, Quantity::Millis(1900)},
                  {kMemory, Quantity::Mebibytes(5429)},
                  {kPods, Quantity::Units(110)},
                  {kEphemeralStorage, *Quantity::Parse("115.2G")},
                  {"attachable-volumes/disk.csi.azure.com", Quantity::Units(4)},
                  {azure::kQuotaCpus, Quantity::Units(2)}});
  const Offering& gpu = *catalog->FindOffering("Standard_NC4as_T4_v3/eastus/eastus-3/spot");
  CHECK(catalog->CapacityOf(gpu).Get("nvidia.com/gpu") == Quantity::Units(1));
  CHECK(catalog->LabelsOf(gpu).at("karpenter.azure.com/sku-gpu-name") == "T4");
  CHECK(catalog->TypeOf(gpu).devices.at(0).devices.at(0).attributes.at("productName").value == "Tesla T4");
  CHECK(catalog->LabelsOf(*catalog->FindOffering(kArm)).at("karpenter.azure.com/sku-series") == "Dps_v5");
}

TEST_CASE_METHOD(AzureRig, "quotas bind the right offerings, by their whole vCPUs") {
  Set(R"({"limits": {"cores": 50, "lowPriorityCores": 30, "standardESv5Family": 20}})");
  const std::string constrained = "Standard_E8-2s_v5/eastus/eastus-1/on-demand";
  REQUIRE(Launch("a", {constrained}).machine.ok());
  const auto catalog = List();
  const auto left = [&](const std::string& id) {
    std::vector<int64_t> amounts;
    for (const Quota& quota : catalog->inventory().quotas) {
      if (Matches(quota.requirements, catalog->LabelsOf(*catalog->FindOffering(id))))
        amounts.push_back(quota.amount.units());
    }
    return amounts;
  };
  CHECK(left(constrained) == std::vector<int64_t>{42, 12});
  CHECK(left(kD2Spot) == std::vector<int64_t>{30});
  const Resources capacity = catalog->CapacityOf(*catalog->FindOffering(constrained));
  CHECK(capacity.Get(kCpu) == Quantity::Units(2));
  CHECK(capacity.Get(catalog->inventory().quotas.front().resource) == Quantity::Units(8));
}

TEST_CASE_METHOD(AzureRig, "a node class decides the OS, the price and the room") {
  classes = {
      {.name = "win", .provider = "aws"},
      {.name = "win", .provider = "azure", .spec_json = R"({"imageFamily": "Windows2022", "osDiskSizeGB": 200})"}};
  auto catalog = List();
  const Offering& windows = *catalog->FindOffering(std::string(kD2) + "/win");
  CHECK(windows.price_per_hour.ToString() == "0.192");
  CHECK(catalog->LabelsOf(windows).at(kOsLabel) == "windows");
  CHECK(catalog->LabelsOf(windows).at("node.kubernetes.io/windows-build") == "10.0.20348");
  CHECK(catalog->AllocatableOf(windows).Get(kMemory) == Quantity::Mebibytes(7577 - 650 - 100 - 2048));
  CHECK(catalog->AllocatableOf(windows).Get(kPods) == Quantity::Units(30));
  CHECK(catalog->AllocatableOf(windows).Get(kEphemeralStorage) == *Quantity::Parse("180G"));
  CHECK(catalog->FindOffering(std::string(kArm) + "/win") == nullptr);
  CHECK((catalog->inventory().quotas == provider().ListOfferings({}).value().quotas));
  CHECK(catalog->FindOffering("Standard_B1s/eastus/eastus-1/on-demand/win") == nullptr);

  classes = {{.name = "few", .spec_json = R"({"maxPods": 20})"}};
  catalog = List();
  CHECK(catalog->AllocatableOf(*catalog->FindOffering(std::string(kD2) + "/few")).Get(kMemory) ==
        Quantity::Mebibytes(7577 - 450 - 100));
  classes[0].spec_json = R"({"imageFamily": "Plan9"})";
  CHECK(Holds(provider().ListOfferings({.node_classes = classes}).status().ToString(), "imageFamily"));
}

TEST_CASE_METHOD(AzureRig, "only sizes that can launch are offered, and each of them launches") {
  Set(R"({"odd_sizes": true, "polls": 1})");
  int key = 0;
  const auto check = [&](const std::string& spec, const std::vector<std::string>& offered,
                         const std::vector<std::string>& left_out) {
    CAPTURE(spec);
    UseClass(spec);
    std::set<std::string> sizes;
    const auto catalog = List();
    for (const Offering& each : catalog->inventory().offerings) {
      if (!sizes.insert(each.instance_type.substr(std::size("Standard_") - 1)).second) continue;
      CAPTURE(each.id);
      const LaunchRequest request = {
          .idempotency_key = std::to_string(++key), .offerings = {each}, .node_classes = classes};
      CHECK(provider().Launch(request).machine.status().ToString() == "OK");
    }
    for (const std::string& size : offered) CHECK(std::pair(size, sizes.contains(size)) == std::pair(size, true));
    for (const std::string& size : left_out) CHECK(std::pair(size, sizes.contains(size)) == std::pair(size, false));
  };
  const std::string trusted = R"("security": {"trustedLaunch": {"vtpm": true}})";
  check("", {"B2ts_v2", "M8-2ms", "NV4as_v4", "D2s_v6"}, {"NV6", "NC6s_v3"});
  check(trusted, {"D2s_v5"}, {"M8-2ms", "D2_v2"});
  check(R"("imageID": ")" + ImageId("a") + '"', {"D2s_v5"}, {"D2ps_v5", "D2_v2", "D2s_v6"});
  check(ImageIds({ImageId("arm"), ImageId("nvme"), kManagedImageId}), {"D2ps_v5", "D2_v2", "D2s_v6"}, {});
  CHECK(List()->inventory().notes.empty());
  check(ImageIds({ImageId("gone"), ImageId("clone"), ImageId("windows"), ImageId("a/versions/0.1.0"), ImageId("arm")}),
        {"D2ps_v5"}, {"D2s_v5"});
  CHECK(List()->inventory().notes.size() == 4);

  UseAks();
  Restart();
  check("", {"D2ps_v5", "NC4as_T4_v3"}, {"B1s", "B2ts_v2", "NV4as_v4", "NP10s", "ND96isr_MI300X_v5"});
  check(R"("gpu": {"mode": "None"}, "fipsMode": "FIPS")", {"ND96isr_MI300X_v5"}, {"NV4as_v4", "D2ps_v5"});
  check(R"("gpu": {"mode": "None"}, "fipsMode": "FIPS", "imageFamily": "AzureLinux")", {"D2ps_v5"},
        {"ND96isr_MI300X_v5"});
  check(R"("artifactStreaming": {"enabled": true})", {"D2s_v5"}, {"D2ps_v5"});
  check(R"("security": {"trustedLaunch": {"secureBoot": true}})", {"D2s_v5"}, {"D2ps_v5", "NC4as_T4_v3"});
}

TEST_CASE_METHOD(AzureRig, "an AKS node holds as many pods as its cluster's network allows") {
  UseAks();
  int key = 0;
  const auto check = [&](const std::string& settings, int pods) {
    CAPTURE(settings);
    Set(settings);
    Pass(absl::Minutes(2));
    const LaunchRequest request = Request(std::to_string(++key), {kD8});
    const auto catalog = List();
    const Resources room = catalog->AllocatableOf(*catalog->FindOffering(request.offerings[0].id));
    CHECK(room.Get(kPods) == Quantity::Units(pods));
    CHECK(room.Get(kMemory) == Quantity::Mebibytes(30310 - 20 * pods - 50 - 100));
    REQUIRE(provider().Launch(request).machine.ok());
    const std::string calls = server.Post("/test/calls");
    CHECK(calls.substr(calls.rfind("\"maxPods\"")).starts_with("\"maxPods\": " + std::to_string(pods) + ","));
  };
  check("{}", 110);
  check(R"({"aks_network": {"networkPlugin": "azure", "networkPluginMode": "overlay"}})", 250);
  check(R"({"aks_network": {"networkPlugin": "none"}})", 250);
  check(R"({"aks_network": {"networkPlugin": "azure"}})", 30);
  check(R"({"aks_pod_subnet": "/subnets/pods"})", 110);
  UseClass(R"("maxPods": 50)");
  check("{}", 50);
  classes[0].kubelet.max_pods = 40;  // as its pool says
  check("{}", 40);
}

TEST_CASE_METHOD(AzureRig, "listings are cached, and outlive a failed refresh") {
  const size_t offerings = List()->inventory().offerings.size();
  const int calls = Ask("tally", "calls");
  List();
  CHECK(Ask("tally", "calls") == calls);

  Set(R"({"refusing": {"prices": 503}})");
  Pass(absl::Hours(3));
  const auto stale = List();
  CHECK(stale->inventory().offerings.size() == offerings);
  REQUIRE(stale->inventory().notes.size() == 1);
  CHECK(stale->inventory().notes[0].starts_with("Azure's prices in eastus: 3h old"));
  CHECK(absl::IsUnavailable(Make()->ListOfferings({}).status()));

  Set(R"({"refusing": {}})");
  Pass(absl::Minutes(2));
  CHECK(List()->inventory().notes.empty());
}

TEST_CASE_METHOD(AzureRig, "a region that is down or slow costs only its own offerings") {
  AddRegionWithoutZones();
  options.region_timeout = absl::Seconds(2);
  Set(std::string(R"({"refusing": {"westcentralus": )") + GENERATE("500", "0") + "}}");
  const auto catalog = List();
  CHECK(catalog->FindOffering(kD2) != nullptr);
  CHECK(catalog->inventory().notes.at(0).starts_with("Azure's westcentralus is left out"));
}

TEST_CASE_METHOD(AzureRig, "Retry-After is obeyed, and links to other hosts are not") {
  std::atomic<bool> waited = false;
  options.http.sleep = [&](absl::Duration wait) { waited = waited || wait >= absl::Seconds(7); };
  Set(R"({"refusing": {"skus": 429}})");
  CHECK(absl::IsUnavailable(provider().ListOfferings({}).status()));
  CHECK(waited);

  const AzureRig elsewhere;
  Set(R"({"refusing": {}, "link_host": ")" + elsewhere.server.url().substr(std::string("http://").size()) + "\"}");
  CHECK(Holds(provider().ListOfferings({}).status().ToString(), "another host"));
  CHECK(elsewhere.Ask("tally", "calls") == 0);
}

TEST_CASE_METHOD(AzureRig, "each kind of credential signs in") {
  using Kind = AzureCredentials::Kind;
  const std::string file = std::filesystem::temp_directory_path() / ("stowage-az-" + server.url().substr(17));
  std::ofstream(file + ".jwt") << "federated\n";
  std::ofstream(file) << "#!/bin/sh\n[ \"$2\" = get-access-token ] && echo '{\"accessToken\": \"token-1\"}'\n";
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  options.credentials.cli_program = file;
  options.credentials.federated_token_file = file + ".jwt";
  for (const auto& [kind, logins, metadata] : {std::tuple{Kind::kClientSecret, 1, 0},
                                               {Kind::kWorkloadIdentity, 2, 0},
                                               {Kind::kManagedIdentity, 2, 1},
                                               {Kind::kCli, 2, 1}}) {
    options.credentials.kind = kind;
    CHECK(Make()->ListMachines({}).status().ToString() == "OK");
    CHECK(Ask("count-calls", "POST /tenant/oauth2/v2.0/token") == logins);
    CHECK(Ask("count-calls", "GET /metadata/identity/oauth2/token.*client_id=client") == metadata);
    options.credentials.client_secret = "wrong";
  }

  // With neither a secret nor a file: the metadata service, then the CLI.
  for (const char* variable : {"AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE"}) {
    unsetenv(variable);  // NOLINT(concurrency-mt-unsafe): no other thread runs.
  }
  options.credentials = {.cli_program = file};
  CHECK(Make()->ListMachines({}).ok());
  CHECK(Ask("count-calls", "/metadata/") == 2);
  Set(R"({"refusing": {"metadata": 400}})");
  CHECK(Make()->ListMachines({}).ok());
  std::filesystem::remove(file);
  std::filesystem::remove(file + ".jwt");
  CHECK(Holds(Make()->ListMachines({}).status().ToString(), "UNAUTHENTICATED: no Azure credentials"));
}

TEST_CASE_METHOD(AzureRig, "a token is renewed early, or when it is refused") {
  const auto sign_ins_after_a_call = [&] {
    CHECK(provider().ListMachines({}).ok());
    return Ask("count-calls", "/token");
  };
  CHECK(sign_ins_after_a_call() == 1);
  Pass(absl::Minutes(50));
  CHECK(sign_ins_after_a_call() == 1);
  Pass(absl::Minutes(6));
  CHECK(sign_ins_after_a_call() == 2);
  Set(R"({"token": "token-2"})");
  CHECK(sign_ins_after_a_call() == 3);
  Set(R"({"refusing": {"token": 400}})");
  Pass(absl::Minutes(56));
  CHECK(sign_ins_after_a_call() == 4);  // the old one still serves

  Set(R"({"refusing": {}})");
  options.credentials.client_secret = "hunter2";
  const std::string refusal = Make()->ListMachines({}).status().ToString();
  CHECK(refusal.starts_with("UNAUTHENTICATED: Azure sign-in: AADSTS7000215"));
  CHECK(!Holds(refusal, "hunter2"));
}

TEST_CASE_METHOD(AzureRig, "settings that would bend a URL are refused") {
  const int fault = GENERATE(0, 1, 2, 3, 4, 5);
  if (fault == 0) options.regions[0].name = "eastus' or '1";
  if (fault == 1) options.regions[0].resource_group = "../other";
  if (fault == 2) options.cluster.clear();
  if (fault == 3) options.aks = AksCluster{.resource_group = "a", .name = "b"};  // beside a bootstrap
  if (fault == 4) options.default_spec_json = "{" + ImageIds({ImageId("a?b=c")}) + "}";
  if (fault == 5) options.default_spec_json = "{" + ImageIds({ImageId("..")}) + "}";
  CHECK(absl::IsInvalidArgument(MakeAzureProvider(options).status()));
}

TEST_CASE_METHOD(AzureRig, "captured replies of the real services parse") {
  const std::string folder = "../shared/data/api/azure/";
  if (!std::filesystem::exists(folder)) {
    WARN("skipped: there is no " << folder);
    return;
  }
  Set(R"({"files": {"skus": ")" + folder + R"(ResourceSkus_eastus.json", "prices": ")" + folder +
      R"(RetailPrices_page.json", "virtualMachines": ")" + folder +
      R"(VirtualMachine_Create_WithSshAuthentication.json"}})");
  azure::Arm arm(options);
  const azure::Skus skus = azure::FetchSkus(arm, "eastus", {}).value();
  REQUIRE(skus.size() == 2);  // the two others are restricted
  CHECK(skus.at("Standard_D2_v2").size.memory_mib == 7168);
  CHECK(skus.at("Standard_D4s_v3").zones == std::vector<std::string>{"1", "2", "3"});

  http::Client client(options.http);
  CHECK(azure::FetchPrices(client, options, "westus2", {}).value() ==
        azure::Prices{{{"standard_d64ds_v5", false, false}, *Money::Parse("3.616")}});
  CHECK(
      azure::FetchPrices(client, options, "australiasoutheast", {}).value().at({"standard_e16-8ads_v5", true, true}) ==
      *Money::Parse("0.8392"));

  const AzureRegion westus = {.name = "westus", .resource_group = "myResourceGroup"};
  const std::vector<azure::Instance> vms = azure::MakeVmFleet(arm, options, westus)->List({}).value().instances;
  REQUIRE(vms.size() == 1);
  CHECK(vms[0].machine.instance_type == "Standard_D1_v2");
  CHECK(vms[0].machine.state == MachineState::kPending);
}

}  // namespace
}  // namespace stowage::test
