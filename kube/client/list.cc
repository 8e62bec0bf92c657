#include "kube/client/list.h"

#include <set>

#include "stowage/http_client.h"
#include "support/text/json.h"

namespace stowage::kube {
namespace {

constexpr absl::Duration kPageTimeout = absl::Seconds(70);  // the server gives up after a minute

// A key with a further slash would stand for another object.
std::string PartOfKey(document::Value name) {
  if (name.Text().find('/') != std::string_view::npos) name.FailExpecting("a name with no slash");
  return name.String();
}

// The items of a built-in kind's list do not say what they are. One that claimed to be of another kind would be read
// as that, and never be removed.
std::string TypedJson(document::Value object, const Resource& resource) {
  text::Json json = text::Json::Object({{"apiVersion", resource.api_version}, {"kind", resource.kind}});
  for (const document::Value field : object.Fields()) {
    if (field.key() != "apiVersion" && field.key() != "kind") {
      json.Set(field.key(), text::Json::Raw(field.Json()));
    } else if (const auto expected = field.key() == "kind" ? resource.kind : resource.api_version;
               field.Text() != expected) {
      field.FailExpecting(expected);
    }
  }
  return json.text();
}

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
  std::set<std::string> tokens;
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
      // Anything else would pass for an empty list, in which every object is gone.
      if (root["items"] && !root["items"].is_list()) root["items"].FailExpecting("a list");
    };
    const absl::Status status = document::Parse(resource.Path(), *std::move(page), read, options);
    if (!status.ok()) return absl::UnavailableError(status.message());
    if (version.empty()) return absl::UnavailableError(resource.Path() + ": the reply is not a list");
    if (!tokens.insert(next).second)
      return absl::UnavailableError(resource.Path() + ": the pages go round in a circle");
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
  ListedObject listed{PartOfKey(metadata["name"].Required()), metadata["resourceVersion"].String(),
                      TypedJson(object, resource)};
  if (const std::string name_space = PartOfKey(metadata["namespace"]); !name_space.empty()) {
    listed.key.insert(0, name_space + "/");
  }
  return listed;
}

}  // namespace stowage::kube
