#pragma once

#include <optional>

#include "stowage/http_client.h"

namespace stowage::http {

// The wait that a reply asks for, in seconds or as a date.
std::optional<absl::Duration> RetryAfter(const Response& response);

}  // namespace stowage::http
