// Pieces that the boot scripts share.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "stowage/boot_data.h"
#include "support/text/json.h"

namespace stowage::bootstrap {

using Flags = std::vector<std::pair<std::string, std::string>>;  // names and values

// One word that stands for exactly `text`, in PowerShell or in sh.
std::string Quote(std::string_view text, bool windows);

// A script whose files can hold facts that are only known at boot.
class Script {
 public:
  explicit Script(bool windows);

  // The fact's text, or a marker for it that Write fills in. The script stops if the command prints anything odd.
  std::string Learn(const std::string& variable, const Fact& fact);
  // On Linux only root can read the file.
  void Write(std::string_view path, std::string_view contents);
  void Run(std::string_view line) { text_.append(line).append("\n"); }
  const std::string& text() const { return text_; }

 private:
  bool windows_;
  std::vector<std::string> variables_;
  std::string text_;
};

// Nothing unless the name is "hugepages-" and a whole number of kibibytes.
std::optional<Quantity> PageSize(std::string_view resource);
// How many pages of each size in kibibytes. The largest come first, to be reserved while memory is least broken up.
std::map<int64_t, int64_t, std::greater<>> PageCounts(const Resources& hugepages);
// Lines of sh that reserve the pages now and after each restart.
std::string HugepagesCommands(const Resources& hugepages);

// Whether a kubelet may register with this label. A controller has to add any other.
bool KubeletMaySet(std::string_view key);

std::vector<std::string> LabelArguments(const Labels& labels);              // "key=value"
std::vector<std::string> TaintArguments(const std::vector<Taint>& taints);  // "key=value:Effect"
// Names without their dashes, and values.
Flags KubeletFlags(const Node& node);
// The same with the labels and taints, as one command line.
std::string KubeletCommandLine(const Node& node);

}  // namespace stowage::bootstrap
