#include "providers/aws/cluster.h"

#include "stowage/http_client.h"

// The two listings below stand in for calls that take an ARN in their path, which libcurl 7.88 signs wrongly.
namespace stowage::aws {

absl::StatusOr<Cluster> FetchCluster(const Api& api) {
  Cluster cluster{.boot = api.options().bootstrap};
  BootstrapOptions& boot = cluster.boot;
  if (boot.kind != BootstrapKind::kEks) return cluster;
  if (boot.cluster_name.empty()) boot.cluster_name = api.options().cluster;
  if (!boot.server.empty() && !boot.certificate_authority.empty() && !boot.service_cidr.empty() &&
      !boot.version.empty()) {
    return cluster;
  }
  const auto fill = [](std::string& setting, document::Value value) {
    if (setting.empty()) setting = value.String();
  };
  const Call call{&kEks, api.options().regions.front().name, "DescribeCluster", "",
                  "/clusters/" + http::UrlEscape(boot.cluster_name)};
  absl::Status status = api.Json(call, [&](document::Value root) {
    const document::Value given = root["cluster"];
    fill(boot.server, given["endpoint"]);
    fill(boot.version, given["version"]);
    fill(boot.certificate_authority, given["certificateAuthority"]["data"]);
    fill(boot.service_cidr, given["kubernetesNetworkConfig"]["serviceIpv6Cidr"]);
    fill(boot.service_cidr, given["kubernetesNetworkConfig"]["serviceIpv4Cidr"]);
    cluster.arn = given["arn"].String();
    cluster.vpc = given["resourcesVpcConfig"]["vpcId"].String();
    cluster.authentication_mode = given["accessConfig"]["authenticationMode"].String();
    cluster.zonal_shift = given["zonalShiftConfig"]["enabled"].Bool();
  });
  if (!status.ok()) return status;
  return cluster;
}

absl::StatusOr<std::set<std::string>> FetchShiftedZones(const Api& api, const std::string& cluster_arn) {
  std::set<std::string> zones;
  const auto read = [&](document::Value page) {
    for (const document::Value resource : page["items"].Items()) {
      if (resource["arn"].Text() != cluster_arn) continue;
      for (const char* list : {"zonalShifts", "autoshifts"}) {
        for (const document::Value shift : resource[list].Items()) {
          if (shift["appliedStatus"].Text() == "APPLIED") zones.insert(shift["awayFrom"].String());
        }
      }
    }
  };
  absl::Status status = api.RestPages(kZonalShift, "ListManagedResources", "/managedresources", read);
  if (!status.ok()) return status;
  return zones;
}

absl::StatusOr<bool> HasAccessEntry(const Api& api, const Cluster& cluster, const std::string& role) {
  bool found = false;
  const std::string ending = "/" + role;  // a role's name is unique in its account, whatever its path
  const auto read = [&](document::Value page) {
    for (const std::string& arn : page["accessEntries"].Strings()) {
      found = found || (arn.find(":role/") != std::string::npos && arn.ends_with(ending));
    }
  };
  const std::string path = "/clusters/" + http::UrlEscape(cluster.boot.cluster_name) + "/access-entries";
  absl::Status status = api.RestPages(kEks, "ListAccessEntries", path, read);
  if (!status.ok()) return status;
  return found;
}

}  // namespace stowage::aws
