#include "support/http/transport.h"

namespace stowage::http {

std::unique_ptr<Carrier> OpenCurl() { return nullptr; }

}  // namespace stowage::http
