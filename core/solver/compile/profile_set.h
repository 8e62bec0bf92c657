// A set of profiles, which needs no allocation up to 64 of them, as is usual.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/solver/compile/ids.h"

namespace stowage::core::solver {

class ProfileSet {
 public:
  ProfileSet() = default;
  explicit ProfileSet(size_t size) : words_((size + 63) / 64) {}

  bool operator[](ProfileId profile) const { return (words_[profile.index() >> 6] & Bit(profile)) != 0; }
  void Set(ProfileId profile) { words_[profile.index() >> 6] |= Bit(profile); }
  bool Any() const {
    return std::ranges::any_of(words_, [](uint64_t word) { return word != 0; });
  }
  // None if it is empty.
  ProfileId First() const {
    for (size_t w = 0; w < words_.size(); ++w) {
      if (words_[w] != 0) return ProfileId(static_cast<int>(w * 64) + std::countr_zero(words_[w]));
    }
    return {};
  }
  template <typename Visitor>
  void ForEach(Visitor visit) const {
    for (size_t w = 0; w < words_.size(); ++w) {
      for (uint64_t rest = words_[w]; rest != 0; rest &= rest - 1)
        visit(ProfileId(static_cast<int>(w * 64) + std::countr_zero(rest)));
    }
  }
  // The members for which `keep` holds.
  template <typename Predicate>
  ProfileSet Where(Predicate keep) const {
    ProfileSet kept = *this;
    ForEach([&](ProfileId profile) {
      if (!keep(profile)) kept.words_[profile.index() >> 6] &= ~Bit(profile);
    });
    return kept;
  }

  ProfileSet& operator&=(const ProfileSet& other) {
    for (size_t w = 0; w < words_.size(); ++w) words_[w] &= other.words_[w];
    return *this;
  }
  ProfileSet& operator|=(const ProfileSet& other) {
    for (size_t w = 0; w < words_.size(); ++w) words_[w] |= other.words_[w];
    return *this;
  }
  friend ProfileSet operator&(ProfileSet a, const ProfileSet& b) { return std::move(a &= b); }
  bool operator==(const ProfileSet&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ProfileSet& set) {
    return Hash::combine(std::move(hash), set.words_);
  }

 private:
  static uint64_t Bit(ProfileId profile) { return uint64_t{1} << (profile.index() & 63); }

  absl::InlinedVector<uint64_t, 1> words_;
};

}  // namespace stowage::core::solver
