// No two machines' clocks are compared: a rival times how long the Lease has gone unchanged before its own eyes.
#include "kube/client/lease.h"

#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "kube/client/channel.h"
#include "support/text/json.h"

namespace stowage::kube {
namespace {

using text::Json;

constexpr absl::Duration kHandBackTimeout = absl::Seconds(1);  // for each of two requests

struct LeaseRecord {
  std::string metadata;  // as JSON; its resource version makes a write conditional. Empty if there is no Lease
  std::string holder;
  std::string acquired;
  std::string renewed;
  int seconds = 0;
  int transitions = 0;
};

absl::StatusOr<LeaseRecord> FetchLease(Channel& channel, const std::string& key, absl::Duration timeout) {
  absl::StatusOr<std::string> reply = channel.Send({.path = kLeases.Path(key), .attempts = 1, .timeout = timeout});
  LeaseRecord record;
  if (absl::IsNotFound(reply.status())) return record;
  if (!reply.ok()) return reply.status();
  absl::Status status = document::Parse("Lease " + key, *std::move(reply), [&](document::Value root) {
    const document::Value spec = root["spec"];
    root["metadata"]["resourceVersion"].Required();
    record = {root["metadata"].Json(),    spec["holderIdentity"].String(),    spec["acquireTime"].String(),
              spec["renewTime"].String(), spec["leaseDurationSeconds"].Int(), spec["leaseTransitions"].Int()};
  });
  if (!status.ok()) return status;
  return record;
}

absl::Status StoreLease(Channel& channel, const std::string& key, const LeaseRecord& record, absl::Duration timeout) {
  const std::string now = Timestamp(absl::Now());
  const size_t slash = key.find('/');
  const bool is_new = record.metadata.empty();
  const Json lease =
      Json::Object({{"apiVersion", kLeases.api_version},
                    {"kind", kLeases.kind},
                    {"metadata", is_new ? Json::Object({{"name", key.substr(slash + 1)}}) : Json::Raw(record.metadata)},
                    {"spec", Json::Object({{"holderIdentity", record.holder},
                                           {"leaseDurationSeconds", record.seconds},
                                           {"acquireTime", record.acquired.empty() ? now : record.acquired},
                                           {"renewTime", now},
                                           {"leaseTransitions", record.transitions}})}});
  const std::string path = is_new ? kLeases.PathIn(key.substr(0, slash)) : kLeases.Path(key);
  return channel.Send({is_new ? "POST" : "PUT", path, lease.text(), 1, timeout}).status();
}

class ThreadedLease final : public Lease {
 public:
  ThreadedLease(Api& api, LeaseOptions options)
      : options_(std::move(options)), link_(api.link()), channel_(link_), thread_([this] { Run(); }) {}

  ~ThreadedLease() override {
    channel_.Close();
    thread_.join();
    if (may_be_holder_) HandBack();
  }

  bool held() const override { return TimeLeft() > absl::ZeroDuration(); }

 private:
  absl::Duration TimeLeft() const {
    const std::lock_guard lock(mutex_);
    return held_until_ - Uptime();
  }

  void HoldUntil(absl::Duration end) {
    const std::lock_guard lock(mutex_);
    held_until_ = end;
  }

  // No wait outlasts the hold, so that its loss is told on time.
  absl::Duration Bounded(absl::Duration wait) const {
    const absl::Duration left = TimeLeft();
    return left > absl::ZeroDuration() ? std::min(wait, left) : wait;
  }

  void Run() {
    while (!channel_.closed()) {
      const absl::Status status = TryToHold();
      if (channel_.closed()) break;
      TellOfChange();
      if (!status.ok() && options_.on_change) options_.on_change(status);
      const absl::Duration period = options_.duration / 8;
      channel_.Pause(Bounded(absl::IsResourceExhausted(status) ? std::max(period, channel_.Backoff(1)) : period));
      TellOfChange();
    }
  }

  void TellOfChange() {
    const bool now_held = held();
    if (now_held != std::exchange(told_held_, now_held) && options_.on_change) options_.on_change(absl::OkStatus());
  }

  // OK also if a rival has it.
  absl::Status TryToHold() {
    absl::StatusOr<LeaseRecord> record = FetchLease(channel_, options_.key, Bounded(options_.duration / 3));
    if (!record.ok()) return record.status();
    const bool exists = !record->metadata.empty();
    if (record->holder != options_.identity) {
      // Deleting the Lease does not stop its holder, so that changes nothing here.
      if (exists) Observe(*record);
      if (Uptime() < rival_until_) return absl::OkStatus();
      record->holder = options_.identity;
      record->acquired.clear();
      if (exists && record->transitions < INT32_MAX) ++record->transitions;
    }
    record->seconds = static_cast<int>(absl::ToInt64Seconds(absl::Ceil(options_.duration, absl::Seconds(1))));
    may_be_holder_ = true;
    const absl::Duration start = Uptime();  // no rival can have seen this write any earlier
    absl::Status stored = StoreLease(channel_, options_.key, *record, Bounded(options_.duration / 3));
    TellOfChange();  // the hold may have lapsed meanwhile
    if (stored.ok()) HoldUntil(start + options_.duration * 2 / 3);
    return absl::IsAborted(stored) || absl::IsAlreadyExists(stored) ? absl::OkStatus() : stored;
  }

  // The Lease is a rival's, or nobody's.
  void Observe(const LeaseRecord& record) {
    HoldUntil(-absl::InfiniteDuration());
    may_be_holder_ = false;
    const std::string sighting = record.holder + " " + record.renewed;
    if (sighting == std::exchange(last_sighting_, sighting)) return;
    const absl::Duration promised = record.seconds > 0 ? absl::Seconds(record.seconds) : options_.duration;
    rival_until_ = record.holder.empty() ? -absl::InfiniteDuration() : Uptime() + promised;
  }

  void HandBack() const {
    Channel channel({link_.credentials});
    // A renewal that was cut short may still land between the read and the write.
    for (int attempt = 0; attempt < 2; ++attempt) {
      absl::StatusOr<LeaseRecord> record = FetchLease(channel, options_.key, kHandBackTimeout);
      if (!record.ok() || record->holder != options_.identity) return;
      record->holder.clear();
      record->seconds = 1;
      if (!absl::IsAborted(StoreLease(channel, options_.key, *record, kHandBackTimeout))) return;
    }
  }

  const LeaseOptions options_;
  const Link link_;
  Channel channel_;

  // The thread's own. Times are by Uptime.
  std::string last_sighting_;
  absl::Duration rival_until_ = -absl::InfiniteDuration();
  bool may_be_holder_ = false;
  bool told_held_ = false;

  mutable std::mutex mutex_;
  absl::Duration held_until_ = -absl::InfiniteDuration();

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Lease> Lease::Campaign(Api& api, LeaseOptions options) {
  return std::make_unique<ThreadedLease>(api, std::move(options));
}

absl::StatusOr<LeaseSighting> SightLease(Api& api, const std::string& key) {
  LeaseSighting sighting;
  absl::StatusOr<std::string> reply = api.Get(kLeases.Path(key));
  if (absl::IsNotFound(reply.status())) return sighting;
  const auto read = [&](document::Value root) {
    const document::Value spec = root["spec"];
    sighting = {spec["holderIdentity"].String(), spec["renewTime"].Time(),
                absl::Seconds(spec["leaseDurationSeconds"].Int())};
  };
  const absl::Status status = reply.ok() ? document::Parse("its reply", *std::move(reply), read) : reply.status();
  if (status.ok()) return sighting;
  return absl::Status(status.code(), "cannot read the Lease " + key + ": " + std::string(status.message()));
}

}  // namespace stowage::kube
