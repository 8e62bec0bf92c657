#include "support/document/yaml_hints.h"

#include <algorithm>

#include "support/document/builder.h"
#include "support/text/count.h"

namespace stowage::document {
namespace {

// Whether any of these lines might have a cause.
bool HasSuspectCharacter(std::string_view lines) {
  const auto has = [&](char each) { return lines.find(each) != std::string_view::npos; };
  return has('\t') || has('`') || has("\u00A0"[0]) || LooksLikeTemplate(lines);
}

}  // namespace

bool HasMisplacedHardSpace(std::string_view text) {
  const size_t at = text.find("\u00A0");
  return at == 0 || (at != std::string_view::npos && (text[at - 1] == ':' || (at == 1 && text[0] == '-')));
}

void YamlHints::Add(std::string_view text) {
  constexpr size_t kBlock = 2048;
  while (!text.empty()) {
    const size_t last_end = text.substr(0, kBlock).rfind('\n');
    const std::string_view block = text.substr(0, last_end == std::string_view::npos ? kBlock : last_end + 1);
    if (last_line_.empty() && block.ends_with('\n') && !HasSuspectCharacter(block)) {
      whole_lines_ += text::CountOf('\n', block);
    } else {
      AddLineByLine(block);
    }
    text.remove_prefix(block.size());
  }
}

void YamlHints::AddLineByLine(std::string_view text) {
  constexpr size_t kMostJudged = size_t{1} << 20;  // of one line, which may be the whole text
  while (true) {
    const size_t end = text.find('\n');
    std::string_view line = text.substr(0, std::min(end, kMostJudged - last_line_.size()));
    if (end == std::string_view::npos || !last_line_.empty()) line = last_line_.append(line);
    if (end == std::string_view::npos) return;
    if (const Cause cause = CauseIn(line); cause != Cause::kNone) suspect_lines_.emplace_back(whole_lines_, cause);
    ++whole_lines_;
    last_line_.clear();
    text.remove_prefix(end + 1);
  }
}

std::string_view YamlHints::For(size_t line, std::optional<size_t> context_line) const {
  const Cause cause = CauseOn(line);
  if (cause == Cause::kTemplate || (context_line && CauseOn(*context_line) == Cause::kTemplate)) return kTemplateHint;
  if (cause == Cause::kFence) return "remove the Markdown fence";
  if (cause == Cause::kHardSpace) return kHardSpaceHint;
  return cause == Cause::kTab ? "indent with spaces, not tabs" : "";
}

YamlHints::Cause YamlHints::CauseIn(std::string_view line) {
  if (LooksLikeTemplate(line)) return Cause::kTemplate;
  if (line.starts_with("```")) return Cause::kFence;
  bool tab = false;
  for (; line.starts_with(' ') || line.starts_with('\t'); line.remove_prefix(1)) tab |= line.front() == '\t';
  if (HasMisplacedHardSpace(line)) return Cause::kHardSpace;
  return tab ? Cause::kTab : Cause::kNone;
}

YamlHints::Cause YamlHints::CauseOn(size_t line) const {
  if (line >= whole_lines_) return CauseIn(last_line_);
  const auto found = std::ranges::find(suspect_lines_, line, &std::pair<uint32_t, Cause>::first);
  return found == suspect_lines_.end() ? Cause::kNone : found->second;
}

}  // namespace stowage::document
