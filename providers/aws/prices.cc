#include "providers/aws/prices.h"

#include <algorithm>
#include <cmath>

#include "providers/descriptor/catalog.h"
#include "stowage/http_client.h"
#include "support/text/json.h"
#include "support/text/time.h"

namespace stowage::aws {
namespace {

// Three regions serve the price list of all.
std::string PricingRegion(const std::string& region) {
  if (region.starts_with("ap-")) return "ap-south-1";
  return region.starts_with("eu-") ? "eu-central-1" : "us-east-1";
}

text::Json ProductQuery(const Labels& terms) {
  text::Json filters = text::Json::Array();
  for (const auto& [field, value] : terms) {
    filters.Push(text::Json::Object({{"Type", "TERM_MATCH"}, {"Field", field}, {"Value", value}}));
  }
  return text::Json::Object({{"ServiceCode", "AmazonEC2"}, {"Filters", filters}, {"MaxResults", 100}});
}

// Of several prices for one type the highest is kept, so that a plan never costs more than it says.
void ReadProduct(document::Value product, OnDemandPrices& prices) {
  const std::string type = product["product"]["attributes"]["instanceType"].String();
  for (const document::Value term : product["terms"]["OnDemand"].Fields()) {
    for (const document::Value dimension : term["priceDimensions"].Fields()) {
      const Money price = Money::Parse(dimension["pricePerUnit"]["USD"].Text()).value_or(Money());
      if (dimension["unit"].Text() == "Hrs" && price > Money()) prices[type] = std::max(prices[type], price);
    }
  }
}

absl::Status FetchProducts(const Api& api, const Labels& terms, OnDemandPrices& prices) {
  return api.In(PricingRegion(api.region)).JsonPages(kPricing, "GetProducts", ProductQuery(terms), [&](auto page) {
    // Each entry is JSON inside a string. One that cannot be read costs only its own type.
    for (const document::Value entry : page["PriceList"].Items()) {
      document::Parse("product", entry.String(), [&](document::Value product) {
        ReadProduct(product, prices);
      }).IgnoreError();
    }
  });
}

// The share of each vCPU that a burstable type's credits pay for, in thousandths.
int64_t BaselinePerMille(std::string_view type) {
  const std::string_view size = type.substr(type.find('.') + 1);
  if (type == "t2.xlarge") return 225;
  if (type == "t2.2xlarge") return 170;
  if (size == "nano") return 50;
  if (size == "micro") return 100;
  if (size == "small" || size == "medium") return 200;
  return size == "large" ? 300 : 400;
}

}  // namespace

absl::StatusOr<OnDemandPrices> FetchOnDemandPrices(const Api& api, bool windows) {
  if (!PartitionOf(api.region).commercial()) {
    return absl::UnimplementedError("the Pricing API is asked only for AWS's commercial regions");
  }
  // The operation tells Windows with its licence from the cheaper kinds for those who bring their own.
  Labels terms = {{"regionCode", api.region},
                  {"operatingSystem", windows ? "Windows" : "Linux"},
                  {"operation", windows ? "RunInstances:0002" : "RunInstances"},
                  {"preInstalledSw", "NA"},
                  {"capacitystatus", "Used"},
                  {"marketoption", "OnDemand"},
                  {"tenancy", "Shared"}};
  OnDemandPrices prices;
  if (absl::Status status = FetchProducts(api, terms, prices); !status.ok()) return status;
  // Some bare metal types are only listed as dedicated.
  terms["tenancy"] = "Dedicated";
  terms["productFamily"] = "Compute Instance (bare metal)";
  OnDemandPrices metal;
  if (absl::Status status = FetchProducts(api, terms, metal); !status.ok()) return status;
  prices.merge(metal);
  if (prices.empty()) return absl::UnavailableError("the price list has nothing for " + api.region);
  return prices;
}

absl::StatusOr<SpotPrices> FetchSpotPrices(const Api& api, bool windows) {
  const std::string product = windows ? "Windows" : "Linux/UNIX";
  // A start time of now gives the price in force for each type and zone.
  const http::Form form = {{"StartTime", text::UtcSeconds(api.Now())},
                           {"ProductDescription.1", product},
                           {"ProductDescription.2", product + " (Amazon VPC)"}};
  SpotPrices prices;
  std::map<SpotPrices::key_type, absl::Time> as_of;
  const auto read = [&](Xml item) {
    const Money price = Money::Parse(Text(item, "spotPrice")).value_or(Money());
    if (price <= Money() || !Text(item, "productDescription").starts_with(product)) return;
    const SpotPrices::key_type key = {Text(item, "instanceType"), Text(item, "availabilityZone")};
    const absl::Time time = TimeOf(Text(item, "timestamp"));
    if (const auto [known, added] = as_of.emplace(key, time); added || time > known->second) {
      known->second = time;
      prices[key] = price;
    }
  };
  absl::Status status = api.Describe("DescribeSpotPriceHistory", form, 1000, "spotPriceHistorySet", read);
  if (!status.ok()) return status;
  return prices;
}

OnDemandPrices BuiltInPrices(const std::string& region, bool windows) {
  const catalog::BuiltInCloud cloud = MakeCatalog();
  // A region that the catalog lacks is taken to be as dear as its dearest.
  auto place = std::ranges::find(cloud.regions, region, &catalog::BuiltInRegion::name);
  if (place == cloud.regions.end()) {
    place = std::ranges::max_element(cloud.regions, {}, &catalog::BuiltInRegion::price_factor);
  }
  OnDemandPrices prices;
  for (const catalog::PricedType& each : cloud.types) {
    if (windows && !each.windows) continue;
    const double licence = windows ? each.windows->licence_dollars_per_hour : 0;
    prices[each.type.name] =
        Money::Nanos(std::llround((each.dollars_per_hour * place->price_factor + licence) * 1e5) * 10'000);
  }
  return prices;
}

Money SurplusCreditPrice(const TypeInfo& type, bool windows) {
  if (!type.burstable) return {};
  // For an hour of one vCPU. It is the same in every region, and for spot.
  const int64_t mills = windows ? 96 : (type.hardware.arm64 ? 40 : 50);
  const int64_t vcpus = std::min<int64_t>(type.hardware.vcpus, 1'000'000);
  return Money::Nanos(mills * vcpus * (1000 - BaselinePerMille(type.name)) * 1000);
}

}  // namespace stowage::aws
