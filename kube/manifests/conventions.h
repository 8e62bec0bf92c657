// How clouds and older releases name what Kubernetes now has one name for, and what only a cloud says of a node.
#pragma once

#include <set>
#include <string_view>

#include "providers/descriptor/descriptor.h"
#include "stowage/problem.h"
#include "support/document/document.h"

namespace stowage::manifests {

// The stable name of a node label that has older or driver-specific ones.
std::string_view CanonicalKey(std::string_view key);
// Adds each label under its stable name too, unless that is set.
void AddCanonicalLabels(Labels& labels);
// Adds a node's capacity type and provider, where its cloud tells them and they are not set.
void AddCloudLabels(std::string_view provider_id, Labels& labels);
// The keys by which managed node groups say whether a node is spot.
std::set<std::string_view> CapacityLabelKeys();
// Whether the cloud has said that it will take the node back.
bool HasInterruptionTaint(const Node& node);
bool HasInterruptionCondition(document::Value node);
// Takes out of `wanted` the labels that only its cloud may add to a node that has the labels `present`.
void DropReservedLabels(const Labels& present, Labels& wanted);

// The driver that has `name` in that member, or null: FindZonalDriver(&ZonalDriver::old_source, "azureDisk").
using providers::ZonalDriver;
const ZonalDriver* FindZonalDriver(std::string_view ZonalDriver::*member, std::string_view name);

}  // namespace stowage::manifests
