// All that the rest of the project knows of a built-in provider. docs/providers/writing.md shows how to add one.
//
// A provider NAME keeps it in providers/NAME/descriptor. That folder is built even where the provider is not, as
// manifests and catalogs speak of a cloud that is never called. Each of its files goes into the library that needs it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stowage {
struct ImageDefaults;
struct InstanceType;
struct NodeClass;
struct NodePool;
namespace catalog {
struct BuiltInCloud;
}
namespace config {
struct Part;
struct Shared;
}  // namespace config
namespace document {
class Value;
}
}  // namespace stowage

namespace stowage::providers {

struct PoolContext;

struct LabelAlias {
  std::string_view alias;
  std::string_view stable;
};

// How a managed node group says that its nodes are spot, or are not.
struct CapacityLabel {
  std::string_view key;
  std::string_view value;
  bool spot = false;
};

// A CSI driver of block devices that live in one zone, and the built-in plugin that it took over from, if any.
struct ZonalDriver {
  std::string_view driver;
  std::string_view old_provisioner;
  std::string_view old_source;  // the field of a volume
};

// A node's condition that holds once the cloud has said that it will take the machine back.
struct InterruptionCondition {
  std::string_view type;
  std::string_view mere_advice;  // how its message starts when the machine only may go
};

// Labels that a managed cluster sets itself. It refuses the whole of a patch that adds one.
struct ReservedLabels {
  std::string_view sign;                   // a label that all its nodes have
  std::span<const std::string_view> keys;  // one that ends with a slash is a prefix
};

// What a cloud writes on nodes and volumes in a way of its own.
struct Conventions {
  std::span<const LabelAlias> label_aliases;
  std::span<const CapacityLabel> capacity_labels;
  std::span<const std::string_view> interruption_taints;
  std::span<const ZonalDriver> zonal_drivers;
  std::span<const InterruptionCondition> interruption_conditions;
  std::span<const ReservedLabels> reserved_labels;
};

// The controller watches those that are neither retired nor managed, so deploy/rbac.yaml must let it.
struct NodeClassKind {
  std::string_view api_version;
  std::string_view plural;
  std::string_view kind;
  std::string_view label;  // by which a node names its class, if any
  bool retired = false;
  bool managed = false;      // only the cloud itself launches from it, but it can be planned for
  std::string_view twin_of;  // for a kind of our own: Karpenter's kind, every spec of which it takes too
};

// What the names of a cloud's instance types tell.
struct TypeNaming {
  std::string_view family_label;  // which its types have, and no other cloud's
  // A value of kSpecialtyLabel, or nothing. Inline, as every catalog calls it.
  std::string_view (*specialty)(std::string_view type_name) = nullptr;
};

// In catalog.cc.
using CatalogMaker = catalog::BuiltInCloud();
// In catalog.cc too. For a type of a folder: none, unless its figures are those of the cloud's usual image.
using DefaultsFinder = std::vector<ImageDefaults>(const InstanceType& type);
// In config.cc. Makes the provider from its section of the providers file, or records why it cannot.
using ConfigReader = void(document::Value section, const config::Shared& shared, config::Part& part);
// In node_class.cc. Fills in what changes a node's room, beyond the name, provider, kubelet and JSON that are set.
using NodeClassReader = void(std::string_view kind, document::Value spec, NodeClass& node_class);
// In node_class.cc too. Adds the labels that the pool's nodes get on this cloud. It is called for every pool.
using PoolCompleter = void(const PoolContext& context, NodePool& pool);

// In twin.cc. Calls no cloud, and returns a sentence for each field of a class of Karpenter's that its twin would
// refuse or ignore, or that leans on something of Karpenter's.
using TwinReviewer = std::vector<std::string>(const NodeClass& twin);

// Only the name and `read_config` are required, and `read_node_class` if there is a kind to read.
struct Descriptor {
  // In --provider, the providers file, the provider label and a Node's providerID.
  std::string_view name;
  Conventions conventions;
  TypeNaming type_naming;
  std::span<const NodeClassKind> node_class_kinds;
  NodeClassReader* read_node_class = nullptr;
  PoolCompleter* complete_pool = nullptr;
  CatalogMaker* make_catalog = nullptr;
  DefaultsFinder* find_image_defaults = nullptr;
  ConfigReader* read_config = nullptr;
  TwinReviewer* review_twin = nullptr;
};

}  // namespace stowage::providers
