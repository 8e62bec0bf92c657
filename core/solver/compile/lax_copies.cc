// A node's fallbacks need only suit the pods that are on it, but a profile's must suit all the pods that it admits.
// So where a pool asks for `min_values`, a type that a choosy pod also selects gets a copy that turns that pod away,
// and has as many alternatives as its laxer pods allow.
#include "core/solver/compile/draft.h"

namespace stowage::core::solver {
namespace {

constexpr size_t kMostSelectors = 16;

void AddCopy(Draft& draft, size_t original, const std::vector<char>& admits) {
  LabelSet copy = draft.label_sets[original];
  for (OptionId& option : copy.options) option = draft.model.CopyOption(option);
  draft.label_sets.push_back(std::move(copy));
  for (size_t s = 0; s < draft.selectors.size(); ++s) {
    SelectorDraft& selector = draft.selectors[s];
    if (admits[s] != 0) selector.admissions.push_back({draft.label_sets.size() - 1, selector.PenaltyAt(original)});
  }
}

void AddForPool(Draft& draft, int pool) {
  std::map<size_t, std::vector<char>> admitted;  // by label set
  for (size_t v = 0; v < draft.label_sets.size(); ++v) {
    if (draft.label_sets[v].existing || draft.label_sets[v].pool != pool || !draft.label_sets[v].takes_pods) continue;
    for (const SelectorDraft& selector : draft.selectors)
      admitted[v].push_back(static_cast<char>(selector.PenaltyAt(v) >= 0));
  }
  // For each selector, those that are admitted wherever it is; the smallest such sets are of the laxest selectors.
  std::set<std::pair<int64_t, std::vector<char>>> companies;
  for (size_t s = 0; s < draft.selectors.size(); ++s) {
    std::vector<char> company(draft.selectors.size(), 1);
    for (const auto& [label_set, admits] : admitted) {
      for (size_t other = 0; other < company.size() && admits[s] != 0; ++other) company[other] &= admits[other];
    }
    companies.emplace(std::count(company.begin(), company.end(), 1), std::move(company));
  }
  while (companies.size() > kMostSelectors) companies.erase(std::prev(companies.end()));
  for (const auto& [size, company] : companies) {
    for (const auto& [label_set, admits] : admitted) {
      if (admits != company && std::equal(company.begin(), company.end(), admits.begin(), std::less_equal<>()))
        AddCopy(draft, label_set, company);
    }
  }
}

}  // namespace

void AddLaxCopies(Draft& draft) {
  const OptionId first_copy = draft.model.options.next_id();
  for (size_t p = 0; p < draft.cluster.pools().size(); ++p) {
    if (HasMinValues(draft.cluster.pools()[p])) AddForPool(draft, static_cast<int>(p));
  }
  for (OptionId copy = first_copy; copy < draft.model.options.next_id(); ++copy) draft.by_price.push_back(copy);
}

}  // namespace stowage::core::solver
