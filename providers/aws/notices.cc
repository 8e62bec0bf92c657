// EventBridge's events about instances, from the queue that its rules deliver to.
#include <algorithm>

#include "providers/aws/machines.h"
#include "support/text/json.h"

namespace stowage::aws {
namespace {

using NoticeList = std::vector<std::pair<Interruption, Machine>>;

constexpr int kBatchSize = 10;  // the most that SQS allows
constexpr int kMostBatches = 50;
constexpr size_t kMostFilterValues = 100;
constexpr absl::Duration kLongestSearch = absl::Seconds(15);
constexpr absl::Duration kSpotWarning = absl::Minutes(2);

// Each has an instance's id in place of a machine's.
void ReadEvent(document::Value event, std::vector<Interruption>& notices) {
  const std::string_view type = event["detail-type"].Required().Text();
  const document::Value detail = event["detail"];
  const absl::Time time = event["time"].Time();
  const std::string instance = detail["instance-id"].String();
  // A stopped machine keeps its disks and can be started again, so whatever protects its node still holds.
  const bool stopped = type == "EC2 Instance State-change Notification" && detail["state"].Text().starts_with("stop");
  if (type == "EC2 Spot Instance Interruption Warning") {
    notices.push_back({instance, Interruption::Kind::kReclaimed, time + kSpotWarning});
  } else if (type == "EC2 Instance Rebalance Recommendation" || stopped) {
    notices.push_back({instance, Interruption::Kind::kAtRisk, time});
  } else if (type == "AWS Health Event" && detail["eventTypeCategory"].Text() == "scheduledChange") {
    for (const document::Value entity : detail["affectedEntities"].Items()) {
      notices.push_back({entity["entityValue"].String(), Interruption::Kind::kAtRisk, time});
    }
  }
}

// The rules see every instance of the account, so most notices may be about others'.
absl::Status KeepOurs(const Api& api, const std::vector<Interruption>& notices, NoticeList& ours) {
  absl::Status status;
  for (size_t start = 0; start < notices.size(); start += kMostFilterValues) {
    const size_t end = std::min(start + kMostFilterValues, notices.size());
    std::vector<std::string> ids;
    for (size_t i = start; i < end; ++i) ids.push_back(notices[i].machine_id);
    absl::StatusOr<std::vector<Instance>> instances = FindInstances(api.Within(kLongestSearch), {{"instance-id", ids}});
    if (MayBeOutage(instances.status())) instances = GetEachInstance(api, ids, status);
    if (!instances.ok()) return instances.status();
    for (size_t i = start; i < end; ++i) {
      for (const Instance& instance : *instances) {
        if (instance.id != notices[i].machine_id) continue;
        ours.push_back({{instance.machine.id, notices[i].kind, notices[i].when}, instance.machine});
      }
    }
  }
  return status;
}

// How many messages there were.
absl::StatusOr<int> ReceiveBatch(const Api& api, const std::string& queue, Notices& all) {
  using text::Json;
  std::vector<Interruption> notices;
  Json receipts = Json::Array();
  int count = 0;
  // With no wait, SQS asks only some of its servers.
  const Json query = Json::Object({{"QueueUrl", queue}, {"MaxNumberOfMessages", kBatchSize}, {"WaitTimeSeconds", 1}});
  absl::Status received = api.Json(kSqs, "ReceiveMessage", query, [&](document::Value root) {
    for (const document::Value message : root["Messages"].Items()) {
      receipts.Push(
          Json::Object({{"Id", std::to_string(count++)}, {"ReceiptHandle", message["ReceiptHandle"].Text()}}));
      // A message that cannot be read is deleted with the rest, or it would come back for ever.
      const absl::Status read =
          document::Parse("event", message["Body"].String(), [&](document::Value event) { ReadEvent(event, notices); });
      if (!read.ok()) {
        all.legibility = absl::InvalidArgumentError("its queue held a message that is no EventBridge event");
      } else if (!all.legibility) {
        all.legibility = absl::OkStatus();
      }
    }
  });
  if (!received.ok()) return received;
  if (count == 0) return 0;
  std::erase_if(notices, [](const Interruption& each) { return !MachineId::Parse("aws:///z/" + each.machine_id); });
  if (absl::Status status = KeepOurs(api, notices, all.ours); !status.ok()) return status;
  // If this fails the notices come again, which callers allow for.
  all.failure.Update(api.Json(kSqs, "DeleteMessageBatch", Json::Object({{"QueueUrl", queue}, {"Entries", receipts}}),
                              [](document::Value) {}));
  return count;
}

}  // namespace

Notices ReceiveNotices(const Api& api, const std::string& queue) {
  Notices all;
  for (int batch = 0; batch < kMostBatches; ++batch) {
    const absl::StatusOr<int> count = ReceiveBatch(api, queue, all);
    all.failure.Update(count.status());
    // SQS may give a short batch while it holds more, so only an empty one is the end.
    if (!count.ok() || *count == 0) break;
  }
  return all;
}

}  // namespace stowage::aws
