// A device selector, which is tried on a device with every kind of attribute and on one with none.
#include "core/devices/cel/selector.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz::selectors {

int Run(std::string_view input) {
  using Kind = DeviceAttribute::Kind;
  const absl::StatusOr<cel::Selector> selector = cel::Selector::Compile(input);
  if (absl::IsUnimplemented(selector.status())) {
    ExpectPrintable(std::string(selector.status().message()));
    return 0;
  }
  if (!Accepted(selector.status())) return 0;

  // This one may be over a limit that the first just meets.
  const absl::StatusOr<cel::Selector> negated = cel::Selector::Compile("!(" + std::string(input) + "\n)");
  Device full;
  full.attributes = {{"model", {"Tesla T4"}},
                     {"index", {"3", Kind::kInt}},
                     {"shared", {"true", Kind::kBool}},
                     {"firmware", {"1.2.3-rc.1", Kind::kVersion}},
                     {"bus.io/root", {"pci0"}}};
  full.capacity = {{"memory", {Quantity::Mebibytes(16384)}}};
  for (const Device& device : {full, Device()}) {
    const absl::StatusOr<bool> matches = selector->Matches("gpu.io", device);
    if (absl::IsResourceExhausted(matches.status())) continue;
    const bool judged = Accepted(matches.status());
    if (!negated.ok()) continue;
    const absl::StatusOr<bool> opposite = negated->Matches("gpu.io", device);
    if (absl::IsResourceExhausted(opposite.status())) continue;
    Expect(opposite.ok() == judged && (!judged || *opposite != *matches), "negation flips a verdict", input);
  }
  return 1;
}

}  // namespace stowage::fuzz::selectors
