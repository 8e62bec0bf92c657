// What can be bought: the provider's listings as one catalog, corrected by what real nodes have shown, and the
// offerings to keep away from for now.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "stowage/catalog.h"
#include "stowage/cloud_provider.h"

namespace stowage::provision {

// The provider's answer for one node class.
struct Listing {
  std::vector<NodeClass> classes;
  Inventory inventory;
  bool calling = false;
  bool answered = false;
  int64_t call = 0;  // the one that `inventory` came from
  absl::Time due = absl::InfinitePast();
};

class Market {
 public:
  std::map<std::string, Listing>& listings() { return listings_; }
  void Accept(Listing& listing, Inventory inventory, int64_t call);
  void Drop(const std::string& node_class);
  // Brings the catalog up to date. After an error, the last good one stays.
  absl::Status Refresh();

  // Null until every listing has had an answer. It holds no quotas, as those change with each launch.
  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }
  const std::vector<Quota>& quotas() const { return quotas_; }
  // The earliest of the calls that the stock and quotas came from.
  int64_t listed_at_call() const;
  // Lists again by `time` if there is stock or a quota that may have changed.
  void ExpectChange(absl::Time time);

  // An offering that fails again soon after is avoided for twice as long.
  void Avoid(const std::string& offering_id, absl::Duration duration, absl::Time now);
  void Avoid(const Shortage& shortage, absl::Time now);
  void NoteLaunched(const std::string& offering_id) { avoided_.erase(offering_id); }
  void SetUnreachable(std::vector<std::string> regions) { unreachable_ = std::move(regions); }
  std::vector<std::string> SoldOut(absl::Time now);

  // Takes what a real node of the offering has, in the catalog's terms. The least that is seen holds. Returns whether
  // the catalog will change.
  bool Learn(const Offering& offering, const std::string& resource, Quantity allocatable);
  void ForgetLessons();

 private:
  struct Avoided {
    absl::Time until = absl::InfinitePast();
    int repeats = 0;
  };

  Inventory Joined() const;
  void ApplyLessons(Inventory& inventory) const;

  std::map<std::string, Listing> listings_;
  bool outdated_ = false;
  bool finite_ = false;
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Quota> quotas_;
  std::map<std::string, Avoided> avoided_;
  std::vector<std::string> unreachable_;
  // By node class and instance type.
  std::map<std::pair<std::string, std::string>, Resources> seen_;
  // By node class, resource and capacity. What hides memory on one type will do so on the next of its size, so a
  // shortfall holds for those until they are seen.
  std::map<std::tuple<std::string, std::string, Quantity>, Quantity> presumed_;
};

}  // namespace stowage::provision
