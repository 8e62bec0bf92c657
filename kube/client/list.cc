#include "kube/client/list.h"

#include "support/http/form.h"
#include "support/text/json.h"

namespace stowage::kube {
namespace {

constexpr absl::Duration kPageTimeout = absl::Seconds(70);  // the server gives up after a minute

}  // namespace

absl::StatusOr<std::string> ListInPages(Channel& channel, const Resource& resource, int page_size,
                                        const std::function<void(ListedObject)>& take) {
  const document::ParseOptions options{.take_item = [&](document::Value item, document::Value /*list*/) {
    ListedObject object = ReadListed(item, resource);
    if (!item.failed()) take(std::move(object));
    return true;
  }};
  std::string version;
  std::string next;
  do {
    http::Form query = {{"limit", std::to_string(page_size)}};
    if (!next.empty()) query.emplace_back("continue", next);
    absl::StatusOr<std::string> page =
        channel.Send({.path = resource.Path() + "?" + http::FormEncode(query), .timeout = kPageTimeout});
    if (!page.ok()) return page.status();
    version.clear();
    const auto read = [&](document::Value root) {
      version = root["metadata"]["resourceVersion"].String();
      next = root["metadata"]["continue"].String();
    };
    const absl::Status status = document::Parse(resource.Path(), *std::move(page), read, options);
    if (!status.ok()) return absl::UnavailableError(status.message());
    if (version.empty()) return absl::UnavailableError(resource.Path() + ": the reply is not a list");
  } while (!next.empty());
  return version;
}

absl::StatusOr<Listing> List(Channel& channel, const Resource& resource) {
  absl::StatusOr<std::string> version;
  for (const int page_size : kPageSizes) {
    std::vector<ListedObject> objects;
    version = ListInPages(channel, resource, page_size, [&](ListedObject each) { objects.push_back(std::move(each)); });
    if (version.ok()) return Listing{std::move(objects), *std::move(version)};
    if (!absl::IsOutOfRange(version.status())) break;
  }
  return version.status();
}

ListedObject ReadListed(document::Value object, const Resource& resource) {
  const document::Value metadata = object["metadata"];
  ListedObject listed{metadata["name"].Required().String(), metadata["resourceVersion"].String(), object.Json()};
  if (const std::string name_space = metadata["namespace"].String(); !name_space.empty()) {
    listed.key.insert(0, name_space + "/");
  }
  // The items of a built-in kind's list have neither.
  if (!object["kind"]) listed.json.insert(1, "\"kind\":" + text::Json(resource.kind).text() + ",");
  if (!object["apiVersion"]) listed.json.insert(1, "\"apiVersion\":" + text::Json(resource.api_version).text() + ",");
  return listed;
}

}  // namespace stowage::kube
