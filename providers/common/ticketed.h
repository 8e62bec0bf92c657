// A provider whose every launch brings a JoinTicket. Header only.
#pragma once

#include <functional>
#include <memory>

#include "providers/common/forwarding.h"
#include "stowage/bootstrap_options.h"

namespace stowage::providers {

// Gives a launch what the cluster has to hand to its machine. Called from any thread.
using TicketOffice = std::function<absl::StatusOr<JoinTicket>(const BootstrapOptions& join, const LaunchRequest&)>;

class Ticketed final : public Forwarding {
 public:
  Ticketed(std::shared_ptr<CloudProvider> inner, BootstrapOptions join, TicketOffice tickets)
      : inner_(std::move(inner)), join_(std::move(join)), tickets_(std::move(tickets)) {}

  LaunchResult Launch(const LaunchRequest& request) override {
    absl::StatusOr<JoinTicket> ticket = tickets_(join_, request);
    if (!ticket.ok()) return {ticket.status()};
    LaunchRequest ticketed = request;
    ticketed.ticket = *std::move(ticket);
    return inner_->Launch(ticketed);
  }

 private:
  std::shared_ptr<CloudProvider> Inner() const override { return inner_; }

  const std::shared_ptr<CloudProvider> inner_;
  const BootstrapOptions join_;
  const TicketOffice tickets_;
};

}  // namespace stowage::providers
