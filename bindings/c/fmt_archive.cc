// Debian has no archive of fmt, so the static library carries what it needs of it. Compiled without inlining, this file
// defines all that fmt's own library would, under the same names.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace stowage::c {

std::string ReachAllOfFmt(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

}  // namespace stowage::c
