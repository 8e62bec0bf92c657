#include "kube/controller/reporter.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "fmt/format.h"
#include "kube/controller/names.h"
#include "stowage/internal/clock.h"
#include "support/text/json.h"
#include "support/text/time.h"

namespace stowage::controller {
namespace {

constexpr size_t kMostQueued = 10'000;

// Nothing mends these but a person.
constexpr std::string_view kGraveReasons[] = {
    "BadCatalog",      "ConsolidationFailed", "DrainBlocked",   "EvictionFailed",   "InvalidObject", "LaunchesStopped",
    "MachineNotFound", "SolveFailed",         "TooManyOrphans", "UnclaimedMachine", "Unreadable"};

LogLevel LevelOfEvent(std::string_view reason, bool warning) {
  if (!warning) return LogLevel::kInfo;
  return std::ranges::count(kGraveReasons, reason) > 0 ? LogLevel::kError : LogLevel::kWarning;
}

std::string FirstOf(const std::string& name, std::ptrdiff_t count) {
  return count > 1 ? fmt::format("{} and {} more", name, count - 1) : name;
}

absl::Status PostEvent(kube::Api& api, const Notice& notice) {
  using text::Json;
  const size_t slash = notice.key.find('/');
  const bool namespaced = slash != std::string::npos;
  const std::string name_space = namespaced ? notice.key.substr(0, slash) : "default";
  const std::string name = notice.key.substr(namespaced ? slash + 1 : 0);
  Json about = Json::Object({{"apiVersion", notice.resource.api_version},
                             {"kind", notice.resource.kind},
                             {"name", name},
                             {"uid", notice.uid}});
  if (namespaced) about.Set("namespace", name_space);
  const std::string now = text::UtcSeconds(absl::Now());
  const Json event = Json::Object({{"metadata", Json::Object({{"generateName", "stowage-"}})},
                                   {"involvedObject", about},
                                   {"type", notice.warning ? "Warning" : "Normal"},
                                   {"reason", notice.reason},
                                   {"message", notice.message},
                                   {"source", Json::Object({{"component", "stowage"}})},
                                   {"firstTimestamp", now},
                                   {"lastTimestamp", now},
                                   {"count", 1}});
  return api.Create(kEvents.PathIn(name_space), event.text()).status();
}

}  // namespace

Reporter::Reporter(kube::Api* api, Log log, Metrics& metrics) : api_(api), log_(std::move(log)), metrics_(&metrics) {
  // A counter that first appears at 1 shows no increase, and these are worth an alert the first time.
  for (const char* reason : {"CloudError", "DrainBlocked", "EvictionFailed", "LaunchesStopped", "MachineNotFound",
                             "TerminationsCapped", "TooManyOrphans", "UnclaimedMachine"}) {
    metrics_->Add(kEventCount, {{"reason", reason}}, 0);
  }
  if (api_ != nullptr) poster_ = std::thread([this] { Post(); });
}

Reporter::~Reporter() {
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  wake_.notify_one();
  if (poster_.joinable()) poster_.join();
}

void Reporter::Raise(LogLevel level, const std::string& message) {
  const absl::Time now = internal::SteadyNow();
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(warned_, [&](const auto& entry) { return entry.second + absl::Minutes(1) <= now; });
    if (!warned_.try_emplace(message, now).second) return;
  }
  log_(level, message);
}

void Reporter::Tell(const std::vector<Notice>& notices) {
  for (auto first = notices.begin(); first != notices.end();) {
    const auto next =
        std::find_if(first, notices.end(), [&](const Notice& each) { return each.message != first->message; });
    log_(LevelOfEvent(first->reason, first->warning),
         fmt::format("{} {}: {}", first->reason, FirstOf(first->key, next - first), first->message));
    metrics_->Add(kEventCount, {{"reason", first->reason}});
    first = next;
  }
  Queue(notices);
}

void Reporter::Queue(const std::vector<Notice>& notices) {
  if (api_ == nullptr || notices.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const Notice& notice : notices) {
    if (queue_.size() < kMostQueued) queue_.push_back(notice);
  }
  wake_.notify_one();
}

void Reporter::Tell(const Event& event, const Mirror& mirror) {
  const std::string reason = InCamelCase(event.reason);
  std::vector<Notice> notices;
  if (const auto claim = mirror.claims.find(event.claim); claim != mirror.claims.end()) {
    notices.push_back({kNodeClaims, event.claim, claim->second.object_uid, reason, event.message, event.warning});
  }
  for (const std::string& name : event.pods) {
    if (const auto pod = mirror.pods.find(name); pod != mirror.pods.end()) {
      notices.push_back({kube::kPods, name, pod->second.uid, reason, event.message, event.warning});
    }
  }
  Queue(notices);
  metrics_->Add(kEventCount, {{"reason", reason}});
  const std::string about = event.pods.empty() ? "" : ' ' + FirstOf(event.pods.front(), std::ssize(event.pods));
  const std::string line = reason + about + ": " + event.message;
  event.warning ? Raise(LevelOfEvent(reason, true), line) : Say(line);
}

void Reporter::Post() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return done_ || !queue_.empty(); });
    if (done_) return;
    const Notice notice = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const absl::Status status = PostEvent(*api_, notice);
    metrics_->Add(kWrites, {{"action", "event"}, {"code", absl::StatusCodeToString(status.code())}});
    Trace(fmt::format("cluster: post the Event {} of {}: {}", notice.reason, notice.key, status.ToString()));
    lock.lock();
    if (!absl::IsUnavailable(status)) continue;
    // A refusal is told only once, so it waits for the server to come back.
    queue_.push_back(notice);
    wake_.wait_for(lock, std::chrono::seconds(1), [&] { return done_; });
  }
}

}  // namespace stowage::controller
