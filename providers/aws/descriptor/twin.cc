// What does not carry over from an EC2NodeClass to its twin.
#include <algorithm>
#include <map>

#include "providers/aws/boot_data.h"
#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/json.h"

namespace stowage::aws {
namespace {

// The reader stops at its first fault, so it is asked again without the field that it named.
void AddRefusedFields([[maybe_unused]] NodeClass twin, [[maybe_unused]] Labels fields,
                      std::vector<std::string>& remarks) {
#if STOWAGE_HAS_AWS
  const AwsOptions on_eks{.bootstrap = {.kind = BootstrapKind::kEks}};
  while (true) {
    const absl::StatusOr<ClassSpec> spec = ReadClass({twin}, on_eks);
    if (spec.ok()) {
      if (const std::optional<ClassFlaw> flaw = FlawOf(*spec, on_eks))
        remarks.push_back(flaw->message.substr(spec->Subject().size()) + "; " + flaw->remedy);
      return;
    }
    const std::string fault(spec.status().message());
    const std::string what = fault.substr(std::min(fault.find(": ") + 2, fault.size()));
    remarks.push_back(what + "; until that is mended, its pools launch nothing");
    if (fields.erase(what.substr(0, what.find_first_of(":.["))) == 0) return;
    text::Json rest = text::Json::Object();
    for (const auto& [key, json] : fields) rest.Set(key, text::Json::Raw(json));
    twin.spec_json = rest.text();
  }
#else
  remarks.emplace_back("this build has no AWS provider, so its fields were not checked");
#endif
}

// Karpenter names a profile for the cluster, and ends it with a hash in decimal.
bool LooksLikeKarpentersProfile(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  return mark != std::string_view::npos && name[mark] == '_' && name.size() - mark > 12;
}

}  // namespace

std::vector<std::string> ReviewTwin(const NodeClass& twin) {
  std::vector<std::string> remarks;
  Labels fields;  // as JSON
  // The provider's reader names what is malformed.
  document::Parse(twin.name, twin.spec_json, [&](document::Value spec) {
    for (const document::Value field : spec.Fields()) fields.emplace(field.key(), field.Json());
    if (const std::string role = spec["role"].String(); !role.empty()) {
      remarks.push_back("role: the instance profile that Karpenter made for " + text::Excerpt(role) +
                        " goes with Karpenter's class, so let Stowage make its own, or name a lasting one");
    }
    if (const std::string profile = spec["instanceProfile"].String(); LooksLikeKarpentersProfile(profile)) {
      remarks.push_back("instanceProfile: " + text::Excerpt(profile) +
                        " is named like one that Karpenter made and will delete; if so, name another");
    }
  }).IgnoreError();
  AddRefusedFields(twin, std::move(fields), remarks);
  return remarks;
}

}  // namespace stowage::aws
