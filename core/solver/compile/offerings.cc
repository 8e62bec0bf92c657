// Makes an option of each offering that a pool can launch, with its price, its room and the quotas that it draws on.
#include <numeric>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/problem/catalog_index.h"
#include "core/problem/running_use.h"
#include "core/solver/compile/offer_sheet.h"

namespace stowage::core::solver {
namespace {

class OfferingCompiler {
 public:
  OfferingCompiler(Draft& draft, const RunningUse& use)
      : draft_(draft), cluster_(draft.cluster), model_(draft.model), use_(use) {}

  void Run() {
    for (int q = 0; q < std::ssize(cluster_.quotas()); ++q)
      AddQuota({.index = q}, cluster_.quotas()[q]->amount - use_.OfQuota(q));
    for (int pool = 0; pool < std::ssize(cluster_.pools()); ++pool) ListPool(pool);
    if (draft_.without.capped_spot_type >= 0) AddQuota({.index = -1}, Quantity::Units(draft_.without.capped_at));
    const std::vector<bool> binds = BindingQuotas();
    size_t offers = 0;
    for (const Source& source : sources_) offers += source.sheet->offers.size();
    model_.options.reserve(model_.options.size() + offers);
    model_.room.AddRows(offers);
    draft_.by_price.reserve(offers);
    for (const Source& source : sources_) {
      if (!draft_.Stopped()) AddOptions(source, binds);
    }
    model_.room.KeepRows(model_.options.size());
  }

 private:
  struct Source {
    int pool;
    int own_labels;
    std::shared_ptr<const OfferSheet> sheet;
    std::vector<int> quotas;  // the model's, by the sheet's
  };

  int AddQuota(QuotaOrigin origin, Quantity left) {
    model_.quotas.push_back(std::max(left, Quantity()).millis());
    model_.quota_origins.push_back(origin);
    return static_cast<int>(model_.quotas.size()) - 1;
  }

  int StockQuota(int offering) {
    const auto [at, added] = stock_quotas_.try_emplace(offering);
    if (added) at->second = AddQuota({.offering = offering}, Quantity::Units(*cluster_.offering(offering).available));
    return at->second;
  }

  void ListPool(int index) {
    const NodePool& pool = cluster_.pools()[index];
    const RunningUse::OfPool used = use_.Of(pool);
    std::vector<int> quotas(cluster_.quotas().size());
    std::iota(quotas.begin(), quotas.end(), 0);
    int limits = 0;
    if (pool.replicas) {
      model_.static_shortfalls.emplace_back(index, *pool.replicas - used.staying);
      quotas.push_back(AddQuota({.pool = index, .index = limits++}, Quantity::Units(*pool.replicas - used.staying)));
    }
    bool within_limits = true;
    for (const auto& [name, amount] : pool.limits) {
      within_limits = within_limits && used.capacity.Get(name) <= amount;
      quotas.push_back(AddQuota({.pool = index, .index = limits++}, amount - used.capacity.Get(name)));
    }
    for (Labels& own : cluster_.OwnLabelChoices(pool)) {
      if (draft_.Stopped()) return;
      Source source = {index, static_cast<int>(model_.own_labels.size()),
                       OfferSheetFor(draft_, pool, own, within_limits), quotas};
      for (const int offering : source.sheet->stocked) source.quotas.push_back(StockQuota(offering));
      model_.own_labels.push_back(std::move(own));
      sources_.push_back(std::move(source));
    }
  }

  // By quota. One that even the greediest plan cannot use up would only stand in the way of pruning.
  std::vector<bool> BindingQuotas() const {
    int64_t most_nodes = model_.pods + draft_.around.most_nodes_elsewhere;
    for (const NodePool& pool : cluster_.pools()) most_nodes += pool.replicas.value_or(0);
    std::vector<bool> binds(model_.quotas.size());
    for (const Source& source : sources_) {
      for (size_t q = 0; q < source.quotas.size(); ++q) {
        if (internal::Wide{source.sheet->most_drawn[q]} * most_nodes > model_.quotas[source.quotas[q]])
          binds[source.quotas[q]] = true;
      }
      for (const LabelSet& label_set : source.sheet->label_sets) {
        for (const LoadDraw& draw : label_set.load_draws) binds[source.quotas[draw.quota]] = true;
      }
    }
    return binds;
  }

  void AddLabelSets(const Source& source) {
    const Labels& own = model_.own_labels[source.own_labels];
    for (const LabelSet& listed : source.sheet->label_sets) {
      LabelSet& label_set = draft_.label_sets.emplace_back(listed);
      label_set.labels.insert(own.begin(), own.end());
      label_set.taints = &cluster_.pools()[source.pool].taints;
      label_set.pool = source.pool;
      label_set.own_labels = source.own_labels;
      for (LoadDraw& draw : label_set.load_draws) {
        draw.quota = source.quotas[draw.quota];
        if (draw.dim != kPodsDim) draw.per_unit *= draft_.dimensions[draw.dim].unit;
      }
    }
  }

  bool IsCapped(int offering) const {
    return draft_.without.capped_spot_type >= 0 &&
           CatalogIndex::Of(cluster_.catalog()).TypeOf(offering) == draft_.without.capped_spot_type &&
           cluster_.offering(offering).capacity_type == kSpot;
  }

  void AddOptions(const Source& source, const std::vector<bool>& binds) {
    const OfferSheet& sheet = *source.sheet;
    const size_t first_label_set = draft_.label_sets.size();
    const int first_option = model_.options.next_id().index();
    AddLabelSets(source);
    int last_body = -1;
    for (const OfferSheet::Offer& offer : sheet.offers) {
      const OfferSheet::Body& body = sheet.bodies[offer.body];
      const OptionId id = model_.options.next_id();
      NodeOption& option = model_.options.emplace_back();
      option.offering = offer.offering;
      option.commitment = offer.commitment;
      option.price = offer.price;
      option.list_price = offer.list_price;
      option.cores = body.cores;
      for (const NodeDraw& draw : body.draws) {
        const int quota = source.quotas[draw.quota];
        if (binds[quota] && draw.amount != 0) option.draws.push_back({quota, draw.amount});
      }
      if (IsCapped(offer.offering)) option.draws.push_back({static_cast<int>(model_.quotas.size()) - 1, 1000});
      if (std::exchange(last_body, offer.body) == offer.body) {
        std::copy_n(model_.room[id] - model_.dims, model_.dims, model_.room[id]);
      } else {
        Measure(draft_.dimensions, body.spare, model_.room[id]);
      }
      draft_.label_sets[first_label_set + offer.label_set].options.push_back(id);
    }
    for (const int offer : sheet.by_price) draft_.by_price.emplace_back(first_option + offer);
  }

  Draft& draft_;
  const Cluster& cluster_;
  Model& model_;
  const RunningUse& use_;
  std::vector<Source> sources_;
  absl::flat_hash_map<int, int> stock_quotas_;  // by offering
};

}  // namespace

void CompileOfferings(Draft& draft) {
  std::optional<RunningUse> own;
  const RunningUse* of_whole = draft.around.running_use;
  OfferingCompiler(draft, of_whole != nullptr ? *of_whole : own.emplace(draft.cluster)).Run();
}

}  // namespace stowage::core::solver
