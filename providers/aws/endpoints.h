// The services that the provider calls, and where each partition of AWS serves them.
#pragma once

#include <string>
#include <string_view>

namespace stowage::aws {

struct Service {
  const char* name;      // signs requests, and is the key in AwsOptions::endpoints
  const char* host;      // before the region
  const char* variable;  // after "AWS_ENDPOINT_URL_"
  const char* version;   // of the API for the query protocol, or of the protocol for JSON
  const char* target;    // JSON only: before ".ACTION"
};

inline constexpr Service kEc2{"ec2", "ec2", "EC2", "2016-11-15"};
inline constexpr Service kSts{"sts", "sts", "STS", "2011-06-15"};
inline constexpr Service kIam{"iam", "iam", "IAM", "2010-05-08"};
inline constexpr Service kEks{"eks", "eks", "EKS"};
inline constexpr Service kZonalShift{"arc-zonal-shift", "arc-zonal-shift", "ARC_ZONAL_SHIFT"};
inline constexpr Service kPricing{"pricing", "api.pricing", "PRICING", "1.1", "AWSPriceListService"};
inline constexpr Service kQuotas{"servicequotas", "servicequotas", "SERVICE_QUOTAS", "1.1", "ServiceQuotasV20190624"};
inline constexpr Service kSsm{"ssm", "ssm", "SSM", "1.1", "AmazonSSM"};
inline constexpr Service kSqs{"sqs", "sqs", "SQS", "1.0", "AmazonSQS"};
inline constexpr const Service* kServices[] = {&kEc2,     &kSts,    &kIam, &kEks, &kZonalShift,
                                               &kPricing, &kQuotas, &kSsm, &kSqs};

struct Partition {
  std::string_view prefix;  // of its regions' names; empty for the commercial one
  const char* domain;
  const char* iam_region;  // the one that signs calls to IAM
  const char* iam_host;
  const char* iam_fips_host;

  bool commercial() const { return prefix.empty(); }
};

const Partition& PartitionOf(std::string_view region);

// As the AWS SDKs resolve it.
std::string UsualEndpoint(const Service& service, const std::string& region, bool fips);

}  // namespace stowage::aws
