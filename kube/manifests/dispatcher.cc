#include "kube/manifests/dispatcher.h"

#include <cctype>

#include "kube/kinds/kinds.h"
#include "kube/manifests/composite.h"
#include "kube/manifests/operators.h"
#include "kube/manifests/warnings.h"
#include "kube/manifests/workload_kind.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

std::string KeyOfFault(const Meta& meta) { return fmt::format("{}/{}/{}", meta.kind, meta.group, meta.Key()); }

// Kubernetes has moved kinds among its own groups, whose names have no dot.
bool IsBuiltIn(std::string_view group) { return group.find('.') == std::string_view::npos; }

const kube::Kind* FindKind(const Meta& meta) {
  const kube::Kind* first = nullptr;
  for (const kube::Kind& each : kube::Kinds()) {
    if (each.resource.kind != meta.kind) continue;
    const std::string_view group = each.resource.group();
    if (group == meta.group || (IsBuiltIn(group) && IsBuiltIn(meta.group))) return &each;
    if (first == nullptr && meta.version.empty()) first = &each;
  }
  return first;
}

Meta TypeOf(std::string_view kind, std::string_view api_version) {
  return {.kind = kind, .group = kube::GroupOf(api_version), .version = api_version.substr(api_version.find('/') + 1)};
}

// The API server leaves the kind off the items of a PodList.
std::string_view ItemKind(std::string_view list_kind) { return list_kind.substr(0, list_kind.rfind("List")); }

// Returns whether it looks like a known kind that is misspelt.
bool WarnOfSkipped(Value object, const Meta& meta) {
  for (const kube::Kind& known : kube::Kinds()) {
    const kube::Resource& each = known.resource;
    const bool same_group = each.group() == meta.group;
    const bool near_group = IsBuiltIn(meta.group) || !document::Suggestion(meta.group, {each.group()}).empty();
    if (each.kind == meta.kind && near_group) {
      object["apiVersion"].Warn(fmt::format("is not of the group {}, so the object is skipped", each.group()));
      return true;
    }
    if (const std::string hint = same_group ? document::Suggestion(meta.kind, {each.kind}) : ""; !hint.empty()) {
      object["kind"].Warn("is not known, so the object is skipped" + hint);
      return true;
    }
  }
  const auto in_kind = [](unsigned char each) { return each < 0x80 && std::isalnum(each) != 0; };
  const bool garbled = !std::all_of(meta.kind.begin(), meta.kind.end(), in_kind);
  if (garbled || meta.kind == "PodGroup" || IsOneOf(meta.group, {kube::kOwnGroup, "karpenter.sh"})) {
    object["kind"].Warn("is not known, so the object is skipped");
  } else if (meta.group == "kustomize.config.k8s.io") {
    object.Warn("is not applied; give the output of `kustomize build` instead");
  }
  return garbled;
}

bool Resembles(std::string_view word, Words known) { return !document::Suggestion(word, known).empty(); }

// For an unknown kind. An API server refuses these, but a text from elsewhere may hold one.
bool MayBeARule(const Meta& meta) {
  if (meta.group.starts_with("stowage.") || Resembles(meta.group, {kube::kOwnGroup})) return true;
  return (IsBuiltIn(meta.group) || meta.group.starts_with("karpenter.") || Resembles(meta.group, {"karpenter.sh"})) &&
         Resembles(meta.kind, {"NodePool", "Provisioner", "NodeOverlay"});
}

// Only its words tell what a text that cannot be read was meant to say.
Fault WhatMayBeHiddenIn(std::string_view text) {
  const auto mentions = [&](Words words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
  };
  Fault fault{.pauses = true,
              .may_hide_pool = mentions({"NodePool", "Provisioner", "stowage.dev/v1", "karpenter.sh/v1"}),
              .may_hide_class = mentions({"NodeClass", "NodeTemplate"})};
  if (mentions({"Quota", "NodeOverlay"})) fault.closes_nodes = Requirements();
  return fault;
}

}  // namespace

bool Dispatcher::TakeItem(Value item, Value list) {
  const std::string_view kind = list["kind"].Text();
  if (!item.is_map() || !(kind.empty() || kind.ends_with("List"))) return false;
  if (!item["kind"] && (kind.empty() || !list["apiVersion"])) return false;
  Read(item, ItemKind(kind), list["apiVersion"].Text());
  return true;
}

absl::Status Dispatcher::Add(std::string_view name, std::string text, const std::function<void(std::string)>& warn) {
  file_ = name;
  const auto take_item = [&](Value item, Value list) { return TakeItem(item, list); };
  return document::Parse(name, std::move(text), [&](Value root) { Read(root, {}, {}); }, {take_item, warn});
}

absl::Status Dispatcher::Add(std::string_view name, std::istream& stream, size_t expected_size,
                             const std::function<void(std::string)>& warn) {
  file_ = name;
  const auto take_item = [&](Value item, Value list) { return TakeItem(item, list); };
  return document::ParseStream(name, stream, expected_size, [&](Value root) { Read(root, {}, {}); }, {take_item, warn});
}

absl::StatusOr<std::vector<std::string>> Dispatcher::Update(std::string_view name, std::string text) {
  std::map<std::string, int> counted = std::exchange(kinds_, {});
  Warnings warnings;
  updating_ = true;
  absl::Status status = Add(name, std::move(text), [&](std::string warning) {
    if (!warning.ends_with(kDuplicateWarning)) warnings.Add(std::move(warning));
  });
  updating_ = false;
  kinds_ = std::move(counted);
  DropUnusedShapes(objects_);
  if (!status.ok()) return status;
  return warnings.List();
}

absl::StatusOr<std::vector<std::string>> Dispatcher::Follow(std::string_view name, std::string text) {
  text_ = FollowedText{std::string(name), WhatMayBeHiddenIn(text)};
  objects_.faults.erase('/' + text_->name);
  absl::StatusOr<std::vector<std::string>> warnings = Update(name, std::move(text));
  SetAsideUnknown(warnings.status());
  if (absl::Status first = std::exchange(text_, std::nullopt)->first_fault; !first.ok()) return first;
  return warnings;
}

void Dispatcher::SetAsideUnknown(const absl::Status& fault) {
  if (fault.ok()) return;
  text_->first_fault.Update(fault);
  ManifestFault& report = text_->if_unreadable.report;
  if (report.message.empty()) report = {"", text_->name, std::string(fault.message())};
  objects_.faults['/' + text_->name] = text_->if_unreadable;
}

void Dispatcher::StartOver() {
  before_ = std::exchange(objects_, {});
  kinds_.clear();
  generated_names_ = held_names_ = 0;
}

void Dispatcher::Forget(std::string_view api_version, std::string_view kind, std::string_view key) {
  Meta meta = TypeOf(kind, api_version);
  const kube::Kind* known = FindKind(meta);
  const size_t slash = key.find('/');
  meta.name = slash == std::string_view::npos ? key : key.substr(slash + 1);
  if (known == nullptr || known->Has(kube::Kind::kNamespaced))
    meta.namespace_name = slash == std::string_view::npos ? "default" : key.substr(0, slash);
  if (known == nullptr) return ForgetUndescribed(meta, objects_);
  meta.group = known->resource.group();
  known->reader->shelf.forget(meta, objects_);
  known->reader->shelf.forget(meta, before_);
  objects_.faults.erase(KeyOfFault(meta));
  DropUnusedShapes(objects_);
}

void Dispatcher::Read(Value object, std::string_view list_kind, std::string_view list_api_version) {
  if (!object || object.failed()) return;
  if (object.is_list()) {
    for (const Value item : object.Items()) Read(item, list_kind, list_api_version);
    return;
  }
  object.SetSubject("");
  if (object.is_map()) {
    ReadMap(object, list_kind, list_api_version);
  } else {
    object.FailExpecting("a Kubernetes object");
  }
  if (text_) SetAsideUnknown(object.TakeFault());
}

void Dispatcher::ReadMap(Value object, std::string_view list_kind, std::string_view list_api_version) {
  const std::string_view kind = object["kind"].Text(list_kind);
  const std::string_view api_version = object["apiVersion"].Text(object["kind"] ? "" : list_api_version);
  if (object["items"].is_list() && (kind.empty() || kind.ends_with("List"))) {
    for (const Value item : object["items"].Items()) Read(item, ItemKind(kind), api_version);
  } else if (!kind.empty()) {
    ReadObject(object, kind, api_version);
  } else if (object["metadata"] && (object["spec"] || text_)) {
    object["kind"].Required();
  } else if (!object.Fields().empty()) {
    object.Warn("has no kind, so it is skipped");
  }
}

std::string Dispatcher::NameOf(Value metadata) {
  if (metadata["name"].Text().empty() && metadata["generateName"]) {
    return fmt::format("{}new{}", ReadName(metadata["generateName"]), ++generated_names_);
  }
  return ReadName(metadata["name"].Required());
}

// For an unknown kind. Whether it is skipped is known only once every WorkloadKind has been read.
void Dispatcher::HoldOrSkip(Value object, Meta meta, const std::string& subject) {
  std::string warning = WarningIfItMakesPods(object, meta);
  const Value metadata = object["metadata"];
  const bool held = !text_ && MayBeDescribed(meta.group) && object["spec"] && metadata.is_map();
  if (!held || updating_) {
    const auto describes = [&](const WorkloadKind& each) { return each.group == meta.group && each.kind == meta.kind; };
    if (!warning.empty() && !(held && std::ranges::any_of(objects_.TableOf<WorkloadKind>(), describes))) {
      object.Warn(warning);
    }
    warning.clear();
  }
  if (!held) return;
  const auto word = [&](const char* key) { return metadata[key].is_scalar() ? metadata[key].Verbatim() : ""; };
  meta.name = word("name");
  if (meta.name.empty() && !word("generateName").empty()) {
    meta.name = fmt::format("{}new{}", word("generateName"), ++held_names_);
  }
  meta.namespace_name = word("namespace").empty() ? "default" : word("namespace");
  if (!warning.empty()) warning = fmt::format("{}: {}", text::Excerpt(subject), warning);
  HoldUndescribed(object, meta, file_, std::move(warning), objects_);
}

void Dispatcher::ReadObject(Value object, std::string_view kind, std::string_view api_version) {
  if (kind.ends_with("List") && !object["spec"]) return;  // an empty one
  Meta meta = TypeOf(kind, api_version);
  ++kinds_[std::string(kind)];
  const Value metadata = object["metadata"];
  const kube::Kind* known = FindKind(meta);
  if (known == nullptr) {
    const bool named = metadata.is_map() && metadata["name"].is_scalar();
    const std::string subject = named ? fmt::format("{} {}", kind, metadata["name"].Verbatim()) : std::string(kind);
    object.SetSubject(subject);
    HoldOrSkip(object, meta, subject);
    const bool misspelt = WarnOfSkipped(object, meta);
    if (!text_) return;
    object.TakeFault().IgnoreError();  // it has no bearing
    if (misspelt || MayBeARule(meta)) object["kind"].Fail("is not known under this apiVersion");
    if (MayBeARule(meta)) {
      text_->if_unreadable.may_hide_pool = true;
      if (!Resembles(kind, {"NodePool", "Provisioner", "Settings"})) text_->if_unreadable.closes_nodes = Requirements();
    }
    return;
  }
  object.SetSubject(std::string(kind));
  meta.group = known->resource.group();
  meta.name = NameOf(metadata);
  if (known->Has(kube::Kind::kNamespaced)) meta.namespace_name = ReadName(metadata["namespace"], "default");
  if (object.failed()) return;
  meta.deleting = static_cast<bool>(metadata["deletionTimestamp"]);
  object.SetSubject(fmt::format("{} {}", kind, meta.Key()));
  if (known->own() && !IsOneOf(meta.version, {"", "v1"})) {
    object["apiVersion"].FailExpecting("stowage.dev/v1");
  }
  if (known->own()) object.AllowOnly({"apiVersion", "kind", "metadata", "spec", "status"});
  WarnOfNearMisses(object, {"spec", "status"});
  WarnOfNearMisses(metadata, {"namespace", "labels", "annotations"});
  known->reader->read(object, meta, objects_);
  if (!object.failed()) {
    if (!objects_.faults.empty()) objects_.faults.erase(KeyOfFault(meta));
  } else if (text_) {
    const absl::Status status = object.TakeFault();
    text_->first_fault.Update(status);
    Fault fault{.report = {std::string(kind), meta.Key(), std::string(status.message())}};
    known->reader->shelf.recall(meta, before_, objects_);
    if (known->reader->salvage != nullptr) known->reader->salvage(object, meta, objects_, fault);
    object.TakeFault().IgnoreError();
    objects_.faults[KeyOfFault(meta)] = std::move(fault);
  }
}

}  // namespace stowage::manifests
