#include "bindings/c/file_link.h"

namespace stowage::c {

std::optional<absl::StatusOr<JoinTicket>> ControllerServices::Issue(const BootstrapOptions& join,
                                                                    const LaunchRequest& request) {
  const std::shared_lock lock(mutex_);
  if (closed_) return std::nullopt;
  return tickets_(join, request);
}

void ControllerServices::Say(const std::string& message) {
  const std::shared_lock lock(mutex_);
  if (!closed_) log_(LogLevel::kInfo, message);
}

void ControllerServices::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void FileLink::Follow(const config::ReloadingProvider* file) {
  const std::lock_guard lock(mutex_);
  file_ = file;
}

absl::StatusOr<JoinTicket> FileLink::Issue(const BootstrapOptions& join, const LaunchRequest& request) {
  if (!request.ticket.token.empty()) return request.ticket;
  for (const std::shared_ptr<ControllerServices>& lender : Lenders()) {
    if (std::optional<absl::StatusOr<JoinTicket>> ticket = lender->Issue(join, request)) return *std::move(ticket);
  }
  return request.ticket;
}

void FileLink::Say(const std::string& message) {
  for (const std::shared_ptr<ControllerServices>& lender : Lenders()) lender->Say(message);
}

void FileLink::Lend(const std::shared_ptr<ControllerServices>& services) {
  const std::lock_guard lock(mutex_);
  std::erase_if(lenders_, [](const std::weak_ptr<ControllerServices>& lender) { return lender.expired(); });
  lenders_.push_back(services);
}

absl::Status FileLink::status() const {
  const std::lock_guard lock(mutex_);
  return file_ != nullptr ? file_->status() : absl::OkStatus();
}

int64_t FileLink::generation() const {
  const std::lock_guard lock(mutex_);
  return file_ != nullptr ? file_->generation() : 0;
}

std::vector<std::shared_ptr<ControllerServices>> FileLink::Lenders() const {
  std::vector<std::shared_ptr<ControllerServices>> lenders;
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<ControllerServices>& each : lenders_) {
    if (std::shared_ptr<ControllerServices> lender = each.lock()) lenders.push_back(std::move(lender));
  }
  return lenders;
}

}  // namespace stowage::c
