// Copies of a user's values that kubectl reads as Stowage does.
#pragma once

#include <string>

#include "support/document/document.h"
#include "support/text/json.h"

namespace stowage::cli::migrate {

// Labels, tags and the like become text however they were written, and so does a number that would change its digits.
text::Json CopyOf(document::Value value);

// In block style, with no `---`.
std::string YamlOf(const text::Json& object);

}  // namespace stowage::cli::migrate
