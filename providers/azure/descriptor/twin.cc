// What does not carry over from an AKSNodeClass to its twin, where machines are launched through AKS.
#include "providers/azure/node_settings.h"
#include "support/document/document.h"

namespace stowage::azure {

std::vector<std::string> ReviewTwin(const NodeClass& twin) {
  std::vector<std::string> remarks;
#if STOWAGE_HAS_AZURE
  constexpr char kOutcome[] = "; until that is mended, its pools launch nothing";
  const absl::StatusOr<NodeSettings> settings = ReadNodeSettings({twin}, {.aks = AksCluster()});
  if (settings.ok()) {
    for (const std::string& field : settings->unsupported) remarks.push_back(field + ": is not supported" + kOutcome);
  } else {
    const std::string fault(settings.status().message());
    remarks.push_back(fault.substr(std::min(fault.find(": ") + 2, fault.size())) + kOutcome);
  }
#else
  remarks.emplace_back("this build has no Azure provider, so its fields were not checked");
#endif
  document::Parse(twin.name, twin.spec_json, [&](document::Value spec) {
    if (spec["localDNS"]["mode"].Text() == "Preferred")
      remarks.emplace_back("localDNS: is only preferred, so Stowage's nodes go without it");
  }).IgnoreError();
  return remarks;
}

}  // namespace stowage::azure
