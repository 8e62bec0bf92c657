// A provider for a small service of virtual machines, which speaks JSON:
//
//   GET    /types                           [{name, cores, gibibytes, pricePerHour}]
//   GET    /clusters/NAME/machines          [machine]
//   PUT    /clusters/NAME/machines?key=KEY  makes a machine unless the key has one, and gives it; 409 if sold out
//   GET    /clusters/NAME/machines?key=KEY  gives it; 410 if there is none
//   DELETE /clusters/NAME/machines?key=KEY  ends it, and answers as GET does
//
// A machine is {key, name, type, pool, created}, and runs its `userData` when it boots.
#pragma once

#include <memory>
#include <string>

#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"

struct VmOptions {
  std::string url;
  std::string cluster;
  stowage::BootstrapOptions join;
};

std::unique_ptr<stowage::CloudProvider> MakeVmProvider(VmOptions options);
