#include "core/devices/cel/pattern.h"

#include <algorithm>
#include <utility>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/limits.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

// The first fault ends the input, so that every loop stops.
class PatternReader {
 public:
  PatternReader(std::string_view source, Pattern& pattern) : rest_(source), pattern_(pattern) {}

  absl::Status Read() {
    pattern_.ignores_case = Take(rest_, "(?i)");
    pattern_.steps = Alternatives(0);
    if (!rest_.empty()) Reject("a `)` too many");
    return status_;
  }

 private:
  using Op = Pattern::Step::Op;
  using Steps = std::vector<Pattern::Step>;
  using Ranges = std::vector<Pattern::Range>;
  static constexpr int kUnbounded = -1;

  static int Length(const Steps& steps) { return static_cast<int>(steps.size()); }
  // Even what matches nothing but the empty text takes a step, so that its repeats count toward the limit.
  static Steps Nothing() { return {{Op::kJump, 1}}; }

  void Stop(const absl::Status& status) {
    status_.Update(status);
    rest_ = {};
  }
  void Reject(const std::string& fault) { Stop(Invalid("the pattern has " + fault)); }
  void Refuse(const std::string& construct) { Stop(Unsupported(construct + " in a pattern")); }
  bool AtOneOf(std::string_view marks) const {
    return !rest_.empty() && marks.find(rest_[0]) != std::string_view::npos;
  }

  void Append(Steps& steps, const Steps& more) {
    if (steps.size() + more.size() > kMaxPatternSteps) {
      Reject("more than " + std::to_string(kMaxPatternSteps) + " steps");
    } else {
      steps.insert(steps.end(), more.begin(), more.end());
    }
  }

  Steps Alternatives(int depth) {
    if (depth > kMaxDepth) Reject("groups nested more than " + std::to_string(kMaxDepth) + " deep");
    Steps steps = Sequence(depth);
    while (Take(rest_, "|")) {
      const Steps other = Sequence(depth);
      steps.insert(steps.begin(), {Op::kFork, Length(steps) + 2});
      steps.push_back({Op::kJump, Length(other) + 1});
      Append(steps, other);
    }
    return steps;
  }

  Steps Sequence(int depth) {
    Steps steps;
    while (!rest_.empty() && !AtOneOf("|)")) Append(steps, Repeated(Atom(depth)));
    return steps.empty() ? Nothing() : steps;
  }

  Steps Atom(int depth) {
    if (AtOneOf("*+?")) {
      Reject("a repeat of nothing, or of a repeat");
      return {};
    }
    if (AtOneOf("{")) {
      Refuse("a `{` that repeats nothing");
      return {};
    }
    if (Take(rest_, "(")) {
      if (!Take(rest_, "?:") && AtOneOf("?")) Refuse("the group " + Ticked("(" + std::string(rest_.substr(0, 2))));
      Steps group = Alternatives(depth + 1);
      if (!Take(rest_, ")")) Reject("a `(` that is not closed");
      return group;
    }
    if (Take(rest_, "^") || Take(rest_, "\\A")) return {{Op::kAtStart, 0}};
    if (Take(rest_, "$") || Take(rest_, "\\z")) return {{Op::kAtEnd, 0}};
    pattern_.sets.push_back(Set());
    return {{Op::kCharacter, static_cast<int>(pattern_.sets.size()) - 1}};
  }

  Pattern::CharacterSet Set() {
    if (Take(rest_, ".")) return {{{'\n', '\n'}}, true};
    if (Take(rest_, "[")) return Brackets();
    if (Ranges ranges; TakeNamedSet("dsw", ranges)) return {ranges, false};
    if (Ranges ranges; TakeNamedSet("DSW", ranges)) return {ranges, true};
    const char32_t code = Character();
    return {{{code, code}}, false};
  }

  // `letters` are those for digits, spaces and word characters.
  bool TakeNamedSet(std::string_view letters, Ranges& ranges) {
    constexpr std::string_view kBounds[] = {"09", "\t\n\f\r  ", "09AZ__az"};
    const size_t which = rest_.size() > 1 && rest_[0] == '\\' ? letters.find(rest_[1]) : std::string_view::npos;
    if (which == std::string_view::npos) return false;
    rest_.remove_prefix(2);
    for (std::string_view bounds = kBounds[which]; !bounds.empty();) {
      ranges.push_back({TakeCharacter(bounds), TakeCharacter(bounds)});
    }
    return true;
  }

  Pattern::CharacterSet Brackets() {
    Pattern::CharacterSet set;
    set.negated = Take(rest_, "^");
    // A `]` that comes first stands for itself.
    do {
      if (rest_.empty()) {
        Reject("a `[` that is not closed");
        break;
      }
      if (rest_.starts_with("[:")) Refuse("a class such as `[:alpha:]`");
      if (TakeNamedSet("dsw", set.ranges)) continue;
      const char32_t first = Character();
      const char32_t last = !rest_.starts_with("-]") && Take(rest_, "-") ? Character() : first;
      if (last < first) Reject("a range that runs backward");
      set.ranges.push_back({first, last});
    } while (!Take(rest_, "]"));
    return set;
  }

  char32_t Character() {
    const bool escaped = Take(rest_, "\\");
    if (rest_.empty()) {
      Reject("an unfinished end");
      return 0;
    }
    const std::string_view from = rest_;
    const char32_t code = TakeCharacter(rest_);
    if (code >= 0x80 && pattern_.ignores_case) Refuse("ignoring the case of more than ASCII");
    if (!escaped || (code < 0x80 && !IsLetter(code) && !IsDigit(from[0]))) return code;
    if (const size_t at = std::string_view("afnrtv").find(from[0]); at != std::string_view::npos) {
      return U"\a\f\n\r\t\v"[at];
    }
    Refuse("the escape " + Ticked("\\" + std::string(from.substr(0, 1))));
    return 0;
  }

  int Count() {
    const std::string_view digits = TakeDigits(rest_);
    if (digits.empty() || (digits.size() > 1 && digits[0] == '0')) Refuse("a `{` that starts no count");
    return static_cast<int>(std::min<uint64_t>(ParseUnsigned(digits).value_or(UINT64_MAX), kMaxPatternSteps + 1));
  }

  Steps Repeated(Steps atom) {
    int least = 0;
    int most = kUnbounded;
    if (Take(rest_, "+")) {
      least = 1;
    } else if (Take(rest_, "?")) {
      most = 1;
    } else if (Take(rest_, "{")) {
      least = most = Count();
      if (Take(rest_, ",")) most = AtOneOf("}") ? kUnbounded : Count();
      if (!Take(rest_, "}")) Refuse("a `{` that starts no count");
      if (most != kUnbounded && most < least) Reject("a count that runs backward");
    } else if (!Take(rest_, "*")) {
      return atom;
    }
    // Laziness changes where a match ends, not whether there is one.
    Take(rest_, "?");
    return WrittenOut(atom, least, most);
  }

  Steps WrittenOut(const Steps& atom, int least, int most) {
    Steps steps;
    const int copies = most == kUnbounded ? std::max(least, 1) : most;
    for (int copy = 0; copy < copies && status_.ok(); ++copy) {
      if (copy >= least) steps.push_back({Op::kFork, Length(atom) + 1});
      Append(steps, atom);
    }
    if (most == kUnbounded) steps.push_back({Op::kFork, -Length(atom)});
    return steps.empty() ? Nothing() : steps;
  }

  std::string_view rest_;
  Pattern& pattern_;
  absl::Status status_;
};

}  // namespace

absl::Status CompilePattern(std::string_view source, Pattern& pattern) {
  if (absl::Status status = PatternReader(source, pattern).Read(); !status.ok()) return status;
  size_t work = 0;
  for (const Pattern::Step& step : pattern.steps) {
    work += step.op == Pattern::Step::Op::kCharacter ? pattern.sets[step.operand].ranges.size() : 1;
  }
  // Kubernetes charges by the length of the source.
  pattern.cost_per_byte = static_cast<int64_t>(std::max(work, source.size()) / 4 + 1);
  return absl::OkStatus();
}

}  // namespace stowage::cel
