#include "absl/strings/ascii.h"
#include "providers/bootstrap/kinds.h"
#include "providers/bootstrap/script.h"
#include "stowage/boot_data.h"
#include "support/text/file.h"
#include "support/text/fingerprint.h"

namespace stowage::bootstrap {
namespace {

constexpr char kShellPart[] = "text/x-shellscript";
constexpr char kNodeConfigPart[] = "application/node.eks.aws";

std::string MimePart(std::string_view type, std::string_view body) {
  return std::string("Content-Type: ").append(type).append("\n\n").append(body);
}

// The parts of an archive are lifted out of it, as nodeadm does not look inside a nested one.
absl::StatusOr<std::vector<std::string>> PartsOfArchive(std::string_view archive) {
  constexpr std::string_view kKey = "boundary=";
  absl::Status malformed = absl::InvalidArgumentError("bootstrap: userData is not a well-formed MIME archive");
  const size_t key = absl::AsciiStrToLower(std::string(archive)).find(kKey);
  if (key == std::string::npos) return malformed;
  std::string_view boundary = archive.substr(key + kKey.size());
  const bool quoted = boundary.starts_with('"');
  boundary.remove_prefix(quoted ? 1 : 0);
  const std::string fence = "\n--" + std::string(boundary.substr(0, boundary.find_first_of(quoted ? "\"" : "; \r\n")));
  std::vector<std::string> parts;
  for (size_t at = archive.find(fence); at != std::string_view::npos;) {
    if (archive.substr(at + fence.size()).starts_with("--")) return parts;
    const size_t start = archive.find('\n', at + 1);
    at = archive.find(fence, start);
    if (at != std::string_view::npos && at > start) parts.emplace_back(archive.substr(start + 1, at - start - 1));
  }
  return malformed;
}

absl::StatusOr<std::vector<std::string>> PartsOfUserData(std::string_view data, bool eks) {
  data.remove_prefix(std::min(data.find_first_not_of(" \r\n"), data.size()));
  if (data.empty()) return std::vector<std::string>();
  if (data.starts_with("MIME-Version:") || data.starts_with("Content-Type:")) return PartsOfArchive(data);
  if (data.starts_with("#cloud-config")) return std::vector{MimePart("text/cloud-config", data)};
  if (data.starts_with("#!")) return std::vector{MimePart(kShellPart, data)};
  if (eks && data.find("node.eks.aws/") != std::string_view::npos) return std::vector{MimePart(kNodeConfigPart, data)};
  return std::vector{MimePart(kShellPart, "#!/bin/bash\n" + std::string(data))};
}

std::string MimeArchive(const std::vector<std::string>& parts) {
  std::string everything;
  for (const std::string& part : parts) everything += part;
  std::string boundary = "stowage-part";
  while (everything.find(boundary) != std::string::npos) boundary = text::Fingerprint(boundary.append(everything));
  std::string archive = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"" + boundary + "\"\n";
  for (const std::string& part : parts) archive.append("\n--").append(boundary).append("\n").append(part);
  return archive + "\n--" + boundary + "--\n";
}

absl::StatusOr<std::string> RenderChecked(const BootstrapOptions& options, const Node& node) {
  if (options.kind == BootstrapKind::kNone) return node.user_data;
  if (options.kind == BootstrapKind::kTemplate) return RenderTemplate(options, node);
  const bool eks = options.kind == BootstrapKind::kEks;
  if (node.windows) {
    return (node.user_data.empty() ? "" : node.user_data + "\n") +
           (eks ? RenderEksWindows(options, node) : RenderKubeadm(options, node));
  }
  if (eks && node.bottlerocket) return RenderBottlerocket(options, node);
  absl::StatusOr<std::vector<std::string>> parts = PartsOfUserData(node.user_data, eks);
  if (!parts.ok()) return parts.status();
  if (eks) {
    if (const std::string pages = HugepagesCommands(node.hugepages); !pages.empty()) {
      parts->push_back(MimePart(kShellPart, Script(false).text() + pages + "\n"));
    }
    // nodeadm merges its parts in order, so the plan's settings win over the user's.
    parts->push_back(MimePart(kNodeConfigPart, RenderNodeConfig(options, node)));
    return MimeArchive(*parts);
  }
  std::string script = options.kind == BootstrapKind::kK3s ? RenderK3s(options, node) : RenderKubeadm(options, node);
  if (parts->empty()) return script;
  // cloud-init runs scripts in the order of their names: unnamed ones are "part-N", and cloud-config's is "runcmd".
  parts->push_back("Content-Disposition: attachment; filename=\"zz-stowage-join\"\n" + MimePart(kShellPart, script));
  return MimeArchive(*parts);
}

}  // namespace

absl::StatusOr<std::string> Render(const BootstrapOptions& options, const Node& node) {
  BootstrapOptions filled = options;
  if (!node.ticket.token.empty()) filled.token = node.ticket.token;
  if (filled.token.empty() && !filled.token_file.empty()) {
    const std::optional<std::string> token = text::ReadTrimmed(filled.token_file);
    if (!token) return absl::InvalidArgumentError("bootstrap: cannot read tokenFile " + filled.token_file);
    filled.token = *token;
  }
  Node allowed = node;
  // The kubelet names its own host, and does not start with a label that it may not set.
  std::erase_if(allowed.labels,
                [](const auto& label) { return label.first == kHostnameLabel || !KubeletMaySet(label.first); });
  if (absl::Status status = Check(filled, allowed); !status.ok()) return status;
  // k3s trusts whichever server answers, unless its token starts with the hash of the cluster's authority.
  if (options.kind == BootstrapKind::kK3s && !node.ticket.token.empty()) {
    filled.token = "K10" + options.ca_cert_hash.substr(std::string_view("sha256:").size()) + "::" + filled.token;
  }
  return RenderChecked(filled, allowed);
}

}  // namespace stowage::bootstrap
