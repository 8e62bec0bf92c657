// All that a pool can launch with one choice of its own labels, before the pods' sizes and what is left of each quota
// are known. It is most of the work of compiling a small problem, and the same for many problems and for pools that
// differ only in their names, labels and taints. So it is kept with the catalog.
#pragma once

#include <memory>
#include <vector>

#include "core/solver/compile/draft.h"

namespace stowage::core::solver {

struct OfferSheet {
  // The empty node, which offerings of one type mostly share.
  struct Body {
    Spare spare;
    int64_t cores = 0;
    NodeDraws draws;

    bool operator==(const Body&) const = default;
  };
  struct Offer {
    int offering;
    int commitment;
    int label_set;
    int body;
    int64_t price;
    int64_t list_price;
  };

  // With no pool, taints or options, and only those own labels that shape a node. Their load draws on pages are for
  // each thousandth.
  std::vector<LabelSet> label_sets;
  std::vector<Body> bodies;
  std::vector<Offer> offers;
  std::vector<int> by_price;  // the offers, cheapest first

  // The sheet's quotas are the cluster's, then the pool's LimitsOf, then the stock of these offerings.
  std::vector<int> stocked;
  std::vector<int64_t> most_drawn;  // by quota, by any one node
};

// The resources that a pool limits, and to how much. A static pool's replicas come first.
std::vector<Resources::Entry> LimitsOf(const NodePool& pool);

std::shared_ptr<const OfferSheet> OfferSheetFor(const Draft& draft, const NodePool& pool, const Labels& own_labels,
                                                bool within_limits);

}  // namespace stowage::core::solver
