#include "cli/doctor/cluster.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "fmt/format.h"
#include "kube/client/list.h"
#include "support/text/strings.h"

namespace stowage::cli::doctor {
namespace {

using document::Value;
using text::Json;

constexpr kube::Resource kReviews{"authorization.k8s.io/v1", "subjectaccessreviews", "SubjectAccessReview"};
constexpr kube::Resource kOwnReviews{"authorization.k8s.io/v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview"};
constexpr kube::Resource kWhoAmI{"authentication.k8s.io/v1", "selfsubjectreviews", "SelfSubjectReview"};

absl::StatusOr<bool> ReviewRight(const Cluster& cluster, const Right& right, bool own) {
  const size_t slash = std::min(right.resource.find('/'), right.resource.size());
  Json attributes = Json::Object({{"verb", right.verb},
                                  {"group", right.group},
                                  {"resource", right.resource.substr(0, slash)},
                                  {"namespace", right.name_space},
                                  {"name", right.name}});
  if (slash < right.resource.size()) attributes.Set("subresource", right.resource.substr(slash + 1));
  Json spec = Json::Object({{"resourceAttributes", attributes}});
  if (!own) {
    spec.Set("user", cluster.account.User())
        .Set("groups", Json::Array({"system:serviceaccounts", "system:serviceaccounts:" + cluster.account.name_space,
                                    "system:authenticated"}));
  }
  bool allowed = false;
  absl::Status status =
      cluster.Ask(own ? kOwnReviews : kReviews, spec, [&](Value answer) { allowed = answer["allowed"].Bool(); });
  if (!status.ok()) return status;
  return allowed;
}

// A ServiceAccount that may review others' rights is an administrator's. One that may not is the controller's.
void FindAccount(const std::optional<NamespacedName>& named, Cluster& cluster) {
  std::string user;
  cluster.Ask(kWhoAmI, Json::Object(), [&](Value answer) { user = answer["userInfo"]["username"].String(); })
      .IgnoreError();
  cluster.account = named.value_or(ShippedName());
  const std::vector<std::string_view> parts = text::Split(user, ':');
  if (!named && user.starts_with("system:serviceaccount:") && parts.size() == 4) {
    const Right reviewing{"create", std::string(kReviews.group()), std::string(kReviews.plural)};
    if (!ReviewRight(cluster, reviewing, true).value_or(true))
      cluster.account = {std::string(parts[2]), std::string(parts[3])};
  }
  cluster.as_account = user == cluster.account.User();
}

// Other pods may have the account too, such as one that runs the doctor.
void NoteControllerPod(const kube::ListedObject& pod, Cluster& cluster) {
  if (!pod.key.starts_with(cluster.account.name_space + '/')) return;
  document::Parse("Pod", pod.json, [&](Value root) {
    if (root["spec"]["serviceAccountName"].Text() != cluster.account.name || root["metadata"]["deletionTimestamp"] ||
        text::IsOneOf(root["status"]["phase"].Text(), {"Succeeded", "Failed"})) {
      return;
    }
    for (const Value container : root["spec"]["containers"].Items()) {
      std::vector<std::string> words = container["command"].Strings();
      for (const Value word : container["args"].Items()) words.push_back(word.String());
      if (std::ranges::count(words, "run") == 0) continue;
      cluster.controller_pods.push_back(pod.key);
      cluster.controller_arguments = std::move(words);
      break;
    }
  }).IgnoreError();
}

void ListKinds(Cluster& cluster, Check& check) {
  kube::Channel channel(cluster.api->link());
  std::vector<std::string> denied;
  for (const kube::Kind& kind : controller::FollowedKinds()) {
    const std::string name = fmt::format("{} of {}", kind.resource.plural, kind.resource.api_version);
    absl::StatusOr<kube::Listing> listing = kube::List(channel, kind.resource);
    if (absl::IsNotFound(listing.status())) continue;  // CheckDefinitions tells of those that must exist
    if (!listing.ok()) {
      cluster.unread.insert(kind.role);
      absl::IsPermissionDenied(listing.status()) ? denied.push_back(name) : check.Unchecked(name, listing.status());
      continue;
    }
    const absl::Time now = absl::Now();
    for (kube::ListedObject& object : listing->objects) {
      if (kind.role == kube::Role::kPod) NoteControllerPod(object, cluster);
      cluster.mirror.Apply(kind, {object.key, std::move(object.json)}, now);
    }
  }
  if (!denied.empty()) check.Unchecked(text::Listed(denied), absl::PermissionDeniedError(""));
  cluster.notices = cluster.mirror.TakeNotices();
}

}  // namespace

bool Cluster::Saw(std::initializer_list<kube::Role> roles) const {
  return std::ranges::none_of(roles, [&](kube::Role each) { return unread.contains(each); });
}

std::optional<std::string> Cluster::ControllerFlag(const std::string& flag) const {
  for (auto word = controller_arguments.begin(); word != controller_arguments.end(); ++word) {
    if (word->starts_with(flag) && (*word)[flag.size()] == '=') return word->substr(flag.size() + 1);
    if (*word == flag) return word + 1 == controller_arguments.end() || word[1].starts_with('-') ? "" : word[1];
  }
  return std::nullopt;
}

absl::Status Cluster::Get(const std::string& path, const std::function<void(Value)>& read) const {
  absl::StatusOr<std::string> reply = api->Get(path);
  return reply.ok() ? document::Parse(path, *std::move(reply), read) : reply.status();
}

absl::Status Cluster::Ask(const kube::Resource& review, const Json& spec,
                          const std::function<void(Value)>& read) const {
  Json object = Json::Object({{"apiVersion", review.api_version}, {"kind", review.kind}});
  if (spec.text() != "{}") object.Set("spec", spec);
  absl::StatusOr<std::string> reply = api->Create(review.Path(), object.text());
  if (!reply.ok()) return reply.status();
  return document::Parse(review.kind, *std::move(reply), [&](Value root) { read(root["status"]); });
}

absl::StatusOr<bool> AccountMay(const Cluster& cluster, const Right& right) {
  return ReviewRight(cluster, right, cluster.as_account);
}

std::unique_ptr<Cluster> ReadCluster(kube::Api& api, const std::optional<NamespacedName>& account,
                                     const std::optional<NamespacedName>& lease, Report& report) {
  Check check(report, "CLUSTER");
  auto cluster = std::make_unique<Cluster>();
  cluster->api = &api;
  const absl::Status reached =
      cluster->Get("/version", [&](Value root) { cluster->version = root["gitVersion"].Required().String(); });
  if (!reached.ok()) {
    check.Fault("the API server does not answer, so nothing in the cluster is checked: " + Why(reached),
                "Name the cluster with --kubeconfig and --context, and see that kubectl reaches it with those.");
    return nullptr;
  }
  FindAccount(account, *cluster);
  ListKinds(*cluster, check);
  cluster->lease =
      lease.value_or(NamespacedName::Parse(cluster->ControllerFlag("--lease").value_or("")).value_or(ShippedName()));

  controller::Options options;
  options.home_region = cluster->ControllerFlag("--region").value_or("");
  if (absl::StatusOr<controller::Reading> reading = TakeReading(cluster->mirror, options, absl::Now()); reading.ok()) {
    cluster->reading = *std::move(reading);
  } else {
    check.Fault("the cluster's objects do not fit together: " + Why(reading.status()),
                "Mend the object that is named.");
    cluster->unread.insert({kube::Role::kPod, kube::Role::kNode, kube::Role::kPool, kube::Role::kClaim});
  }
  check.Otherwise(fmt::format("Kubernetes {} answers, and is checked {} the ServiceAccount {}", cluster->version,
                              cluster->as_account ? "as" : "for", cluster->account.Key()));
  return cluster;
}

}  // namespace stowage::cli::doctor
