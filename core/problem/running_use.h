// What the running nodes have taken of the pools' limits and of quotas.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/problem/cluster.h"

namespace stowage::core {

class RunningUse {
 public:
  struct OfPool {
    Resources capacity;  // with the number of nodes as kNodes
    int staying = 0;     // the nodes that count towards its replicas
  };

  explicit RunningUse(const Cluster& cluster);

  // Nothing for a pool with no limits and no replicas.
  OfPool Of(const NodePool& pool) const {
    const auto found = pools_.find(pool.name);
    return found == pools_.end() ? OfPool() : found->second;
  }
  // By its index in Cluster::quotas().
  Quantity OfQuota(size_t quota) const { return quotas_[quota]; }

 private:
  std::map<std::string, OfPool> pools_;
  std::vector<Quantity> quotas_;
};

}  // namespace stowage::core
