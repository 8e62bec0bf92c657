// Machines that are namespaces on one computer, each with containerd and a real kubelet. It is a client of the host
// in tools/cluster/real, and writes the boot data that a cloud's provider would. Private to the project; link
// stowage::local.
#pragma once

#include <memory>
#include <string>

#include "stowage/bootstrap_options.h"
#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"

namespace stowage::local {

struct Options {
  std::string cluster;
  std::string url;  // of the host
  BootstrapOptions bootstrap;
  HttpOptions http;
};

// Makes no request.
std::unique_ptr<CloudProvider> MakeProvider(Options options);

}  // namespace stowage::local
