// The `aws` section of the providers file.
#include "providers/descriptor/config.h"

#include "providers/aws/descriptor/descriptor.h"
#include "stowage/aws_provider.h"

namespace stowage::aws {

void ReadConfig(document::Value section, const config::Shared& shared, config::Part& part) {
  section.AllowOnly({"regions", "profile", "nodeClass", "podNetwork", "reservedInterfaces", "memoryOverheadPercent",
                     "efa", "customNetworking", "fips", "bootDataApplies", "endpoints", "bootstrap", "http"});
  AwsOptions options{.cluster = shared.Cluster(), .profile = section["profile"].String()};
  for (const document::Value region : section["regions"].Required().Items()) {
    if (region.is_map()) {
      region.AllowOnly({"name", "interruptionQueueUrl"});
      options.regions.push_back({region["name"].Required().String(), region["interruptionQueueUrl"].String()});
    } else {
      options.regions.push_back({region.String()});
    }
    part.regions.push_back(options.regions.back().name);
  }
  if (section["nodeClass"]) options.default_spec_json = section["nodeClass"].Json();
  options.pod_network = section["podNetwork"].OneOf<AwsPodNetwork>({{"auto", AwsPodNetwork::kAuto},
                                                                    {"vpc", AwsPodNetwork::kVpc},
                                                                    {"vpcPrefixes", AwsPodNetwork::kVpcPrefixes},
                                                                    {"overlay", AwsPodNetwork::kOverlay}});
  options.reserved_interfaces = section["reservedInterfaces"].Int();
  options.memory_overhead_percent = section["memoryOverheadPercent"].Number(options.memory_overhead_percent);
  options.efa = section["efa"].Bool();
  options.custom_networking = section["customNetworking"].Bool();
  options.fips = section["fips"].Bool();
  options.boot_data_applies = section["bootDataApplies"].Strings();
  for (const auto& [service, url] : section["endpoints"].StringMap()) options.endpoints[service] = url;
  part.join = options.bootstrap = shared.Bootstrap(section);
  options.http = shared.Http(section);
#if STOWAGE_HAS_AWS
  config::Adopt(MakeAwsProvider(std::move(options)), section, part);
#else
  section.Fail("this build has no AWS provider");
#endif
}

}  // namespace stowage::aws
