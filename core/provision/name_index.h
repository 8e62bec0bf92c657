// Finds workers by name, as often as the cluster has pods. Its names lie side by side, so it stays in the cache.
#pragma once

#include <algorithm>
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

  // A name is read in runs of four words, which overlap at its end. Names of about one length then take the same
  // branches.
  static constexpr size_t kWord = sizeof(uint64_t);
  static constexpr size_t kRun = 4 * kWord;
  static uint64_t WordAt(std::string_view name, size_t at) {
    uint64_t word = 0;
    std::memcpy(&word, name.data() + std::min(at, name.size() - kWord), kWord);
    return word;
  }
  static uint64_t HashOf(std::string_view name) {
    const auto mix = [](uint64_t hash, uint64_t word) { return (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15; };
    if (name.size() < kWord) return mix(std::hash<std::string_view>()(name), 0);
    uint64_t hash = name.size();
    for (size_t run = 0; run < name.size(); run += kRun) {
      for (size_t at = 0; at < kRun; at += kWord) hash = mix(hash, WordAt(name, run + at));
    }
    return mix(hash, 0);
  }
  static bool AreSame(std::string_view one, std::string_view other) {
    if (one.size() != other.size() || one.size() < kWord) return one == other;
    uint64_t difference = 0;
    for (size_t run = 0; run < one.size(); run += kRun) {
      for (size_t at = 0; at < kRun; at += kWord) difference |= WordAt(one, run + at) ^ WordAt(other, run + at);
    }
    return difference == 0;
  }
  std::string_view NameOf(const Entry& entry) const { return {text_.data() + entry.start, entry.size}; }
  // The one that has the name, or else the free one that it would take.
  size_t SlotOf(std::string_view name) const {
    size_t slot = HashOf(name) >> shift_;
    while (slots_[slot] != 0 && !AreSame(NameOf(entries_[slots_[slot]]), name)) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }
  void MakeRoomFor(size_t names);

  std::string text_;
  std::vector<Entry> entries_ = {Entry()};  // the first is that of every free slot
  std::vector<uint32_t> slots_;
  int shift_ = 0;
};

}  // namespace stowage::provision
