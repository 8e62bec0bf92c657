// AWS, as the rest of the project knows it.
#pragma once

#include "providers/aws/descriptor/specialty.h"
#include "providers/descriptor/descriptor.h"
#include "stowage/requirements.h"

namespace stowage::aws {

inline constexpr char kProviderName[] = "aws";
inline constexpr char kDiskDriver[] = "ebs.csi.aws.com";
inline constexpr char kZoneIdLabel[] = "topology.k8s.aws/zone-id";
inline constexpr char kAutoModeClassKind[] = "NodeClass";

inline constexpr providers::LabelAlias kLabelAliases[] = {{"topology.ebs.csi.aws.com/zone", kZoneLabel}};
inline constexpr providers::CapacityLabel kCapacityLabels[] = {
    {.key = "eks.amazonaws.com/capacityType", .value = "SPOT", .spot = true},
    {.key = "eks.amazonaws.com/capacityType", .value = "ON_DEMAND"},
};
inline constexpr std::string_view kInterruptionTaints[] = {"aws-node-termination-handler/spot-itn"};
inline constexpr providers::ZonalDriver kZonalDrivers[] = {
    {kDiskDriver, "kubernetes.io/aws-ebs", "awsElasticBlockStore"},
    {"ebs.csi.eks.amazonaws.com"},
};
inline constexpr providers::NodeClassKind kNodeClassKinds[] = {
    {.api_version = "karpenter.k8s.aws/v1alpha1",
     .plural = "awsnodetemplates",
     .kind = "AWSNodeTemplate",
     .retired = true},
    {.api_version = "karpenter.k8s.aws/v1",
     .plural = "ec2nodeclasses",
     .kind = "EC2NodeClass",
     .label = "karpenter.k8s.aws/ec2nodeclass"},
    {.api_version = "stowage.dev/v1",
     .plural = "awsnodeclasses",
     .kind = "AWSNodeClass",
     .label = "stowage.dev/awsnodeclass",
     .twin_of = "EC2NodeClass"},
    {.api_version = "eks.amazonaws.com/v1",
     .plural = "nodeclasses",
     .kind = kAutoModeClassKind,
     .label = "eks.amazonaws.com/nodeclass",
     .managed = true},
};

providers::NodeClassReader ReadClassManifest;
providers::PoolCompleter CompletePool;
providers::CatalogMaker MakeCatalog;
providers::DefaultsFinder FindImageDefaults;
providers::ConfigReader ReadConfig;
providers::TwinReviewer ReviewTwin;

inline constexpr providers::Descriptor kDescriptor = {
    .name = kProviderName,
    .conventions = {kLabelAliases, kCapacityLabels, kInterruptionTaints, kZonalDrivers},
    .type_naming = {"karpenter.k8s.aws/instance-family", SpecialtyByName},
    .node_class_kinds = kNodeClassKinds,
    .read_node_class = ReadClassManifest,
    .complete_pool = CompletePool,
    .make_catalog = MakeCatalog,
    .find_image_defaults = FindImageDefaults,
    .read_config = ReadConfig,
    .review_twin = ReviewTwin,
};

}  // namespace stowage::aws
