// The Inspector's checks of where machines are connected.
#include <fmt/format.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "providers/azure/inspector.h"
#include "providers/azure/resource_id.h"
#include "support/text/escape.h"

namespace stowage::azure {

using document::Value;

bool Inspector::ReadNetworkPart(const char* check, const char* type, const std::string& id, const std::string& setting,
                                const Reader& read) {
  const bool well_formed = IsIdOf(type, id);
  const absl::Status status = well_formed ? arm_.Get(id + kNetworkVersion, context_, read) : absl::OkStatus();
  if (!well_formed || IsMissing(status)) {
    Fault(check, fmt::format("there is no {} with the id {}", type, text::Excerpt(id)),
          fmt::format("correct the region's {}", setting));
  } else if (!status.ok()) {
    Doubt(check, id, status);
  }
  return well_formed && status.ok();
}

std::optional<Inspector::Exits> Inspector::CheckSubnet() {
  const std::string& id = SubnetOf(settings_, region_);
  const bool of_class = !settings_.subnet_id.empty();
  const std::string remedy = fmt::format("set {} to the id of a subnet in {}",
                                         of_class ? "the class's vnetSubnetID" : "the region's subnetId", region_.name);
  if (id.empty()) {
    options_.aks ? Sound("SUBNETS", "machines join the AKS cluster's subnet")
                 : Fault("SUBNETS", "neither the class nor the region names a subnet", remedy, true);
    return std::nullopt;
  }
  std::optional<Exits> exits;
  std::string location;
  // Only its network tells a subnet's region.
  const auto read = [&](Value network) {
    location = network["location"].String();
    for (const Value subnet : network["properties"]["subnets"].Items()) {
      if (!absl::EqualsIgnoreCase(subnet["name"].String(), NameIn(id)) || !IsRegion(location, region_.name)) continue;
      const Value properties = subnet["properties"];
      exits = {.nat_gateway_id = properties["natGateway"]["id"].String(),
               .route_table_id = properties["routeTable"]["id"].String(),
               .default_access = properties["defaultOutboundAccess"].Bool(true)};
      const std::string prefixes = absl::StrJoin(properties["addressPrefixes"].Strings(), ",");
      Select("subnets", id, {{"name", NameIn(id)}, {"addressPrefix", properties["addressPrefix"].String(prefixes)}});
      if (const std::string group = properties["networkSecurityGroup"]["id"].String(); !group.empty())
        Select("securityGroups", group, {{"name", NameIn(group)}, {"attachedTo", "subnet"}});
    }
  };
  const absl::Status status =
      IsIdOf(kSubnet, id) ? arm_.Get(ParentOf(id) + kNetworkVersion, context_, read) : absl::NotFoundError("");
  if (!status.ok() && !IsMissing(status)) {
    Doubt("SUBNETS", "the subnet " + id, status);
    return std::nullopt;
  }
  if (exits) {
    Sound("SUBNETS", fmt::format("the subnet {} exists", id));
  } else if (status.ok() && !IsRegion(location, region_.name)) {
    Fault("SUBNETS", fmt::format("the network of the subnet {} is in {}", id, text::Excerpt(location)), remedy,
          of_class);
  } else {
    Fault("SUBNETS", "there is no subnet with the id " + text::Excerpt(id), remedy, of_class);
  }
  return exits;
}

void Inspector::CheckSecurityGroup() {
  constexpr char kCheck[] = "SECURITY_GROUPS";
  const std::string& id = region_.network_security_group_id;
  std::string location;
  if (id.empty() || !ReadNetworkPart(kCheck, kSecurityGroup, id, "networkSecurityGroupId",
                                     [&](Value group) { location = group["location"].String(); })) {
    return;
  }
  if (!IsRegion(location, region_.name)) {
    return Fault(kCheck, fmt::format("the security group {} is in {}", id, text::Excerpt(location)),
                 "set the region's networkSecurityGroupId to a group in " + region_.name);
  }
  Select("securityGroups", id, {{"name", NameIn(id)}, {"attachedTo", "interface"}});
  Sound(kCheck, fmt::format("the security group {} exists", id));
}

void Inspector::CheckOutbound(const Exits& exits) {
  constexpr char kCheck[] = "OUTBOUND";
  const std::string& subnet = SubnetOf(settings_, region_);
  const std::string& gateway = region_.nat_gateway_id;
  if (!gateway.empty() && !absl::EqualsIgnoreCase(exits.nat_gateway_id, gateway)) {
    return Fault(
        kCheck, fmt::format("the subnet {} does not use the NAT gateway {}", subnet, text::Excerpt(gateway)),
        fmt::format("correct natGatewayId, or run: az network vnet subnet update --ids '{}' --nat-gateway ID", subnet));
  }
  bool outbound_rule = false;
  bool balancing_rule = false;
  for (const std::string& pool : region_.load_balancer_pool_ids) {
    const auto read = [&](Value root) {
      outbound_rule = outbound_rule || !root["properties"]["outboundRules"].Items().empty();
      balancing_rule = balancing_rule || !root["properties"]["loadBalancingRules"].Items().empty();
    };
    if (!ReadNetworkPart(kCheck, kBackendPool, pool, "loadBalancerPoolIds", read)) return;
  }
  const auto leave_by = [&](const std::string& way) { Sound(kCheck, "machines reach the internet through " + way); };
  if (!exits.nat_gateway_id.empty()) return leave_by("the NAT gateway " + text::Excerpt(exits.nat_gateway_id));
  if (region_.public_ip) return leave_by("public addresses of their own");
  if (outbound_rule) return leave_by("a load balancer's outbound rule");
  if (region_.forced_tunneling) return leave_by("a route that their network learns by BGP");

  std::string next_hop = "Internet";
  const auto read_routes = [&](Value table) {
    for (const Value route : table["properties"]["routes"].Items()) {
      const Value properties = route["properties"];
      if (properties["addressPrefix"].Text() == "0.0.0.0/0") next_hop = properties["nextHopType"].String();
    }
  };
  if (!exits.route_table_id.empty() &&
      !ReadNetworkPart(kCheck, "Microsoft.Network/routeTables", exits.route_table_id, "subnetId", read_routes)) {
    return;
  }
  if (next_hop == "VirtualAppliance" || next_hop == "VirtualNetworkGateway") return leave_by("their default route");
  // A machine behind a load balancer loses the default access.
  if (next_hop == "Internet" && exits.default_access && region_.load_balancer_pool_ids.empty())
    return leave_by("the subnet's default outbound access");

  constexpr char kRemedy[] =
      "attach a NAT gateway to the subnet; or give the region loadBalancerPoolIds with an outbound rule, or publicIp: "
      "true; or forcedTunneling: true if the network learns its default route by BGP";
  std::string message = fmt::format("the subnet {} has no way out to the internet", subnet);
  if (balancing_rule) return Warn(kCheck, message + ", unless its load balancer is a public one", kRemedy);
  // An image of one's own may need nothing from outside.
  if (!settings_.image_ids.empty()) return Warn(kCheck, std::move(message), kRemedy);
  Fault(kCheck, message + ", and a marketplace image must download what it joins with", kRemedy);
}

}  // namespace stowage::azure
