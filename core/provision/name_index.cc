#include "core/provision/name_index.h"

#include <bit>

namespace stowage::provision {

NameIndex::NameIndex(size_t expected) {
  entries_.reserve(expected + 1);
  MakeRoomFor(expected);
}

void NameIndex::MakeRoomFor(size_t names) {
  slots_.assign(std::bit_ceil(3 * (names + 1)), 0);
  shift_ = 64 - std::countr_zero(slots_.size());
  for (uint32_t at = 1; at < entries_.size(); ++at) slots_[SlotOf(NameOf(entries_[at]))] = at;
}

int& NameIndex::operator[](std::string_view name) {
  if (2 * entries_.size() > slots_.size()) MakeRoomFor(entries_.size());
  uint32_t& slot = slots_[SlotOf(name)];
  if (slot == 0) {
    slot = static_cast<uint32_t>(entries_.size());
    entries_.push_back({static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(name.size())});
    text_ += name;
  }
  return entries_[slot].number;
}

}  // namespace stowage::provision
