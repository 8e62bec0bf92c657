// Runs a Provisioner in real time against any CloudProvider, with calls in parallel. Link stowage::driver.
//
//   auto driver = *Driver::Create(provider, cluster);
//   std::thread loop([&] { driver->Run(); });
//   driver->Wake();  // whenever the cluster changes
//   driver->Stop();
//   loop.join();
#pragma once

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cloud_provider.h"
#include "stowage/provisioner.h"

namespace stowage {

// The driver's way to the cluster and to where claims are stored. Called only on the thread of Driver::Run.
// Methods added later will have defaults.
class ClusterAccess {
 public:
  virtual ~ClusterAccess() = default;

  // After an error, the driver does nothing and reads again a second later.
  virtual absl::StatusOr<Snapshot> Read() = 0;
  // Carries out all but `calls`, or queues them in order. What fails is asked for again.
  virtual void Apply(const Actions& actions) = 0;
  // What the driver calls to read. A class that keeps its snapshot can override this to save the copy. The driver sets
  // its `uptime`, and lets go of it before it reads again.
  virtual absl::StatusOr<std::shared_ptr<Snapshot>> ReadShared() {
    absl::StatusOr<Snapshot> snapshot = Read();
    if (!snapshot.ok()) return snapshot.status();
    return std::make_shared<Snapshot>(*std::move(snapshot));
  }
};

struct DriverOptions {
  ProvisionerOptions provisioner;
  int parallel_calls = 16;  // launches and terminations at once; listings never wait behind them
  absl::Duration call_timeout = absl::Minutes(3);
};

// Not for deriving from: methods may be added.
class Driver {
 public:
  // The provider and the cluster outlive the driver. InvalidArgument names an option that is out of range.
  static absl::StatusOr<std::unique_ptr<Driver>> Create(CloudProvider& provider, ClusterAccess& cluster,
                                                        DriverOptions options = {});
  // Not while Run is under way.
  virtual ~Driver() = default;

  // Blocks until Stop, and until the calls that Stop cancelled have returned. Call it once.
  virtual void Run() = 0;
  // These two return at once, and may be called from any thread. Stop cancels any solve too. Stopping at
  // any point is safe: the next driver takes over from the claims.
  virtual void Wake() = 0;
  virtual void Stop() = 0;
};

}  // namespace stowage
