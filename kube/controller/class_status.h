// What each node class of our own resolves to, and whether it is ready. Karpenter's are never written to.
#pragma once

#include "kube/controller/inspector.h"
#include "kube/controller/status_writer.h"

namespace stowage::controller {

// A class that has yet to be inspected as it now stands is left out. `now` is the time of day.
StatusWriter::Statuses ClassStatuses(const Mirror& mirror, const Inspector& inspector, absl::Time now);

}  // namespace stowage::controller
