#include "core/devices/cel/selector.h"

#include "core/devices/cel/checker.h"
#include "core/devices/cel/device_view.h"
#include "core/devices/cel/evaluator.h"
#include "core/devices/cel/limits.h"
#include "core/devices/cel/parser.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {

struct Selector::Program {
  Node root;
};

absl::StatusOr<Selector> Selector::Compile(std::string_view expression) {
  if (expression.size() > kMaxLength) return Invalid("the selector is longer than 10 KiB");
  auto program = std::make_shared<Program>();
  if (absl::Status status = Parse(expression, program->root); !status.ok()) return status;
  if (absl::Status status = Check(program->root); !status.ok()) return status;
  return Selector(std::move(program));
}

absl::StatusOr<bool> Selector::Matches(std::string_view driver, const Device& device) const {
  const DeviceView view(driver, device);
  if (absl::Status status = view.Validate(); !status.ok()) return status;
  const Value result = Evaluate(program_->root, view);
  if (result.kind == Kind::kOverLimit) return absl::ResourceExhaustedError(result.text);
  if (result.Failed()) return Invalid(result.text);
  if (result.kind != Kind::kBool) return Invalid("the result is of type " + NameOf(result.kind) + ", not bool");
  return result.number != 0;
}

}  // namespace stowage::cel
