#include "providers/aws/selectors.h"

#include <algorithm>

#include "stowage/http_client.h"
#include "support/text/json.h"

namespace stowage::aws {
namespace {

// An id goes in a filter, where one of another region matches nothing instead of failing the call.
Filters TermFilters(const Term& term, const char* id_filter, const char* name_filter) {
  Filters filters;
  if (!term.id.empty()) filters.push_back({id_filter, {term.id}});
  if (!term.name.empty()) filters.push_back({name_filter, {term.name}});
  for (const auto& [key, value] : term.tags) {
    filters.push_back(value == "*" ? Filters::value_type{"tag-key", {key}}
                                   : Filters::value_type{"tag:" + key, {value}});
  }
  return filters;
}

// An id that matches nothing may be meant for another region.
bool MustMatch(const Api& api, const Term& term) { return term.id.empty() || api.options().regions.size() == 1; }

bool ReservationMatches(Xml item, const Term& term) {
  const auto allows = [&](const std::string& wanted, const char* path) {
    return wanted.empty() || wanted == Text(item, path);
  };
  const auto has_tag = [&](const auto& wanted) {
    const auto tags = Items(item, "tagSet");
    return std::any_of(tags.begin(), tags.end(), [&](Xml tag) {
      return Text(tag, "key") == wanted.first && (wanted.second == "*" || Text(tag, "value") == wanted.second);
    });
  };
  return allows(term.id, "capacityReservationId") && allows(term.owner, "ownerId") &&
         allows(term.match_criteria, "instanceMatchCriteria") &&
         std::all_of(term.tags.begin(), term.tags.end(), has_tag);
}

// Values by name; a parameter that does not exist is left out. At most ten names.
absl::StatusOr<Labels> FetchParameters(const Api& api, const Labels& wanted) {
  text::Json names = text::Json::Array();
  for (const auto& [name, unused] : wanted) names.Push(name);
  Labels values;
  absl::Status status = api.Json(kSsm, "GetParameters", text::Json::Object({{"Names", names}}), [&](auto root) {
    // The reply names a parameter without the version or label that was asked for, and not by its ARN.
    for (const document::Value each : root["Parameters"].Items())
      values[wanted.size() == 1 ? wanted.begin()->first : each["Name"].String()] = each["Value"].String();
  });
  if (!status.ok()) return status;
  return values;
}

absl::Status AddImages(const Api& api, const Term& term, const std::string& device, bool windows,
                       std::vector<Image>& images) {
  http::Form form = FilterForm(TermFilters(term, "image-id", "name"));
  if (!term.owner.empty()) {
    form.emplace_back("Owner.1", term.owner);
  } else if (!term.name.empty()) {
    // Anyone can publish an image under any name.
    form.insert(form.end(), {{"Owner.1", "self"}, {"Owner.2", "amazon"}});
  }
  if (!term.id.empty()) form.emplace_back("IncludeDeprecated", "true");
  return api.Describe("DescribeImages", form, 1000, "imagesSet", [&](Xml item) {
    const std::string arch = Text(item, "architecture");
    if (Text(item, "imageState") != "available" || (arch != "x86_64" && arch != "arm64")) return;
    // The class decides the price and the boot data, so an image of the other system is no use.
    if (Text(item, "platform").empty() == windows) return;
    Image image{Text(item, "imageId"), arch == "arm64", device, TimeOf(Text(item, "creationDate")),
                Text(item, "rootDeviceName")};
    image.name = Text(item, "name");
    for (const Xml disk : Items(item, "blockDeviceMapping")) {
      if (Text(disk, "deviceName") == image.root_device) image.root_gibibytes = Integer(disk, "ebs/volumeSize");
    }
    images.push_back(std::move(image));
  });
}

absl::Status AddImagesOfParameters(const Api& api, const Labels& parameters, bool windows, Images& images) {
  const absl::StatusOr<Labels> ids = FetchParameters(api, parameters);
  if (!ids.ok()) return ids.status();
  for (const auto& [name, device] : parameters) {
    const size_t before = images.found.size();
    if (const std::string* id = FindLabel(*ids, name); id != nullptr && !id->empty()) {
      if (absl::Status status = AddImages(api, {.id = *id}, device, windows, images.found); !status.ok()) return status;
    }
    if (images.found.size() == before && !device.empty()) images.lacking.insert(device);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::map<std::string, Zone>> FetchZones(const Api& api) {
  std::map<std::string, Zone> zones;
  absl::Status status = api.Describe("DescribeAvailabilityZones", {}, 0, "availabilityZoneInfo", [&](Xml item) {
    const std::string kind = Text(item, "zoneType");
    if (kind.empty() || kind == "availability-zone") zones[Text(item, "zoneName")].id = Text(item, "zoneId");
  });
  if (!status.ok()) return status;
  status = api.Describe("DescribeInstanceTypeOfferings", {{"LocationType", "availability-zone"}}, 1000,
                        "instanceTypeOfferingSet", [&](Xml item) {
                          const auto zone = zones.find(Text(item, "location"));
                          if (zone != zones.end()) zone->second.types.insert(Text(item, "instanceType"));
                        });
  if (!status.ok()) return status;
  return zones;
}

absl::StatusOr<Subnets> FetchSubnets(const Api& api, const Terms& terms) {
  Subnets subnets;
  std::set<std::string> seen;
  for (const Term& term : terms) {
    bool matched = false;
    const auto read = [&](Xml item) {
      if (Text(item, "state") != "available" || !Text(item, "outpostArn").empty()) return;
      matched = true;
      if (!seen.insert(Text(item, "subnetId")).second) return;
      const auto ranges = Items(item, "ipv6CidrBlockAssociationSet");
      const auto associated = [](Xml range) { return Text(range, "ipv6CidrBlockState/state") == "associated"; };
      subnets.found.push_back({Text(item, "subnetId"), Text(item, "availabilityZone"),
                               Integer(item, "availableIpAddressCount"), Text(item, "ipv6Native") == "true",
                               std::any_of(ranges.begin(), ranges.end(), associated), Text(item, "vpcId")});
    };
    const http::Form form = FilterForm(TermFilters(term, "subnet-id", ""));
    if (absl::Status status = api.Describe("DescribeSubnets", form, 1000, "subnetSet", read); !status.ok())
      return status;
    if (!matched && MustMatch(api, term)) subnets.partial = true;
  }
  std::sort(subnets.found.begin(), subnets.found.end(), [](const Subnet& a, const Subnet& b) {
    return std::tie(b.free_addresses, a.id) < std::tie(a.free_addresses, b.id);
  });
  return subnets;
}

absl::StatusOr<SecurityGroups> FetchSecurityGroups(const Api& api, const Terms& terms) {
  SecurityGroups groups;
  for (const Term& term : terms) {
    bool matched = false;
    const auto read = [&](Xml item) {
      matched = true;
      groups.found[Text(item, "groupId")] = Text(item, "groupName");
    };
    const http::Form form = FilterForm(TermFilters(term, "group-id", "group-name"));
    absl::Status status = api.Describe("DescribeSecurityGroups", form, 1000, "securityGroupInfo", read);
    if (!status.ok()) return status;
    if (!matched && MustMatch(api, term)) groups.partial = true;
  }
  return groups;
}

absl::StatusOr<std::vector<Reservation>> FetchReservations(const Api& api, const Terms& terms) {
  std::vector<Reservation> reservations;
  const auto read = [&](Xml item) {
    const std::string platform = Text(item, "instancePlatform");
    const bool ordinary = Text(item, "tenancy") == "default" && Text(item, "interruptible") != "true" &&
                          Text(item, "placementGroupArn").empty() &&
                          (platform == "Linux/UNIX" || platform == "Windows");
    const auto matches = [&](const Term& term) { return ReservationMatches(item, term); };
    if (!ordinary || std::none_of(terms.begin(), terms.end(), matches)) return;
    Reservation found{Text(item, "capacityReservationId"),
                      Text(item, "instanceType"),
                      Text(item, "availabilityZone"),
                      platform == "Windows",
                      std::max<int64_t>(Integer(item, "availableInstanceCount"), 0),
                      Text(item, "reservationType") == kCapacityBlock};
    // EC2 clears a block half an hour before its end, and an UltraServer's an hour before.
    if (const absl::Time end = TimeOf(Text(item, "endDate")); found.block && end != absl::InfinitePast()) {
      found.reclaimed = end - absl::Minutes(found.type.find("-gb") == std::string::npos ? 30 : 60);
    }
    reservations.push_back(std::move(found));
  };
  absl::Status status = api.Describe("DescribeCapacityReservations", FilterForm({{"state", {"active"}}}), 1000,
                                     "capacityReservationSet", read);
  if (!status.ok()) return status;
  std::sort(reservations.begin(), reservations.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
  return reservations;
}

absl::StatusOr<Labels> AliasParameters(const ClassSpec& spec, const std::string& kubernetes) {
  if (kubernetes.empty()) {
    return absl::InvalidArgumentError(spec.Subject() + "an image alias needs the bootstrap kind eks, or a version");
  }
  const std::string& version = spec.alias_version;
  if (spec.windows() && version == "latest") {
    return Labels{{"/aws/service/ami-windows-latest/Windows_Server-" + spec.windows_year +
                       "-English-Core-EKS_Optimized-" + kubernetes + "/image_id",
                   ""}};
  }
  const auto amazon_linux = [&](const std::string& arch, const std::string& variant) {
    const std::string release = "amazon-eks-node-al2023-" + arch + "-" + variant + "-" + kubernetes + "-" + version;
    return "/aws/service/eks/optimized-ami/" + kubernetes + "/amazon-linux-2023/" + arch + "/" + variant + "/" +
           (version == "latest" ? "recommended" : release) + "/image_id";
  };
  const auto bottlerocket = [&](const std::string& arch, const std::string& variant) {
    return "/aws/service/bottlerocket/aws-k8s-" + kubernetes + variant + "/" + arch + "/" +
           version.substr(version.starts_with('v') ? 1 : 0) + "/image_id";
  };
  if (spec.family == ImageFamily::kAl2023) {
    return Labels{{amazon_linux("x86_64", "standard"), ""},
                  {amazon_linux("arm64", "standard"), ""},
                  {amazon_linux("x86_64", "nvidia"), kNvidiaGpu},
                  {amazon_linux("arm64", "nvidia"), kNvidiaGpu},
                  {amazon_linux("x86_64", "neuron"), kNeuron}};
  }
  if (spec.family == ImageFamily::kBottlerocket) {
    return Labels{{bottlerocket("x86_64", ""), ""},
                  {bottlerocket("arm64", ""), ""},
                  {bottlerocket("x86_64", "-nvidia"), kNvidiaGpu},
                  {bottlerocket("arm64", "-nvidia"), kNvidiaGpu}};
  }
  return absl::InvalidArgumentError(spec.Subject() +
                                    "this image alias cannot be resolved; select images by id or name");
}

absl::StatusOr<Images> FetchImages(const Api& api, const Labels& alias, const Terms& terms, bool windows) {
  Images images;
  if (!alias.empty()) {
    if (absl::Status status = AddImagesOfParameters(api, alias, windows, images); !status.ok()) return status;
  }
  for (const Term& term : terms) {
    const size_t before = images.found.size();
    absl::Status status = term.ssm_parameter.empty()
                              ? AddImages(api, term, "", windows, images.found)
                              : AddImagesOfParameters(api, {{term.ssm_parameter, ""}}, windows, images);
    if (!status.ok()) return status;
    if (images.found.size() == before && MustMatch(api, term)) images.partial = true;
  }
  std::sort(images.found.begin(), images.found.end(),
            [](const Image& a, const Image& b) { return std::tie(b.created, a.id) < std::tie(a.created, b.id); });
  return images;
}

const Image* ImageFor(const std::vector<Image>& images, const TypeInfo& type) {
  const Image* plain = nullptr;
  for (const Image& image : images) {
    if (image.arm64 != type.hardware.arm64) continue;
    if (type.devices.Has(image.device)) return &image;
    if (plain == nullptr && image.device.empty()) plain = &image;
  }
  return plain;
}

}  // namespace stowage::aws
