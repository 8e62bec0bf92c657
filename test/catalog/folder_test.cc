#include "test/catalog/folder.h"

#include <filesystem>
#include <fstream>
#include <map>

#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"
#include "test/support/catch.h"

namespace stowage {
namespace {

constexpr char kTypes[] =
    "name,provider,capacity:cpu,capacity:memory,label:kubernetes.io/arch\nm.big,aws,2,8Gi,amd64\n";
constexpr char kHeader[] = "instance_type,region,zone,capacity_type,price_per_hour,available\n";

absl::StatusOr<Inventory> Read(const std::string& offerings, const std::string& types = kTypes) {
  return ReadCatalogFolder(Folder({{"instance_types.csv", types}, {"offerings.csv", offerings}}).path());
}

std::string Utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes.append({c, '\0'});
  return bytes;
}

InstanceType BigType() {
  return {.name = "m.big",
          .provider = "aws",
          .capacity = {{kCpu, Quantity::Units(2)}, {kMemory, Quantity::Mebibytes(8192)}},
          .labels = {{kArchLabel, "amd64"}}};
}

Offering BigOffering(const std::string& zone = "east-a") {
  return {.instance_type = "m.big", .region = "east", .zone = zone, .price_per_hour = *Money::Parse("0.096")};
}

TEST_CASE("a folder's types get their specialty from their cloud's names, unless it has the column") {
  const auto [name, provider, gpus, expected] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"t3.large", "aws", "", "burstable"},
      {"trn1.2xlarge", "aws", "", "accelerator"},
      {"f2.6xlarge", "aws", "", "accelerator"},
      {"m7i.metal-24xl", "aws", "", "metal"},
      {"g4dn.metal", "aws", "8", "accelerator"},
      {"Standard_NP10s", "azure", "", "accelerator"},
      {"Standard_HB120rs_v3", "azure", "", ""},
      {"t3.large", "example", "", ""},
      {"big", "example", "1", ""},
  }));
  CAPTURE(name, provider);
  const std::string offerings = kHeader + name + ",east,east-a,spot,1,\n";
  const std::string columns = "name,provider,capacity:nvidia.com/gpu";
  const std::string row = "\n" + name + "," + provider + "," + gpus;
  CHECK(Read(offerings, columns + row).value().instance_types.at(0).labels[kSpecialtyLabel] == expected);

  const Inventory stated = Read(offerings, columns + ",label:stowage.dev/specialty" + row + ",").value();
  CHECK(stated.instance_types.at(0).labels.empty());
  CHECK(WriteCatalogFolder(stated, Folder().path()).ok());
}

TEST_CASE("offerings read the same however a spreadsheet saved them") {
  const std::string header = kHeader;
  const std::string row = "m.big,east,east-a,on-demand,0.096,\n";
  const std::string file = GENERATE_COPY(values<std::string>({
      header + row,
      "\xEF\xBB\xBF" + header + "m.big,east,east-a,on-demand,0.096,\r\n",
      Utf16(header + row),
      "Preise für Mai\n\n,,,\n" + header + "\n,,,,,\n# a comment\n" + row + header,
      "sep=;\rinstance_type;region;zone;capacity_type;price_per_hour\rm.big;east;east-a;on-demand;0,096",
      "Instance Type\tREGION\tZone\tcapacity-type\tPrice per hour\nM.BIG\teast\teast-a\tOn Demand\t$0.096\n",
      header + "\"m.big\", east ,east-a\xC2\xA0,on-demand,\"0,096\",N/A,\n",
      ",zone,price_per_hour,region,capacity_type,instance_type\n0,east-a,9.6E-02,east,on-demand,m.big\n",
  }));
  CAPTURE(file);
  const absl::StatusOr<Inventory> inventory = Read(file);
  REQUIRE(inventory.status().ToString() == "OK");
  CHECK(*inventory == Inventory{.instance_types = {BigType()}, .offerings = {BigOffering()}});
}

TEST_CASE("recased headings and reformatted labels keep their meaning") {
  const absl::StatusOr<Inventory> inventory =
      Read(std::string(kHeader) + "m.big,east,,spot,1",
           "NAME;CAPACITY:CPU;Capacity:Hugepages-2mi;LABEL:KARPENTER.K8S.AWS/CPU;label:Team;label:kubernetes.io/os;"
           "label:karpenter.k8s.aws/memory;Provider\n"
           "m.big;1,5;4 Gi;2.0;1.0;Linux;4.096;AWS\n");
  REQUIRE(inventory.status().ToString() == "OK");
  const InstanceType& type = inventory->instance_types.front();
  CHECK(type.provider == "aws");
  CHECK(inventory->notes.at(0).ends_with("no capacity:memory: 1, the first on line 2"));
  CHECK(type.capacity == Resources{{kCpu, Quantity::Millis(1500)}, {"hugepages-2Mi", Quantity::Mebibytes(4096)}});
  CHECK(type.labels == Labels{{"karpenter.k8s.aws/cpu", "2"},
                              {"karpenter.k8s.aws/memory", "4096"},
                              {"Team", "1.0"},
                              {kOsLabel, "linux"}});
}

TEST_CASE("a count may group its thousands") {
  const std::string count = GENERATE(as<std::string>(), "2000", "2.000", "2,000", "2 000", "2000,00");
  CAPTURE(count);
  const absl::StatusOr<Inventory> inventory =
      Read("instance_type;region;zone;capacity_type;price_per_hour;available\nm.big;east;a;spot;0,5;" + count +
               "\nm.big;east;b;spot;1,125;20\n",
           "name;capacity:pods;capacity:cpu;allocatable:cpu\nm.big;1.024;7.5;7.125\n");
  REQUIRE(inventory.status().ToString() == "OK");
  CHECK(inventory->offerings.at(0).available == 2000);
  CHECK(inventory->offerings.at(1).price_per_hour == Money::Parse("1.125"));
  CHECK(inventory->instance_types.at(0).capacity.Get(kPods) == Quantity::Units(1024));
  CHECK(inventory->instance_types.at(0).allocatable.Get(kCpu) == Quantity::Millis(7125));
}

TEST_CASE("a label of the user's own that a spreadsheet may have changed is kept, with a note") {
  const absl::StatusOr<Inventory> inventory =
      Read(std::string(kHeader) + "m.big,east,,spot,1",
           "name,capacity:cpu,capacity:memory,label:ssd,label:ms,label:version,label:karpenter.sh/fast,label:iops\n"
           "m.big,2,8Gi,TRUE,12.0,1.0,TRUE,900\nm.old,2,8Gi,,3.0,1.1,FALSE,1.200\n");
  REQUIRE(inventory.status().ToString() == "OK");
  CHECK(inventory->instance_types.at(0).labels.at("ssd") == "TRUE");
  REQUIRE(inventory->notes.size() == 3);
  CHECK(inventory->notes[0].find(R"("TRUE" does not match "true")") != std::string::npos);
  CHECK(inventory->notes[1].find(R"("12.0" does not match "12")") != std::string::npos);
  CHECK(inventory->notes[2].find(R"("1.200" does not match "1200")") != std::string::npos);
}

TEST_CASE("a faulty catalog is refused with its place and cause") {
  struct Fault {
    std::string rows;
    std::string message;
    std::string types = kTypes;
  };
  const std::string good = "m.big,east,east-a,spot,1.5,\n";
  for (const Fault& fault : std::vector<Fault>{
           {"m.big,east,east-a,spot,cheap,", R"(offerings.csv:2: column 5 "price_per_hour": "cheap" is not a price)"},
           {"m.big,east,east-a,spot,0,096,", "a decimal comma may have split"},
           {"m.big,east,east-a,spot,0,096,5", "offerings.csv:2: 7 cells under 6 headings"},
           {"m.big,east,east-a,spot,\"1,234\",", "decimals or thousands"},
           {good + "m.big,east,east-b,spot,\"0,5\",", "offerings.csv:3: column 5"},
           {"m.big,east,east-a,spot,$0.00,", "rounded to nothing"},
           {"m.big,east,east-a,spot,0.5 \xE2\x82\xAC,", "US dollars"},
           {"m.big,east,east-a,spot,-1,", "negative"},
           {"m.big,east,east-a,spot,1,1.5", "not a whole number"},
           {"m.big,east,east-a,spot,,", "no offering with a price"},
           {"m.big,,east-a,spot,1,", R"(column 2 "region": the cell is empty)"},
           {"m.big,east,east-a,lease,1,", "not on-demand, spot or reserved"},
           {"m.\x1b[2J,east,east-a,spot,1,", R"("m.\x1b[2J" is not in instance_types.csv)"},
           {good + "\nm.big,east,east-a,spot,2,",
            "offerings.csv:4: column 1 \"instance_type\": this offering is also on line 2"},
           {good + "m.big,East,east-b,spot,1,", "differ only in letter case"},
           {"\"m.big,east", "offerings.csv:2: a quotation mark"},
           {"m.big,east,east-a,spot,1,1.000", "may have decimals or thousands"},
           {good, "a point that may mark", "name;capacity:memory\nm.big;8.192Mi"},
           {good, "a point that may mark", "name,capacity:cpu,capacity:a/b\nm.big,\"1,5\",1.000"},
           {good, "needs a unit", "name,capacity:memory\nm.big,8192"},
           {good, "not a Kubernetes quantity", "name,capacity:memory\nm.big,8GB"},
           {good, "more is allocatable", "name,capacity:cpu,allocatable:cpu\nm.big,2,1930"},
           {good, "should begin capacity:", "name,capacty:cpu\nm.big,2"},
           {good, "two columns are named", "name,capacity:cpu,Capacity:CPU\nm.big,2,4"},
           {good, "is also on line 2", "name\nm.big\nm.big"},
           {good, "cannot be a label's value", "name,label:team\nm.big,red team"},
           {good, "instance_types.csv: no header", "m.big,2"},
           {good, "save it as CSV", "PK\3\4"},
           {good + "# f\xFCr Mai", "offerings.csv:3: the byte 0xFC is not UTF-8; save the file as UTF-8"},
           {good, "the file is empty", ""},
       }) {
    const absl::Status status = Read(kHeader + fault.rows, fault.types).status();
    CAPTURE(fault.message, status.ToString());
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.ToString().find(fault.message) != std::string::npos);
  }
  CHECK(absl::IsNotFound(ReadCatalogFolder(Folder().path()).status()));
  CHECK(absl::IsNotFound(ReadCatalogFolder(Folder().path() + "/missing").status()));
}

TEST_CASE("a billing period needs its unit") {
  const std::string start =
      "instance_type,region,zone,capacity_type,price_per_hour,billing_increment\nm.big,e,,spot,1,";
  CHECK(Read(start + "1h").value().offerings.at(0).billing_increment == absl::Hours(1));
  const std::string cell = GENERATE("60", "-1h", "inf", "01:00");
  const std::string error = Read(start + cell).status().ToString();
  CAPTURE(error);
  CHECK(error.find(R"(offerings.csv:2: column 6 "billing_increment": ")" + cell + "\" is not a duration") !=
        std::string::npos);
}

TEST_CASE("an offering with no price is left out, and one priced at zero is free") {
  const absl::StatusOr<Inventory> inventory =
      Read(std::string(kHeader) + "m.big,east,a,spot,,\nm.big,east,b,spot,N/A,\nm.big,east,c,reserved,0,3\n");
  REQUIRE(inventory.ok());
  REQUIRE(inventory->offerings.size() == 1);
  CHECK(inventory->offerings[0].available == 3);
  REQUIRE(inventory->notes.size() == 1);
  CHECK(inventory->notes[0].ends_with("left out: 2, the first on line 2"));
}

TEST_CASE("a written folder reads back the same") {
  Inventory inventory = {.instance_types = {BigType()}, .offerings = {BigOffering(), BigOffering("")}};
  inventory.offerings[1].id = "a \"b\", c";
  inventory.offerings[1].available = 0;
  inventory.offerings[1].node_class = "windows";
  inventory.offerings[1].billing_minimum = absl::Hours(24);
  inventory.offerings[1].billing_increment = absl::Seconds(90);
  inventory.offerings[1].labels = {{kOsLabel, "windows"}, {"blank", ""}};
  inventory.offerings[1].capacity = {{kPods, Quantity::Units(30)}};
  inventory.offerings[1].allocatable = {{kCpu, Quantity::Millis(1930)}};
  inventory.quotas = {{.name = "cores",
                       .requirements = {{kZoneLabel, Operator::kNotIn, {"a", ""}}, {"x", Operator::kGte, {"2"}}},
                       .amount = Quantity::Units(100),
                       .resource = kCpu,
                       .counts_running = true},
                      {.name = "addresses",
                       .amount = Quantity::Units(250),
                       .resource = "",
                       .per_node = Quantity::Units(1),
                       .per_pod = Quantity::Units(1),
                       .discount = PriceChange{.scale = 654'321, .offset = Money::Nanos(-5)}}};
  inventory.notes = {"old; very,\nvery old"};
  const Folder folder;
  REQUIRE(WriteCatalogFolder(inventory, folder.path() + "/new").ToString() == "OK");
  CHECK(ReadCatalogFolder(folder.path() + "/new").value() == inventory);

  inventory.quotas.clear();
  REQUIRE(WriteCatalogFolder(inventory, folder.path() + "/new").ok());
  Inventory unwritable = inventory;
  unwritable.instance_types[0].labels["team"] = " padded";
  CHECK(absl::IsInvalidArgument(WriteCatalogFolder(unwritable, folder.path() + "/new")));
  CHECK(ReadCatalogFolder(folder.path() + "/new").value() == inventory);
}

TEST_CASE("joined offerings keep the shape that their own catalog gave them") {
  const Inventory first = {.instance_types = {BigType()}, .offerings = {BigOffering()}, .notes = {"same"}};
  Inventory second = {.instance_types = {BigType()}, .offerings = {BigOffering("east-b")}, .notes = {"same"}};
  second.instance_types[0].provider = "other";
  second.instance_types[0].labels = {{"team", "red"}};
  second.instance_types[0].capacity = {{kCpu, Quantity::Units(4)}};
  second.instance_types[0].allocatable = {{kCpu, Quantity::Units(3)}};
  const auto joined = Catalog::Create(JoinInventories({first, second}).value()).value();
  CHECK(joined->inventory().notes.size() == 1);
  for (const Inventory& part : {first, second}) {
    const auto alone = Catalog::Create(part).value();
    const Offering& before = alone->inventory().offerings[0];
    const Offering& after = *joined->FindOffering(before.id);
    CHECK(joined->LabelsOf(after) == alone->LabelsOf(before));
    CHECK(joined->CapacityOf(after) == alone->CapacityOf(before));
    CHECK(joined->AllocatableOf(after) == alone->AllocatableOf(before));
  }
  CHECK(absl::IsInvalidArgument(JoinInventories({first, first}).status()));
}

TEST_CASE("the catalog provider lists and does not launch") {
  const Inventory inventory = {.instance_types = {BigType()}, .offerings = {BigOffering()}};
  const auto provider = MakeCatalogProvider(inventory);
  CHECK(provider->ListOfferings({}).value() == inventory);
  CHECK(absl::IsUnimplemented(provider->Launch({.offerings = inventory.offerings}).machine.status()));
  CHECK(provider->ListMachines({}).value().machines.empty());
}

}  // namespace
}  // namespace stowage
