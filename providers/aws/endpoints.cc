#include "providers/aws/endpoints.h"

#include <algorithm>

namespace stowage::aws {
namespace {

constexpr std::string_view kGovCloud = "us-gov-";
constexpr Partition kPartitions[] = {
    {kGovCloud, "amazonaws.com", "us-gov-west-1", "iam.us-gov", "iam.us-gov"},
    {"eusc-", "amazonaws.eu", "eusc-de-east-1", "iam.eusc-de-east-1", "iam-fips"},
    {"us-iso-", "c2s.ic.gov", "us-iso-east-1", "iam.us-iso-east-1", "iam-fips.us-iso-east-1"},
    {"us-isob-", "sc2s.sgov.gov", "us-isob-east-1", "iam.us-isob-east-1", "iam-fips.us-isob-east-1"},
    {"eu-isoe-", "cloud.adc-e.uk", "eu-isoe-west-1", "iam.eu-isoe-west-1", "iam-fips"},
    {"us-isof-", "csp.hci.ic.gov", "us-isof-south-1", "iam.us-isof-south-1", "iam-fips"},
    {"", "amazonaws.com", "us-east-1", "iam", "iam-fips"},
};

std::string FipsHost(const Service& service, const Partition& partition) {
  if (&service == &kEks && partition.commercial()) return "fips.eks";
  // GovCloud's usual endpoints are validated already, but for these two.
  if (partition.prefix == kGovCloud && &service != &kPricing && &service != &kZonalShift) return service.host;
  return std::string(service.host) + "-fips";
}

}  // namespace

const Partition& PartitionOf(std::string_view region) {
  return *std::ranges::find_if(kPartitions, [&](const Partition& each) { return region.starts_with(each.prefix); });
}

std::string UsualEndpoint(const Service& service, const std::string& region, bool fips) {
  const Partition& partition = PartitionOf(region);
  const std::string host = &service == &kIam ? (fips ? partition.iam_fips_host : partition.iam_host)
                                             : (fips ? FipsHost(service, partition) : service.host) + "." + region;
  return "https://" + host + "." + partition.domain;
}

}  // namespace stowage::aws
