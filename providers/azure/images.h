// A subscription's own images, and which sizes can boot them.
#pragma once

#include <string>

#include "providers/azure/market.h"

namespace stowage::azure {

inline constexpr char kManagedImage[] = "Microsoft.Compute/images";
inline constexpr char kGalleryImage[] = "Microsoft.Compute/galleries/images";
inline constexpr char kGalleryVersion[] = "Microsoft.Compute/galleries/images/versions";

struct Image {
  std::string id;
  std::string fault;  // why no machine of the region can boot it, such as "does not exist"
  bool arm64 = false;
  bool generation2 = false;
  bool windows = false;
  bool nvme = false;
  Labels plan;  // of one that was made from a marketplace image with terms; its VMs must repeat it

  bool BootsOn(const Sku& sku) const {
    return arm64 == sku.size.arm64 && (generation2 ? sku.generation2 : sku.generation1) && (nvme || !sku.nvme_only);
  }
};

bool IsImageId(const std::string& id);

// What Azure says of an id that passes IsImageId. One that is missing is no error, but has a fault.
absl::StatusOr<Image> FetchImage(Arm& arm, const std::string& id, const std::string& region,
                                 const CallContext& context);

}  // namespace stowage::azure
