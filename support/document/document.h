// YAML and JSON as one tree, with the file, line and field of every fault. Private to the project; link
// stowage::document.
//
//   absl::Status status = document::ParseFile(path, [&](document::Value root) {
//     root.AllowOnly({"cluster", "regions", "timeout"});
//     config.cluster = root["cluster"].Required().String();
//     config.timeout = root["timeout"].Duration(absl::Seconds(30));
//     for (document::Value region : root["regions"].Items()) config.regions.push_back(region.String());
//   });
//
// Reading never stops at a fault: the accessor returns its fallback, and Parse returns the first fault as
// InvalidArgument: `config.yaml:3: regions: expected a list, found "east"`. A null reads as a missing field.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/money.h"
#include "stowage/quantity.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "support/text/encoding.h"

namespace stowage::document {

struct Node;
struct Tree;
class Children;

// A cheap handle on part of a document, or on a field that is missing. It and the views that it gives last for the
// callback that was handed the root.
class Value {
 public:
  Value(Tree* tree, const Node* node, std::string_view missing = {}) : tree_(tree), node_(node), missing_(missing) {}

  // False if missing or null.
  explicit operator bool() const;
  bool is_map() const;
  bool is_list() const;
  bool is_scalar() const;
  std::string_view key() const;  // under which a map holds it
  int line() const;

  Value operator[](std::string_view key) const;
  // The first item of a list whose field `key` holds this word; missing if there is none.
  Value ItemWith(std::string_view key, std::string_view word) const;
  Children Items() const;   // of a list
  Children Fields() const;  // of a map, less the null ones; each has a key()

  // Any scalar as it was written, so an unquoted `true` or `1.10` serves as text. All but Verbatim warn of what looks
  // like an unrendered template.
  std::string Verbatim() const;
  std::string_view Text(std::string_view fallback = {}) const;
  std::string String(std::string_view fallback = {}) const { return std::string(Text(fallback)); }
  bool Bool(bool fallback = false) const;
  int Int(int fallback = 0, int least = 0, int most = std::numeric_limits<int>::max()) const;
  double Number(double fallback = 0) const;
  Quantity Amount(Quantity fallback = {}) const;  // not negative
  Money Dollars(Money fallback = {}) const;
  absl::Duration Duration(absl::Duration fallback = {}) const;        // "1h30m"; "Never" is infinite
  absl::Time Time(absl::Time fallback = absl::InfinitePast()) const;  // RFC 3339
  std::vector<std::string> Strings() const;
  Labels StringMap() const;  // a null is an empty string, as in Kubernetes' labels
  Resources Amounts() const;
  std::string Json() const;

  // The meaning of the word that this holds; the first choice's if it is missing.
  template <typename T>
  T OneOf(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    const std::string_view word = Text(choices.begin()->first);
    for (const auto& [name, meaning] : choices) {
      if (name == word) return meaning;
    }
    std::string names;
    for (const auto& choice : choices) names.append(names.empty() ? "" : ", ").append(choice.first);
    FailExpecting("one of " + names);
    return choices.begin()->second;
  }

  // Each of these records a fault if its demand is not met.
  Value Required() const;
  void AllowOnly(std::initializer_list<std::string_view> keys) const;

  // Records "file:line: subject: path.to.this: message" as a fault, or as a warning.
  void Fail(std::string_view message) const;
  void FailExpecting(std::string_view what) const;
  void Warn(std::string_view message) const;
  // Names the object in later messages ("Pod default/web"), whose paths then start from this value.
  void SetSubject(std::string subject) const;
  bool failed() const;  // whether any fault has been recorded
  // Hands over the recorded fault, if any, so that Parse goes on as though there had been none.
  absl::Status TakeFault() const;
  std::string Path() const;  // "spec.containers[0].name"

 private:
  std::string Describe(std::string_view message) const;

  Tree* tree_;
  const Node* node_;          // for a missing field, the nearest value that exists
  std::string_view missing_;  // the key that node_ lacks
};

class Children {
 public:
  class Iterator {
   public:
    Iterator(const Children& range, const Node* at);
    Value operator*() const { return {tree_, at_}; }
    Iterator& operator++();
    bool operator==(const Iterator& other) const { return at_ == other.at_; }

   private:
    void SkipNullFields();

    Tree* tree_;
    const Node* at_;
    const Node* end_;
    bool fields_;
  };

  Iterator begin() const { return {*this, begin_}; }
  Iterator end() const { return {*this, end_}; }
  bool empty() const { return begin() == end(); }

 private:
  friend class Value;
  Children() = default;
  Children(Tree* tree, const Node* parent, bool fields);

  Tree* tree_ = nullptr;
  const Node* begin_ = nullptr;
  const Node* end_ = nullptr;
  bool fields_ = false;
};

struct ParseOptions {
  // Offered each entry of a document's top-level `items` as soon as it is read, with the fields that came before
  // `items`. An entry that it takes (true) is left out of the document, so a long list needs the memory of one entry.
  std::function<bool(Value item, Value list)> take_item;
  std::function<void(std::string)> warn;  // if empty, warnings are dropped
  size_t piece_size = size_t{64} << 10;   // how many bytes of a stream are read at once; at least 1
};

// Calls `read` with each document that is not empty. `name` stands for the bytes in messages. Takes what text::Decode
// does, anchors and merge keys, and concatenated JSON.
absl::Status Parse(std::string_view name, std::string bytes, const std::function<void(Value)>& read,
                   const ParseOptions& options = {});
// The same, holding only the text of the documents or items at hand. `expected_size` is zero if it is not known.
absl::Status ParseStream(std::string_view name, std::istream& bytes, size_t expected_size,
                         const std::function<void(Value)>& read, const ParseOptions& options = {});
absl::Status ParseFile(const std::string& path, const std::function<void(Value)>& read,
                       const ParseOptions& options = {});

// `; did you mean "x"?` if one of `known` is a near miss for `word`, else nothing.
std::string Suggestion(std::string_view word, std::initializer_list<std::string_view> known);

}  // namespace stowage::document
