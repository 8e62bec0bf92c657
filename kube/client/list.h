// Reads every object of one kind, a page at a time.
#pragma once

#include <string>
#include <vector>

#include "kube/client/channel.h"

namespace stowage::kube {

struct ListedObject {
  std::string key;  // "name" or "namespace/name"
  std::string version;
  std::string json;  // with `apiVersion` and `kind`
};

struct Listing {
  std::vector<ListedObject> objects;
  std::string version;  // at which they all were so, and from which a watch goes on
};

// NotFound if the server does not know the kind.
absl::StatusOr<Listing> List(Channel& channel, const Resource& resource);

ListedObject ReadListed(document::Value object, const Resource& resource);

}  // namespace stowage::kube
