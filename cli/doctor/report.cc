#include "cli/doctor/report.h"

#include <algorithm>
#include <ostream>

#include "cli/table.h"
#include "fmt/format.h"

namespace stowage::cli::doctor {
namespace {

const char* VerdictName(Finding::Verdict verdict) {
  if (verdict == Finding::Verdict::kSound) return "sound";
  return verdict == Finding::Verdict::kWarning ? "warning" : "fault";
}

std::string PlaceOfFinding(const Finding& finding) {
  std::vector<std::string> parts = {finding.provider, finding.region, finding.node_class};
  std::erase(parts, "");
  return parts.empty() ? "" : text::SomeOf(parts, parts.size()) + ": ";
}

}  // namespace

bool Report::Has(const Finding& finding) const { return std::ranges::count(findings_, finding) > 0; }

void Report::Add(Finding finding) {
  if (!Has(finding)) findings_.push_back(std::move(finding));
}

int64_t Report::Count(Finding::Verdict verdict) const {
  return std::ranges::count(findings_, verdict, &Finding::verdict);
}

void Report::Print(Format format, std::ostream& out) const {
  const int64_t faults = Count(Finding::Verdict::kFault);
  const int64_t warnings = Count(Finding::Verdict::kWarning);
  if (IsDocument(format)) {
    return PrintDocument(format, out, [&](DocumentWriter& writer) {
      writer.Key("faults").Integer(faults);
      writer.Key("warnings").Integer(warnings);
      writer.Key("findings").Objects(findings_, [&](const Finding& each) {
        writer.Key("check").String(each.check);
        writer.Key("verdict").String(VerdictName(each.verdict));
        writer.Key("message").String(each.message);
        writer.Key("remedy").String(each.remedy);
        writer.Key("provider").String(each.provider);
        writer.Key("region").String(each.region);
        writer.Key("nodeClass").String(each.node_class);
      });
    });
  }
  // The worst come last, where a terminal leaves them in sight.
  std::vector<Finding> sorted = findings_;
  std::ranges::stable_sort(sorted, {}, &Finding::verdict);
  Table table({{"VERDICT"}, {"CHECK"}, {"FINDING"}});
  for (const Finding& each : sorted) {
    table.AddRow({VerdictName(each.verdict), each.check, PlaceOfFinding(each) + each.message});
    if (!each.remedy.empty()) table.AddRow({"", "", "-> " + each.remedy});
  }
  out << table.ToString() << '\n'
      << text::Counted(faults, "fault") << ", " << text::Counted(warnings, "warning") << '\n';
}

void Check::Add(Finding::Verdict verdict, std::string message, std::string remedy) {
  amiss_ |= verdict != Finding::Verdict::kSound;
  report_->Add({code_, verdict, std::move(message), std::move(remedy), provider_});
}

void Check::Unchecked(const std::string& what, const absl::Status& cause) {
  const bool denied = absl::IsPermissionDenied(cause);
  Warn(fmt::format("{} could not be checked: {}", what, denied ? "this user lacks the right" : Why(cause)),
       denied ? "Run the doctor as a cluster administrator too." : "Run the doctor again.");
}

void Check::Otherwise(std::string message) {
  if (!amiss_) Sound(std::move(message));
}

}  // namespace stowage::cli::doctor
