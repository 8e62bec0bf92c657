// What every cloud makes of a request's node classes and labels. Header only.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "stowage/cloud_provider.h"

namespace stowage::providers {

inline bool IsFor(std::string_view provider, const NodeClass& node_class) {
  return node_class.provider.empty() || node_class.provider == provider;
}

// The first that is for the provider, else one that sets nothing.
inline NodeClass ClassFor(std::string_view provider, const std::vector<NodeClass>& classes) {
  const auto found = std::ranges::find_if(classes, [&](const NodeClass& each) { return IsFor(provider, each); });
  return found == classes.end() ? NodeClass() : *found;
}

// The request's labels and all those of the offering. A caller may have given those of the first offering instead of
// the shared ones, and a fallback's node must tell the truth about itself.
// `labels_of_type` takes the name of an instance type.
template <typename LabelsOfType>
Labels LabelsToBoot(const char* provider, const LaunchRequest& request, const Offering& offering,
                    const LabelsOfType& labels_of_type) {
  const auto own = [&](const Offering& each) {
    Labels labels = each.labels;
    labels.merge(labels_of_type(each.instance_type));
    labels.insert({{kInstanceTypeLabel, each.instance_type},
                   {kRegionLabel, each.region},
                   {kCapacityTypeLabel, each.capacity_type},
                   {kProviderLabel, provider}});
    if (!each.zone.empty()) labels[kZoneLabel] = each.zone;
    return labels;
  };
  Labels rest = request.labels;
  for (const auto& label : own(request.offerings.front())) rest.erase(label.first);
  Labels labels = own(offering);
  labels.merge(rest);
  return labels;
}

}  // namespace stowage::providers
