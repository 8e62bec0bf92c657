#include "core/devices/cel/parser.h"

#include <algorithm>
#include <utility>

#include "core/devices/cel/characters.h"
#include "core/devices/cel/lexer.h"
#include "core/devices/cel/limits.h"
#include "core/devices/cel/wording.h"

namespace stowage::cel {
namespace {

// From 1, the loosest, or 0 for what is no binary operator.
int PrecedenceOf(const Token& token) {
  constexpr std::pair<std::string_view, int> kOperators[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 3},
                                                             {"<=", 3}, {">", 3},  {">=", 3}, {"in", 3}, {"+", 4},
                                                             {"-", 4},  {"*", 5},  {"/", 5},  {"%", 5}};
  if (token.type != Token::Type::kSymbol) return 0;
  for (const auto& [symbol, precedence] : kOperators) {
    if (token.text == symbol) return precedence;
  }
  return 0;
}

bool IsReservedWord(std::string_view name) {
  constexpr std::string_view kReserved[] = {"as",        "break",  "const",  "continue", "else", "for",
                                            "function",  "if",     "import", "let",      "loop", "package",
                                            "namespace", "return", "var",    "void",     "while"};
  return std::find(std::begin(kReserved), std::end(kReserved), name) != std::end(kReserved);
}

// Each rule fills in an empty node. The first fault skips to the end, so that every loop stops.
class Parser {
 public:
  explicit Parser(const std::vector<Token>& tokens) : tokens_(tokens) {}

  absl::Status Whole(Node& root) {
    Expression(root);
    if (Next().type != Token::Type::kEnd) Unexpected();
    return status_;
  }

 private:
  const Token& Next(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  bool At(std::string_view symbol) const { return Next().type == Token::Type::kSymbol && Next().text == symbol; }
  bool AtNegativeNumber() const { return At("-") && Next(1).type == Token::Type::kInt; }

  bool Accept(std::string_view symbol) {
    if (!At(symbol)) return false;
    ++at_;
    return true;
  }

  void Expect(std::string_view symbol) {
    if (!Accept(symbol)) Unexpected();
  }

  void Stop(const absl::Status& status) {
    status_.Update(status);
    at_ = tokens_.size();
  }

  void Unexpected() {
    const Token& token = Next();
    if (token.type == Token::Type::kEnd) {
      Stop(Invalid("the selector ends too early"));
    } else {
      const std::string what = token.type == Token::Type::kString ? "string" : Ticked(token.text);
      Stop(Invalid("unexpected " + what + " at byte " + std::to_string(token.offset + 1)));
    }
  }

  void LimitDepth(int depth) {
    if (depth > kMaxDepth) Stop(Invalid("the selector is nested more than " + std::to_string(kMaxDepth) + " deep"));
  }

  // Call it when a node's last child is complete.
  void Measure(Node& node) {
    node.height = std::max(node.height, node.children.back().height + 1);
    LimitDepth(node.height);
  }

  // Makes the node the first child of a new one, which takes its place.
  void Wrap(Node& node, Form form, std::string_view name = "") {
    Node parent;
    parent.form = form;
    parent.name = name;
    parent.children.push_back(std::move(node));
    node = std::move(parent);
    Measure(node);
  }

  void AddExpression(Node& parent) {
    Expression(parent.children.emplace_back());
    Measure(parent);
  }

  void AddOperand(Node& parent, int least_precedence) {
    Binary(parent.children.emplace_back(), least_precedence);
    Measure(parent);
  }

  void Expression(Node& node) {
    LimitDepth(++depth_);
    Binary(node, 1);
    if (Accept("?")) {
      Wrap(node, Form::kConditional);
      AddOperand(node, 1);
      Expect(":");
      AddExpression(node);
    }
    --depth_;
  }

  void Binary(Node& node, int least_precedence) {
    Unary(node);
    while (PrecedenceOf(Next()) >= least_precedence) {
      const Token& symbol = tokens_[at_++];
      if (symbol.text != "&&" && symbol.text != "||") {
        Wrap(node, Form::kCall, symbol.text);
      } else if (const Form form = symbol.text == "&&" ? Form::kAnd : Form::kOr; node.form != form) {
        Wrap(node, form, symbol.text);
      }
      AddOperand(node, PrecedenceOf(symbol) + 1);
    }
  }

  void Unary(Node& node) {
    const std::string_view symbol = At("!") ? "!" : "-";
    // Pairs cancel before any type is checked.
    bool odd = false;
    if (!AtNegativeNumber()) {
      while (Accept(symbol)) odd = !odd;
    }
    Primary(node);
    Suffixes(node);
    if (odd) Wrap(node, Form::kCall, symbol);
  }

  void Suffixes(Node& node) {
    while (At(".") || At("[")) {
      const bool index = tokens_[at_++].text == "[";
      Wrap(node, index ? Form::kIndex : Form::kField);
      node.optional = Accept("?");
      if (index) {
        AddExpression(node);
        Expect("]");
      } else if (Next().type == Token::Type::kName) {
        node.name = tokens_[at_++].text;
        node.method = !node.optional && Accept("(");
        if (node.method) Arguments(node);
      } else {
        Unexpected();
      }
    }
  }

  void Arguments(Node& call) {
    call.form = Form::kCall;
    if (Accept(")")) return;
    do {
      AddExpression(call);
    } while (Accept(","));
    Expect(")");
  }

  void Primary(Node& node) {
    if (Next().type == Token::Type::kInt || AtNegativeNumber()) {
      Number(node);
    } else if (Next().type == Token::Type::kString) {
      node.literal = Value::String(tokens_[at_++].text);
    } else if (At("true") || At("false")) {
      node.literal = Value::Bool(tokens_[at_++].text == "true");
    } else if (Next().type == Token::Type::kName && !IsReservedWord(Next().text)) {
      node.form = Form::kVariable;
      node.name = tokens_[at_++].text;
      if (Accept("(")) Arguments(node);
    } else if (Accept("(")) {
      Expression(node);
      Expect(")");
    } else if (Accept("[")) {
      Items(node);
    } else if (At(".") && Next(1).type == Token::Type::kName) {
      Stop(Unsupported("a name with a leading dot"));
    } else {
      Unexpected();
    }
  }

  void Number(Node& node) {
    std::string spelling = Accept("-") ? "-" : "";
    std::string_view digits = tokens_[at_++].text;
    const int base = Take(digits, "0x") ? 16 : 10;
    const std::optional<int64_t> number = ParseSigned(spelling.append(digits), base);
    if (!number) Stop(Invalid(Ticked(tokens_[at_ - 1].text) + " is no 64-bit integer"));
    node.literal = Value::Int(number.value_or(0));
  }

  void Items(Node& list) {
    list.form = Form::kList;
    if (!Accept(",")) {
      while (!At("]")) {
        if (At("?")) Stop(Unsupported("an optional item of a list"));
        AddExpression(list);
        if (!Accept(",")) break;
      }
    }
    Expect("]");
  }

  const std::vector<Token>& tokens_;
  size_t at_ = 0;
  int depth_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status Parse(std::string_view expression, Node& root) {
  std::vector<Token> tokens;
  if (absl::Status status = Tokenize(expression, tokens); !status.ok()) return status;
  return Parser(tokens).Whole(root);
}

}  // namespace stowage::cel
