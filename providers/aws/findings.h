// Gathers an inspection's findings for one region, or for the whole account.
#pragma once

#include <string>
#include <utility>

#include "providers/aws/descriptor/descriptor.h"
#include "providers/aws/region.h"
#include "stowage/inspection.h"

namespace stowage::aws {

inline constexpr char kClassCheck[] = "NODE_CLASS";

class Findings {
 public:
  // `region` is empty for the account.
  Findings(std::string region, std::string node_class, bool thorough)
      : region_(std::move(region)), node_class_(std::move(node_class)), thorough_(thorough) {}

  void Sound(const char* check, std::string message) { Add({check, Finding::Verdict::kSound, std::move(message)}); }
  void Warn(const char* check, std::string message, std::string remedy) {
    Add({check, Finding::Verdict::kWarning, std::move(message), std::move(remedy)});
  }
  void Fail(const char* check, std::string message, std::string remedy) {
    Add({check, Finding::Verdict::kFault, std::move(message), std::move(remedy)});
  }
  // For what an edit of the class can mend.
  void FailClass(const char* check, std::string message, std::string remedy) {
    Fail(check, std::move(message), std::move(remedy));
    gathered_.findings.back().node_class = node_class_;
  }

  // A call has failed. It is a fault only if launches need it, and the caller wants to know how things stand now.
  void Unanswered(const char* check, const absl::Status& status, bool needed = true) {
    Add({check, thorough_ && needed ? Finding::Verdict::kFault : Finding::Verdict::kWarning,
         std::string(status.message()), RemedyFor(status)});
  }

  // What `get` gives, unless it fails or is stale, which is then a finding.
  template <typename Get>
  auto Fresh(const char* check, const Get& get, bool needed = true) {
    Notes stale;
    const auto known = get(stale);
    if (known.ok() && stale.empty()) return *known;
    Unanswered(check, known.ok() ? absl::UnavailableError(stale.front()) : known.status(), needed);
    return typename decltype(known)::value_type();
  }

  void Select(const char* kind, const std::string& id, Labels details) {
    std::erase_if(details, [](const auto& each) { return each.second.empty(); });
    gathered_.selections.push_back({kind, id, kProviderName, region_, std::move(details)});
  }

  bool thorough() const { return thorough_; }
  Inspection Take() { return std::move(gathered_); }

 private:
  static std::string RemedyFor(const absl::Status& status) {
    if (absl::IsPermissionDenied(status)) {
      return "allow that action to the controller's role, as docs/providers/aws-policy.json does";
    }
    if (absl::IsUnauthenticated(status)) {
      return "give the controller AWS credentials, such as by EKS Pod Identity or a role for its service account";
    }
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
      return "check that the controller can reach that service's endpoint, or try again later";
    }
    return "correct what the message names, in the providers file or the node class";
  }

  void Add(Finding finding) {
    finding.provider = kProviderName;
    finding.region = region_;
    gathered_.findings.push_back(std::move(finding));
  }

  std::string region_;
  std::string node_class_;
  bool thorough_;
  Inspection gathered_;
};

}  // namespace stowage::aws
