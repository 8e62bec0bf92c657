// What a node class asks of an Azure machine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "providers/azure/aks_cluster.h"
#include "providers/azure/images.h"
#include "stowage/pool.h"

namespace stowage::azure {

struct ImageFamily {
  std::string_view name;  // as AKSNodeClass and AKS spell it
  // In the marketplace.
  std::string_view publisher;
  std::string_view offer;
  std::string_view generation1;
  std::string_view generation2;
  std::string_view arm64;
};

struct NodeSettings {
  std::string class_name;
  bool from_options = false;  // the request's class has no spec, so AzureOptions::default_spec_json was read
  ImageFamily image;
  std::vector<std::string> image_ids;  // if empty, the family's images serve
  std::string user_data;
  std::string subnet_id;
  int disk_gb = kDefaultDiskGb;
  KubeletSettings kubelet;
  Labels tags;
  bool encryption_at_host = false;
  bool vtpm = false;
  bool secure_boot = false;
  // AKS only.
  bool fips = false;
  bool gpu_driver = true;
  bool artifact_streaming = false;
  Labels kubelet_config;  // JSON text, by AKS's name for the field
  // Fields that this way of launching cannot honour. They do not stop a listing.
  std::vector<std::string> unsupported;

  // What Azure says of the above, for one region. ReadNodeSettings leaves these empty.
  std::vector<Image> images;  // those of `image_ids` with no misfit
  std::optional<AksFacts> aks;

  bool trusted_launch() const { return vtpm || secure_boot; }
  bool windows() const { return image.name.starts_with("Windows"); }
  std::string_view windows_year() const { return image.name.substr(image.name.size() - 4); }
  std::optional<int> max_pods_of_network() const { return aks ? std::optional(aks->max_pods) : std::nullopt; }

  // Why the class cannot use this image, as in "the image ... is for Windows"; empty if it can.
  std::string MisfitOf(const Image& candidate) const;
  // The first of `images` that the size can boot, or null.
  const Image* ImageFor(const Sku& sku) const;
  bool HasImageFor(const Sku& sku) const;
};

// From the first class that is for Azure, else the defaults. InvalidArgument names a malformed field.
absl::StatusOr<NodeSettings> ReadNodeSettings(const std::vector<NodeClass>& classes, const AzureOptions& options);

// The class's kubelet settings, with AKS's reservations for this size where it states none.
KubeletSettings KubeletOf(const NodeSettings& settings, const Size& size);

}  // namespace stowage::azure
