// Finds workers by name, as often as the cluster has pods. Its names lie side by side, so it stays in the cache.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace stowage::provision {

class NameIndex {
 public:
  static constexpr int kMissing = -1;

  explicit NameIndex(size_t expected);
  // Returns the name's number, to be set. It is kMissing at first, and the reference lasts until the next name is
  // added.
  int& operator[](std::string_view name);
  int Find(std::string_view name) const { return entries_[slots_[SlotOf(name)]].number; }

 private:
  struct Entry {
    uint32_t start = 0;
    uint32_t size = 0;
    int number = kMissing;
  };

  static uint64_t WordAt(const char* text) {
    uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    return word;
  }
  static uint64_t HashOf(std::string_view name) {
    const auto mix = [](uint64_t hash, uint64_t word) { return (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15; };
    uint64_t hash = name.size();
    if (name.size() < sizeof hash) {
      for (const char letter : name) hash = hash << 8 | static_cast<unsigned char>(letter);
      return mix(mix(0, hash), 0);
    }
    const size_t last = name.size() - sizeof hash;
    for (size_t at = 0; at < last; at += sizeof hash) hash = mix(hash, WordAt(name.data() + at));
    return mix(mix(hash, WordAt(name.data() + last)), 0);
  }
  std::string_view NameOf(const Entry& entry) const { return {text_.data() + entry.start, entry.size}; }
  // The one that has the name, or else the free one that it would take.
  size_t SlotOf(std::string_view name) const {
    size_t slot = HashOf(name) >> shift_;
    while (slots_[slot] != 0 && NameOf(entries_[slots_[slot]]) != name) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }
  void MakeRoomFor(size_t names);

  std::string text_;
  std::vector<Entry> entries_ = {Entry()};  // the first is that of every free slot
  std::vector<uint32_t> slots_;
  int shift_ = 0;
};

}  // namespace stowage::provision
