// Reads every object of one kind, a page at a time.
#pragma once

#include <functional>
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

// Pages from before and after a token's expiry do not add up to one moment. So a list starts again, with fewer of them.
inline constexpr int kPageSizes[] = {500, 5000, 50000};

// Hands over each object as it is read, and returns the Listing's version. NotFound if the server does not know the
// kind, and OutOfRange if the list must start again.
absl::StatusOr<std::string> ListInPages(Channel& channel, const Resource& resource, int page_size,
                                        const std::function<void(ListedObject)>& take);
// All of them at once, starting again if need be.
absl::StatusOr<Listing> List(Channel& channel, const Resource& resource);

ListedObject ReadListed(document::Value object, const Resource& resource);

}  // namespace stowage::kube
