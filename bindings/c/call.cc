#include "bindings/c/call.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "support/text/encoding.h"

struct stowage_call {
  const stowage::CallContext* context;
  stowage::c::CallFollower* follower;
  stowage::c::CallAnswer answer;
  bool answered = false;
};

namespace stowage::c {

CallAnswer Ask(stowage_callback callback, void* user, std::string_view request, const CallContext& context,
               CallFollower* follower) {
  stowage_call call{&context, follower};
  callback(user, reinterpret_cast<const uint8_t*>(request.data()), request.size(), &call);
  if (!call.answered) return {absl::InternalError("the callback gave no answer")};
  return std::move(call.answer);
}

}  // namespace stowage::c

void stowage_call_answer(stowage_call* call, stowage_code code, const char* message, const void* reply, size_t size) {
  if (call == nullptr) return;
  call->answered = false;
  if (reply == nullptr && size > 0) return;
  const bool known = code >= 0 && code <= static_cast<int>(absl::StatusCode::kUnauthenticated);
  try {
    call->answer = {absl::Status(known ? static_cast<absl::StatusCode>(code) : absl::StatusCode::kUnknown,
                                 stowage::text::Mended(message != nullptr ? message : "")),
                    std::string(std::string_view(static_cast<const char*>(reply), size))};
    if (call->follower != nullptr) call->follower->Answered(call->answer);
    call->answered = true;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // With no memory to keep the answer in, the call has none.
  }
}

int64_t stowage_call_time_left(const stowage_call* call) {
  if (call == nullptr) return 0;
  // An infinite duration converts to the largest number.
  const int64_t left = absl::ToInt64Milliseconds(call->context->deadline - absl::Now());
  const bool over = left <= 0 || call->context->cancellation.cancelled();
  return (call->follower != nullptr ? call->follower->GivesUp(over) : over) ? 0 : left;
}

int stowage_call_write(stowage_call* call, const void* data, size_t size) {
  if (call == nullptr || call->follower == nullptr || (data == nullptr && size > 0)) return 0;
  return call->follower->Take({static_cast<const char*>(data), size}) ? 1 : 0;
}
