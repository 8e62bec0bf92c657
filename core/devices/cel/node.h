// An expression as a tree. The parser builds it, and the checker resolves its names and calls.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/devices/cel/functions.h"
#include "core/devices/cel/pattern.h"
#include "core/devices/cel/value.h"

namespace stowage::cel {

enum class Form {
  kLiteral,
  kVariable,
  kList,
  kField,  // children[0].name
  kIndex,  // children[0][children[1]]
  kAnd,    // of any number, so that a long chain is not deep
  kOr,
  kConditional,
  kCall,  // of a function or an operator. A method's receiver is the first child

  // The checker turns some calls into these.
  kHas,   // has(children[0].name)
  kBind,  // children[1], with children[0] as a new variable
  kAll,   // children[1], with each of children[0] as a new variable
  kExists,
  kExistsOne,
  kEqual,
  kNotEqual,
  kIn,
  kInConstants,  // `in` a list of literals
  kCount,        // the size of a list or map
  kJoin,         // the sum of two lists
  kMatches,
  kHasValue,
  kValue,
  kOrValue,
  kOrOptional,
};

struct Node {
  Form form = Form::kLiteral;
  std::string name;
  std::vector<Node> children;
  int height = 1;
  bool optional = false;  // `.?name` or `[?key]`
  bool method = false;
  Value literal;

  size_t variable = 0;  // counted from the outermost, which is `device`
  std::span<const Overload> overloads;
  std::unique_ptr<Pattern> pattern;
};

}  // namespace stowage::cel
