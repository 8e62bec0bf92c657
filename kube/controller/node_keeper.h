// Opens, closes and labels the Nodes of claims.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "kube/controller/writer.h"

namespace stowage::controller {

enum class Gate {
  kOpen,
  kTainted,   // for a moment, which `kubectl get nodes` does not show
  kCordoned,  // unlike a taint of our own, this lets daemon sets start: network, storage and device plugins
};

struct NodeWish {
  Gate gate = Gate::kOpen;
  Labels labels;  // these two are added where the node lacks the key
  Labels annotations;
};

// The merge patch that fulfils the wish, if one is needed. It fails if the node has changed since.
std::optional<std::string> PatchFor(const NodeFacts& node, const NodeWish& wish);

class NodeKeeper {
 public:
  NodeKeeper(const Mirror& mirror, const Writer& writer) : mirror_(&mirror), writer_(&writer) {}

  // The node as the mirror or a patch's reply last showed it. Null if it is gone.
  const NodeFacts* Latest(const std::string& name) const;
  // Returns the nodes that are not as wished.
  std::set<std::string> Fulfil(const std::map<std::string, NodeWish>& wishes, absl::Time now);

 private:
  struct Reply {
    NodeFacts node;
    absl::Time came;
  };

  const Mirror* mirror_;
  const Writer* writer_;
  std::map<std::string, Reply> replies_;
};

}  // namespace stowage::controller
