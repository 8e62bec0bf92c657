#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "providers/aws/transport.h"
#include "stowage/catalog.h"
#include "test/providers/aws/rig.h"

namespace stowage::test {
namespace {

const std::string kSharedData = "../shared/data/";
const std::string kEbs = std::string(kAttachLimitPrefix) + "ebs.csi.aws.com";

bool HasSharedData() {
  if (std::filesystem::exists(kSharedData)) return true;
  WARN("skipped: " << kSharedData << " is not there");
  return false;
}

const Quota& QuotaNamed(const Inventory& inventory, const std::string& words) {
  for (const Quota& quota : inventory.quotas) {
    if (quota.name.find(words) != std::string::npos) return quota;
  }
  throw std::runtime_error("no quota " + words);
}

std::string PriceOf(const Inventory& inventory, const std::string& id) {
  return OfferingOf(inventory, id).price_per_hour.ToString();
}

TEST_CASE_METHOD(AwsRig, "AWS lists every page of two regions, with each zone's newest spot price") {
  options.bootstrap = {};
  options.regions = {{"us-east-1"}, {"eu-west-1"}};
  const Inventory inventory = Must(Make()->ListOfferings({}));
  CHECK(NotesOf(inventory).empty());
  // Seven priced types, in two zones but for one, on demand and as spot; nothing in the local zone.
  CHECK(inventory.instance_types.size() == 7);
  CHECK(inventory.offerings.size() == 2 * 13 * 2);
  CHECK(inventory.offerings.front().region == "us-east-1");
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1a/on-demand") == "0.1");
  CHECK(PriceOf(inventory, "m5.large/eu-west-1/eu-west-1b/on-demand") == "0.11");
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1a/spot") == "0.03");
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1b/spot") == "0.04");
  CHECK(PriceOf(inventory, "m5.metal/us-east-1/us-east-1a/on-demand") == "4.8");
  CHECK(FindOffering(inventory, "r5.unpriced/us-east-1/us-east-1a/on-demand") == nullptr);
  CHECK(FindOffering(inventory, "m4.large/us-east-1/us-east-1b/spot") == nullptr);
  CHECK(Catalog::Create(inventory).ok());
}

TEST_CASE_METHOD(AwsRig, "AWS allocatable follows the node class and the pod network") {
  struct Row {
    const char* name;
    std::string fields;
    std::string type;
    std::vector<std::pair<std::string, std::string>> allocatable;
    AwsPodNetwork network = AwsPodNetwork::kAuto;
  };
  const Row rows[] = {
      {"defaults",
       "",
       "m5.large",
       {{kCpu, "1930m"},
        {kMemory, "6903Mi"},
        {kPods, "29"},
        {kEphemeralStorage, "17Gi"},
        {kEbs, "24"},
        {"vpc.amazonaws.com/pod-eni", "9"}}},
      {"Graviton", "", "m6g.large", {{kMemory, "6844Mi"}}},
      {"GPU, with no EFA unless asked", "", "g4dn.8xlarge", {{"nvidia.com/gpu", "1"}, {"vpc.amazonaws.com/efa", "0"}}},
      {"kubelet",
       R"("kubelet": {"maxPods": 50, "podsPerCore": 20, "kubeReserved": {"memory": "1Gi"},
           "systemReserved": {"cpu": "100m"}, "evictionHard": {"memory.available": "500Mi", "nodefs.available": "20%"}})",
       "m5.large",
       {{kCpu, "1830m"}, {kMemory, "6053Mi"}, {kPods, "40"}, {kEphemeralStorage, "15Gi"}}},
      {"more reserved than there is", R"("kubelet": {"systemReserved": {"cpu": 9}})", "m5.large", {{kCpu, "0"}}},
      {"disks",
       R"("blockDeviceMappings": [{"deviceName": "/dev/xvdc", "ebs": {"volumeSize": "500Gi"}},
           {"deviceName": "/dev/xvda", "ebs": {"volumeSize": "100Gi"}}])",
       "m5.large",
       {{kEphemeralStorage, "89Gi"}, {kEbs, "23"}}},
      {"an alias beside amiFamily",
       R"("amiFamily": "Custom", "amiSelectorTerms": [{"alias": "bottlerocket@latest"}], "blockDeviceMappings": [
           {"deviceName": "/dev/xvdb", "ebs": {"volumeSize": "100Gi"}}, {"deviceName": "/dev/xvda", "ebs": {"volumeSize": "4Gi"}}])",
       "m5.large",
       {{kEphemeralStorage, "89Gi"}}},
      {"a device that is not the image's root",
       R"("amiSelectorTerms": [{"alias": "al2023@latest"}],
           "blockDeviceMappings": [{"deviceName": "/dev/sda1", "ebs": {"volumeSize": "100Gi"}}])",
       "m5.large",
       {{kEphemeralStorage, "17Gi"}}},
      {"a custom image's last disk",
       R"("amiFamily": "Custom", "blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": "4Gi"}},
           {"deviceName": "/dev/xvdb", "ebs": {"volumeSize": "100Gi"}}])",
       "m5.large",
       {{kEphemeralStorage, "89Gi"}}},
      {"local disks", R"("instanceStorePolicy": "RAID0")", "g4dn.8xlarge", {{kEphemeralStorage, "789967049Ki"}}},
      {"no local disks", R"("instanceStorePolicy": "RAID0")", "m5.large", {{kEphemeralStorage, "17Gi"}}},
      {"prefixes", R"("ipPrefixCount": 1)", "m5.large", {{kPods, "110"}, {kMemory, "6903Mi"}}},
      {"prefixes on a large type", "", "m5.metal", {{kPods, "250"}}, AwsPodNetwork::kVpcPrefixes},
      {"no prefixes on Xen", "", "m4.large", {{kPods, "20"}, {kEbs, "39"}}, AwsPodNetwork::kVpcPrefixes},
      {"overlay",
       "",
       "m5.large",
       {{kPods, "110"}, {kEbs, "26"}, {"vpc.amazonaws.com/pod-eni", "0"}},
       AwsPodNetwork::kOverlay},
      {"Bottlerocket",
       R"("amiSelectorTerms": [{"alias": "bottlerocket@latest"}], "kubelet": {"maxPods": 10})",
       "m5.large",
       {{kMemory, "7112Mi"}, {kEbs, "23"}}},
      {"Windows",
       R"("amiSelectorTerms": [{"alias": "windows2022@latest"}])",
       "m5.large",
       {{kMemory, "6012Mi"},
        {kPods, "9"},
        {kEphemeralStorage, "44Gi"},
        {"vpc.amazonaws.com/PrivateIPv4Address", "9"},
        {"vpc.amazonaws.com/pod-eni", "0"}}},
  };
  Set(R"("page_size": 1000)");
  for (const Row& row : rows) {
    options.pod_network = row.network;
    const auto catalog = Must(Catalog::Create(Must(Make()->ListOfferings({.node_classes = {AwsClass(row.fields)}}))));
    const Resources got =
        catalog->AllocatableOf(OfferingOf(catalog->inventory(), row.type + "/us-east-1/us-east-1a/on-demand/main"));
    for (const auto& [resource, amount] : row.allocatable) {
      INFO(row.name << ": " << resource);
      CHECK(got.Get(resource).ToString() == amount);
    }
  }
}

TEST_CASE_METHOD(AwsRig, "Windows on AWS has its own prices and labels, and no Arm") {
  const NodeClass windows = AwsClass(R"("amiSelectorTerms": [{"alias": "windows2019@latest"}])");
  const Inventory inventory = Must(Make()->ListOfferings({.node_classes = {{.provider = "azure"}, windows}}));
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1a/on-demand/main") == "0.2");
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1a/spot/main") == "0.06");
  CHECK(inventory.offerings.front().labels.at(kOsLabel) == "windows");
  CHECK(inventory.offerings.front().labels.at("node.kubernetes.io/windows-build") == "10.0.17763");
  CHECK(FindOffering(inventory, "m6g.large/us-east-1/us-east-1a/spot/main") == nullptr);
}

TEST_CASE_METHOD(AwsRig, "AWS quotas hold what is left of vCPUs, addresses and reservations") {
  Control("add-stranger", "other");
  const NodeClass node_class = AwsClass(R"("capacityReservationSelectorTerms": [{"tags": {"use": "*"}}])");
  const auto catalog = Must(Catalog::Create(Must(Make()->ListOfferings({.node_classes = {node_class}}))));
  const Inventory& inventory = catalog->inventory();
  const auto draws = [&](const std::string& quota, const std::string& id) {
    return Matches(QuotaNamed(inventory, quota).requirements, catalog->LabelsOf(OfferingOf(inventory, id + "/main")));
  };
  CHECK(QuotaNamed(inventory, "on-demand standard").amount.units() == 5000 - 4);
  CHECK(QuotaNamed(inventory, "spot standard").amount.units() == 64);
  CHECK(QuotaNamed(inventory, "on-demand G and VT").amount.units() == 0);
  CHECK(draws("on-demand standard", "c5.large/us-east-1/us-east-1b/on-demand"));
  CHECK_FALSE(draws("on-demand standard", "c5.large/us-east-1/us-east-1b/spot"));
  CHECK_FALSE(draws("on-demand standard", "g4dn.8xlarge/us-east-1/us-east-1b/on-demand"));

  const Quota& subnet = QuotaNamed(inventory, "subnet-us-east-1a-4000");
  CHECK((subnet.amount.units() == 4000 && subnet.per_node.units() == 1 && subnet.per_pod.units() == 1));
  CHECK(draws("subnet-us-east-1a", "c5.large/us-east-1/us-east-1a/spot"));
  CHECK_FALSE(draws("subnet-us-east-1a", "c5.large/us-east-1/us-east-1b/spot"));

  const Offering& reserved = OfferingOf(inventory, "m5.large/us-east-1/us-east-1a/reserved:cr-1/main");
  CHECK((reserved.available == 2 && reserved.price_per_hour > Money()));
  CHECK(draws("reservation cr-1", "m5.large/us-east-1/us-east-1a/reserved:cr-1"));
  CHECK(inventory.offerings.size() == 26 + 1);
}

TEST_CASE_METHOD(AwsRig, "AWS lists only what the class's subnets and images can launch") {
  const NodeClass narrow{.name = "main", .spec_json = R"({"subnetSelectorTerms": [{"id": "subnet-us-east-1b-100"}],
                                                         "amiSelectorTerms": [{"id": "ami-arm64"}]})"};
  options.bootstrap = {};
  options.regions = {{"us-east-1"}, {"us-west-2"}};
  const Inventory inventory = Must(Make()->ListOfferings({.node_classes = {narrow}}));
  REQUIRE(inventory.offerings.size() == 2);
  CHECK(inventory.offerings[0].id == "m6g.large/us-east-1/us-east-1b/on-demand/main");
  CheckHolds(NotesOf(inventory), {"AWS us-west-2: node class main: no subnet matches"});
}

TEST_CASE_METHOD(AwsRig, "An AWS catalog is cached, refreshed, and kept with its age when a refresh fails") {
  const auto aws = Make();
  const Inventory first = Must(aws->ListOfferings({}));
  const int calls = Count("all");
  CHECK(Must(aws->ListOfferings({})) == first);
  CHECK(Count("all") == calls);

  Set(R"("failing": {"us-east-1": "InternalError"})");
  Pass(absl::Hours(13));
  const Inventory stale = Must(aws->ListOfferings({}));
  CHECK(stale.offerings == first.offerings);
  CheckHolds(NotesOf(stale), {"AWS us-east-1 on-demand prices: 13h", "old, as the refresh failed"});

  Set(R"("failing": {}, "zone_letters": "abc")");
  Pass(absl::Minutes(2));
  const Inventory fresh = Must(aws->ListOfferings({}));
  CHECK(NotesOf(fresh).empty());
  CHECK(FindOffering(fresh, "m5.large/us-east-1/us-east-1c/spot") != nullptr);
}

TEST_CASE_METHOD(AwsRig, "What fails on AWS costs only its own part of the catalog") {
  options.bootstrap = {};
  options.regions = {{"us-west-2"}, {"eu-west-1"}};
  const auto list = [&](const std::string& failing) {
    Set(R"("page_size": 1000, "failing": {)" + failing + "}");
    return Make()->ListOfferings({});
  };
  const Inventory one_region = Must(list(R"("us-west-2": "drop")"));
  CHECK(one_region.offerings.size() == 26);
  CheckHolds(NotesOf(one_region), {"AWS us-west-2 is left out"});
  CHECK(Must(Make()->ListMachines({})).unreachable_regions == std::vector<std::string>{"us-west-2"});

  const Inventory on_demand = Must(list(R"("DescribeSpotPriceHistory": "AccessDenied", "ListServiceQuotas": "page")"));
  CHECK((on_demand.offerings.size() == 26 && on_demand.offerings[0].capacity_type == kOnDemand));
  CheckHolds(NotesOf(on_demand), {"spot offerings are left out", "vCPU quotas are not known"});

  CheckFails(list(R"("DescribeInstanceTypes": "UnauthorizedOperation")").status(), absl::StatusCode::kPermissionDenied,
             "ec2:DescribeInstanceTypes in us-west-2");
  CheckFails(list(R"("DescribeInstanceTypes": "page")").status(), absl::StatusCode::kUnavailable, "not the XML");
  CheckFails(list(R"("DescribeInstanceTypes": "RequestLimitExceeded")").status(), absl::StatusCode::kUnavailable);

  Set(R"("failing": {}, "faults": {"GetProducts": ["ThrottlingException", "lose"], "DescribeSubnets": ["timeout"]})");
  CHECK(NotesOf(Must(Make()->ListOfferings({.node_classes = {AwsClass()}}))).empty());
}

TEST_CASE_METHOD(AwsRig, "With no Pricing API the built-in prices serve, with a note") {
  options.bootstrap = {};
  options.regions = {{"us-east-1"}, {"eu-central-1"}};
  Set(R"("page_size": 1000, "failing": {"GetProducts": "AccessDeniedException"})");
  const auto aws = Make();
  const Inventory inventory = Must(aws->ListOfferings({}));
  CHECK(PriceOf(inventory, "m5.large/us-east-1/us-east-1a/on-demand") == "0.096");
  CHECK(PriceOf(inventory, "m5.large/eu-central-1/eu-central-1a/on-demand") == "0.11501");
  CheckHolds(NotesOf(inventory), {"AWS us-east-1: on-demand prices are built-in estimates", "AccessDeniedException"});
  CHECK(Must(aws->ListOfferings({})) == inventory);
  CHECK(Count("GetProducts") == 2);
  Set(R"("failing": {})");
  Pass(absl::Minutes(6));
  CHECK(PriceOf(Must(aws->ListOfferings({})), "m5.large/us-east-1/us-east-1a/on-demand") == "0.1");

  // Another partition's keys are of no use at a commercial endpoint.
  const int asked = Count("GetProducts");
  options.regions = {{"us-gov-east-1"}};
  CHECK(PriceOf(Must(Make()->ListOfferings({})), "m5.large/us-gov-east-1/us-gov-east-1a/on-demand") == "0.12086");
  CHECK(Count("GetProducts") == asked);
}

TEST_CASE_METHOD(AwsRig, "AWS endpoints are botocore's in every partition, with and without FIPS") {
  for (const std::string region : {"us-west-2", "us-gov-east-1", "eusc-de-east-1", "us-iso-east-1", "us-isob-east-1",
                                   "eu-isoe-west-1", "us-isof-south-1"}) {
    for (const aws::Service* service : aws::kServices) {
      const std::string signer = service == &aws::kIam ? aws::PartitionOf(region).iam_region : region;
      for (const bool fips : {false, true}) {
        const std::string query = absl::StrCat(service->name, " ", region, fips ? " fips" : " plain");
        CHECK(absl::StrCat(aws::UsualEndpoint(*service, region, fips), " ", signer) == Control("endpoint", query));
      }
    }
  }
  // These only work out a URL.
  const auto url = [&] { return aws::Transport(options).Endpoint({&aws::kEc2, "us-east-1"}); };
  options.fips = true;
  CHECK(url() == server().url());
  options.endpoints.clear();
  CHECK(url() == "https://ec2-fips.us-east-1.amazonaws.com");
  options.fips = false;
  CHECK(url() == "https://ec2.us-east-1.amazonaws.com");
  environment["AWS_USE_FIPS_ENDPOINT"] = "true";
  CHECK(url() == "https://ec2-fips.us-east-1.amazonaws.com");
}

TEST_CASE_METHOD(LaunchRig, "Xen types are not offered to a class that needs Nitro") {
  Set(R"("page_size": 1000)");
  CHECK(FindOffering(List(), Id("m4.large/a/spot")) != nullptr);
  for (const char* fields : {R"("ipPrefixCount": 1)", R"("connectionTracking": {"udpTimeout": 30})"}) {
    node_class = AwsClass(fields);
    CHECK(FindOffering(List(), Id("m4.large/a/spot")) == nullptr);
    CHECK(FindOffering(List(), Id("m5.metal/a/spot")) != nullptr);
  }
  node_class = AwsClass(R"("ipPrefixCount": 10)");
  CHECK(FindOffering(List(), Id("m5.large/a/spot")) == nullptr);
}

TEST_CASE_METHOD(LaunchRig, "Pods draw nothing from a node's subnet under custom networking or IPv6") {
  options.custom_networking = GENERATE(false, true);
  if (!options.custom_networking) Set(R"("ipv6": true)");
  const auto catalog = Must(Catalog::Create(List()));
  const Quota& subnet = QuotaNamed(catalog->inventory(), "subnet-us-east-1a");
  CHECK((subnet.per_node.units() == 1 && subnet.per_pod.units() == 0));
  const Resources room = catalog->AllocatableOf(OfferingOf(catalog->inventory(), Id("m5.large/a/spot")));
  CHECK(room.Get(kPods).units() == (options.custom_networking ? 20 : 29));
}

TEST_CASE_METHOD(LaunchRig, "An EKS cluster is offered nothing outside its VPC") {
  options.regions = {{"us-east-1"}, {"us-west-2"}};
  Set(R"("subnet_vpcs": {"subnet-us-east-1a-4000": "vpc-2"})");
  const Inventory inventory = List();
  for (const Offering& each : inventory.offerings) CHECK(each.region == "us-east-1");
  CheckHolds(NotesOf(inventory), {"AWS us-west-2 is left out: an EKS cluster's nodes must be in its own VPC"});
  CHECK(OfferingOf(inventory, Id("m5.large/a/spot")).labels.at("stowage.dev/aws-subnet") == "subnet-us-east-1a-100");
  LaunchRequest request = Request("k");
  request.offerings[0].region = "us-west-2";
  CheckFails(aws->Launch(request).machine.status(), absl::StatusCode::kInvalidArgument, "outside the EKS cluster's");
}

TEST_CASE_METHOD(LaunchRig, "A zonal shift closes its zone for as long as it applies") {
  Set(R"("page_size": 1000, "shifts": {"id-us-east-1a": "APPLIED", "id-us-east-1b": "NOT_APPLIED"})");
  const Inventory shifted = List();
  for (const Offering& each : shifted.offerings) CHECK((each.available == 0) == (each.zone == "us-east-1a"));
  CheckHolds(NotesOf(shifted), {"a zonal shift closes us-east-1a"});
  Set(R"("shifts": {})");
  Pass(absl::Minutes(1));
  CHECK(SetAside().empty());
}

TEST_CASE_METHOD(AwsRig, "Bad AWS options and node classes are refused by name") {
  const std::pair<const char*, const char*> specs[] = {
      {R"("placementGroupSelector": {"name": "x"})", "node class main:2: placementGroupSelector: is not supported"},
      {R"("cpuCredits": "many")", "cpuCredits"},
      {R"("connectionTracking": {"udpTimeOut": 30})", "udpTimeOut: unknown field"},
      {R"("userdata": "x")", "userdata: unknown field"},
      {R"("amiSelectorTerms": [{"owner": "self"}])", "amiSelectorTerms[0]: would select everything"},
      {R"("amiSelectorTerms": [{"alias": "al2023"}])", "family@version"},
      {R"("tags": {"stowage.dev/cluster": "other"})", "this tag is reserved"},
      {R"("kubelet": {"maxPods": "vcpus * 2"})", "kubelet.maxPods"},
  };
  for (const auto& [fields, words] : specs) {
    CheckFails(Make()->ListOfferings({.node_classes = {AwsClass(fields)}}).status(), absl::StatusCode::kInvalidArgument,
               words);
  }
  const std::pair<void (*)(AwsOptions&), const char*> changes[] = {
      {[](AwsOptions& o) { o.cluster = "sh*"; }, "cluster's name"},
      {[](AwsOptions& o) { o.regions.clear(); }, "at least one region"},
      {[](AwsOptions& o) { o.regions = {{"a/b"}}; }, "is malformed"},
      {[](AwsOptions& o) { o.regions.push_back(o.regions[0]); }, "named twice"},
      {[](AwsOptions& o) { o.endpoints["ecc2"] = o.endpoints["*"]; }, "ecc2"},
      {[](AwsOptions& o) { o.default_spec_json = "[]"; }, "the default node class"},
      {[](AwsOptions& o) { o.boot_data_applies = {"tags"}; }, "bootDataApplies"},
  };
  for (const auto& [change, words] : changes) {
    AwsOptions changed = options;
    change(changed);
    CheckFails(MakeAwsProvider(changed).status(), absl::StatusCode::kInvalidArgument, words);
  }
  CHECK(Count("all") == 0);
}

TEST_CASE_METHOD(AwsRig, "Saved AWS replies give Karpenter's labels") {
  if (!HasSharedData()) return;
  const std::string api = kSharedData + "api/aws/";
  Set(R"("page_size": 1000, "type_files": [")" + api + R"(DescribeInstanceTypes_2026_selection.json"])");
  const auto catalog = Must(Catalog::Create(Must(Make()->ListOfferings({}))));
  const std::pair<std::string, Labels> rows[] = {
      {"m7i-flex.large", {{"family", "m7i-flex"}, {"category", "m"}, {"generation", "7"}, {"capability-flex", "true"}}},
      {"m5.large", {{"cpu-manufacturer", "intel"}, {"network-bandwidth", "750"}, {"ebs-bandwidth", "4750"}}},
      {"g4ad.xlarge", {{"gpu-name", "radeon-pro-v520"}, {"gpu-memory", "8192"}, {"local-nvme", "150"}}},
      {"p5.48xlarge", {{"gpu-count", "8"}, {"network-bandwidth", "3200000"}, {"size", "48xlarge"}}},
      {"inf2.xlarge", {{"category", "inf"}, {"accelerator-name", "inferentia2"}, {"accelerator-manufacturer", "aws"}}},
  };
  for (const auto& [type, wanted] : rows) {
    Labels labels = catalog->LabelsOf(OfferingOf(catalog->inventory(), type + "/us-east-1/us-east-1a/spot"));
    for (const auto& [key, value] : wanted) CHECK(labels["karpenter.k8s.aws/instance-" + key] == value);
  }
  const Offering& trainer = OfferingOf(catalog->inventory(), "p5.48xlarge/us-east-1/us-east-1a/spot");
  const std::vector<Device>& gpus = catalog->TypeOf(trainer).devices.at(0).devices;
  REQUIRE(gpus.size() == 8);
  CHECK(gpus[7].attributes.at("productName").value == "NVIDIA H100 80GB HBM3");
  CHECK(FindOffering(catalog->inventory(), "mac2.metal/us-east-1/us-east-1a/on-demand") == nullptr);
  const Offering& dedicated = OfferingOf(catalog->inventory(), "m7i-flex.large/us-east-1/us-east-1a/spot");
  CHECK(catalog->AllocatableOf(dedicated).Get(kEbs).units() == 31);

  Set(R"("product_file": ")" + api + R"(GetProducts_m5_large.json", "spot_file": ")" + api +
      R"(DescribeSpotPriceHistory_m5_large.json")");
  const Inventory priced = Must(Make()->ListOfferings({}));
  CHECK(priced.instance_types.size() == 1);
  CHECK(PriceOf(priced, "m5.large/us-east-1/us-east-1a/on-demand") == "0.096");
  CHECK(PriceOf(priced, "m5.large/us-east-1/us-east-1a/spot") == "0.0423");
}

// CPU, memory, pods and storage are worked out from the hardware, and pod interfaces looked up; the counts of devices
// only have to survive the trip through DescribeInstanceTypes.
TEST_CASE_METHOD(AwsRig, "AWS allocatable equals Karpenter's for every type") {
  if (!HasSharedData()) return;
  const std::string wanted = kSharedData + "aws/karpenter_allocatable.csv";
  Set(R"("page_size": 1000, "zone_letters": "a", "failing": {"GetProducts": "AccessDenied"},
         "type_files": [")" +
      kSharedData + R"(aws/instance_types.csv", ")" + wanted + R"("])");
  options.efa = true;
  options.bootstrap = {};  // the EKS images leave out the a1 types
  const auto catalog = Must(Catalog::Create(Must(Make()->ListOfferings({}))));
  const Quantity one = Quantity::Units(1);
  const std::pair<const char*, Quantity> columns[] = {{kCpu, Quantity::Millis(1)},
                                                      {kMemory, Quantity::Mebibytes(1)},
                                                      {kPods, one},
                                                      {kEphemeralStorage, Quantity::Mebibytes(1)},
                                                      {"nvidia.com/gpu", one},
                                                      {"amd.com/gpu", one},
                                                      {"aws.amazon.com/neuron", one},
                                                      {"aws.amazon.com/neuroncore", one},
                                                      {"vpc.amazonaws.com/efa", one},
                                                      {"vpc.amazonaws.com/pod-eni", one}};
  std::ifstream file(wanted);
  std::string line;
  std::getline(file, line);
  int types = 0;
  for (; std::getline(file, line); ++types) {
    const std::vector<std::string> cells = absl::StrSplit(line, ',');
    const Offering* offering = catalog->FindOffering(cells[0] + "/us-east-1/us-east-1a/spot");
    INFO(line);
    REQUIRE(offering != nullptr);
    const Resources got = catalog->AllocatableOf(*offering);
    for (size_t i = 0; i < std::size(columns); ++i) {
      CHECK(got.Get(columns[i].first).millis() == (columns[i].second * std::stoll(cells.at(i + 1))).millis());
    }
  }
  CHECK(types == 1363);
}

}  // namespace
}  // namespace stowage::test
