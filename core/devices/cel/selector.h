// A device selector, in the part of CEL that test/devices/README.md lists. It gives the verdicts of Kubernetes 1.34.
//
//   absl::StatusOr<Selector> l4 = Selector::Compile("device.attributes['gpu.nvidia.com'].productName.endsWith('L4')");
//   absl::StatusOr<bool> matches = l4->Matches("gpu.nvidia.com", device);
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "stowage/devices.h"

namespace stowage::cel {

// Immutable, and cheap to copy.
class Selector {
 public:
  // Unimplemented for CEL outside that part, and InvalidArgument for what is no selector or is over a limit. The
  // message is a phrase that names the cause, such as "the function `reverse` is not supported".
  static absl::StatusOr<Selector> Compile(std::string_view expression);

  // InvalidArgument where Kubernetes' evaluation fails too, as on an attribute that the device lacks, and
  // ResourceExhausted past a limit, as on cost. The message is a phrase, such as "no such key: profile".
  absl::StatusOr<bool> Matches(std::string_view driver, const Device& device) const;

 private:
  struct Program;
  explicit Selector(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const Program> program_;
};

}  // namespace stowage::cel
