#include "cli/base/signal_catcher.h"

#include <atomic>

namespace stowage::cli {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<bool> signalled;

}  // namespace

SignalCatcher::SignalCatcher(std::initializer_list<int> signals, IfIgnored if_ignored) {
  signalled = false;
  struct sigaction once {};
  once.sa_handler = [](int /*signal*/) { signalled = true; };
  once.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : signals) {
    sigaction(signal, nullptr, &previous_[signal]);
    if (if_ignored == IfIgnored::kCatch || previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &once, nullptr);
  }
}

SignalCatcher::~SignalCatcher() {
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
}

bool SignalCatcher::caught() { return signalled; }

}  // namespace stowage::cli
