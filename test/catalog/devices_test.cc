#include <filesystem>
#include <set>

#include "stowage/catalog_provider.h"
#include "test/catalog/folder.h"
#include "test/support/catch.h"

namespace stowage {
namespace {

using AttributeKind = DeviceAttribute::Kind;

// A folder with one type. `cells` are its name, provider, GPUs and GPU label.
absl::StatusOr<Inventory> ReadOneType(const std::string& cells, const std::string& devices = "") {
  std::map<std::string, std::string> files = {
      {"instance_types.csv",
       "name,provider,capacity:nvidia.com/gpu,label:karpenter.k8s.aws/instance-gpu-name,capacity:cpu,"
       "capacity:memory\n" +
           cells + ",4,16Gi"},
      {"offerings.csv", "instance_type,region,zone,capacity_type,price_per_hour\n" + cells.substr(0, cells.find(',')) +
                            ",east,east-a,spot,1"}};
  if (!devices.empty()) files["devices.csv"] = devices;
  return ReadCatalogFolder(Folder(files).path());
}

std::vector<DeviceSlice> DevicesAfterRoundTrip(const std::string& cells, const std::string& devices) {
  const absl::StatusOr<Inventory> inventory = ReadOneType(cells, devices);
  REQUIRE(inventory.status().ToString() == "OK");
  const Folder copy;
  REQUIRE(WriteCatalogFolder(*inventory, copy.path()).ToString() == "OK");
  CHECK(ReadCatalogFolder(copy.path()).value() == *inventory);
  return inventory->instance_types.at(0).devices;
}

TEST_CASE("every built-in type has a device for each NVIDIA GPU, and no other") {
  const Inventory inventory = BuiltInInventory(GENERATE("aws", "azure")).value();
  std::set<std::string> with_40_gib;
  for (const InstanceType& type : inventory.instance_types) {
    CAPTURE(type.name);
    const int64_t gpus = type.capacity.Get("nvidia.com/gpu").units();
    REQUIRE(type.devices.size() == (gpus > 0 ? 1 : 0));
    if (gpus == 0) continue;
    std::set<std::string> uuids;
    for (const Device& gpu : type.devices[0].devices) uuids.insert(gpu.attributes.at("uuid").value);
    CHECK(std::ssize(uuids) == gpus);
    const Device& last = type.devices[0].devices.back();
    CHECK(last.name == "gpu-" + std::to_string(gpus - 1));
    if (last.capacity.at("memory").value >= *Quantity::Parse("40Gi"))
      with_40_gib.insert(type.name.substr(0, type.name.find('.')));
  }
  using Names = std::set<std::string>;
  CHECK(with_40_gib ==
        (inventory.instance_types[0].provider == "aws"
             ? Names{"g6e", "p4d", "p5"}
             : Names{"Standard_NC40ads_H100_v5", "Standard_NC80adis_H100_v5", "Standard_ND96isr_H100_v5"}));
}

TEST_CASE("a GPU is described in the words of NVIDIA's driver") {
  const Device gpu = {.name = "gpu-0",
                      .attributes = {{"type", {"gpu"}},
                                     {"uuid", {"GPU-00000000-0000-0000-0000-000000000000"}},
                                     {"productName", {"NVIDIA L4"}},
                                     {"brand", {"Nvidia"}},
                                     {"architecture", {"Ada Lovelace"}},
                                     {"cudaComputeCapability", {"8.9.0", AttributeKind::kVersion}}},
                      .capacity = {{"memory", {Quantity::Mebibytes(23034)}}}};
  CHECK(DevicesAfterRoundTrip("g6.xlarge,aws,1,l4", "") ==
        std::vector<DeviceSlice>{{.driver = "gpu.nvidia.com", .devices = {gpu}, .counted_as = "nvidia.com/gpu"}});
}

TEST_CASE("a type's GPU model follows from its name on its own cloud, and else from its label") {
  const auto [cells, product] = GENERATE(table<std::string, std::string>({
      {"p4d.24xlarge,aws,8,a100", "NVIDIA A100-SXM4-40GB"},
      {"p4de.24xlarge,aws,8,a100", "NVIDIA A100-SXM4-80GB"},
      {"g5g.xlarge,,1,", "NVIDIA T4G"},
      {"g99.xlarge,aws,1,l40s", "NVIDIA L40S"},
      {"rack,example,2,A100", "NVIDIA A100-SXM4-40GB"},
      {"Standard_NC24ads_A100_v4,azure,1,", "NVIDIA A100 80GB PCIe"},
      {"Standard_ND96amsr_A100_v4,azure,8,", "NVIDIA A100-SXM4-80GB"},
      {"Standard_NC24rs_v3,azure,4,", "Tesla V100-PCIE-16GB"},
      {"Standard_NC4as_T4_v3,azure,1,", "Tesla T4"},
      {"Standard_NV36adms_A10_v5,azure,1,", "NVIDIA A10-24Q"},
      {"Standard_NV6ads_A10_v5,azure,1,A10", ""},
      {"Standard_NV12s_v3,azure,1,", ""},
      {"g6f.large,aws,1,l4", ""},
      {"g6.xlarge,aws,500m,l4", ""},
      {"g6.xlarge,aws,,l4", ""},
      {"g6.xlarge,aws,1000000000,l4", ""},
      {"g5.xlarge,example,1,", ""},
      {"rack,example,1,(empty)", ""},
  }));
  CAPTURE(cells);
  const std::vector<DeviceSlice> slices = DevicesAfterRoundTrip(cells, "");
  CHECK((slices.empty() ? "" : slices[0].devices.at(0).attributes.at("productName").value) == product);
}

TEST_CASE("devices.csv declares devices of any driver") {
  const std::vector<DeviceSlice> slices = DevicesAfterRoundTrip(
      "g6.xlarge,aws,1,l4",
      "Instance Type;Driver;Count;Name;counted_as;allow_multiple_allocations;Attribute:linkMode;attribute:int:numa;"
      "attribute:bool:example.com/rdma;attribute:version:firmware;capacity:bandwidth\n"
      "G6.XLARGE;nic.example.com;2;nic;;TRUE;None;-1;yes;1.2.3-rc.1;100G\n"
      "g6.xlarge;nic.example.com;1;nic;example.com/nic;;(empty);1.0;N/A;;\n"
      "g6.xlarge;nic.example.com;;spare\n"
      "g6.xlarge;fuse.example.com;1\n");
  Device fast = {.name = "nic-0",
                 .attributes = {{"linkMode", {"None"}},
                                {"numa", {"-1", AttributeKind::kInt}},
                                {"example.com/rdma", {"true", AttributeKind::kBool}},
                                {"firmware", {"1.2.3-rc.1", AttributeKind::kVersion}}},
                 .capacity = {{"bandwidth", {*Quantity::Parse("100G")}}},
                 .allow_multiple_allocations = true};
  DeviceSlice nics = {.driver = "nic.example.com", .devices = {fast}, .counted_as = "example.com/nic"};
  fast.name = "nic-1";
  nics.devices.push_back(fast);
  nics.devices.push_back({.name = "nic-2", .attributes = {{"linkMode", {""}}, {"numa", {"1", AttributeKind::kInt}}}});
  nics.devices.push_back({.name = "spare"});
  REQUIRE(slices.size() == 3);
  CHECK(slices[0].driver == "gpu.nvidia.com");
  CHECK(slices[1] == nics);
  CHECK(slices[2] == DeviceSlice{.driver = "fuse.example.com", .devices = {{.name = "device-0"}}});
}

TEST_CASE("rows replace a type's GPUs, which still count as the same resource") {
  const auto declare = [](const std::string& cells) {
    return DevicesAfterRoundTrip("g6.xlarge,aws,1,l4",
                                 "instance_type,driver,count,counted_as\ng6.xlarge,gpu.nvidia.com," + cells);
  };
  CHECK(declare("1,") ==
        std::vector<DeviceSlice>{
            {.driver = "gpu.nvidia.com", .devices = {{.name = "device-0"}}, .counted_as = "nvidia.com/gpu"}});
  CHECK(declare("1,(empty)").at(0).counted_as.empty());
  CHECK(declare("0,").empty());
}

TEST_CASE("a bad devices.csv is refused with its line and column") {
  const auto [rest, words] = GENERATE(table<std::string, std::string>({
      {"\nother,d.io,1", R"(:2: column 1 "instance_type": "other" is not in instance_types.csv)"},
      {"\nbig,My Driver,1", R"(:2: column 2 "driver": "My Driver" is not a driver's name)"},
      {"\nbig,d.io,", R"(:2: column 3 "count": a row needs a count)"},
      {"\nbig,d.io,-1", R"(:2: column 3 "count": the amount is negative)"},
      {"\nbig,d.io,1.5", R"(:2: column 3 "count": "1.5" is not a whole number)"},
      {"\nbig,d.io,9000000000", R"(:2: column 3 "count": a catalog declares at most)"},
      {",name\nbig,d.io,1,GPU", R"(:2: column 4 "name": "GPU-0" cannot name a device)"},
      {",name\nbig,d.io,1,a\nbig,d.io,,a-0", R"(:3: column 4 "name": an earlier row)"},
      {",counted_as\nbig,d.io,1,gpu", R"(:2: column 4 "counted_as": "gpu" is not an extended resource)"},
      {",counted_as\nbig,d.io,1,d.io/a\nbig,d.io,1,d.io/b", R"(:3: column 4 "counted_as": an earlier row)"},
      {",attribute:int:numa\nbig,d.io,1,1.5", R"(:2: column 4 "attribute:int:numa": "1.5" is not a whole)"},
      {",attribute:bool:on\nbig,d.io,1,maybe", R"(:2: column 4 "attribute:bool:on": "maybe" is neither)"},
      {",attribute:version:v\nbig,d.io,1,8.9", R"(:2: column 4 "attribute:version:v": "8.9" is not a version)"},
      {",attribute:a\nbig,d.io,1," + std::string(65, 'x'), R"(:2: column 4 "attribute:a": an attribute holds)"},
      {",attribute:a,attribute:int:a\nbig,d.io,1,x,1", R"(:2: column 5 "attribute:int:a": an earlier column)"},
      {",capacity:memory\nbig,d.io,1,80", R"(:2: column 4 "capacity:memory": "80" is less than a mebibyte)"},
      {",attribute:float:a\nbig,d.io,1,1", R"(:1: column 4 "attribute:float:a" should be attribute:NAME)"},
      {",attribute:link-mode\nbig,d.io,1,1", R"(:1: column 4 "attribute:link-mode" needs a name)"},
      {",atribute:a\nbig,d.io,1,1", R"(:1: column "atribute:a" should begin attribute: or capacity:)"},
  }));
  const std::string error = ReadOneType("big,example,,", "instance_type,driver,count" + rest).status().ToString();
  CAPTURE(error, words);
  CHECK(error.find("devices.csv" + words) != std::string::npos);
}

TEST_CASE("only devices that a reader would not work out are written, and none are written in part") {
  Inventory inventory = ReadOneType("g6.xlarge,aws,1,l4").value();
  const Folder folder(std::map<std::string, std::string>{{"devices.csv", "of an earlier export"}});
  REQUIRE(WriteCatalogFolder(inventory, folder.path()).ok());
  CHECK_FALSE(std::filesystem::exists(folder.path() + "/devices.csv"));

  inventory.instance_types[0].devices[0].devices[0].taints = {{.key = "broken"}};
  const std::string error(WriteCatalogFolder(inventory, folder.path()).message());
  CHECK(error.starts_with("the devices of g6.xlarge would read back changed"));
}

TEST_CASE("a joined type keeps the devices that its catalogs agree on") {
  const Inventory plain = ReadOneType("g6.xlarge,aws,1,l4").value();
  Inventory more = ReadOneType("g6.xlarge,aws,1,l4", "instance_type,driver,count\ng6.xlarge,d.io,1").value();
  more.offerings[0].zone = "east-b";
  for (const Inventory& joined : {JoinInventories({plain, more}).value(), JoinInventories({more, plain}).value()}) {
    CHECK(joined.instance_types.at(0).devices == plain.instance_types[0].devices);
    CHECK(joined.notes.at(0).starts_with("the catalogs differ on the devices of g6.xlarge"));
  }
  more.instance_types = plain.instance_types;
  CHECK(JoinInventories({plain, more}).value().notes.empty());
}

}  // namespace
}  // namespace stowage
