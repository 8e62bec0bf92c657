// Plans thirty web pods on the built-in AWS catalog.
#include <iostream>

#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"
#include "stowage/solve.h"

int main() {
  using namespace stowage;
  Problem problem{.catalog = Catalog::Create(BuiltInInventory("aws").value()).value()};
  PodSet web{.name = "web", .replicas = 30};
  web.spec.requests = {{kCpu, Quantity::Millis(500)}, {kMemory, Quantity::Mebibytes(1024)}};
  problem.pods.push_back(web);

  const absl::StatusOr<Plan> plan = Solve(problem);
  if (!plan.ok()) {
    std::cerr << plan.status() << '\n';
    return 1;
  }
  for (const PlannedNode& node : plan->nodes) std::cout << node.instance_type << ": " << node.pods.size() << " pods\n";
  std::cout << '$' << plan->price_per_hour.ToString() << " an hour, " << plan->unschedulable.size() << " left out\n";
}
