// A whole autoscaler. It takes the flags of `stowage run`, and its own settings from the environment.
#include <cstdlib>

#include "stowage/controller.h"
#include "vm_provider.h"

int main(int argc, char** argv) {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
    return std::string(value == nullptr ? "" : value);
  };
  // With no token here, the controller mints one for each machine.
  const stowage::BootstrapOptions join{.kind = stowage::BootstrapKind::kKubeadm,
                                       .server = setting("JOIN_SERVER"),
                                       .ca_cert_hash = setting("JOIN_CA_CERT_HASH")};
  const auto provider = MakeVmProvider({setting("VM_SERVICE_URL"), setting("CLUSTER_NAME"), join});
  return stowage::ControllerMain(argc, argv, *provider, {.join = join});
}
