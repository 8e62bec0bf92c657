// Bottlerocket's settings for EKS, laid over the user's own TOML.
#define TOML_EXCEPTIONS 0
#include <toml++/toml.h>

#include <sstream>

#include "providers/bootstrap/kinds.h"
#include "providers/bootstrap/script.h"
#include "providers/common/taints.h"

namespace stowage::bootstrap {
namespace {

// Bottlerocket does not boot on a setting that it does not know or cannot parse.
absl::Status CheckBottlerocket(const Node& node) {
  const auto refuse = [](const std::string& what) {
    return absl::InvalidArgumentError("bootstrap: Bottlerocket cannot take " + what);
  };
  for (const auto& [name, amount] : node.kubelet.kube_reserved + node.kubelet.system_reserved) {
    if (name != kCpu && name != kMemory && name != kEphemeralStorage) return refuse("a reservation of " + name);
  }
  for (const auto& [signal, threshold] : node.kubelet.eviction_hard) {
    if (threshold == "100%") return refuse("a threshold of 100% for " + signal + "; use 0%");
  }
  for (const auto& [name, bytes] : node.hugepages) {
    if (bytes > Quantity() && PageSize(name) != Quantity::Mebibytes(2)) return refuse(name + ", only hugepages-2Mi");
  }
  return absl::OkStatus();
}

toml::table TableOf(const Labels& fields) {
  toml::table table;
  for (const auto& [key, value] : fields) table.insert(key, value);
  return table;
}

toml::table TableOf(const Resources& amounts) {
  toml::table table;
  for (const auto& [name, amount] : amounts) table.insert(name, amount.ToString());
  return table;
}

toml::table PlannedSettings(const BootstrapOptions& options, const Node& node) {
  toml::table taints;
  for (const Taint& taint : node.taints) {
    toml::array& values = *taints.emplace<toml::array>(taint.key).first->second.as_array();
    values.push_back(taint.value + ":" + providers::EffectName(taint.effect));
  }
  toml::table kubernetes{{"api-server", options.server},
                         {"cluster-name", options.cluster_name},
                         {"cluster-certificate", options.certificate_authority},
                         {"node-labels", TableOf(node.labels)},
                         {"node-taints", taints},
                         {"kube-reserved", TableOf(node.kubelet.kube_reserved)},
                         {"system-reserved", TableOf(node.kubelet.system_reserved)},
                         {"eviction-hard", TableOf(node.kubelet.eviction_hard)}};
  if (node.kubelet.max_pods) kubernetes.insert("max-pods", *node.kubelet.max_pods);
  toml::table settings{{"kubernetes", kubernetes}};
  for (const auto& [kibibytes, count] : PageCounts(node.hugepages)) {
    settings.insert("kernel", toml::table{{"sysctl", TableOf(Labels{{"vm.nr_hugepages", std::to_string(count)}})}});
  }
  return toml::table{{"settings", settings}};
}

void Overlay(const toml::table& over, toml::table& base) {
  for (const auto& [key, value] : over) {
    const toml::table* inner = value.as_table();
    if (inner != nullptr && inner->empty()) continue;
    if (inner == nullptr) {
      base.insert_or_assign(key, value);
      continue;
    }
    if (!base[key].is_table()) base.insert_or_assign(key, toml::table());
    Overlay(*inner, *base[key].as_table());
  }
}

}  // namespace

absl::StatusOr<std::string> RenderBottlerocket(const BootstrapOptions& options, const Node& node) {
  if (absl::Status status = CheckBottlerocket(node); !status.ok()) return status;
  toml::parse_result theirs = toml::parse(node.user_data);
  if (!theirs) {
    // The parser's own message may quote the data, which may hold secrets.
    return absl::InvalidArgumentError("bootstrap: Bottlerocket's userData must be TOML, and line " +
                                      std::to_string(theirs.error().source().begin.line) + " is not");
  }
  Overlay(PlannedSettings(options, node), theirs.table());
  std::ostringstream text;
  text << toml::toml_formatter(theirs.table(), toml::format_flags::none) << '\n';
  return text.str();
}

}  // namespace stowage::bootstrap
