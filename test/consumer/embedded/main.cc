// Uses the core alone: twelve pods of four cores, from one large server and two small ones.
#include <iostream>

#include "stowage/catalog.h"
#include "stowage/solve.h"

int main() {
  using namespace stowage;
  Inventory rack;
  const auto stock = [&](const char* name, int cores, int64_t cents, int count) {
    rack.instance_types.push_back({.name = name,
                                   .capacity = {{kCpu, Quantity::Units(cores)}, {kPods, Quantity::Units(110)}},
                                   .labels = {{kArchLabel, "amd64"}, {kOsLabel, "linux"}}});
    rack.offerings.push_back({.instance_type = name,
                              .region = "basement",
                              .zone = "rack-1",
                              .price_per_hour = Money::Nanos(10'000'000) * cents,
                              .available = count});
  };
  stock("small", 8, 10, 4);
  stock("large", 32, 30, 1);
  const PodSet pods{.name = "encoder", .replicas = 12, .spec = {.requests = {{kCpu, Quantity::Units(4)}}}};
  const Plan plan =
      Solve({.catalog = Catalog::Create(rack).value(), .pods = {pods}, .policy = Policy::Cheapest()}).value();
  std::cout << plan.nodes.size() << " servers at $" << plan.price_per_hour.ToString() << " an hour\n";
}
