#include "cli/migrate/twins.h"

#include <algorithm>

#include "cli/migrate/yaml.h"
#include "fmt/format.h"
#include "kube/kinds/resource.h"
#include "providers/built_in/providers.h"
#include "stowage/manifests.h"
#include "support/text/fingerprint.h"
#include "support/text/strings.h"

namespace stowage::cli::migrate {
namespace {

using document::Value;
using text::Json;
using Sort = Original::Sort;

// The name is a label's value too.
std::string TwinName(const std::string& name, const std::string& suffix) {
  constexpr size_t kLongest = 63;
  constexpr size_t kDigits = 8;
  if (name.size() + suffix.size() <= kLongest) return name + suffix;
  return name.substr(0, kLongest - suffix.size() - kDigits) + text::Fingerprint(name).substr(0, kDigits) + suffix;
}

bool IsObjectName(const std::string& name) {
  return text::MadeOf(name, "-.") && text::Lower(name) == name && absl::ascii_isalnum(name.front()) &&
         absl::ascii_isalnum(name.back());
}

// With these, a tool would take the twin for its own, and prune it.
bool IsAnothersMark(std::string_view key) {
  const std::string domain = '.' + std::string(kube::GroupOf(key));
  for (const char* owner :
       {".helm.sh", ".argoproj.io", ".fluxcd.io", ".addonmanager.kubernetes.io", ".applyset.kubernetes.io"}) {
    if (domain.ends_with(owner)) return true;
  }
  return domain.find(".karpenter.") != std::string::npos ||
         text::IsOneOf(key, {"app.kubernetes.io/managed-by", "app.kubernetes.io/instance",
                             "kubectl.kubernetes.io/last-applied-configuration"});
}

Json MetadataOf(const Original& original, const std::string& name) {
  Json metadata = Json::Object({{"name", name}});
  for (auto [field, entries] : {std::pair("labels", original.labels), std::pair("annotations", original.annotations)}) {
    std::erase_if(entries, [](const auto& entry) { return IsAnothersMark(entry.first); });
    if (!entries.empty()) metadata.Set(field, Json::StringMap(entries));
  }
  return metadata;
}

Json ObjectOf(std::string_view api_version, std::string_view kind, const Json& metadata, const Json& spec) {
  return Json::Object({{"apiVersion", api_version}, {"kind", kind}, {"metadata", metadata}, {"spec", spec}});
}

std::string TextOf(const Original& original) {
  return YamlOf(
      ObjectOf(original.api_version, original.kind, Json::Object({{"name", original.name}}), Json::Raw(original.spec)));
}

// For a label whose value names a pool or a class, the one that names its twin. Else nothing.
std::string_view TwinLabelOf(std::string_view key) {
  if (key == kNodePoolLabel) return kNodePoolLabel;
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    for (const providers::NodeClassKind& each : kinds) {
      const providers::NodeClassKind* twin = each.label == key ? TwinKindOf(each.kind) : nullptr;
      if (twin != nullptr) return twin->label;
    }
  }
  return {};
}

void RenameIn(Requirements& requirements, const std::string& suffix) {
  for (Requirement& each : requirements) {
    const std::string_view key = TwinLabelOf(each.key);
    if (key.empty()) continue;
    each.key = key;
    for (std::string& value : each.values) value = TwinName(value, suffix);
  }
}

// "twin:7: NodePool a: spec.limits: ..." as "spec.limits: ...", since the user has no such file.
std::string WithoutSubject(const std::string& message, const Twin& twin) {
  const std::string subject = twin.kind + ' ' + twin.name + ": ";
  const size_t at = message.find(subject);
  return at == std::string::npos ? message : message.substr(at + subject.size());
}

struct Reading {
  Problem problem;
  std::vector<std::string> warnings;
};

// `beside` is a pool's class, or empty.
absl::StatusOr<Reading> ReadAlone(const std::string& yaml, const std::string& beside) {
  ManifestReader reader;
  if (absl::Status status = reader.AddText("class", beside); !status.ok()) return status;
  absl::StatusOr<std::vector<std::string>> warnings = reader.Update("twin", yaml);
  if (!warnings.ok()) return warnings.status();
  absl::StatusOr<Manifests> manifests = reader.Build();
  if (!manifests.ok()) return manifests.status();
  return Reading{std::move(manifests->problem), *std::move(warnings)};
}

class TwinMaker {
 public:
  TwinMaker(const Findings& findings, const std::string& suffix) : findings_(findings), suffix_(suffix) {}

  Twins Run() && {
    for (const Original& original : findings_.originals) {
      Twin twin{.original = &original, .kind = original.kind, .name = TwinName(original.name, suffix_)};
      std::vector<std::string> cautions;
      if (const absl::Status status = Make(twin, cautions); !status.ok()) {
        twins_.missing.push_back(
            fmt::format("{} has no twin: {}", original.Subject(), WithoutSubject(std::string(status.message()), twin)));
        continue;
      }
      for (const std::string& caution : cautions) twins_.cautions.push_back(original.Subject() + ": " + caution);
      twins_.made.push_back(std::move(twin));
    }
    return std::move(twins_);
  }

 private:
  struct ClassLink {
    const providers::NodeClassKind* twin_kind = nullptr;  // null if the reference does not tell
    const Twin* twin = nullptr;                           // null if the input lacks the class
  };

  absl::Status CheckOriginal(const Twin& twin) const {
    const Original& original = *twin.original;
    const auto refuse = [](const std::string& why) { return absl::InvalidArgumentError(why); };
    if (original.sort == Sort::kLegacy) return refuse("its kind is retired; convert it with karpenter-convert first");
    if (original.deleting) return refuse("it is being deleted");
    if (!IsObjectName(original.name)) return refuse("Kubernetes takes no such name");
    if (original.sort == Sort::kClass && TwinKindOf(original.kind) == nullptr)
      return refuse("only its cloud launches from this kind");
    const auto has_the_name = [&](const Original& other) {
      return other.sort == Sort::kPool && other.name == twin.name;
    };
    if (original.sort == Sort::kPool && std::ranges::any_of(findings_.originals, has_the_name))
      return refuse("Karpenter has a pool called " + twin.name + " too; choose another --suffix");
    return absl::OkStatus();
  }

  absl::StatusOr<ClassLink> LinkTo(Value reference, std::vector<std::string>& cautions) const {
    if (!reference) return ClassLink();
    const std::string name = reference["name"].String();
    std::string kind = reference["kind"].String();
    const auto& originals = findings_.originals;
    const auto named = std::ranges::find_if(originals, [&](const Original& each) {
      return FindClassKind("", each.kind) != nullptr && each.name == name && (kind.empty() || each.kind == kind);
    });
    if (named != originals.end()) kind = named->kind;
    ClassLink link{.twin_kind = TwinKindOf(kind)};
    if (!kind.empty() && link.twin_kind == nullptr)
      return absl::InvalidArgumentError(fmt::format("Stowage launches nothing from its class, {} {}", kind, name));
    if (named == originals.end()) {
      cautions.push_back(
          fmt::format("its class {} is not in the input; the twin launches nothing until you migrate that too", name));
      return link;
    }
    const auto twin = std::ranges::find(twins_.made, &*named, &Twin::original);
    if (twin == twins_.made.end()) return absl::InvalidArgumentError("its class, " + named->Subject() + ", has none");
    link.twin = &*twin;
    return link;
  }

  // A pool's or an overlay's spec, with each name of a pool or class changed to its twin's.
  Json Redirected(Value value, const ClassLink& link) const {
    if (value.is_list() && value.key() == "requirements") {
      Json list = Json::Array();
      for (const Value item : value.Items()) list.Push(RedirectedRequirement(item));
      return list;
    }
    if (!value.is_map()) return Json::Raw(value.Json());
    Json map = Json::Object();
    if (value.key() == "nodeClassRef") {
      if (link.twin_kind != nullptr) map.Set("group", kube::kOwnGroup).Set("kind", link.twin_kind->kind);
      return map.Set("name", TwinName(value["name"].String(), suffix_));
    }
    for (const Value field : value.Fields()) map.Set(field.key(), Redirected(field, link));
    return map;
  }

  Json RedirectedRequirement(Value requirement) const {
    Requirements renamed = {{.key = requirement["key"].String(), .values = requirement["values"].Strings()}};
    RenameIn(renamed, suffix_);
    Json map = Json::Object();
    for (const Value field : requirement.Fields()) {
      map.Set(field.key(), field.key() == "key"      ? Json(renamed.front().key)
                           : field.key() == "values" ? Json::Strings(renamed.front().values)
                                                     : Json::Raw(field.Json()));
    }
    return map;
  }

  // But for the names, and the labels that follow from them and from who launches the node.
  bool ReadsAlike(Sort sort, Problem old, const Problem& twin) const {
    if (sort == Sort::kOverlay) {
      old.overlays.front().name = twin.overlays.front().name;
      RenameIn(old.overlays.front().requirements, suffix_);
      return old.overlays == twin.overlays;
    }
    if (sort == Sort::kClass) {
      old.node_classes.front().name = twin.node_classes.front().name;
      return old.node_classes == twin.node_classes;
    }
    NodePool& pool = old.pools.front();
    pool.name = twin.pools.front().name;
    pool.node_class = twin.pools.front().node_class;
    pool.implied_labels = twin.pools.front().implied_labels;
    RenameIn(pool.requirements, suffix_);
    return old.pools == twin.pools;
  }

  absl::Status Make(Twin& twin, std::vector<std::string>& cautions) const {
    if (absl::Status status = CheckOriginal(twin); !status.ok()) return status;
    const Original& original = *twin.original;
    Json spec = Json::Raw(original.spec);
    absl::StatusOr<ClassLink> link = ClassLink();
    if (original.sort == Sort::kClass) {
      twin.kind = TwinKindOf(original.kind)->kind;
    } else {
      // Reading the twin names what is malformed.
      document::Parse(original.Subject(), original.spec, [&](Value root) {
        link = LinkTo(root["template"]["spec"]["nodeClassRef"], cautions);
        if (link.ok()) spec = Redirected(root, *link);
      }).IgnoreError();
      if (!link.ok()) return link.status();
    }
    twin.yaml = YamlOf(ObjectOf(kube::kNodePools.api_version, twin.kind, MetadataOf(original, twin.name), spec));

    const Twin* its_class = link->twin;
    const absl::StatusOr<Reading> ours = ReadAlone(twin.yaml, its_class != nullptr ? its_class->yaml : "");
    if (!ours.ok()) return ours.status();
    const absl::StatusOr<Reading> theirs =
        ReadAlone(TextOf(original), its_class != nullptr ? TextOf(*its_class->original) : "");
    if (!theirs.ok()) return theirs.status();
    if (!ReadsAlike(original.sort, theirs->problem, ours->problem))
      return absl::InternalError("it would not plan as the original does");
    if (original.sort == Sort::kPool) {
      twin.old_pool = theirs->problem.pools.front();
      twin.new_pool = ours->problem.pools.front();
    }
    if (original.sort == Sort::kOverlay) twin.overlay = ours->problem.overlays.front();
    AddCautions(twin, *ours, cautions);
    return absl::OkStatus();
  }

  void AddCautions(const Twin& twin, const Reading& reading, std::vector<std::string>& cautions) const {
    for (const std::string& warning : reading.warnings) cautions.push_back(WithoutSubject(warning, twin));
    if (findings_.own_objects.contains(twin.kind + ' ' + twin.name))
      cautions.push_back(
          fmt::format("Stowage's {} {} exists already, and applying this changes it", twin.kind, twin.name));
    for (const auto& [key, value] : twin.original->annotations) {
      if (key.starts_with("compatibility.karpenter.") && key.ends_with("kubelet-conversion"))
        cautions.push_back("the kubelet settings in its annotation " + key + " are ignored; put them in its class");
    }
    if (twin.new_pool && twin.new_pool->limits.Has(kCpu) && twin.new_pool->limits.Get(kCpu) == Quantity()) {
      cautions.emplace_back(
          "its limit on cpu is 0, so the twin launches nothing either; if you have stopped it for the move, keep to "
          "the output that you made before");
    }
    if (twin.original->sort != Sort::kClass) return;
    const NodeClass& node_class = reading.problem.node_classes.front();
    for (const auto& [provider, review] : providers::kEach<&providers::Descriptor::review_twin>) {
      if (provider == node_class.provider && review != nullptr)
        std::ranges::move(review(node_class), std::back_inserter(cautions));
    }
  }

  const Findings& findings_;
  const std::string& suffix_;
  Twins twins_;
};

}  // namespace

Twins MakeTwins(const Findings& findings, const std::string& suffix) { return TwinMaker(findings, suffix).Run(); }

}  // namespace stowage::cli::migrate
