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

CallAnswer Ask(stowage_callback callback, void* user, std::string_view request, const CallContext& context);

}  // namespace stowage::c
