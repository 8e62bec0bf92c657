// The paths, conditions and expressions in which a WorkloadKind is written. docs/jobs.md is their manual.
#pragma once

#include "kube/manifests/fields.h"

namespace stowage::manifests {

// What paths start from.
struct PathRoots {
  Value object;      // $.
  Value item;        // .
  std::string name;  // $.metadata.name, which may have been generated
  std::string part;  // $part
};

class FieldPath {
 public:
  // A fault in `text` is recorded on `source`.
  static FieldPath Parse(std::string_view text, Value source);
  static FieldPath Read(Value source) { return Parse(source.Text(), source); }

  // The values that it leads to, missing ones too, so that a fault can name them.
  std::vector<Value> Walk(const PathRoots& roots) const;
  // Only those that are set.
  std::vector<Value> Find(const PathRoots& roots) const;
  std::optional<Value> First(const PathRoots& roots) const;
  bool is_object_name() const;

 private:
  struct Step {
    enum class Type { kField, kEvery, kWhere };
    Type type = Type::kField;
    std::string key;
    std::string word;  // that the field `key` of a list's item holds
  };

  static void Take(const Step& step, Value from, const std::string& part, std::vector<Value>& reached);

  bool from_item_ = false;
  std::vector<Step> steps_;
};

// One or a list of "PATH" and "PATH=word|word". It holds if any does, so never if there is none.
class FieldTest {
 public:
  static FieldTest Read(Value source);

  // The field that makes it hold.
  std::optional<Value> Witness(const PathRoots& roots) const;
  bool Holds(const PathRoots& roots) const { return Witness(roots).has_value(); }

 private:
  struct Clause {
    std::optional<FieldPath> path;  // missing: $part
    std::vector<std::string> words;
  };

  std::vector<Clause> clauses_;
};

// A count or a text that is worked out from an object. It has no value if what it names is not set.
class Expression {
 public:
  struct Count {
    int amount = 0;               // it stops at zero and at the largest int
    std::optional<Value> origin;  // the field to blame if it is too large
  };

  static Expression ReadCount(Value source) { return Read(source, true); }
  static Expression ReadText(Value source) { return Read(source, false); }

  std::optional<Count> CountIn(const PathRoots& roots) const;
  std::optional<int> IntIn(const PathRoots& roots) const;
  std::string TextIn(const PathRoots& roots) const;  // empty: no value
  bool written() const { return type_ != Type::kFirst || !operands_.empty(); }
  bool UsesObjectName() const;

 private:
  enum class Type { kFirst, kLiteral, kPath, kPartName, kWhen, kMin, kMax, kMinus, kProduct };

  static Expression Read(Value source, bool count);
  void ReadScalar(Value source, bool count);
  void ReadOperation(Value source, bool count);
  Count Combine(const Count& left, const Count& right) const;

  Type type_ = Type::kFirst;
  std::string text_;
  int amount_ = 0;
  FieldPath path_;
  FieldTest test_;
  std::vector<Expression> operands_;
};

}  // namespace stowage::manifests
