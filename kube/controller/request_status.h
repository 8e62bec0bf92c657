// The provisioner's answers, as the conditions of ProvisioningRequests.
#pragma once

#include "kube/controller/mirror.h"
#include "kube/controller/status_writer.h"
#include "stowage/provisioner.h"

namespace stowage::controller {

// Only those that differ from what is stored.
StatusWriter::Statuses RequestStatuses(const Mirror& mirror, const Actions& actions, absl::Time now);

}  // namespace stowage::controller
