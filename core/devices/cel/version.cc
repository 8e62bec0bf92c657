#include "core/devices/cel/version.h"

#include <algorithm>
#include <vector>

#include "core/devices/cel/characters.h"

namespace stowage::cel {
namespace {

using Identifiers = std::vector<std::string_view>;

struct VersionParts {
  Identifiers numbers;
  Identifiers prerelease;
  Identifiers build;
};

// The last of `most` keeps its dots.
Identifiers SplitAtDots(std::string_view text, size_t most = SIZE_MAX) {
  Identifiers parts;
  for (size_t dot = text.find('.'); dot != std::string_view::npos && parts.size() + 1 < most; dot = text.find('.')) {
    parts.push_back(text.substr(0, dot));
    text.remove_prefix(dot + 1);
  }
  parts.push_back(text);
  return parts;
}

VersionParts SplitVersion(std::string_view text) {
  const auto take_after = [&text](char mark) {
    const size_t at = text.find(mark);
    if (at == std::string_view::npos) return Identifiers();
    Identifiers after = SplitAtDots(text.substr(at + 1));
    text = text.substr(0, at);
    return after;
  };
  VersionParts parts;
  parts.build = take_after('+');
  parts.prerelease = take_after('-');
  parts.numbers = SplitAtDots(text);
  return parts;
}

bool IsNumeric(std::string_view text) { return std::all_of(text.begin(), text.end(), IsDigit); }

bool IsVersionNumber(std::string_view text) { return ParseUnsigned(text) && (text.size() == 1 || text[0] != '0'); }

bool IsVersionWord(std::string_view text) {
  const auto allowed = [](unsigned char each) { return IsDigit(each) || IsLetter(each) || each == '-'; };
  return !text.empty() && std::all_of(text.begin(), text.end(), allowed);
}

bool IsPrereleaseWord(std::string_view text) { return IsNumeric(text) ? IsVersionNumber(text) : IsVersionWord(text); }

int CompareIdentifiers(const Identifiers& left, const Identifiers& right) {
  for (size_t at = 0; at < left.size() && at < right.size(); ++at) {
    const bool numeric = IsNumeric(left[at]);
    if (numeric != IsNumeric(right[at])) return numeric ? -1 : 1;
    if (numeric && left[at].size() != right[at].size()) return left[at].size() < right[at].size() ? -1 : 1;
    if (left[at] != right[at]) return left[at] < right[at] ? -1 : 1;
  }
  if (left.size() == right.size()) return 0;
  return left.size() < right.size() ? -1 : 1;
}

}  // namespace

bool IsVersion(std::string_view text) {
  const VersionParts parts = SplitVersion(text);
  const auto all = [](const Identifiers& words, bool (*valid)(std::string_view)) {
    return std::all_of(words.begin(), words.end(), valid);
  };
  return parts.numbers.size() == 3 && all(parts.numbers, IsVersionNumber) && all(parts.prerelease, IsPrereleaseWord) &&
         all(parts.build, IsVersionWord);
}

std::string NormalizeVersion(std::string_view text) {
  Take(text, "v");
  Identifiers parts = SplitAtDots(text, 3);
  parts.resize(3, "0");
  std::string normal;
  for (std::string_view part : parts) {
    if (part.size() > 1) {
      part.remove_prefix(std::min(part.find_first_not_of('0'), part.size()));
      if (part.empty() || !IsDigit(part[0])) normal += '0';
    }
    normal.append(part).append(".");
  }
  normal.pop_back();
  return normal;
}

uint64_t VersionNumber(std::string_view version, int which) {
  return *ParseUnsigned(SplitVersion(version).numbers[which]);
}

int CompareVersions(std::string_view left, std::string_view right) {
  const VersionParts a = SplitVersion(left);
  const VersionParts b = SplitVersion(right);
  if (const int order = CompareIdentifiers(a.numbers, b.numbers); order != 0) return order;
  if (a.prerelease.empty() != b.prerelease.empty()) return a.prerelease.empty() ? 1 : -1;
  return CompareIdentifiers(a.prerelease, b.prerelease);
}

}  // namespace stowage::cel
