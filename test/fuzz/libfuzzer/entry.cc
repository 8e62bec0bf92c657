// Makes one target a libFuzzer program.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>

#include "test/fuzz/targets.h"

namespace {

constexpr std::string_view kEdgeValues[] = {
    "",     "0",     "-1",  "1",     "2147483647", "4294967296", "9223372036854775807",
    "1e99", "1e-99", "8Ei", "0.001", "100%",       "2562047h",   "''",
    "~",    "[]",    "{}",  "[~]",   "true",       "\"\\e\"",    "\"a/b\""};

// The word at or after a random place; empty at the end of the text.
std::string_view SomeWord(std::string_view text, std::minstd_rand& random) {
  const auto in_word = [](unsigned char each) { return std::isalnum(each) != 0 || each == '.' || each == '/'; };
  const char* begin = std::find_if(text.data() + random() % text.size(), text.data() + text.size(), in_word);
  const char* end = std::find_if_not(begin, text.data() + text.size(), in_word);
  while (begin != text.data() && in_word(begin[-1])) --begin;
  return {begin, end};
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t room);

// Changing bytes seldom leaves a text well-formed, so half of the changes replace a whole word.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, room);
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  std::string_view from = SomeWord(text, random);
  // Numbers are few among the words, and most faults lie in what is worked out from them.
  for (int tries = random() % 2 == 0 ? 0 : 20; tries > 0 && (from.empty() || from.front() < '0' || from.front() > '9');
       --tries)
    from = SomeWord(text, random);
  const std::string_view to =
      random() % 2 == 0 ? SomeWord(text, random) : kEdgeValues[random() % std::size(kEdgeValues)];
  const std::string changed = std::string(text).replace(from.data() - text.data(), from.size(), to);
  return changed.copy(reinterpret_cast<char*>(bytes), room);
}

// An exception that escapes ends the run, as a crash does.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  stowage::fuzz::STOWAGE_FUZZ_TARGET::Run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
