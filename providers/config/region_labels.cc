#include "providers/config/region_labels.h"

#include <set>

#include "providers/common/forwarding.h"

namespace stowage::config {
namespace {

class LabelledProvider final : public providers::Forwarding {
 public:
  LabelledProvider(std::unique_ptr<CloudProvider> inner, RegionLabels labels)
      : inner_(std::move(inner)), labels_(std::move(labels)) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    absl::StatusOr<Inventory> inventory = inner_->ListOfferings(request);
    if (!inventory.ok()) return inventory;
    std::set<std::string> regions;
    for (Offering& offering : inventory->offerings) {
      regions.insert(offering.region);
      Label(offering.region, offering.labels);
    }
    for (const auto& [region, labels] : labels_) {
      if (!regions.contains(region)) inventory->notes.push_back("regionLabels: nothing is offered in " + region);
    }
    return inventory;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    if (request.offerings.empty()) return inner_->Launch(request);
    // Not every provider boots a node with its offering's labels, so they go in the request, which then suits only
    // the first offering's region.
    LaunchRequest labelled = request;
    const std::string& region = request.offerings.front().region;
    std::erase_if(labelled.offerings, [&](const Offering& each) { return each.region != region; });
    Label(region, labelled.labels);
    return inner_->Launch(labelled);
  }

 private:
  std::shared_ptr<CloudProvider> Inner() const override { return inner_; }

  void Label(const std::string& region, Labels& labels) const {
    const auto found = labels_.find(region);
    if (found == labels_.end()) return;
    for (const auto& [key, value] : found->second) labels[key] = value;
  }

  const std::shared_ptr<CloudProvider> inner_;
  const RegionLabels labels_;
};

}  // namespace

RegionLabels ReadRegionLabels(document::Value section) {
  RegionLabels labels;
  for (const document::Value region : section.Fields()) {
    for (const document::Value label : region.Fields()) {
      const std::string_view key = label.key();
      const std::string_view domain = key.substr(0, key.find('/'));
      if (key == kProviderLabel || domain.ends_with("kubernetes.io") || domain.starts_with("karpenter.")) {
        label.Fail("this label is for Kubernetes or the cloud to set");
      }
    }
    labels[std::string(region.key())] = region.StringMap();
  }
  return labels;
}

std::unique_ptr<CloudProvider> WithRegionLabels(std::unique_ptr<CloudProvider> provider, RegionLabels labels) {
  return std::make_unique<LabelledProvider>(std::move(provider), std::move(labels));
}

}  // namespace stowage::config
