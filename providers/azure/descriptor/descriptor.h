// Azure, as the rest of the project knows it.
#pragma once

#include "providers/azure/descriptor/specialty.h"
#include "providers/descriptor/descriptor.h"
#include "stowage/requirements.h"

namespace stowage::azure {

inline constexpr char kProviderName[] = "azure";
inline constexpr char kDiskDriver[] = "disk.csi.azure.com";
inline constexpr char kDiskZoneLabel[] = "topology.disk.csi.azure.com/zone";
// The zone label of a machine that is in no zone.
inline constexpr char kNoZone[] = "0";
inline constexpr char kScaleSetPriorityLabel[] = "kubernetes.azure.com/scalesetpriority";

inline constexpr providers::LabelAlias kLabelAliases[] = {{kDiskZoneLabel, kZoneLabel}};
inline constexpr providers::CapacityLabel kCapacityLabels[] = {
    {.key = kScaleSetPriorityLabel, .value = "spot", .spot = true},
    {.key = kScaleSetPriorityLabel, .value = "regular"},
    {.key = "kubernetes.azure.com/priority", .value = "spot", .spot = true},
    {.key = "kubernetes.azure.com/priority", .value = "regular"},
};
inline constexpr providers::ZonalDriver kZonalDrivers[] = {{kDiskDriver, "kubernetes.io/azure-disk", "azureDisk"}};
inline constexpr providers::InterruptionCondition kInterruptionConditions[] = {
    {.type = "PreemptionScheduled", .mere_advice = "SpotRebalanceRecommendation"}};
// After "Use labels in an Azure Kubernetes Service cluster".
inline constexpr char kAksPrefix[] = "kubernetes.azure.com/";
inline constexpr char kAksClusterLabel[] = "kubernetes.azure.com/cluster";
inline constexpr std::string_view kLabelsOfAks[] = {kAksPrefix,    "kubernetes.io/", kInstanceTypeLabel,
                                                    kRegionLabel,  kZoneLabel,       "agentpool",
                                                    "accelerator", "storageprofile", "storagetier"};
inline constexpr providers::ReservedLabels kReservedLabels[] = {{kAksClusterLabel, kLabelsOfAks}};
inline constexpr providers::NodeClassKind kNodeClassKinds[] = {
    {.api_version = "karpenter.azure.com/v1beta1",
     .plural = "aksnodeclasses",
     .kind = "AKSNodeClass",
     .label = "karpenter.azure.com/aksnodeclass"},
    {.api_version = "stowage.dev/v1",
     .plural = "azurenodeclasses",
     .kind = "AzureNodeClass",
     .label = "stowage.dev/azurenodeclass",
     .twin_of = "AKSNodeClass"},
};

providers::NodeClassReader ReadClassManifest;
providers::PoolCompleter CompletePool;
providers::CatalogMaker MakeCatalog;
providers::DefaultsFinder FindImageDefaults;
providers::ConfigReader ReadConfig;
providers::TwinReviewer ReviewTwin;

inline constexpr providers::Descriptor kDescriptor = {
    .name = kProviderName,
    .conventions = {.label_aliases = kLabelAliases,
                    .capacity_labels = kCapacityLabels,
                    .zonal_drivers = kZonalDrivers,
                    .interruption_conditions = kInterruptionConditions,
                    .reserved_labels = kReservedLabels},
    .type_naming = {"karpenter.azure.com/sku-family", SpecialtyByName},
    .node_class_kinds = kNodeClassKinds,
    .read_node_class = ReadClassManifest,
    .complete_pool = CompletePool,
    .make_catalog = MakeCatalog,
    .find_image_defaults = FindImageDefaults,
    .read_config = ReadConfig,
    .review_twin = ReviewTwin,
};

}  // namespace stowage::azure
