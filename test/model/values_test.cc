#include <limits>

#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "test/support/catch.h"

namespace stowage {
namespace {

TEST_CASE("quantities are read in every spelling") {
  const std::pair<const char*, int64_t> kSpellings[] = {
      {"100m", 100},        {"1", 1000},
      {"+2", 2000},         {".5", 500},
      {"5.", 5000},         {"1e3", 1'000'000},
      {"1E-3", 1},          {"1n", 1},
      {"1500u", 2},         {"-1k", -1'000'000},
      {"1.5Ki", 1'536'000}, {"0.0001", 1},
      {"0e999", 0},         {"1E", std::numeric_limits<int64_t>::max()}};
  for (const auto& [text, millis] : kSpellings) {
    CAPTURE(text);
    CHECK(Quantity::Parse(text) == Quantity::Millis(millis));
    CHECK(Quantity::Parse(Quantity::Millis(millis).ToString()) == Quantity::Millis(millis));
  }
  for (const char* text : {"", ".", "Gi", "1K", "1gi", "1 Gi", "1 ", "1e", "1.2.3", "1GB", "0x10", "1e+-3"}) {
    CAPTURE(text);
    CHECK_FALSE(Quantity::Parse(text).has_value());
  }
  CHECK(Quantity::Mebibytes(2048).ToString() == "2Gi");
}

TEST_CASE("money is exact") {
  CHECK(Money::Parse("0.096") == Money::Nanos(96'000'000));
  for (const char* text : {"0", "10", "0.096", "-1.5", "100.000000001"}) CHECK(Money::Parse(text)->ToString() == text);
  CHECK(PriceChange{.scale = 800'000}.Apply(Money::Nanos(1000)) == Money::Nanos(800));
  CHECK(PriceChange{.offset = Money::Nanos(-2000)}.Apply(Money::Nanos(1000)) == Money());
}

TEST_CASE("resources add by name and saturate") {
  const Resources pod = {{kMemory, Quantity::Mebibytes(1)}, {kCpu, Quantity::Millis(500)}};
  CHECK(pod + pod == pod * 2);
  CHECK(pod.FitsIn(pod * 2));
  CHECK_FALSE(pod.FitsIn({{kCpu, Quantity::Units(1)}}));
  CHECK((pod * std::numeric_limits<int64_t>::max()).Get(kCpu) > Quantity());
}

TEST_CASE("requirements follow Kubernetes on missing and odd labels") {
  const Labels labels = {{"generation", "5"}, {"family", "m5"}};
  CHECK(Matches({{"generation", Operator::kGt, {"4"}}, {"generation", Operator::kLte, {"5"}}}, labels));
  CHECK_FALSE(Matches({{"generation", Operator::kLt, {"5"}}}, labels));
  CHECK_FALSE(Matches({{"family", Operator::kGt, {"0"}}}, labels));
  CHECK(Matches({{"team", Operator::kNotIn, {"red"}}, {"team", Operator::kDoesNotExist}}, labels));
  CHECK_FALSE(Matches({{"team", Operator::kExists}}, labels));
  CHECK_FALSE(Selects(std::nullopt, labels));
  CHECK(Selects(Requirements{}, labels));
}

TEST_CASE("amounts are multiplied by fractions") {
  CHECK(Quantity::Mebibytes(8192) * 0.9 == Quantity::Parse("7372.8Mi"));
  CHECK(Quantity::Units(0.5) == Quantity::Millis(500));
  CHECK(Quantity::Units(0.1F) == Quantity::Millis(100));
  CHECK(Quantity::Mebibytes(1.5) == Quantity::Parse("1536Ki"));
  CHECK(Quantity::Millis(2.5) == Quantity::Millis(3));
  CHECK(*Money::Parse("1") * 0.7 == Money::Parse("0.7"));
  CHECK(Money::Nanos(1.4) == Money::Nanos(1));
  CHECK(Resources{{kCpu, Quantity::Units(4)}, {kPods, Quantity()}} * 0.25 ==
        Resources{{kCpu, Quantity::Units(1)}, {kPods, Quantity()}});
  static_assert(Quantity::Units(3) * 0.5 == Quantity::Millis(1500));
}

TEST_CASE("a product never wraps, and never turns something into nothing") {
  using Limits = std::numeric_limits<double>;
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const std::pair<double, int64_t> kThousandTimes[] = {{0.0, 0},
                                                       {-0.7, -700},
                                                       {1e-9, 1},
                                                       {Limits::denorm_min(), 1},
                                                       {-1e-9, -1},
                                                       {1e15, 1'000'000'000'000'000'000},
                                                       {1e16, kMost},
                                                       {-1e300, -kMost},
                                                       {Limits::infinity(), kMost},
                                                       {Limits::quiet_NaN(), kMost}};
  for (const auto& [factor, product] : kThousandTimes) {
    CAPTURE(factor);
    CHECK((Quantity::Millis(1000) * factor).millis() == product);
    CHECK(Quantity::Units(factor).millis() == product);
    CHECK((Money::Nanos(1000) * factor).nanos() == product);
    CHECK((Resources{{kCpu, Quantity::Units(1)}} * factor).Get(kCpu).millis() == product);
  }
  CHECK(Quantity() * 1e300 == Quantity());
}

}  // namespace
}  // namespace stowage
