// The user's own boot data, with {{stowage.NAME}} and {{stowage.NAME | json}} filled in. Other braces are left alone,
// since cloud-init has templates of its own.
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "providers/bootstrap/kinds.h"
#include "providers/bootstrap/script.h"
#include "support/text/json.h"

namespace stowage::bootstrap {
namespace {

std::map<std::string, Fact> TemplateFacts(const BootstrapOptions& options, const Node& node) {
  return {{"name", node.name},
          {"providerId", node.provider_id},
          {"externalIp", node.external_ip},
          {"server", {options.server}},
          {"token", {options.token}},
          {"version", {options.version}},
          {"labels", {absl::StrJoin(LabelArguments(node.labels), ",")}},
          {"taints", {absl::StrJoin(TaintArguments(node.taints), ",")}},
          {"kubeletFlags", {KubeletCommandLine(node)}},
          {"hugepagesScript", {HugepagesCommands(node.hugepages)}},
          {"userData", {node.user_data}}};
}

absl::Status TemplateFault(const std::string& name, const std::string& fault) {
  return absl::InvalidArgumentError("bootstrap: template: {{stowage." + absl::CHexEscape(name.substr(0, 40)) + "}} " +
                                    fault);
}

}  // namespace

absl::StatusOr<std::string> RenderTemplate(const BootstrapOptions& options, const Node& node) {
  constexpr std::string_view kPrefix = "stowage.";
  constexpr std::string_view kAsJson = "|json";
  const std::map<std::string, Fact> facts = TemplateFacts(options, node);
  std::vector<std::string> used;
  std::string result;
  std::string_view rest = options.template_text;
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    result += rest.substr(0, open);
    rest.remove_prefix(open);
    const size_t close = rest.find("}}");
    std::string name(rest.substr(2, close == std::string_view::npos ? close : close - 2));
    std::erase(name, ' ');
    if (!name.starts_with(kPrefix)) {
      result += '{';
      rest.remove_prefix(1);
      continue;
    }
    name.erase(0, kPrefix.size());
    const bool json = name.ends_with(kAsJson);
    if (json) name.resize(name.size() - kAsJson.size());
    const auto found = facts.find(name);
    if (close == std::string_view::npos) return TemplateFault(name.substr(0, name.find('\n')), "is not closed");
    if (found == facts.end()) return TemplateFault(name, "is not a placeholder");
    const Fact& fact = found->second;
    if (name == "token" && !fact.known()) return TemplateFault(name, "is used, but there is no token");
    if (fact.text.empty() && !fact.command.empty()) {
      if (json) return TemplateFault(name, "is only known at boot, so it cannot be JSON; use it in a script");
      result += node.windows ? "(" + fact.command + ")" : "\"$(" + fact.command + ")\"";
    } else {
      result += json ? text::Json(fact.text).text() : Quote(fact.text, node.windows);
    }
    used.push_back(name);
    rest.remove_prefix(close + 2);
  }
  // A node that came up without these would take pods that the plan keeps off it, or refuse those that it put there.
  const auto uses = [&](std::string_view name) { return std::find(used.begin(), used.end(), name) != used.end(); };
  if (!node.taints.empty() && !uses("taints") && !uses("kubeletFlags")) {
    return TemplateFault("taints", "is never used, but the node has taints");
  }
  if (facts.at("hugepagesScript").known() && !uses("hugepagesScript")) {
    return TemplateFault("hugepagesScript", "is never used, but the node needs hugepages");
  }
  return result.append(rest);
}

}  // namespace stowage::bootstrap
