#include "providers/aws/templates.h"

#include <algorithm>

#include "providers/aws/descriptor/image.h"
#include "providers/aws/machines.h"
#include "stowage/http_client.h"
#include "support/text/escape.h"
#include "support/text/fingerprint.h"

namespace stowage::aws {
namespace {

constexpr char kTemplatePrefix[] = "stowage-";
constexpr absl::Duration kIdleTemplateLife = absl::Minutes(30);

void AddFields(const std::string& prefix, const http::Form& fields, http::Form& form) {
  for (const auto& [name, value] : fields) form.emplace_back(prefix + name, value);
}

// Classes name the root device as Amazon Linux does, or as Ubuntu and Windows do. Under the name that the image does
// not use, the volume would be a second one, and the root would keep the size of its snapshot.
std::string DeviceOf(const Disk& disk, const ClassSpec& spec, const Image& image) {
  const auto is_root = [&](const Disk& each) { return each.device.empty() || each.device == image.root_device; };
  const auto first = std::ranges::find_if(spec.disks, IsRootDevice, &Disk::device);
  const bool misnamed = first != spec.disks.end() && &*first == &disk && std::ranges::none_of(spec.disks, is_root);
  return disk.device.empty() || misnamed ? image.root_device : disk.device;
}

void AddDisks(const ClassSpec& spec, const Image& image, http::Form& data) {
  int number = 0;
  for (const Disk& disk : spec.disks) {
    const std::string prefix = "BlockDeviceMapping." + std::to_string(++number) + ".";
    const std::string device = DeviceOf(disk, spec, image);
    // A volume cannot be smaller than its snapshot.
    const int64_t size = std::max(disk.gibibytes, device == image.root_device ? image.root_gibibytes : 0);
    data.emplace_back(prefix + "DeviceName", device);
    if (size > 0) data.emplace_back(prefix + "Ebs.VolumeSize", std::to_string(size));
    AddFields(prefix + "Ebs.", disk.ebs, data);
  }
}

http::Form FirstInterface(const ClassSpec& spec, bool ipv6) {
  http::Form fields = spec.interface_fields;
  if (ipv6) fields.insert(fields.end(), {{"Ipv6AddressCount", "1"}, {"PrimaryIpv6", "true"}});
  if (spec.prefixes > 0)
    fields.emplace_back(ipv6 ? "Ipv6PrefixCount" : "Ipv4PrefixCount", std::to_string(spec.prefixes));
  return fields;
}

// With EFA, each network card gets one adapter.
void AddInterfaces(const http::Form& first, const Labels& groups, int64_t adapters, http::Form& data) {
  for (int64_t card = 0; card < std::max<int64_t>(adapters, 1); ++card) {
    http::Form fields = card == 0 ? first : http::Form();
    fields.insert(fields.end(), {{"DeviceIndex", card == 0 ? "0" : "1"}, {"DeleteOnTermination", "true"}});
    if (adapters > 0)
      fields.insert(fields.end(), {{"NetworkCardIndex", std::to_string(card)}, {"InterfaceType", "efa"}});
    int number = 0;
    for (const auto& [group, name] : groups) fields.emplace_back("SecurityGroupId." + std::to_string(++number), group);
    AddFields("NetworkInterface." + std::to_string(card + 1) + ".", fields, data);
  }
}

void AddReservation(const ClassSpec& spec, const Offering& offering, http::Form& data) {
  const std::string prefix = "CapacityReservationSpecification.CapacityReservation";
  if (const std::string* reservation = FindLabel(offering.labels, kReservationLabel)) {
    data.insert(data.end(), {{prefix + "Preference", "capacity-reservations-only"},
                             {prefix + "Target.CapacityReservationId", *reservation}});
    if (IsCapacityBlock(offering)) data.emplace_back("InstanceMarketOptions.MarketType", kCapacityBlock);
  } else if (!spec.reservations.empty()) {
    // Or an on-demand machine could take a place in an open reservation that the plan has given to another.
    data.emplace_back(prefix + "Preference", "none");
  }
}

}  // namespace

absl::StatusOr<LaunchTemplate> DraftTemplate(const Api& api, Region& region, const ClassSpec& spec,
                                             const Offering& offering, const std::string& instance_profile) {
  const auto lacking = [&](const std::string& what) {
    return absl::InvalidArgumentError(spec.Subject() + what + " in " + api.region);
  };
  Notes ages;
  const Known<Types> types = region.types.Get(api, ages);
  if (!types.ok()) return types.status();
  const auto type = (*types)->find(offering.instance_type);
  if (type == (*types)->end()) return lacking("there is no type " + text::Excerpt(offering.instance_type));
  const Known<Images> images = region.GetImages(api, spec, ages);
  if (!images.ok()) return images.status();
  const Image* image = ImageFor((*images)->found, type->second);
  if (image == nullptr) return lacking("amiSelectorTerms select no image for " + type->first);
  const Known<SecurityGroups> groups = region.security_groups.Get(api, ages, spec.security_groups);
  if (!groups.ok()) return groups.status();
  if (!spec.security_groups.empty() && (*groups)->found.empty())
    return lacking("securityGroupSelectorTerms select nothing");
  const Known<Cluster> cluster = region.cluster.Get(api, ages);
  if (!cluster.ok()) return cluster.status();

  LaunchTemplate draft{.data = spec.template_fields, .tags = SharedTags(spec, api.options()), .image = image->id};
  http::Form& data = draft.data;
  if (!instance_profile.empty()) data.emplace_back("IamInstanceProfile.Name", instance_profile);
  // Any other type refuses the setting.
  if (type->second.burstable) {
    data.emplace_back("CreditSpecification.CpuCredits", spec.unlimited_credits ? "unlimited" : "standard");
  }
  AddDisks(spec, *image, data);
  AddInterfaces(FirstInterface(spec, (*cluster)->ipv6()), (*groups)->found,
                api.options().efa && !spec.windows() ? type->second.efa_interfaces : 0, data);
  AddReservation(spec, offering, data);
  // The fleet tags the rest. Tags for a spot request fail a launch that makes none.
  AddTags("TagSpecification.1", "network-interface", draft.tags, data);
  if (offering.capacity_type == kSpot) AddTags("TagSpecification.2", "spot-instances-request", draft.tags, data);
  draft.name = kTemplatePrefix + text::Fingerprint(http::FormEncode(data));
  return draft;
}

http::Form CreationForm(const LaunchTemplate& draft) {
  http::Form form = {{"LaunchTemplateName", draft.name}};
  AddFields("LaunchTemplateData.", draft.data, form);
  AddTags("TagSpecification.1", "launch-template", draft.tags, form);
  return form;
}

absl::StatusOr<std::map<std::string, absl::Time>> ListTemplates(const Api& api) {
  std::map<std::string, absl::Time> made;
  const http::Form ours = FilterForm({{std::string("tag:") + kClusterTag, {api.options().cluster}}});
  absl::Status status = api.Describe("DescribeLaunchTemplates", ours, 200, "launchTemplates", [&](Xml item) {
    const std::string name = Text(item, "launchTemplateName");
    if (name.starts_with(kTemplatePrefix)) made[name] = TimeOf(Text(item, "createTime"));
  });
  if (!status.ok()) return status;
  return made;
}

Labels SharedTags(const ClassSpec& spec, const AwsOptions& options) {
  Labels tags = spec.tags;
  tags[kClusterTag] = options.cluster;
  const std::string& eks_name = options.bootstrap.cluster_name;
  tags["kubernetes.io/cluster/" + (eks_name.empty() ? options.cluster : eks_name)] = "owned";
  return tags;
}

void AddTags(const std::string& prefix, const char* resource_type, const Labels& tags, http::Form& form) {
  form.emplace_back(prefix + ".ResourceType", resource_type);
  int number = 0;
  for (const auto& [key, value] : tags) {
    AddFields(prefix + ".Tag." + std::to_string(++number), {{".Key", key}, {".Value", value}}, form);
  }
}

absl::Status Templates::Ensure(const Api& api, const LaunchTemplate& draft) {
  std::unique_lock lock(mutex_);
  if (!last_used_.contains(draft.name)) {
    lock.unlock();
    Fault fault;
    absl::Status status = api.Query(kEc2, "CreateLaunchTemplate", CreationForm(draft), &fault).status();
    if (!status.ok() && fault.code != "InvalidLaunchTemplateName.AlreadyExistsException") return status;
    lock.lock();
  }
  last_used_[draft.name] = api.TimerNow();
  return absl::OkStatus();
}

void Templates::Forget(const std::string& name) {
  const std::lock_guard lock(mutex_);
  last_used_.erase(name);
}

bool Templates::RetireIfIdle(const std::string& name, absl::Time now) {
  const std::lock_guard lock(mutex_);
  const auto used = last_used_.find(name);
  if (used != last_used_.end() && now - used->second < kIdleTemplateLife) return false;
  last_used_.erase(name);
  return true;
}

// A launch that finds its template gone makes it again.
absl::Status Templates::Sweep(const Api& api, bool everything) {
  const absl::StatusOr<std::map<std::string, absl::Time>> listed = ListTemplates(api);
  if (!listed.ok()) return listed.status();
  absl::Status failure;
  for (const auto& [name, made] : *listed) {
    if (!everything && (api.Now() - made < kIdleTemplateLife || !RetireIfIdle(name, api.TimerNow()))) continue;
    Forget(name);
    Fault fault;
    absl::Status status = api.Query(kEc2, "DeleteLaunchTemplate", {{"LaunchTemplateName", name}}, &fault).status();
    if (status.ok() || IsMissingTemplate(fault.code)) continue;
    // There may be thousands, and the rest would fare no better.
    if (!absl::IsInvalidArgument(status)) return status;
    failure.Update(status);
  }
  return failure;
}

}  // namespace stowage::aws
