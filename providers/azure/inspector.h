// The checks of one region, for one node class.
#pragma once

#include <string>

#include "providers/azure/fleet.h"

namespace stowage::azure {

// What it means that a read failed for another reason than that the thing is missing. It is never a class's fault.
Finding Unchecked(const char* check, const std::string& what, const absl::Status& error, bool thorough);

// The arguments must outlive it.
class Inspector {
 public:
  Inspector(Arm& arm, const AzureOptions& options, const AzureRegion& region, const NodeSettings& settings,
            bool thorough, const CallContext& context)
      : arm_(arm), options_(options), region_(region), settings_(settings), thorough_(thorough), context_(context) {}

  Inspection Run();

 private:
  // What a subnet has that leads out of its network.
  struct Exits {
    std::string nat_gateway_id;
    std::string route_table_id;
    bool default_access = true;
  };

  // In inspector.cc.
  void CheckGroup();
  void CheckAksCluster();
  void CheckImages();
  void CheckMarketplaceImages();
  void CheckClass();
  void CheckNotices();
  void CheckPermissions();
  // In inspector_network.cc.
  std::optional<Exits> CheckSubnet();
  void CheckSecurityGroup();
  void CheckOutbound(const Exits& exits);

  // Whether the resource was read. If not, a finding says why. `setting` is the field of the region that names it.
  bool ReadNetworkPart(const char* check, const char* type, const std::string& id, const std::string& setting,
                       const Reader& read);

  void Sound(const char* check, std::string message);
  void Warn(const char* check, std::string message, std::string remedy);
  void Fault(const char* check, std::string message, std::string remedy, bool of_class = false);
  void Doubt(const char* check, const std::string& what, const absl::Status& error);
  void Select(const char* kind, const std::string& id, Labels details);

  Arm& arm_;
  const AzureOptions& options_;
  const AzureRegion& region_;
  const NodeSettings& settings_;
  const bool thorough_;
  const CallContext& context_;
  Inspection found_;
};

}  // namespace stowage::azure
