#include "kube/client/watch.h"

#include <map>
#include <optional>
#include <thread>
#include <unordered_map>
#include <utility>

#include "kube/client/list.h"
#include "stowage/http_client.h"
#include "support/text/strings.h"

namespace stowage::kube {
namespace {

// The server accepts a watch before it says that the version is too old, and before it sends what was missed.
constexpr absl::Duration kSettlingTime = absl::Milliseconds(200);
constexpr size_t kLargestEvent = size_t{64} << 20;
// A server that is starting may not know its custom kinds yet, and objects must not vanish for that.
constexpr int kAbsencesToBelieve = 6;

class ThreadedWatch final : public Watch {
 public:
  ThreadedWatch(Api& api, const Resource& resource, WatchOptions options)
      : resource_(resource),
        options_(std::move(options)),
        channel_(api.link()),
        status_(Named(absl::UnavailableError("not listed yet"))),
        thread_([this] { Run(); }) {}

  ~ThreadedWatch() override {
    ending_ = true;
    channel_.Close();
    thread_.join();
  }

  absl::Status status() const override {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  std::vector<Change> TakeChanges() override {
    const std::lock_guard lock(mutex_);
    std::vector<Change> changes;
    changes.reserve(untaken_.size());
    for (auto& [key, json] : untaken_) changes.push_back({key, std::move(json)});
    untaken_.clear();
    return changes;
  }

 private:
  absl::Status Named(const absl::Status& fault) const {
    return {fault.code(), std::string(resource_.plural) + ": " + std::string(fault.message())};
  }

  void Run() {
    while (!channel_.closed()) {
      const absl::Status outcome = version_.empty() ? Relist() : Follow();
      if (outcome.ok()) continue;
      Publish(outcome);
      channel_.Pause(channel_.Backoff(++failures_));
    }
    Publish(absl::CancelledError("cancelled"));
  }

  absl::Status Relist() {
    absl::StatusOr<Listing> listing = List(channel_, resource_);
    absences_ = absl::IsNotFound(listing.status()) ? absences_ + 1 : 0;
    const bool absent = options_.optional && absences_ >= (versions_.empty() ? 1 : kAbsencesToBelieve);
    if (absent) listing = Listing();
    if (!listing.ok()) return listing.status();

    std::unordered_map<std::string, std::string> before = std::exchange(versions_, {});
    for (ListedObject& object : listing->objects) {
      const auto known = before.extract(object.key);
      if (!known || known.mapped() != object.version) news_.push_back({object.key, std::move(object.json)});
      versions_[std::move(object.key)] = std::move(object.version);
    }
    for (const auto& gone : before) news_.push_back({gone.first});
    version_ = listing->version;
    freshly_listed_ = true;
    Publish(absl::OkStatus());
    if (absent) channel_.Pause(options_.span / 3);
    return absl::OkStatus();
  }

  // OK if the server ended the watch in good order.
  absl::Status Follow() {
    const int64_t seconds = std::max<int64_t>(absl::ToInt64Seconds(options_.span), 1);
    const std::string query = http::FormEncode({{"watch", "true"},
                                                {"allowWatchBookmarks", "true"},
                                                {"resourceVersion", version_},
                                                {"timeoutSeconds", std::to_string(seconds)}});
    std::string unread;
    absl::Status fault;
    absl::Duration opened = absl::InfiniteDuration();
    bool settled = false;
    const auto take = [&](std::string_view bytes) {
      fault = ReadEvents(bytes, unread);
      if (!fault.ok()) return false;
      opened = std::min(opened, Uptime());
      settled = Uptime() - opened >= kSettlingTime;
      Publish(settled ? std::optional(absl::OkStatus()) : std::nullopt);
      return true;
    };
    const absl::StatusOr<std::string> reply = channel_.Send({.path = resource_.Path() + "?" + query,
                                                             .attempts = 1,
                                                             .timeout = absl::Seconds(seconds) * 4 / 3,
                                                             .stream = take});
    absl::Status outcome = fault.ok() ? reply.status() : fault;
    // A 410 after an outage shows that the server is back. One for a list's own version would only come again.
    if (settled) freshly_listed_ = false;
    if (settled || (absl::IsOutOfRange(outcome) && !freshly_listed_)) failures_ = 0;
    const bool cannot_resume = absl::IsOutOfRange(outcome) || absl::IsNotFound(outcome) ||
                               absl::IsInvalidArgument(outcome) || (!fault.ok() && !absl::IsResourceExhausted(fault));
    if (cannot_resume) version_.clear();
    return outcome.ok() && !settled ? absl::UnavailableError("the server ended the watch at once") : outcome;
  }

  // Each event is a line. `unread` keeps the start of one that is not whole yet.
  absl::Status ReadEvents(std::string_view bytes, std::string& unread) {
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      unread.append(bytes.substr(0, end));
      bytes.remove_prefix(end + 1);
      absl::Status told;
      const absl::Status parsed =
          document::Parse("event", std::exchange(unread, {}), [&](document::Value event) { told = ReadEvent(event); });
      if (!parsed.ok()) return absl::UnavailableError(parsed.message());
      if (!told.ok()) return told;
    }
    unread.append(bytes);
    return unread.size() > kLargestEvent ? absl::UnavailableError("an event has no end") : absl::OkStatus();
  }

  absl::Status ReadEvent(document::Value event) {
    const std::string_view type = event["type"].Required().Text();
    const document::Value object = event["object"];
    if (type == "ERROR") return ErrorOf(object, object["code"].Int(500));
    if (!text::IsOneOf(type, {"ADDED", "MODIFIED", "DELETED", "BOOKMARK"}))
      event["type"].FailExpecting("a kind of event");
    version_ = object["metadata"]["resourceVersion"].Required().String();
    if (type == "BOOKMARK") return absl::OkStatus();
    ListedObject listed = ReadListed(object, resource_);
    if (event.failed()) return absl::OkStatus();  // the parser reports it
    if (type == "DELETED") {
      versions_.erase(listed.key);
      listed.json.clear();
    } else {
      versions_[listed.key] = listed.version;
    }
    news_.push_back({std::move(listed.key), std::move(listed.json)});
    return absl::OkStatus();
  }

  // Hands over the news and the status in one step, so that an OK status never goes with half a list.
  void Publish(std::optional<absl::Status> status) {
    if (status && !status->ok()) status = Named(*status);
    bool changed = !news_.empty();
    {
      const std::lock_guard lock(mutex_);
      for (Change& change : news_) untaken_[std::move(change.key)] = std::move(change.json);
      if (status && *status != std::exchange(status_, *status)) changed = true;
    }
    news_.clear();
    if (changed && options_.on_change && !ending_) options_.on_change();
  }

  const Resource resource_;
  const WatchOptions options_;
  Channel channel_;
  std::atomic<bool> ending_ = false;

  // The thread's own.
  std::string version_;                                    // to resume from; empty if a list is due
  std::unordered_map<std::string, std::string> versions_;  // of each object, by key
  std::vector<Change> news_;
  bool freshly_listed_ = false;  // no watch has worked since the last list
  int failures_ = 0;
  int absences_ = 0;

  mutable std::mutex mutex_;  // guards these two
  absl::Status status_;
  std::map<std::string, std::string> untaken_;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Watch> Watch::Start(Api& api, const Resource& resource, WatchOptions options) {
  return std::make_unique<ThreadedWatch>(api, resource, std::move(options));
}

}  // namespace stowage::kube
