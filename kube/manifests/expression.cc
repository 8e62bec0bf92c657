#include "kube/manifests/expression.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace stowage::manifests {
namespace {

constexpr std::string_view kPartVariable = "$part";

bool SaysOneOf(Value field, const std::vector<std::string>& words) {
  if (words.empty()) return true;
  return std::ranges::any_of(words, [&](const std::string& word) {
    if (word == "true") return field.Bool();
    // A condition's status is a boolean if it is not quoted, and may have been spelt anew.
    if (word == "True") return SaysTrue(field.Text());
    return field.Text() == word || (word == "False" && field.Text() == "false");
  });
}

}  // namespace

FieldPath FieldPath::Parse(std::string_view text, Value source) {
  FieldPath path;
  if (!source) return path;
  path.from_item_ = text.starts_with('.');
  bool sound = path.from_item_ || text.starts_with("$.");
  if (sound && !path.from_item_) text.remove_prefix(1);
  while (sound && !text.empty()) {
    const bool bracket = text.front() == '[';
    const size_t end = bracket ? text.find(']') : std::min(text.find_first_of(".[", 1), text.size());
    const std::string key(text.substr(1, end - 1));
    sound = end != std::string_view::npos && !key.empty() &&
            (bracket || (text.front() == '.' && key.find_first_of("]*= ") == std::string::npos));
    if (!sound) break;
    if (const size_t equals = key.find('='); equals != std::string::npos) {
      path.steps_.push_back({Step::Type::kWhere, key.substr(0, equals), key.substr(equals + 1)});
    } else {
      path.steps_.push_back({key == "*" ? Step::Type::kEvery : Step::Type::kField, key});
    }
    text.remove_prefix(bracket ? end + 1 : end);
  }
  if (!sound) source.FailExpecting("a path such as $.spec.workers[*] or .replicas");
  return path;
}

void FieldPath::Take(const Step& step, Value from, const std::string& part, std::vector<Value>& reached) {
  if (!from) {
    reached.push_back(from);
  } else if (step.type == Step::Type::kEvery) {
    for (const Value each : from.is_map() ? from.Fields() : from.Items()) reached.push_back(each);
  } else if (step.type == Step::Type::kWhere) {
    const std::string& word = step.word == kPartVariable ? part : step.word;
    for (const Value item : from.Items()) {
      if (item[step.key].Text() == word) reached.push_back(item);
    }
  } else if (step.key == kPartVariable) {
    // A part that is named for a key is in lower case.
    for (const Value field : from.Fields()) {
      if (field.key() == part || absl::AsciiStrToLower(std::string(field.key())) == part) reached.push_back(field);
    }
  } else {
    reached.push_back(from[step.key]);
  }
}

std::vector<Value> FieldPath::Walk(const PathRoots& roots) const {
  if (steps_.empty()) return {};
  std::vector<Value> reached = {from_item_ ? roots.item : roots.object};
  for (const Step& step : steps_) {
    for (const Value from : std::exchange(reached, {})) Take(step, from, roots.part, reached);
  }
  return reached;
}

std::vector<Value> FieldPath::Find(const PathRoots& roots) const {
  std::vector<Value> found = Walk(roots);
  std::erase_if(found, [](Value each) { return !each; });
  return found;
}

std::optional<Value> FieldPath::First(const PathRoots& roots) const {
  const std::vector<Value> found = Find(roots);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool FieldPath::is_object_name() const {
  return !from_item_ && steps_.size() == 2 && steps_[0].key == "metadata" && steps_[1].key == "name";
}

FieldTest FieldTest::Read(Value source) {
  FieldTest test;
  const auto add = [&](Value entry) {
    const std::string_view text = entry.Required().Text();
    const size_t bracket = text.rfind(']');
    const size_t equals = text.find('=', bracket == std::string_view::npos ? 0 : bracket);
    Clause& clause = test.clauses_.emplace_back();
    if (equals != std::string_view::npos) clause.words = absl::StrSplit(std::string(text.substr(equals + 1)), '|');
    if (text.substr(0, equals) != kPartVariable) clause.path = FieldPath::Parse(text.substr(0, equals), entry);
  };
  if (source.is_list()) {
    for (const Value entry : source.Items()) add(entry);
  } else if (source) {
    add(source);
  }
  return test;
}

std::optional<Value> FieldTest::Witness(const PathRoots& roots) const {
  for (const Clause& clause : clauses_) {
    if (!clause.path) {
      if (std::ranges::count(clause.words, roots.part) > 0) return roots.item;
      continue;
    }
    for (const Value field : clause.path->Find(roots)) {
      if (SaysOneOf(field, clause.words)) return field;
    }
  }
  return std::nullopt;
}

Expression Expression::Read(Value source, bool count) {
  Expression expression;
  if (source.is_list()) {
    for (const Value item : source.Items()) expression.operands_.push_back(Read(item.Required(), count));
  } else if (source.is_map()) {
    expression.ReadOperation(source, count);
  } else if (source) {
    expression.ReadScalar(source, count);
  }
  return expression;
}

void Expression::ReadScalar(Value source, bool count) {
  text_ = source.String();
  if (!count && text_ == kPartVariable) {
    type_ = Type::kPartName;
  } else if (text_.starts_with('$') || text_.starts_with('.') || (count && !internal::ParseInteger(text_))) {
    type_ = Type::kPath;
    path_ = FieldPath::Read(source);
  } else {
    type_ = Type::kLiteral;
    if (count) amount_ = source.Int();
  }
}

void Expression::ReadOperation(Value source, bool count) {
  if (!count || source["when"] || source["then"]) {
    source.AllowOnly({"when", "then"});
    type_ = Type::kWhen;
    test_ = FieldTest::Read(source["when"].Required());
    operands_.push_back(Read(source["then"].Required(), count));
    return;
  }
  source.AllowOnly({"min", "max", "minus", "product"});
  for (const auto& [name, type] : {std::pair{"min", Type::kMin}, std::pair{"max", Type::kMax},
                                   std::pair{"minus", Type::kMinus}, std::pair{"product", Type::kProduct}}) {
    if (!source[name]) continue;
    if (written()) source[name].Fail("is a second operation; put one within the other");
    type_ = type;
    for (const Value item : source[name].Items()) operands_.push_back(Read(item.Required(), count));
  }
  if (operands_.size() < 2) source.Fail("needs min, max, minus or product, with a list of two or more counts");
}

Expression::Count Expression::Combine(const Count& left, const Count& right) const {
  Count larger = right.amount > left.amount ? right : left;
  switch (type_) {
    case Type::kMin:
      return right.amount < left.amount ? right : left;
    case Type::kMax:
      return larger;
    case Type::kMinus:
      return {std::max(0, left.amount - right.amount), left.origin};
    case Type::kProduct:
      return {static_cast<int>(std::min<int64_t>(int64_t{left.amount} * right.amount, std::numeric_limits<int>::max())),
              larger.origin};
    default:
      return left;
  }
}

std::optional<Expression::Count> Expression::CountIn(const PathRoots& roots) const {
  if (type_ == Type::kLiteral) return Count{amount_};
  if (type_ == Type::kPath) {
    const std::optional<Value> field = path_.First(roots);
    return field ? std::optional(Count{field->Int(), field}) : std::nullopt;
  }
  if (type_ == Type::kWhen && !test_.Holds(roots)) return std::nullopt;
  std::optional<Count> result;
  for (const Expression& operand : operands_) {
    const std::optional<Count> next = operand.CountIn(roots);
    if (next) result = result ? Combine(*result, *next) : *next;
    if (type_ == Type::kFirst && result) break;
    if (type_ == Type::kMinus && !result) break;  // there is nothing to take from
  }
  return result;
}

std::optional<int> Expression::IntIn(const PathRoots& roots) const {
  const std::optional<Count> count = CountIn(roots);
  return count ? std::optional(count->amount) : std::nullopt;
}

std::string Expression::TextIn(const PathRoots& roots) const {
  if (type_ == Type::kLiteral) return text_;
  if (type_ == Type::kPartName) return roots.part;
  if (path_.is_object_name()) return roots.name;
  if (type_ == Type::kPath) {
    const std::optional<Value> field = path_.First(roots);
    return field ? field->String() : "";
  }
  if (type_ == Type::kWhen && !test_.Holds(roots)) return "";
  for (const Expression& operand : operands_) {
    if (std::string text = operand.TextIn(roots); !text.empty()) return text;
  }
  return "";
}

bool Expression::UsesObjectName() const {
  return path_.is_object_name() || std::ranges::any_of(operands_, &Expression::UsesObjectName);
}

}  // namespace stowage::manifests
