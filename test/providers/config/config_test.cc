#include "providers/config/config.h"

#include "test/cli/program.h"
#include "test/providers/aws/rig.h"
#include "test/providers/scratch_folder.h"

namespace stowage::test {
namespace {

using cli::Ran;
using cli::Stowage;

constexpr char kManifests[] = R"(
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: zone-b}
spec: {subnetSelectorTerms: [{id: subnet-us-east-1b-100}], amiSelectorTerms: [{alias: al2023@latest}]}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: classy}
spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: zone-b}}}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: far}
spec:
  template:
    spec:
      requirements:
        - {key: topology.kubernetes.io/region, operator: Exists}
        - {key: stowage.dev/round-trip-ms, operator: Gt, values: ["50"]}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec: {nodeSelector: {karpenter.sh/nodepool: classy}, containers: [{name: c, resources: {requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: b}
spec: {nodeSelector: {karpenter.sh/nodepool: far}, containers: [{name: c, resources: {requests: {cpu: 1}}}]}
)";

struct ConfigRig : AwsRig {
  ConfigRig() {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running.
    for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
    for (const char* name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}) setenv(name, "/dev/null", 1);
    unsetenv("AWS_SESSION_TOKEN");
    // NOLINTEND(concurrency-mt-unsafe)
    Set(R"("page_size": 1000)");
    folder.Write("rack/instance_types.csv",
                 "name,provider,capacity:cpu,capacity:memory,capacity:example.com/gpu,label:tier\n"
                 "small,rack,2,16Gi,,1\nlarge,rack,16,32Gi,2,3\n");
    folder.Write("rack/offerings.csv",
                 "instance_type,region,zone,capacity_type,price_per_hour\n"
                 "large,home,a,on-demand,4\nsmall,home,a,on-demand,1\nsmall,home,b,on-demand,1\n"
                 "small,away,c,spot,0.5\n");
    folder.Write("boot.sh", "join {{stowage.labels}}");
    config = folder.Write("providers.yaml", R"(
cluster: shop
bootstrap: {kind: template, templateFile: boot.sh}
providers:
  - aws:
      regions: [us-east-1, {name: us-west-2}]
      nodeClass: {subnetSelectorTerms: [{tags: {use: nodes}}], amiSelectorTerms: [{id: ami-1}]}
      endpoints: {"*": ")" + server().url() + R"("}
  - catalog: rack
regionLabels:
  us-east-1: {stowage.dev/round-trip-ms: 2}
  us-west-2: {stowage.dev/round-trip-ms: 65}
)");
  }

  ScratchFolder folder;
  std::string config;
};

TEST_CASE_METHOD(ConfigRig, "plan uses live providers, each pool within its own class, and the same from an export") {
  const std::string manifests = folder.Write("input.yaml", kManifests);
  const Ran planned = Stowage({"plan", "-f", manifests, "--config", config, "-o", "json"});
  INFO(planned.err);
  REQUIRE(planned.exit_code == 0);
  CheckHolds(planned.out, {"aws:c5.large/us-east-1/us-east-1b/", "aws:c5.large/us-west-2/us-west-2a/"});
  CHECK(Stowage({"verify", "-f", manifests, "--config", config, "--plan", "-"}, planned.out).exit_code == 0);
  CHECK(Count("CreateFleet") == 0);

  const std::string exported = folder.path() + "/exported";
  REQUIRE(Stowage({"catalog", "--config", config, "--export", exported}).exit_code == 0);
  const Ran live = Stowage({"catalog", "--config", config, "-o", "json"});
  CheckHolds(live.out, {"catalog:small/home/a/on-demand", "aws:m5.large/us-west-2/us-west-2b/spot"});
  CHECK(Stowage({"catalog", "--catalog", exported, "-o", "json"}).out == live.out);
}

TEST_CASE_METHOD(ConfigRig, "A configured provider launches with its region's labels") {
  const auto cloud = Must(config::LoadProviders(config)).cloud;
  const Inventory inventory = Must(cloud->ListOfferings({}));
  const Offering& offering = OfferingOf(inventory, "aws:m5.large/us-west-2/us-west-2a/spot");
  const Machine machine = Must(cloud->Launch({.idempotency_key = "k", .offerings = {offering}}).machine);
  CheckHolds(Last("user_data"), {"join '", "stowage.dev/round-trip-ms=65"});
  CHECK(cloud->Terminate({machine.id}).ok());
}

TEST_CASE_METHOD(ConfigRig, "catalog filters, sorts and sums up zones") {
  const auto list = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"catalog", "--catalog", folder.path() + "/rack"});
    return Stowage(flags);
  };
  CHECK(list({}).out ==
        "TYPE   REGION  CAPACITY     CPU  MEMORY  GPUS  PER HOUR  ZONES\n"
        "small  away    spot        2.00  16.0Gi         $0.5000  c\n"
        "small  home    on-demand   2.00  16.0Gi         $1.0000  a,b\n"
        "large  home    on-demand  16.00  32.0Gi     2   $4.0000  a\n");
  // The zones of the offerings listed, in order.
  const std::pair<std::vector<std::string>, std::string> rows[] = {
      {{"--type", "l*"}, "a"},
      {{"--region", "home", "--zone", "b", "--zone", "c"}, "b"},
      {{"--capacity-type", "spot"}, "c"},
      {{"-l", "tier<2,topology.kubernetes.io/zone!=a|b"}, "c"},
      {{"-l", "!tier"}, ""},
      {{"--min", "cpu=3,example.com/gpu=1"}, "a"},
      {{"--max-price", "1"}, "cab"},
      {{"--sort", "name"}, "acab"},
      {{"--sort", "price-per-cpu", "--limit", "2"}, "ac"},
  };
  for (auto [flags, zones] : rows) {
    INFO(flags[0] << " " << flags[1]);
    flags.insert(flags.end(), {"-o", "json"});
    const std::string out = list(flags).out;
    const std::string key = "\"zone\": \"";
    std::string got;
    for (size_t at = out.find(key); at != std::string::npos; at = out.find(key, at + 1)) got += out[at + key.size()];
    CHECK(got == zones);
  }
  for (const std::vector<std::string>& flags :
       std::vector<std::vector<std::string>>{{"-l", "tier>x"},
                                             {"-l", "tier in (1)"},
                                             {"-l", "!a=b"},
                                             {"--min", "4"},
                                             {"--max-price", "cheap"},
                                             {"--type", "none", "--export", folder.path() + "/rack"}}) {
    CHECK(list(flags).exit_code == 2);
  }
}

TEST_CASE_METHOD(ConfigRig, "A bad providers file is refused with its line and field") {
  const std::string aws = "cluster: a\nproviders:\n- aws: {endpoints: {'*': '" + server().url() + "'}, ";
  const std::pair<std::string, std::string> rows[] = {
      {"", "names no providers"},
      {"provider: []", "did you mean \"providers\""},
      {"providers:\n- {}", "bad.yaml:2: providers[0]: needs exactly one of"},
      {"providers: [{catalog: absent}]", "providers[0].catalog"},
      {"providers: [{catalog: rack}, {catalog: rack}]", "give this one a name"},
      {"providers: [{catalog: rack}]\nregionLabels: {home: {kubernetes.io/os: x}}", "for Kubernetes or the cloud"},
      {aws.substr(aws.find('\n')) + "regions: [us-east-1]}", "cluster: is required"},
      {aws + "regions: [US]}", "bad.yaml:3: providers[0].aws: AWS: the region \"US\" is malformed"},
      {aws + "regions: [us-east-1], nodeClass: {rol: x}}", "did you mean \"role\""},
      {aws + "regions: [us-east-1], bootstrap: {kind: k3s, token: hunter2}}", "use tokenFile"},
      {aws + "regions: [us-east-1], http: {maxAttempts: 0}}", "http.maxAttempts"},
  };
  for (const auto& [text, words] : rows) {
    const Ran ran = Stowage({"catalog", "--config", folder.Write("bad.yaml", text)});
    CHECK(ran.exit_code == 2);
    CheckHolds(ran.err, {words});
    CHECK_FALSE(cli::Has(ran.err, "hunter2"));
  }
}

}  // namespace
}  // namespace stowage::test
