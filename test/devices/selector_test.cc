// What the differential test cannot see: the words and codes of failures, what is refused, and the limits.
#include "core/devices/cel/selector.h"

#include <string>
#include <vector>

#include "core/devices/cel/limits.h"
#include "test/support/catch.h"

namespace stowage::cel {
namespace {

using AttributeKind = DeviceAttribute::Kind;

Device SampleGpu() {
  Device gpu;
  gpu.attributes = {{"model", {"Tesla T4"}},
                    {"gpu/index", {"3", AttributeKind::kInt}},
                    {"shared", {"false", AttributeKind::kBool}},
                    {"firmware", {"1.2.3", AttributeKind::kVersion}},
                    {"bus/root", {"pci0"}}};
  gpu.capacity = {{"memory", {Quantity::Mebibytes(16384)}}};
  return gpu;
}

// The verdict, or the stage that failed, its code and its message.
std::string OutcomeOf(const std::string& expression, const Device& device = SampleGpu()) {
  const absl::StatusOr<Selector> selector = Selector::Compile(expression);
  if (!selector.ok()) return "compile " + selector.status().ToString();
  const absl::StatusOr<bool> matches = selector->Matches("gpu", device);
  if (!matches.ok()) return "match " + matches.status().ToString();
  return *matches ? "true" : "false";
}

struct SelectorRow {
  std::string name;
  std::string expression;
  std::string outcome;
};

void CheckSelectors(const std::string& before, const std::vector<SelectorRow>& rows, const std::string& after = "") {
  for (const SelectorRow& row : rows) {
    INFO(row.name);
    CHECK(OutcomeOf(row.expression) == std::string(before).append(row.outcome).append(after));
  }
}

std::string Times(size_t count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_CASE("a selector reads the device") {
  const std::vector<SelectorRow> rows = {
      {"the driver", "device.driver == 'gpu'", "true"},
      {"a bare name is in the driver's domain", "device.attributes.gpu.model == 'Tesla T4'", "true"},
      {"and in no other", "has(device.attributes.bus.model)", "false"},
      {"a qualified name is not in the driver's", "'bus/root' in device.attributes.gpu", "false"},
      {"both spellings are counted", "size(device.attributes['gpu']) == 4", "true"},
      {"an unknown domain is empty", "size(device.attributes['other']) == 0", "true"},
      {"but is no key", "'other' in device.attributes", "false"},
      {"an attribute as the result", "device.attributes.gpu.shared", "false"},
      {"a capacity", "device.capacity.gpu.memory == quantity('16Gi')", "true"},
      {"a default", "device.attributes.gpu.?profile.orValue('whole') == 'whole'", "true"},
      {"a later term absorbs an error", "device.attributes.gpu.profile == 'a' && false", "false"},
      {"so does a later member", "[0, 1].exists(x, 1 / x == 1)", "true"},
  };
  CheckSelectors("", rows);
}

TEST_CASE("a failure on a device names its cause") {
  const std::vector<SelectorRow> rows = {
      {"a missing attribute", "device.attributes.gpu.profile == 'a'", "no such key: profile"},
      {"the first of two", "device.attributes.gpu.a || device.attributes.gpu.b", "no such key: a"},
      {"a key is made printable", "device.attributes.gpu['\\n']", "no such key: ?"},
      {"and short", "device.attributes.gpu." + Times(100, "k"), "no such key: " + Times(64, "k") + "..."},
      {"an index", "[true][1]", "no such index: 1"},
      {"an attribute's type", "device.attributes.gpu.model > 1", "`>` does not take (string, int)"},
      {"a version is no string", "device.attributes.gpu.firmware == '1.2.3'", "`==` does not take (semver, string)"},
      {"a condition", "device.attributes.gpu.index ? true : false", "`?:` does not take (int)"},
      {"the result", "device.attributes.gpu.index", "the result is of type int, not bool"},
      {"overflow", "9223372036854775807 + 1 > 0", "integer overflow"},
      {"exists_one absorbs nothing", "[1, 0].exists_one(x, 1 / x == 1)", "division by zero"},
      {"an empty optional", "device.attributes.gpu.?profile.value()", "the optional has no value"},
      {"a quantity", "sign(quantity('1GB')) == 1", "`1GB` is no quantity"},
      {"a version", "semver('1.2').major() == 1", "`1.2` is no semantic version"},
  };
  CheckSelectors("match INVALID_ARGUMENT: ", rows);
}

TEST_CASE("what is no selector is rejected with its cause") {
  const std::vector<SelectorRow> rows = {
      {"nothing", "", "the selector ends too early"},
      {"an assignment", "device.driver = 'a'", "unexpected `=` at byte 15"},
      {"a word for an operator", "true and false", "unexpected `and` at byte 6"},
      {"an open string", "device.driver == 'a", "a string is not closed"},
      {"a pattern's escape in a plain string", "'1'.matches('\\d')", "the escape `\\d` is not valid"},
      {"Latin-1", "device.driver == '\xE9'", "the selector is not UTF-8"},
      {"a large number", "9223372036854775808 > 0", "`9223372036854775808` is no 64-bit integer"},
      {"a variable", "gpu.model == 'a'", "`gpu` is not declared"},
      {"a variable out of its scope", "[1].all(x, true) && x == 1", "`x` is not declared"},
      {"a field", "device.name == 'a'", "device has no field `name`"},
      {"a clash that would be absorbed", "true || device.driver == 1", "`==` does not take (string, int)"},
      {"an order of quantities", "device.capacity.gpu.memory > 1", "`>` does not take (quantity, int)"},
      {"a mixed list", "1 in [1, 'a']", "a list mixes int and string"},
      {"the result", "device.capacity.gpu", "the result is of type map(quantity), not bool"},
      {"a pattern", "'a'.matches('[a')", "the pattern has a `[` that is not closed"},
  };
  CheckSelectors("compile INVALID_ARGUMENT: ", rows);
}

TEST_CASE("CEL outside the supported part is refused by name") {
  const std::vector<SelectorRow> rows = {
      {"a method", "device.driver.reverse() == 'a'", "the function `reverse`"},
      {"one that is never reached", "true || device.capacity.gpu.memory.isInteger()", "the function `isInteger`"},
      {"one in a namespace", "sets.intersects([1], [1])", "the function `intersects`"},
      {"a macro", "[1].map(x, true)[0]", "the function `map`"},
      {"a double", "device.attributes.gpu.index < 1.5", "a floating-point number"},
      {"a uint", "1u == 1u", "an unsigned number"},
      {"bytes", "size(b'a') == 1", "a literal of bytes"},
      {"null", "device.attributes.gpu.index != null", "`null`"},
      {"a map", "{'a': true}.a", "a literal of a map or message"},
      {"a type", "int == int", "the name `int`"},
      {"an empty list", "size([]) == 0", "an empty list that does not follow `in`"},
      {"a nested list", "[[true]][0][0]", "a list of list(bool)"},
      {"equal lists", "[1] == [1]", "`==` on a list"},
      {"two variables", "[1].all(i, x, i < x)", "`all` with two variables"},
      {"an attribute's members", "1 in device.attributes.gpu.index", "using an attribute as a list, map or optional"},
      {"a bound optional", "cel.bind(m, device.capacity.gpu.?memory, sign(m.value()) > 0)", "binding an optional"},
      {"a chosen optional", "(true ? [1][?0] : [2][?0]).hasValue()", "a choice between optionals"},
      {"a computed pattern", "'a'.matches(device.driver)", "a pattern that is not a literal"},
      {"a word boundary", "'a'.matches(r'\\ba')", "the escape `\\b` in a pattern"},
      {"a flag", "'a'.matches('(?s).')", "the group `(?s` in a pattern"},
      {"a POSIX class", "'a'.matches('[[:alpha:]]')", "a class such as `[:alpha:]` in a pattern"},
      {"folding", "'a'.matches('(?i)\\u00e9')", "ignoring the case of more than ASCII in a pattern"},
  };
  CheckSelectors("compile UNIMPLEMENTED: ", rows, " is not supported");
}

TEST_CASE("a selector is limited in length") {
  const std::string longest = "true" + Times(kMaxLength - 4, " ");
  CHECK(OutcomeOf(longest) == "true");
  CHECK(OutcomeOf(longest + " ") == "compile INVALID_ARGUMENT: the selector is longer than 10 KiB");
}

TEST_CASE("each way of nesting is limited") {
  const struct {
    std::string open;
    std::string middle;
    std::string close;
  } ways[] = {
      {"(", "true", ")"},        {"!(", "true", ")"},   {"", "true", "==true"},         {"false?true:", "true", ""},
      {"false||(", "true", ")"}, {"[", "true", "][0]"}, {"cel.bind(x,1,", "true", ")"}, {"[1].all(x,", "true", ")"}};
  for (const auto& way : ways) {
    const auto nested = [&way](size_t depth) { return Times(depth, way.open) + way.middle + Times(depth, way.close); };
    INFO(nested(2));
    CHECK(OutcomeOf(nested(30)) == "true");
    for (const size_t depth : {size_t{kMaxDepth}, (kMaxLength - 4) / (way.open.size() + way.close.size())}) {
      CHECK(OutcomeOf(nested(depth)) == "compile INVALID_ARGUMENT: the selector is nested more than 64 deep");
    }
  }
}

TEST_CASE("what is long but flat is within the limits") {
  const std::vector<SelectorRow> rows = {
      {"alternatives", Times(1400, "false||") + "true", "true"},
      {"negations", Times(10001, "!") + "true", "false"},
      {"a list", "2 in [" + Times(5000, "1,") + "2]", "true"},
      {"a pattern that stalls a backtracker", "'" + Times(5000, "a") + "'.matches('^(a*)*(a|aa)+b')", "false"},
      {"a pattern of the most steps", "'" + Times(1000, "a") + "'.matches('a{1000}')", "true"},
  };
  CheckSelectors("", rows);
}

TEST_CASE("patterns and exponents are limited") {
  const std::vector<SelectorRow> rows = {
      {"a count", "''.matches('a{99999999999999999999}')", "the pattern has more than 1000 steps"},
      {"nested counts", "''.matches('((a{30}){30}){30}')", "the pattern has more than 1000 steps"},
      {"groups", "''.matches('" + Times(10000, "(") + "')", "the pattern has groups nested more than 64 deep"},
      {"an exponent", "isQuantity('1e1001')", "the exponent of `1e1001` is beyond 1000"},
  };
  CheckSelectors("compile INVALID_ARGUMENT: ", rows);
  CHECK(OutcomeOf("isQuantity('1e' + '1001') || true") ==
        "match RESOURCE_EXHAUSTED: the exponent of `1e1001` is beyond 1000");
}

TEST_CASE("cost is limited, and nothing absorbs its failure") {
  const auto loops = [](size_t count) {
    return Times(count, "[0,1,2,3,4,5,6,7,8,9].all(x,") + "true" + Times(count, ")");
  };
  const auto doubled = [](const std::string& start) {
    return "cel.bind(x," + start + "," + Times(50, "cel.bind(x,x+x,") + "size(x)>0" + Times(51, ")");
  };
  CHECK(OutcomeOf(loops(4)) == "true");
  const std::vector<SelectorRow> rows = {
      {"loops", loops(20), ""},
      {"before a term that would decide", loops(7) + " || true", ""},
      {"in a variable that is not read", "cel.bind(x, " + loops(7) + ", true)", ""},
      {"a string that doubles", doubled("'a'"), ""},
      {"a list that doubles", doubled("[1]"), ""},
      {"a search", "'" + Times(5000, "a") + "'.contains('" + Times(5000, "b") + "')", ""},
      {"a pattern", "'" + Times(9000, "a") + "'.matches('a{900}b')", ""},
  };
  CheckSelectors("match RESOURCE_EXHAUSTED: the selector costs more than 1000000 steps", rows);
}

TEST_CASE("a device that cannot be read gets no verdict") {
  const std::pair<AttributeKind, std::string> kinds[] = {{AttributeKind::kInt, "64-bit integer"},
                                                         {AttributeKind::kBool, "bool"},
                                                         {AttributeKind::kVersion, "semantic version"}};
  for (const auto& [kind, words] : kinds) {
    Device device;
    device.attributes["odd"] = {"1.5", kind};
    CHECK(OutcomeOf("true", device) == "match INVALID_ARGUMENT: the attribute `odd` is no " + words);
  }
  Device vast;
  vast.capacity["memory"] = {Quantity::Parse("1Ei").value()};
  CHECK(OutcomeOf("device.capacity.gpu.memory.isLessThan(quantity('9Pi'))", vast) ==
        "match RESOURCE_EXHAUSTED: the capacity `memory` is too large");
}

TEST_CASE("a copy outlives the selector and its text") {
  const Selector copy = [] {
    const absl::StatusOr<Selector> first = Selector::Compile(std::string("device.driver.matches('^g') && 1 in [1]"));
    return first.value();
  }();
  CHECK(copy.Matches("gpu", {}).value());
  CHECK_FALSE(copy.Matches("nic", {}).value());
}

}  // namespace
}  // namespace stowage::cel
