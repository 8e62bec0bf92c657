// Apart from output.cc, which stowage::report holds without the flags.
#include <algorithm>
#include <utility>

#include "cli/output.h"

namespace stowage::cli {

Flag OutputFlag(Format& target, const std::vector<Format>& others) {
  std::vector<std::pair<std::string, Format>> choices = {
      {"table", Format::kTable}, {"wide", Format::kWide}, {"json", Format::kJson}, {"yaml", Format::kYaml}};
  if (std::ranges::count(others, Format::kCsv) > 0) choices.emplace_back("csv", Format::kCsv);
  if (std::ranges::count(others, Format::kHtml) > 0) choices.emplace_back("html", Format::kHtml);
  return ChoiceFlag("-o,--output", "The form of the result (default: table)", choices, target);
}

}  // namespace stowage::cli
