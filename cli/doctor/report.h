// What the doctor has found, and how it is printed.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/output.h"
#include "stowage/inspection.h"
#include "support/text/words.h"

namespace stowage::cli::doctor {

inline std::string Why(const absl::Status& status) { return std::string(status.message()); }

class Report {
 public:
  // One that it has already is left out.
  void Add(Finding finding);
  bool Has(const Finding& finding) const;
  int64_t Count(Finding::Verdict verdict) const;
  void Print(Format format, std::ostream& out) const;

 private:
  std::vector<Finding> findings_;
};

// Adds the findings of one code to a report.
class Check {
 public:
  Check(Report& report, std::string code, std::string provider = "")
      : report_(&report), code_(std::move(code)), provider_(std::move(provider)) {}

  void Add(Finding::Verdict verdict, std::string message, std::string remedy);
  void Sound(std::string message) { Add(Finding::Verdict::kSound, std::move(message), ""); }
  void Warn(std::string message, std::string remedy) {
    Add(Finding::Verdict::kWarning, std::move(message), std::move(remedy));
  }
  void Fault(std::string message, std::string remedy) {
    Add(Finding::Verdict::kFault, std::move(message), std::move(remedy));
  }
  // A warning that the cluster did not show `what`.
  void Unchecked(const std::string& what, const absl::Status& cause);
  // Sound, unless something has been found amiss.
  void Otherwise(std::string message);

 private:
  Report* report_;
  std::string code_;
  std::string provider_;
  bool amiss_ = false;
};

}  // namespace stowage::cli::doctor
