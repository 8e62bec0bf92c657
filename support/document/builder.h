// The tree behind document::Value, and how the two parsers fill it.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "support/document/document.h"
#include "support/document/source.h"

namespace stowage::document {

inline constexpr size_t kMaxDepth = 256;

enum class NodeType : uint8_t { kNull, kPlain, kQuoted, kList, kMap };

// Nodes lie in one array in the order of the text: a node's children follow it, and its next sibling is `size` on.
struct Node {
  std::string_view key;
  std::string_view text;
  uint32_t size = 1;
  int line = 0;
  NodeType type = NodeType::kNull;
  bool merges = false;  // its key is YAML's `<<`
};

// What a Value needs beside its node.
struct Tree {
  std::string name;
  const ParseOptions* options;
  const Node* root = nullptr;  // paths start here
  std::string subject;
  absl::Status status;
};

// Takes a parser's events, and hands over each item and document as it ends. Does nothing once it has failed.
class Builder {
 public:
  Builder(Tree& tree, const std::function<void(Value)>& read, const Source& source);

  bool ok() const { return tree_.status.ok(); }
  void Fail(int line, std::string_view message);
  // A copy that lasts as long as the node that is added next.
  std::string_view Keep(std::string_view text) { return strings_.emplace_back(text); }
  // Copies what the nodes still need of the source's text, so that it can go. Not within an item.
  void KeepAll();

  bool WantsKey() const { return !open_.empty() && nodes_[open_.back().index].type == NodeType::kMap && !has_key_; }
  void Key(std::string_view key, int line, bool merges = false) {
    key_.key = key;
    key_.line = line;
    key_.merges = merges;
    has_key_ = true;
  }
  void Scalar(NodeType type, std::string_view text, int line, std::string_view anchor = {});
  void Open(NodeType type, int line, std::string_view anchor = {});
  void Close();
  void Alias(std::string_view anchor, int line);

 private:
  struct Container {
    size_t index;
    size_t strings;  // how many were kept when it opened
    size_t depth;    // of the deepest container within it
    std::string anchor;
  };
  struct Anchored {
    std::vector<Node> nodes;
    size_t bytes = 0;
    size_t depth = 0;
  };

  void Add(NodeType type, std::string_view text, int line);
  void Remember(std::string_view anchor, size_t index, size_t depth);
  bool Spend(size_t bytes, int line);
  bool Reach(size_t depth, int line);
  bool NeedsRewrite(const Node& map);
  void Rewrite(size_t index);
  void Truncate(size_t count);
  void Deliver(size_t index, size_t strings);

  Tree& tree_;
  const std::function<void(Value)>& read_;
  const Source& source_;
  std::vector<Node> nodes_;
  size_t kept_nodes_ = 0;  // the first so many point into strings_ alone
  std::vector<Container> open_;
  Node key_;
  bool has_key_ = false;
  std::deque<std::string> strings_;
  size_t anchored_strings_ = 0;  // anchors may point into this many
  std::map<std::string, Anchored, std::less<>> anchors_;
  size_t alias_bytes_ = 0;
  std::vector<std::string_view> keys_;
};

// Where the JSON parser leaves off: at the start of the text, or else just after a closing bracket.
struct YamlStart {
  struct Bracket {
    NodeType type;
    int line;
  };
  bool follows_json = false;
  int line = 1;
  std::vector<Bracket> open;  // the outermost first
};

// Reads a run of JSON objects and arrays. If it meets what only YAML allows, the rest is for ParseYaml.
std::optional<YamlStart> ParseJson(Source& source, Builder& builder);
void ParseYaml(Source& source, const YamlStart& start, Builder& builder);

inline constexpr char kTemplateHint[] = "this looks like an unrendered template, so render it first";
inline bool LooksLikeTemplate(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  return text.find('{') != kNone && (text.find("{{") != kNone || text.find("${") != kNone || text.find("{%") != kNone);
}

}  // namespace stowage::document
