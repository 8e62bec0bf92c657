// Lets a command end in good order when it is told to stop.
#pragma once

#include <csignal>
#include <initializer_list>
#include <map>

namespace stowage::cli {

// Catches each of the signals once while it lives. A second ends the process as usual. Only one may live at a time.
class SignalCatcher {
 public:
  // A script starts its background jobs with SIGINT ignored. It may still mean to stop one by sending that.
  enum class IfIgnored { kLeave, kCatch };

  SignalCatcher(std::initializer_list<int> signals, IfIgnored if_ignored);
  SignalCatcher(const SignalCatcher&) = delete;
  SignalCatcher& operator=(const SignalCatcher&) = delete;
  ~SignalCatcher();

  static bool caught();

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace stowage::cli
