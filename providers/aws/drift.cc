#include "providers/aws/drift.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "providers/common/requests.h"

namespace stowage::aws {
namespace {

// The look-ups hold up a listing that is complete without them.
constexpr absl::Duration kLongestDriftCheck = absl::Seconds(15);

// What one class resolves to in one region. A part is null unless it is fresh and whole.
class Resolution {
 public:
  Resolution(const Api& api, Region& region, const ClassSpec& spec) : subject_(spec.Subject()) {
    if (!spec.images.empty() || !spec.alias_version.empty()) {
      images_ = Whole("amiSelectorTerms", region.GetImages(api, spec, stale_));
      types_ = Fresh(region.types.Get(api, stale_));
    }
    if (!spec.subnets.empty()) subnets_ = Whole("subnetSelectorTerms", region.subnets.Get(api, stale_, spec.subnets));
    if (!spec.security_groups.empty()) {
      groups_ = Whole("securityGroupSelectorTerms", region.security_groups.Get(api, stale_, spec.security_groups));
    }
  }

  const absl::Status& doubt() const { return doubt_; }

  std::string DriftOf(const Instance& instance) const {
    const Image* image = ImageOf(instance.machine.instance_type);
    if (image != nullptr && !instance.image.empty() && instance.image != image->id) {
      return "its image is " + instance.image + ", and its class now selects " + image->id;
    }
    if (subnets_ && !instance.subnet.empty() &&
        std::ranges::find(subnets_->found, instance.subnet, &Subnet::id) == subnets_->found.end()) {
      return "its subnet, " + instance.subnet + ", is no longer selected";
    }
    if (!groups_ || instance.security_groups.empty()) return "";
    std::set<std::string> selected;
    for (const auto& [id, name] : groups_->found) selected.insert(id);
    if (instance.security_groups != selected) {
      return "its security groups are " + absl::StrJoin(instance.security_groups, ", ") +
             ", and its class now selects " + absl::StrJoin(selected, ", ");
    }
    return "";
  }

 private:
  template <typename T>
  std::shared_ptr<const T> Fresh(const Known<T>& known) {
    const Notes stale = std::exchange(stale_, {});
    if (known.ok() && stale.empty()) return *known;
    doubt_.Update(known.ok() ? absl::UnavailableError(stale.front()) : known.status());
    return nullptr;
  }

  template <typename T>
  std::shared_ptr<const T> Whole(const char* field, const Known<T>& known) {
    std::shared_ptr<const T> selected = Fresh(known);
    if (!selected || (!selected->partial && !selected->found.empty())) return selected;
    doubt_.Update(absl::FailedPreconditionError(subject_ + "one of its " + field + " selects nothing"));
    return nullptr;
  }

  const Image* ImageOf(const std::string& instance_type) const {
    if (!images_ || !types_) return nullptr;
    const auto type = types_->find(instance_type);
    if (type == types_->end()) return nullptr;
    const Image* image = ImageFor(images_->found, type->second);
    const auto needs = [&](const std::string& device) { return type->second.devices.Has(device); };
    const bool makeshift = image != nullptr && image->device.empty() && std::ranges::any_of(images_->lacking, needs);
    return makeshift ? nullptr : image;
  }

  std::string subject_;
  Notes stale_;  // of the look-up in hand
  absl::Status doubt_;
  std::shared_ptr<const Images> images_;
  std::shared_ptr<const Types> types_;
  std::shared_ptr<const Subnets> subnets_;
  std::shared_ptr<const SecurityGroups> groups_;
};

}  // namespace

absl::Status MarkDrift(const Api& api, Region& region, const std::vector<NodeClass>& classes,
                       std::vector<Instance>& instances) {
  const Api brief = api.Within(kLongestDriftCheck);
  absl::Status doubt;
  std::set<std::string> seen;
  for (const NodeClass& node_class : classes) {
    const auto is_member = [&](const Instance& each) { return each.node_class == node_class.name; };
    if (!providers::IsFor(kProviderName, node_class) || !seen.insert(node_class.name).second) continue;
    // A class with no spec may only stand in for one that is missing.
    if (node_class.spec_json.empty() || std::ranges::none_of(instances, is_member)) continue;
    const absl::StatusOr<ClassSpec> spec = ReadClass({node_class}, api.options());
    doubt.Update(spec.status());
    if (!spec.ok()) continue;
    const Resolution resolution(brief, region, *spec);
    doubt.Update(resolution.doubt());
    for (Instance& each : instances) {
      if (is_member(each)) each.machine.drift = resolution.DriftOf(each);
    }
  }
  return doubt;
}

}  // namespace stowage::aws
