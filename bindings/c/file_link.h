// What a providers file and the controllers that have adopted it do for each other. Either may end first.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "kube/controller/options.h"
#include "providers/config/reloading.h"

namespace stowage::c {

// What a controller lends. Safe to use from many threads.
class ControllerServices {
 public:
  ControllerServices(config::TicketOffice tickets, controller::Log log)
      : tickets_(std::move(tickets)), log_(std::move(log)) {}

  // Nothing once it is closed.
  std::optional<absl::StatusOr<JoinTicket>> Issue(const BootstrapOptions& join, const LaunchRequest& request);
  void Say(const std::string& message);
  // Waits for the uses under way, and allows no more.
  void Close();

 private:
  const config::TicketOffice tickets_;
  const controller::Log log_;
  std::shared_mutex mutex_;
  bool closed_ = false;
};

// Safe to use from many threads.
class FileLink {
 public:
  // For the provider. `file` is null once it is about to end.
  void Follow(const config::ReloadingProvider* file);
  // A launch keeps its own ticket if that has a token, or if no controller is running.
  absl::StatusOr<JoinTicket> Issue(const BootstrapOptions& join, const LaunchRequest& request);
  void Say(const std::string& message);

  // For a controller.
  void Lend(const std::shared_ptr<ControllerServices>& services);
  absl::Status status() const;
  int64_t generation() const;

 private:
  std::vector<std::shared_ptr<ControllerServices>> Lenders() const;

  mutable std::mutex mutex_;
  const config::ReloadingProvider* file_ = nullptr;
  std::vector<std::weak_ptr<ControllerServices>> lenders_;
};

}  // namespace stowage::c
