// What a plan may still fill on each node, of the resources that some pods ask for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// Workers go by their index. Only the snapshot's bound pods are counted.
class SpareRoom {
 public:
  SpareRoom(const ProvisionPass& pass, const std::vector<const PodSet*>& wanted);

  // One amount for each resource.
  std::vector<Quantity> DemandOf(const PodSpec& spec) const;
  // `pool` is the node's, or null.
  bool Holds(size_t worker, const Node& node, const NodePool* pool, std::span<const Quantity> demand) const;
  // Shrinks the node so that it has the same room with only `kept` of its pods on it.
  void Fold(size_t worker, const NodePool* pool, const std::vector<const PodSet*>& kept, Node& node) const;

 private:
  Quantity DemandOf(const PodSpec& spec, size_t resource) const;
  int UsablePercent(size_t resource, const NodePool* pool) const;
  Quantity RoomOf(size_t resource, const Node& node, const NodePool* pool) const;

  std::vector<std::string> resources_;  // kPods is the first
  std::vector<Quantity> loads_;         // by worker, then resource
};

}  // namespace stowage::provision
