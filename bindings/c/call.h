// One question to a callback, and its answer.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "stowage/c.h"
#include "stowage/cloud_provider.h"

namespace stowage::c {

struct CallAnswer {
  absl::Status status;
  std::string reply;
};

// Follows a call whose reply comes in pieces. Its methods are called from the callback's threads.
class CallFollower {
 public:
  virtual ~CallFollower() = default;

  virtual void Answered(const CallAnswer& answer) = 0;
  // False if no more is wanted.
  virtual bool Take(std::string_view bytes) = 0;
  // Whether the callback must give up. If so, it is being told.
  virtual bool GivesUp(bool out_of_time) = 0;
};

CallAnswer Ask(stowage_callback callback, void* user, std::string_view request, const CallContext& context,
               CallFollower* follower = nullptr);

}  // namespace stowage::c
