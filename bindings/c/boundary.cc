#include "bindings/c/boundary.h"

#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <system_error>
#include <tuple>

#include "support/text/encoding.h"

namespace stowage::c {
namespace {

// LAPACK's Fortran run time refers to these weakly, so a static link would leave some out and then call address zero.
// They are named here because every program that uses the library links this file.
[[gnu::used]] constexpr std::tuple kThreadFunctions = {
    &pthread_cond_broadcast, &pthread_cond_destroy,  &pthread_cond_init,  &pthread_cond_wait,
    &pthread_create,         &pthread_getspecific,   &pthread_join,       &pthread_key_create,
    &pthread_key_delete,     &pthread_mutex_destroy, &pthread_mutex_init, &pthread_mutex_lock,
    &pthread_mutex_trylock,  &pthread_mutex_unlock,  &pthread_self,       &pthread_setspecific};

// Allocates only through malloc, so that it works while an exception is handled.
stowage_code HandOver(stowage_code code, std::string_view text, stowage_bytes* out) {
  if (out == nullptr) return code;
  auto* data = static_cast<uint8_t*>(std::malloc(text.size() + 1));
  if (data == nullptr) return code == STOWAGE_OK ? STOWAGE_RESOURCE_EXHAUSTED : code;
  std::memcpy(data, text.data(), text.size());
  data[text.size()] = 0;
  *out = {data, text.size()};
  return code;
}

}  // namespace

stowage_code Report(stowage_bytes* out, absl::FunctionRef<absl::Status()> work) noexcept {
  if (out != nullptr) *out = {};
  try {
    const absl::Status status = work();
    if (status.ok()) return STOWAGE_OK;
    return HandOver(status.raw_code(), text::Mended({status.message().data(), status.message().size()}), out);
  } catch (const std::bad_alloc&) {
    return HandOver(STOWAGE_RESOURCE_EXHAUSTED, "out of memory", out);
  } catch (const std::system_error& error) {
    const bool no_thread = error.code() == std::errc::resource_unavailable_try_again;
    return no_thread ? HandOver(STOWAGE_RESOURCE_EXHAUSTED, "cannot start a thread", out)
                     : HandOver(STOWAGE_INTERNAL, error.what(), out);
  } catch (const std::exception& error) {
    return HandOver(STOWAGE_INTERNAL, error.what(), out);
  } catch (...) {
    return HandOver(STOWAGE_INTERNAL, "an unknown exception", out);
  }
}

stowage_code Answer(stowage_bytes* out, absl::FunctionRef<Reply()> work) noexcept {
  std::string bytes;
  const stowage_code code = Report(out, [&] {
    Reply reply = work();
    if (reply.ok()) bytes = std::move(*reply);
    return reply.status();
  });
  return code == STOWAGE_OK ? HandOver(code, bytes, out) : code;
}

absl::Status NullArgument(std::string_view name) { return absl::InvalidArgumentError(std::string(name) + " is NULL"); }

absl::Status CheckPath(std::string_view field, std::string_view path) {
  if (path.find('\0') == std::string_view::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(std::string(field) + ": holds a zero byte");
}

}  // namespace stowage::c

const char* stowage_version() { return STOWAGE_C_VERSION; }

void stowage_bytes_free(stowage_bytes* bytes) {
  if (bytes == nullptr) return;
  std::free(bytes->data);
  *bytes = {};
}
