#include "providers/bootstrap/script.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "providers/common/taints.h"

namespace stowage::bootstrap {
namespace {

std::string JoinAmounts(const Resources& amounts) {
  std::vector<std::string> parts;
  for (const auto& [name, amount] : amounts) parts.push_back(name + "=" + amount.ToString());
  return absl::StrJoin(parts, ",");
}

// A kubelet that is given any threshold turns off those that it is not given, so these are its own defaults.
Labels AllThresholds(const Node& node) {
  Labels all = node.kubelet.eviction_hard;
  all.insert({{"memory.available", node.windows ? "500Mi" : "100Mi"},
              {"nodefs.available", "10%"},
              {"imagefs.available", "15%"}});
  if (!node.windows) all.insert({{"nodefs.inodesFree", "5%"}, {"imagefs.inodesFree", "5%"}});
  return all;
}

}  // namespace

std::string Quote(std::string_view text, bool windows) {
  std::string word(text);
  if (windows) {
    // PowerShell also ends a string at a typographic quote.
    absl::StrReplaceAll({{"'", "''"}, {"‘", "‘‘"}, {"’", "’’"}, {"‚", "‚‚"}, {"‛", "‛‛"}}, &word);
  } else {
    absl::StrReplaceAll({{"'", "'\\''"}}, &word);
  }
  return "'" + word + "'";
}

Script::Script(bool windows)
    : windows_(windows), text_(windows ? "$ErrorActionPreference = 'Stop'\n" : "#!/bin/sh\nset -eu\n") {}

std::string Script::Learn(const std::string& variable, const Fact& fact) {
  if (!fact.text.empty() || fact.command.empty()) return fact.text;
  const std::string complaint = "'stowage: could not learn " + variable + "'";
  if (windows_) {
    Run("$" + variable + " = [string](" + fact.command + ")");
    Run("if ($" + variable + " -notmatch '^[A-Za-z0-9._:/-]+$') { throw " + complaint + " }");
  } else {
    Run(variable + "=$(" + fact.command + ")");
    Run("case \"$" + variable + "\" in '' | *[!A-Za-z0-9._:/-]*) echo " + complaint + " >&2; exit 1 ;; esac");
  }
  variables_.push_back(variable);
  return "${" + variable + "}";
}

void Script::Write(std::string_view path, std::string_view contents) {
  std::string word = Quote(contents, windows_);
  for (const std::string& variable : variables_) {
    absl::StrReplaceAll({{"${" + variable + "}", windows_ ? "' + $" + variable + " + '" : "'\"$" + variable + "\"'"}},
                        &word);
  }
  const std::string folder = Quote(path.substr(0, path.find_last_of("/\\")), windows_);
  if (windows_) {
    Run("New-Item -ItemType Directory -Force -Path " + folder + " | Out-Null");
    Run("Set-Content -Encoding Ascii -Path " + Quote(path, true) + " -Value (" + word + ")");
  } else {
    Run("mkdir -p " + folder);
    Run("(umask 077 && printf '%s\\n' " + word + " >" + Quote(path, false) + ")");
  }
}

std::optional<Quantity> PageSize(std::string_view resource) {
  if (!resource.starts_with(kHugepagesPrefix)) return std::nullopt;
  const std::optional<Quantity> size = Quantity::Parse(resource.substr(std::string_view(kHugepagesPrefix).size()));
  if (!size || size->millis() <= 0 || size->millis() % Quantity::Units(1024).millis() != 0) return std::nullopt;
  return size;
}

std::map<int64_t, int64_t, std::greater<>> PageCounts(const Resources& hugepages) {
  std::map<int64_t, int64_t, std::greater<>> counts;
  for (const auto& [name, bytes] : hugepages) {
    const int64_t size = PageSize(name).value_or(Quantity()).units();
    if (size > 0 && bytes.units() > 0) counts[size / 1024] += (bytes.units() - 1) / size + 1;
  }
  return counts;
}

std::string HugepagesCommands(const Resources& hugepages) {
  const auto counts = PageCounts(hugepages);
  if (counts.empty()) return "";
  std::string now;
  std::string later;
  for (const auto& [kibibytes, count] : counts) {
    const std::string file = "/sys/kernel/mm/hugepages/hugepages-" + std::to_string(kibibytes) + "kB/nr_hugepages";
    now.append("echo ").append(std::to_string(count)).append(" >").append(file).append("\n");
    later.append(" 'w ").append(file).append(" - - - - ").append(std::to_string(count)).append("'");
  }
  return now + "mkdir -p /etc/tmpfiles.d\nprintf '%s\\n'" + later + " >/etc/tmpfiles.d/stowage-hugepages.conf";
}

std::vector<std::string> LabelArguments(const Labels& labels) {
  std::vector<std::string> arguments;
  arguments.reserve(labels.size());
  for (const auto& [key, value] : labels) arguments.push_back(std::string(key).append("=").append(value));
  return arguments;
}

std::vector<std::string> TaintArguments(const std::vector<Taint>& taints) {
  std::vector<std::string> arguments;
  arguments.reserve(taints.size());
  for (const Taint& taint : taints) {
    arguments.push_back(taint.key + (taint.value.empty() ? "" : "=" + taint.value) + ":" +
                        providers::EffectName(taint.effect));
  }
  return arguments;
}

Flags KubeletFlags(const Node& node) {
  const KubeletSettings& kubelet = node.kubelet;
  Flags flags;
  if (kubelet.max_pods) flags.emplace_back("max-pods", std::to_string(*kubelet.max_pods));
  if (kubelet.pods_per_core) flags.emplace_back("pods-per-core", std::to_string(*kubelet.pods_per_core));
  if (!kubelet.kube_reserved.empty()) flags.emplace_back("kube-reserved", JoinAmounts(kubelet.kube_reserved));
  if (!kubelet.system_reserved.empty()) flags.emplace_back("system-reserved", JoinAmounts(kubelet.system_reserved));
  if (!kubelet.eviction_hard.empty()) {
    flags.emplace_back("eviction-hard", absl::StrJoin(AllThresholds(node), ",", absl::PairFormatter("<")));
  }
  if (node.ticket.cloud_controller) flags.emplace_back("cloud-provider", "external");
  return flags;
}

std::string KubeletCommandLine(const Node& node) {
  std::vector<std::string> words;
  if (!node.labels.empty()) words.push_back("--node-labels=" + absl::StrJoin(LabelArguments(node.labels), ","));
  if (!node.taints.empty())
    words.push_back("--register-with-taints=" + absl::StrJoin(TaintArguments(node.taints), ","));
  for (const auto& [name, value] : KubeletFlags(node)) {
    words.push_back(std::string("--").append(name).append("=").append(value));
  }
  return absl::StrJoin(words, " ");
}

}  // namespace stowage::bootstrap
