// An API server's lists, watch streams and discovery. The input's first line is `watch` or `survey`.
#include "kube/client/watch.h"

#include <condition_variable>
#include <mutex>

#include "kube/client/survey.h"
#include "support/document/document.h"
#include "support/text/json.h"
#include "test/fuzz/reply_server.h"
#include "test/fuzz/targets.h"
#include "test/providers/scratch_folder.h"

namespace stowage::fuzz::watch {
namespace {

// Returns its key.
std::string ExpectObject(const std::string& json) {
  std::string key;
  const absl::Status status = document::Parse("object", json, [&](document::Value root) {
    root["kind"].Required();
    root["apiVersion"].Required();
    const std::string name = root["metadata"]["name"].String();
    const std::string name_space = root["metadata"]["namespace"].String();
    Expect(!name.empty() && (name + name_space).find('/') == std::string::npos, "a key leads to one object", json);
    key = name_space.empty() ? name : name_space + '/' + name;
  });
  Expect(status.ok(), "what is handed over reads as an object", status.ToString() + json);
  return key;
}

// Up to the first failure, which the end of the stream is too.
int Follow(kube::Api& api) {
  std::mutex mutex;
  std::condition_variable changed;
  bool told = false;
  const auto tell = [&] {
    const std::lock_guard lock(mutex);
    told = true;
    changed.notify_one();
  };
  const std::unique_ptr<kube::Watch> watch = kube::Watch::Start(api, kube::kPods, {.on_change = tell});
  {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return told && !watch->status().ok(); });
  }
  ExpectPrintable(std::string(watch->status().message()));
  const std::vector<kube::Change> changes = watch->TakeChanges();
  for (const kube::Change& change : changes) {
    Expect(!change.key.empty() && (change.json.empty() || ExpectObject(change.json) == change.key),
           "a change has its object's key", change.json);
  }
  return static_cast<int>(changes.size());
}

int SurveyKinds(kube::Api& api) {
  const kube::Kind kinds[] = {{kube::kPods, kube::Kind::kNamespaced}, {kube::kNodePools, kube::Kind::kDispensable}};
  int objects = 0;
  const auto take = [&](const std::string& json) {
    ExpectObject(json);
    ++objects;
    return absl::OkStatus();
  };
  const absl::Status status = kube::Survey(api, kinds, {take, [&] { objects = 0; }}).status();
  ExpectPrintable(std::string(status.message()));
  Expect(!absl::IsInvalidArgument(status), "a server's fault is not the user's", status.ToString());
  return status.ok() ? objects : 0;
}

}  // namespace

int Run(std::string_view input) {
  const std::string_view how = TakeLine(input);
  const Cancellation stop;
  const ReplyServer& server = ReplyServer::Serve(input, stop, /*client_waits=*/true);
  static const test::ScratchFolder folder;
  static const std::string kubeconfig =
      folder.Write("kubeconfig",
                   "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
                   "users: [{name: u, user: {}}]\nclusters: [{name: k, cluster: {server: " +
                       text::Json(server.url()).text() + "}}]\n");
  const std::unique_ptr<kube::Api> api = kube::Api::Connect({.kubeconfig = kubeconfig, .cancellation = stop}).value();
  return how == "survey" ? SurveyKinds(*api) : Follow(*api);
}

}  // namespace stowage::fuzz::watch
