#include "providers/azure/images.h"

#include "providers/azure/resource_id.h"

namespace stowage::azure {
namespace {

using document::Value;

constexpr char kGalleryApiVersion[] = "?api-version=2026-03-03";

// A managed image and a gallery's definition spell these alike.
void ReadSystem(Value properties, Value system, Image& image) {
  image.generation2 = properties["hyperVGeneration"].Text() == "V2";
  image.windows = system["osType"].Text() == "Windows";
  if (system["osState"].Text() == "Specialized") image.fault = "is specialized, so it takes no boot data";
}

void ReadDefinition(Value properties, Image& image) {
  ReadSystem(properties, properties, image);
  image.arm64 = properties["architecture"].Text() == "Arm64";
  const Value controllers = properties["features"].ItemWith("name", "DiskControllerTypes");
  image.nvme = text::Lower(controllers["value"].Text()).find("nvme") != std::string::npos;
  image.plan = properties["purchasePlan"].StringMap();
}

}  // namespace

bool IsImageId(const std::string& id) {
  return IsIdOf(kManagedImage, id) || IsIdOf(kGalleryImage, id) || IsIdOf(kGalleryVersion, id);
}

absl::StatusOr<Image> FetchImage(Arm& arm, const std::string& id, const std::string& region,
                                 const CallContext& context) {
  Image image = {.id = id};
  bool is_here = true;
  absl::Status status;
  if (IsIdOf(kManagedImage, id)) {
    status = arm.Get(id + kComputeVersion, context, [&](Value root) {
      ReadSystem(root["properties"], root["properties"]["storageProfile"]["osDisk"], image);
      is_here = IsRegion(root["location"].Text(), region);
    });
  } else {
    const bool is_version = IsIdOf(kGalleryVersion, id);
    status = arm.Get((is_version ? ParentOf(id) : id) + kGalleryApiVersion, context,
                     [&](Value root) { ReadDefinition(root["properties"], image); });
    if (status.ok() && is_version && text::Lower(NameIn(id)) != "latest") {
      status = arm.Get(id + kGalleryApiVersion, context, [&](Value root) {
        is_here = IsRegion(root["location"].Text(), region);
        for (const Value target : root["properties"]["publishingProfile"]["targetRegions"].Items()) {
          is_here = is_here || IsRegion(target["name"].Text(), region);
        }
      });
    }
  }
  if (!status.ok() && !IsMissing(status)) return status;
  if (!is_here) image.fault = "has no copy in " + region;
  if (!status.ok()) image.fault = "does not exist";
  return image;
}

}  // namespace stowage::azure
