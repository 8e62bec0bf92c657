#include "support/document/builder.h"

#include <fmt/format.h>

#include <span>

#include "support/text/escape.h"

namespace stowage::document {
namespace {

// Aliases may stand for this many bytes, and twenty times the text's own size more.
constexpr size_t kAliasAllowance = size_t{32} << 20;

template <typename Visitor>
void ForEachChild(const Node& parent, Visitor visit) {
  for (const Node* child = &parent + 1; child < &parent + parent.size; child += child->size) visit(*child);
}

}  // namespace

Builder::Builder(Tree& tree, const std::function<void(Value)>& read, const Source& source)
    : tree_(tree), read_(read), source_(source) {}

void Builder::Fail(int line, std::string_view message) {
  if (ok()) tree_.status = absl::InvalidArgumentError(fmt::format("{}:{}: {}", tree_.name, line, message));
}

void Builder::KeepAll() {
  const std::span<Node> fresh = std::span(nodes_).subspan(std::exchange(kept_nodes_, nodes_.size()));
  if (fresh.empty()) return;
  std::string& copy = strings_.emplace_back();
  for (const Node& node : fresh) copy.append(node.key).append(node.text);
  const char* at = copy.data();
  for (Node& node : fresh) {
    node.key = {at, node.key.size()};
    node.text = {at + node.key.size(), node.text.size()};
    at += node.key.size() + node.text.size();
  }
}

void Builder::Truncate(size_t count) {
  nodes_.resize(count);
  kept_nodes_ = std::min(kept_nodes_, count);
}

void Builder::Add(NodeType type, std::string_view text, int line) {
  Node& node = nodes_.emplace_back();
  if (has_key_) node.key = key_.key;
  node.line = has_key_ ? key_.line : line;
  node.merges = has_key_ && key_.merges;
  node.type = type;
  node.text = text;
  has_key_ = false;
}

void Builder::Scalar(NodeType type, std::string_view text, int line, std::string_view anchor) {
  if (!anchor.empty()) {
    const Node node{.text = text, .line = line, .type = type};
    anchors_[std::string(anchor)] = {.nodes = {node}, .bytes = sizeof(Node) + text.size()};
    anchored_strings_ = strings_.size();
  }
  if (WantsKey()) {
    Key(text, line, type == NodeType::kPlain && text == "<<");
    return;
  }
  Add(type, text, line);
  if (open_.empty()) Deliver(0, 0);
}

void Builder::Open(NodeType type, int line, std::string_view anchor) {
  // `{{ .Values.name }}` is a map whose key is a map.
  if (WantsKey()) Fail(line, fmt::format("a key must be text; {}", kTemplateHint));
  if (!Reach(open_.size() + 1, line)) return;
  open_.push_back({nodes_.size(), strings_.size(), open_.size() + 1, std::string(anchor)});
  Add(type, {}, line);
}

void Builder::Close() {
  if (!ok()) return;
  const Container closed = std::move(open_.back());
  open_.pop_back();
  Node& node = nodes_[closed.index];
  node.size = nodes_.size() - closed.index;
  if (node.type == NodeType::kMap && NeedsRewrite(node)) Rewrite(closed.index);
  if (!closed.anchor.empty()) Remember(closed.anchor, closed.index, closed.depth - open_.size());
  if (Reach(closed.depth, nodes_[closed.index].line)) Deliver(closed.index, closed.strings);
}

void Builder::Alias(std::string_view anchor, int line) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    Fail(line, fmt::format("the alias *{} follows no complete anchor of that name", text::Excerpt(anchor)));
    return;
  }
  const std::vector<Node>& nodes = found->second.nodes;
  if (!Spend(found->second.bytes, line) || !Reach(open_.size() + found->second.depth, line)) return;
  if (found->second.depth == 0) {
    Scalar(nodes.front().type, nodes.front().text, line);
    return;
  }
  Open(nodes.front().type, line);
  nodes_.insert(nodes_.end(), nodes.begin() + 1, nodes.end());
  Close();
}

void Builder::Remember(std::string_view anchor, size_t index, size_t depth) {
  Anchored anchored{.nodes = {nodes_.begin() + static_cast<ptrdiff_t>(index), nodes_.end()}, .depth = depth};
  for (const Node& node : anchored.nodes) anchored.bytes += sizeof(Node) + node.key.size() + node.text.size();
  if (!Spend(anchored.bytes, nodes_[index].line)) return;
  anchors_[std::string(anchor)] = std::move(anchored);
  anchored_strings_ = strings_.size();
}

bool Builder::Spend(size_t bytes, int line) {
  alias_bytes_ += bytes;
  if (alias_bytes_ > kAliasAllowance + 20 * source_.size()) {
    Fail(line, "aliases expand to over 32 MiB plus 20 times the size of the text");
  }
  return ok();
}

bool Builder::Reach(size_t depth, int line) {
  if (depth > kMaxDepth) Fail(line, fmt::format("nested more than {} levels deep", kMaxDepth));
  if (!open_.empty()) open_.back().depth = std::max(open_.back().depth, depth);
  return ok();
}

bool Builder::NeedsRewrite(const Node& map) {
  constexpr size_t kFewKeys = 24;
  keys_.clear();
  bool needed = false;
  ForEachChild(map, [&](const Node& field) {
    const bool few = keys_.size() < kFewKeys;
    needed = needed || field.merges || (few && std::find(keys_.begin(), keys_.end(), field.key) != keys_.end());
    keys_.push_back(field.key);
  });
  if (needed || keys_.size() <= kFewKeys) return needed;
  std::sort(keys_.begin(), keys_.end());
  return std::adjacent_find(keys_.begin(), keys_.end()) != keys_.end();
}

// Leaves each key once: the last of the map's own, as kubectl does, else the first that `<<` brings.
void Builder::Rewrite(size_t index) {
  const std::vector<Node> old(nodes_.begin() + static_cast<ptrdiff_t>(index), nodes_.end());
  Truncate(index + 1);
  std::map<std::string_view, const Node*> own;
  ForEachChild(old.front(), [&](const Node& field) {
    if (field.merges || own.insert_or_assign(field.key, &field).second) return;
    const std::string twice = fmt::format("the key \"{}\" is given twice", text::Excerpt(field.key));
    if (open_.empty()) {
      Fail(field.line, twice + "; is a `---` missing between two documents?");
    } else if (tree_.options->warn) {
      tree_.options->warn(fmt::format("{}:{}: {}; the last one counts", tree_.name, field.line, twice));
    }
  });
  const auto copy = [&](const Node& field) { nodes_.insert(nodes_.end(), &field, &field + field.size); };
  const auto merge = [&](const Node& source) {
    if (source.type != NodeType::kMap) Fail(source.line, "`<<` takes a map or a list of maps");
    ForEachChild(source, [&](const Node& field) {
      if (own.emplace(field.key, &field).second) copy(field);
    });
  };
  ForEachChild(old.front(), [&](const Node& field) {
    if (!field.merges) {
      if (own[field.key] == &field) copy(field);
    } else if (field.type == NodeType::kList) {
      ForEachChild(field, merge);
    } else {
      merge(field);
    }
  });
  nodes_[index].size = nodes_.size() - index;
}

void Builder::Deliver(size_t index, size_t strings) {
  const bool item = open_.size() == 2 && tree_.options->take_item && nodes_[open_[1].index].key == "items" &&
                    nodes_[open_[1].index].type == NodeType::kList;
  if (!ok() || (!item && !open_.empty())) return;
  tree_.root = &nodes_[index];
  tree_.subject.clear();
  const Value value(&tree_, tree_.root);
  if (item) {
    nodes_.front().size = open_[1].index;  // until the document closes
    if (!tree_.options->take_item(value, Value(&tree_, nodes_.data()))) return;
  } else {
    if (value) read_(value);
    anchors_.clear();
    anchored_strings_ = 0;
  }
  Truncate(index);
  strings_.resize(std::max(strings, anchored_strings_));
}

}  // namespace stowage::document
