#include "core/devices/cel/checker.h"

#include <algorithm>
#include <utility>

#include "core/devices/cel/type.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

// CEL's types, the namespaces of more, and a macro's hidden variable.
bool IsPredeclared(std::string_view name) {
  constexpr std::string_view kNames[] = {"bool",   "bytes",      "double",        "dyn",    "int",  "list",
                                         "map",    "null_type",  "optional_type", "string", "type", "uint",
                                         "google", "kubernetes", "__result__",    "net"};
  return std::find(std::begin(kNames), std::end(kNames), name) != std::end(kNames);
}

bool IsLiteral(const Node& node) { return node.form == Form::kLiteral; }

void MakeLiteral(Node& node, Value value) {
  node.form = Form::kLiteral;
  node.literal = std::move(value);
  node.children.clear();
}

// Only the first fault counts, so the type that comes with one means nothing.
class Checker {
 public:
  absl::Status Whole(Node& root) {
    const Type type = TypeOf(root);
    if (type != Type{Kind::kBool} && type != Type{Kind::kAny}) {
      Reject("the result is of type " + NameOf(type) + ", not bool");
    }
    return status_;
  }

 private:
  using Types = std::vector<Type>;

  Type Stop(const absl::Status& status) {
    status_.Update(status);
    return {};
  }
  Type Reject(const std::string& fault) { return Stop(Invalid(fault)); }
  Type Refuse(const std::string& construct) { return Stop(Unsupported(construct)); }
  // CEL allows it, though it can only fail on the attributes that exist.
  Type RefuseAttributeAsContainer() { return Refuse("using an attribute as a list, map or optional"); }

  Type Clash(std::string_view name, const Types& types) {
    std::string names;
    for (const Type type : types) names.append(names.empty() ? "" : ", ").append(NameOf(type));
    return Reject(Ticked(name) + " does not take (" + Shown(names) + ")");
  }

  Type TypeOf(Node& node) {
    if (!status_.ok()) return {};
    switch (node.form) {
      case Form::kLiteral:
        return {node.literal.kind};
      case Form::kVariable:
        return Variable(node);
      case Form::kList:
        return List(node);
      case Form::kField:
        return Field(node, TypeOf(node.children[0]));
      case Form::kIndex:
        return Index(node, TypesOfChildren(node));
      case Form::kAnd:
      case Form::kOr:
        for (const Type type : TypesOfChildren(node)) ExpectBool(node.name, type);
        return {Kind::kBool};
      case Form::kConditional: {
        const Types types = TypesOfChildren(node);
        ExpectBool("?:", types[0]);
        return NotOptional("a choice between optionals", Common("?:", types[1], types[2]));
      }
      default:
        return Call(node);
    }
  }

  Types TypesOfChildren(Node& node) {
    Types types;
    types.reserve(node.children.size());
    for (Node& child : node.children) types.push_back(TypeOf(child));
    return types;
  }

  void ExpectBool(std::string_view name, Type type) {
    if (!type.MayBe(Kind::kBool)) Clash(name, {type});
  }

  // Kubernetes unwraps an optional and wraps it again in these places, and so loses a quantity or a version in it.
  Type NotOptional(const std::string& construct, Type type) { return type.optional ? Refuse(construct) : type; }

  Type Common(std::string_view name, Type earlier, Type later) {
    if (const std::optional<Type> common = CommonType(earlier, later)) return *common;
    // CEL lets a dynamic type stand for a container too, at any depth.
    const auto stands_for = [](Type type, Type other) {
      return type.Dynamic() || (other.optional && type.optional && type.Unwrapped().Dynamic()) ||
             (type == Type{Kind::kMap, Kind::kAny} && other.kind == Kind::kDomains);
    };
    if (stands_for(earlier, later) || stands_for(later, earlier)) return RefuseAttributeAsContainer();
    return Clash(name, {earlier, later});
  }

  Type Variable(Node& node) {
    for (node.variable = variables_.size(); node.variable-- > 0;) {
      if (variables_[node.variable].first == node.name) return variables_[node.variable].second;
    }
    if (IsPredeclared(node.name)) return Refuse("the name " + Ticked(node.name));
    return Reject(Ticked(node.name) + " is not declared");
  }

  Type List(Node& node) {
    const Types types = TypesOfChildren(node);
    if (types.empty()) return Refuse("an empty list that does not follow `in`");
    for (const Type type : types) {
      if (!type.Scalar()) return Refuse("a list of " + NameOf(type));
      if (type != types[0]) return Reject("a list mixes " + NameOf(types[0]) + " and " + NameOf(type));
    }
    if (std::all_of(node.children.begin(), node.children.end(), IsLiteral)) {
      std::vector<Value> items;
      items.reserve(types.size());
      for (Node& child : node.children) items.push_back(std::move(child.literal));
      MakeLiteral(node, Value::List(std::move(items)));
    }
    return {Kind::kList, types[0].kind};
  }

  // What follows an optional step is optional too.
  static Type Entry(const Node& node, Type container) {
    const bool optional = node.optional || container.optional;
    if (container.kind == Kind::kDomains) return {Kind::kMap, container.element, optional};
    return {container.element, Kind::kNone, optional};
  }

  Type Field(const Node& node, Type owner) {
    if (owner.kind == Kind::kMap || owner.kind == Kind::kDomains) return Entry(node, owner);
    if (owner.Unwrapped().Dynamic()) return RefuseAttributeAsContainer();
    if (owner.kind == Kind::kDevice) {
      if (node.optional) return Refuse("`.?` on the device itself");
      if (node.name == "driver") return {Kind::kString};
      if (node.name == "allowMultipleAllocations") return {Kind::kBool};
      if (node.name == "attributes") return {Kind::kDomains, Kind::kAny};
      if (node.name == "capacity") return {Kind::kDomains, Kind::kQuantity};
    }
    return Reject(NameOf(owner) + " has no field " + Ticked(node.name));
  }

  Type Index(const Node& node, const Types& types) {
    const Type container = types[0].Unwrapped();
    if (container.Dynamic()) return RefuseAttributeAsContainer();
    const Kind key = container.kind == Kind::kList ? Kind::kInt : Kind::kString;
    return container.Container() && types[1].MayBe(key) ? Entry(node, types[0]) : Clash("[]", types);
  }

  Type Call(Node& node) {
    const std::string& name = node.name;
    const size_t count = node.children.size();
    if (!node.method && name == "has" && count == 1) return Has(node);
    if (!node.method && name == "in") return In(node);
    if (!node.method && (name == "==" || name == "!=")) return Equality(node);
    if (node.method) {
      const Node& receiver = node.children[0];
      const bool on_cel = receiver.form == Form::kVariable && receiver.name == "cel";
      if (name == "bind" && on_cel && count == 4) return Bind(node);
      if (name == "all") return Quantifier(node, Form::kAll);
      if (name == "exists") return Quantifier(node, Form::kExists);
      if (name == "exists_one") return Quantifier(node, Form::kExistsOne);
      if (name == "matches") return Matches(node);
      if (name == "hasValue") return OnOptional(node, Form::kHasValue);
      if (name == "value") return OnOptional(node, Form::kValue);
      if (name == "orValue") return OnOptional(node, Form::kOrValue);
      if (name == "or") return OnOptional(node, Form::kOrOptional);
    }
    node.overloads = OverloadsOf(name);
    if (!node.overloads.empty()) return Overloaded(node, TypesOfChildren(node));
    return Refuse(name == "matches" ? "`matches` with no receiver" : "the function " + Ticked(name));
  }

  Type Has(Node& node) {
    Node field = std::move(node.children[0]);
    if (field.form != Form::kField || field.optional) return Reject("`has` takes a field, such as `has(a.b)`");
    node = std::move(field);
    const Type type = TypeOf(node);
    node.form = Form::kHas;
    return type.optional ? Refuse("`has` on an optional") : Type{Kind::kBool};
  }

  // The type of `body`, which sees one more variable.
  Type Scoped(const Node& macro, const Node& variable, Type type, Node& body) {
    if (variable.form != Form::kVariable) return Reject(Ticked(macro.name) + " takes a variable's name first");
    if (IsPredeclared(variable.name)) return Refuse("a variable named " + Ticked(variable.name));
    variables_.emplace_back(variable.name, type);
    const Type result = TypeOf(body);
    variables_.pop_back();
    return result;
  }

  Type Bind(Node& node) {
    const Type bound = NotOptional("binding an optional", TypeOf(node.children[2]));
    const Type type = Scoped(node, node.children[1], bound, node.children[3]);
    node.form = Form::kBind;
    node.children.erase(node.children.begin(), node.children.begin() + 2);
    return type;
  }

  Type Quantifier(Node& node, Form form) {
    if (node.children.size() == 4) return Refuse(Ticked(node.name) + " with two variables");
    if (node.children.size() != 3) return Reject(Ticked(node.name) + " takes a variable and a condition");
    const Type range = TypeOf(node.children[0]);
    if (range.Dynamic()) return RefuseAttributeAsContainer();
    if (!range.Container()) return Clash(node.name, {range});
    ExpectBool(node.name, Scoped(node, node.children[1], range.Member(), node.children[2]));
    node.form = form;
    node.children.erase(node.children.begin() + 1);
    return {Kind::kBool};
  }

  Type Equality(Node& node) {
    const Types types = TypesOfChildren(node);
    const Type common = Common(node.name, types[0], types[1]);
    if (!common.Unwrapped().Scalar()) return Refuse(Ticked(node.name) + " on a " + NameOf(common.kind));
    node.form = node.name == "==" ? Form::kEqual : Form::kNotEqual;
    return {Kind::kBool};
  }

  Type In(Node& node) {
    const Type sought = TypeOf(node.children[0]);
    Node& range = node.children[1];
    if (range.form == Form::kList && range.children.empty()) {
      // Kubernetes does not evaluate the left side, so this cannot fail.
      MakeLiteral(node, Value::Bool(false));
      return {Kind::kBool};
    }
    const Type container = TypeOf(range);
    if (container.Dynamic()) return RefuseAttributeAsContainer();
    if (!container.Container()) return Clash("in", {sought, container});
    Common("in", sought, container.Member());
    node.form = IsLiteral(range) ? Form::kInConstants : Form::kIn;
    return {Kind::kBool};
  }

  Type Matches(Node& node) {
    const Types types = TypesOfChildren(node);
    if (types.size() != 2 || !types[0].MayBe(Kind::kString) || !types[1].MayBe(Kind::kString)) {
      return Clash(node.name, types);
    }
    if (!IsLiteral(node.children[1])) return Refuse("a pattern that is not a literal");
    node.form = Form::kMatches;
    node.pattern = std::make_unique<Pattern>();
    status_.Update(CompilePattern(node.children[1].literal.text, *node.pattern));
    node.children.pop_back();
    return {Kind::kBool};
  }

  Type OnOptional(Node& node, Form form) {
    const Types types = TypesOfChildren(node);
    const bool takes_other = form == Form::kOrValue || form == Form::kOrOptional;
    if (types.size() != (takes_other ? 2 : 1)) return Clash(node.name, types);
    if (types[0].Dynamic()) return RefuseAttributeAsContainer();
    if (!types[0].optional) return Clash(node.name, types);
    node.form = form;
    if (form == Form::kHasValue) return {Kind::kBool};
    if (form == Form::kValue) return types[0].Unwrapped();
    return Common(node.name, form == Form::kOrValue ? types[0].Unwrapped() : types[0], types[1]);
  }

  static bool Takes(const Overload& overload, bool method, const Types& types) {
    if (overload.style == (method ? Overload::Style::kFunction : Overload::Style::kMethod)) return false;
    if (types.size() != (overload.second == Kind::kNone ? 1 : 2)) return false;
    return types[0].MayBe(overload.first) && (types.size() == 1 || types[1].MayBe(overload.second));
  }

  Type Overloaded(Node& node, const Types& types) {
    if (!status_.ok()) return {};
    if (node.name == "size" && types.size() == 1 && types[0].Container()) {
      node.form = Form::kCount;
      return {Kind::kInt};
    }
    if (node.name == "+" && (types[0].kind == Kind::kList || types[1].kind == Kind::kList)) {
      node.form = Form::kJoin;
      return Common("+", types[0], types[1]);
    }
    const auto overload = std::find_if(node.overloads.begin(), node.overloads.end(),
                                       [&](const Overload& each) { return Takes(each, node.method, types); });
    if (overload == node.overloads.end()) return Clash(node.name, types);
    if (types.size() == 1 && IsLiteral(node.children[0])) CallOnLiteral(node);
    // CEL also has arithmetic on types that we lack, so it cannot tell the result.
    const bool arithmetic = node.name.find_first_of("+-*/%") == 0;
    return {arithmetic && types.front().Dynamic() && types.back().Dynamic() ? Kind::kDyn : overload->result};
  }

  void CallOnLiteral(Node& node) {
    Value result = Dispatch(node.overloads, node.children[0].literal, Value::None());
    // Kubernetes converts a literal as it compiles, so a failure is not absorbed.
    const bool conversion = node.name == "int" || node.name == "string";
    if (conversion ? result.Failed() : result.Fatal()) {
      Reject(result.text);
    } else if (conversion) {
      MakeLiteral(node, std::move(result));
    }
  }

  std::vector<std::pair<std::string, Type>> variables_ = {{"device", {Kind::kDevice}}};
  absl::Status status_;
};

}  // namespace

absl::Status Check(Node& root) { return Checker().Whole(root); }

}  // namespace stowage::cel
