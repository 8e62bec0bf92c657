#include "core/devices/cel/evaluator.h"

#include <algorithm>

#include "core/devices/cel/limits.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

Value NotABool(const Node& node, const Value& value) {
  if (value.Failed()) return value;
  return Value::Error(Ticked(node.name.empty() ? "?:" : node.name) + " does not take (" + NameOf(value.kind) + ")");
}

// The terms of &&, ||, `all` or `exists`. One that decides the result absorbs the errors of the others.
class Junction {
 public:
  Junction(const Node& node, bool deciding) : node_(node), deciding_(deciding), result_(Value::Bool(!deciding)) {}

  // Whether the result is now certain.
  bool Add(const Value& term) {
    if (term.Is(deciding_) || term.Fatal()) {
      result_ = term;
      return true;
    }
    if (term.kind != Kind::kBool && !result_.Failed()) result_ = NotABool(node_, term);
    return false;
  }

  const Value& result() const { return result_; }

 private:
  const Node& node_;
  bool deciding_;
  Value result_;
};

class Evaluator {
 public:
  explicit Evaluator(const DeviceView& device) : device_(device) {}

  Value ValueOf(const Node& node) {
    if (!Afford(1)) return TooCostly();
    Value value = Uncharged(node);
    // Text is copied from node to node, and a list is shared.
    if (!Afford(static_cast<int64_t>(value.text.size() / 16))) return TooCostly();
    return value;
  }

 private:
  // Kubernetes' charges for building a list, and for a macro's own work on one member or on its result.
  static constexpr int64_t kListCost = 10;
  static constexpr int64_t kIterationCost = 5;

  bool Afford(int64_t cost) {
    cost_ += cost;
    return cost_ <= kMaxCost;
  }

  static Value TooCostly() {
    return Value::Of(Kind::kOverLimit, "the selector costs more than " + std::to_string(kMaxCost) + " steps");
  }

  Value Uncharged(const Node& node) {
    switch (node.form) {
      case Form::kLiteral:
        return node.literal;
      case Form::kVariable:
        return variables_[node.variable];
      case Form::kList:
        return List(node);
      case Form::kField:
      case Form::kIndex:
      case Form::kHas:
        return Lookup(node);
      case Form::kAnd:
      case Form::kOr:
        return Logic(node);
      case Form::kConditional:
        return Conditional(node);
      case Form::kBind:
        return Bind(node);
      case Form::kAll:
      case Form::kExists:
      case Form::kExistsOne:
        return Quantifier(node);
      case Form::kHasValue:
      case Form::kValue:
      case Form::kOrValue:
      case Form::kOrOptional:
        return OnOptional(node);
      default:
        return Strict(node);
    }
  }

  Value List(const Node& node) {
    Afford(kListCost);
    std::vector<Value> items;
    for (const Node& child : node.children) {
      items.push_back(ValueOf(child));
      if (items.back().Failed()) return items.back();
    }
    return Value::List(std::move(items));
  }

  // The items of a list, or the keys of a map.
  std::shared_ptr<const std::vector<Value>> Members(const Value& container) {
    if (container.kind == Kind::kList) return container.items;
    Afford(device_.Entries());
    return Value::List(device_.Keys(container)).items;
  }

  // Missing if the container has no such entry.
  std::optional<Value> Entry(const Value& container, const Value& key) const {
    if (container.kind == Kind::kDevice) return device_.Field(key.text);
    const bool list = container.kind == Kind::kList;
    if (list ? key.kind != Kind::kInt : key.kind == Kind::kQuantity || key.kind == Kind::kVersion) {
      return Value::Error("`[]` does not take (" + NameOf(container.kind) + ", " + NameOf(key.kind) + ")");
    }
    if (list) {
      if (key.number < 0 || key.number >= std::ssize(*container.items)) return std::nullopt;
      return (*container.items)[key.number];
    }
    if (key.kind == Kind::kString) return device_.Find(container, key.text);
    return container.kind == Kind::kDomains ? std::optional(EmptyMap()) : std::nullopt;
  }

  // No domain has a slash.
  static Value EmptyMap() { return Value::Of(Kind::kMap, "/"); }

  Value Lookup(const Node& node) {
    Value container = ValueOf(node.children[0]);
    if (container.Failed() || container.kind == Kind::kNone) return container;
    Value key = node.form == Form::kIndex ? ValueOf(node.children[1]) : Value::String(node.name);
    if (key.Failed()) return key;
    Afford(static_cast<int64_t>(node.name.size() / 16));
    std::optional<Value> entry = Entry(container, key);
    if (node.form == Form::kHas) return Value::Bool(entry.has_value());
    const bool optional = node.optional || container.optional;
    if (entry) {
      entry->optional = optional;
      return *std::move(entry);
    }
    if (optional) return Value::None();
    const std::string shown = key.kind == Kind::kString ? Shown(key.text) : std::to_string(key.number);
    return Value::Error((container.kind == Kind::kList ? "no such index: " : "no such key: ") + shown);
  }

  Value Logic(const Node& node) {
    Junction junction(node, node.form == Form::kOr);
    for (const Node& child : node.children) {
      if (junction.Add(ValueOf(child))) break;
    }
    return junction.result();
  }

  Value Conditional(const Node& node) {
    const Value condition = ValueOf(node.children[0]);
    if (condition.kind != Kind::kBool) return NotABool(node, condition);
    return ValueOf(node.children[condition.Is(true) ? 1 : 2]);
  }

  Value With(Value variable, const Node& body) {
    variables_.push_back(std::move(variable));
    Value result = ValueOf(body);
    variables_.pop_back();
    return result;
  }

  // CEL binds lazily. To bind a failure as a value comes to the same, and keeps the stack within the tree's height.
  Value Bind(const Node& node) {
    Value bound = ValueOf(node.children[0]);
    // Kubernetes swaps an empty map for a new one here, which no longer finds every domain.
    if (bound.kind == Kind::kDomains && Members(bound)->empty()) bound = EmptyMap();
    return With(std::move(bound), node.children[1]);
  }

  Value Quantifier(const Node& node) {
    Afford(kIterationCost);
    Value range = ValueOf(node.children[0]);
    if (range.Failed()) return range;
    const auto members = Members(range);
    Junction junction(node, node.form != Form::kAll);
    int64_t holding = 0;
    for (const Value& member : *members) {
      Afford(kIterationCost + WeightOf(member));
      const Value term = With(member, node.children[1]);
      // `exists_one` sees every member, so it absorbs no error.
      if (node.form == Form::kExistsOne && term.Is(true)) {
        ++holding;
      } else if (junction.Add(term)) {
        break;
      }
    }
    return node.form == Form::kExistsOne && !junction.result().Failed() ? Value::Bool(holding == 1) : junction.result();
  }

  Value OnOptional(const Node& node) {
    Value value = ValueOf(node.children[0]);
    if (value.Failed()) return value;
    if (node.form == Form::kHasValue) return Value::Bool(value.kind != Kind::kNone);
    if (value.kind == Kind::kNone) {
      return node.form == Form::kValue ? Value::Error("the optional has no value") : ValueOf(node.children[1]);
    }
    value.optional = node.form == Form::kOrOptional;
    return value;
  }

  // A call that needs both its arguments, and fails if either does.
  Value Strict(const Node& node) {
    Value first = ValueOf(node.children[0]);
    if (first.Fatal()) return first;
    Value second = node.children.size() > 1 ? ValueOf(node.children[1]) : Value::None();
    if (!Afford(CostOf(node, first, second))) return TooCostly();
    if (first.Failed() && !second.Fatal()) return first;
    if (second.Failed()) return second;
    return Apply(node, first, second);
  }

  static int64_t CostOf(const Node& node, const Value& first, const Value& second) {
    if (node.form == Form::kMatches) return (std::ssize(first.text) + 1) * node.pattern->cost_per_byte;
    if (node.name == "contains" || node.name == "in") return (WeightOf(first) + 1) * (WeightOf(second) + 1);
    return WeightOf(first) + WeightOf(second);
  }

  Value Apply(const Node& node, const Value& first, const Value& second) {
    switch (node.form) {
      case Form::kEqual:
        return Equal(first, second);
      case Form::kNotEqual:
        return Value::Bool(!Equal(first, second).Is(true));
      case Form::kInConstants:
        // Kubernetes makes a hash set of the list, and panics as it cannot hash a version.
        if (first.kind == Kind::kVersion) return Value::Of(Kind::kAbort, "`in` does not take a semver and literals");
        [[fallthrough]];
      case Form::kIn: {
        const auto members = Members(second);
        const auto equal = [&first](const Value& member) { return Equal(first, member).Is(true); };
        return Value::Bool(std::any_of(members->begin(), members->end(), equal));
      }
      case Form::kCount:
        return Value::Int(std::ssize(*Members(first)));
      case Form::kJoin: {
        std::vector<Value> items = *first.items;
        items.insert(items.end(), second.items->begin(), second.items->end());
        return Value::List(std::move(items));
      }
      case Form::kMatches:
        if (first.kind != Kind::kString) return Value::Error("`matches` does not take (" + NameOf(first.kind) + ")");
        return Value::Bool(Search(*node.pattern, first.text));
      default:
        return Dispatch(node.overloads, first, second);
    }
  }

  const DeviceView& device_;
  std::vector<Value> variables_ = {Value{.kind = Kind::kDevice}};
  int64_t cost_ = 0;
};

}  // namespace

Value Evaluate(const Node& root, const DeviceView& device) { return Evaluator(device).ValueOf(root); }

}  // namespace stowage::cel
