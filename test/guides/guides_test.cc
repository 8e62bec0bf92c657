// Runs each command of docs/guides as it is written there, and checks the outcome that the guide claims.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <iterator>
#include <map>

#include "cli/plan_io.h"
#include "stowage/offering.h"
#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

using Counts = std::map<std::string, int>;

// The plan from the guide's command for this example. The guide must go on to state its price.
Plan Follow(const std::string& guide, const std::string& example, int exit_code = 0) {
  std::ifstream file("docs/guides/" + guide + ".md");
  std::string text(std::istreambuf_iterator<char>(file), {});
  const size_t start = text.find("plan -f examples/manifests/" + example + ".yaml");
  REQUIRE(start != std::string::npos);
  std::istringstream words(text.substr(start, text.find('\n', start) - start) + " -o json");
  const Ran ran = Stowage({std::istream_iterator<std::string>(words), {}});
  INFO(ran.out);
  CHECK(ran.err.empty());
  REQUIRE(ran.exit_code == exit_code);
  Plan plan = ReadPlan("plan", ran.out).value();
  std::replace(text.begin(), text.end(), '\n', ' ');
  CHECK(Has(text.substr(start), fmt::format("The plan costs ${:.2f} an hour", plan.price_per_hour.dollars())));
  return plan;
}

Counts NodesBy(std::string PlannedNode::*field, const Plan& plan) {
  Counts counts;
  for (const PlannedNode& node : plan.nodes) ++counts[node.*field];
  return counts;
}

TEST_CASE("regions: what home cannot take goes to the region that is near enough") {
  CHECK(NodesBy(&PlannedNode::region, Follow("regions", "regions")) == Counts{{"home", 6}, {"near", 2}});
}

TEST_CASE("quotas: the commitment is used up, and the vCPU quota and the subnet hold") {
  const Plan plan = Follow("quotas", "quotas", 3);
  CHECK(NodesBy(&PlannedNode::instance_type, plan) == Counts{{"large", 6}, {"gpu", 1}});
  CHECK(NodesBy(&PlannedNode::commitment, plan)["reserved-large"] == 2);
  CHECK(NodesBy(&PlannedNode::zone, plan)["home-a"] <= 1);
  CHECK(plan.unschedulable.size() == 1);
}

TEST_CASE("groups: the one zone that holds every member") {
  CHECK(NodesBy(&PlannedNode::zone, Follow("groups", "groups")) == Counts{{"home-c", 4}});
}

TEST_CASE("training: a machine for each pod of the job, all in one zone") {
  const Plan plan = Follow("training", "training");
  CHECK(NodesBy(&PlannedNode::instance_type, plan) == Counts{{"g5.12xlarge", 4}});
  CHECK(NodesBy(&PlannedNode::zone, plan).size() == 1);
}

TEST_CASE("devices: each pod gets an L40S") {
  const Ran ran = Stowage({"plan", "-f", "examples/manifests/devices.yaml", "-o", "json"});
  REQUIRE(ran.exit_code == 0);
  CHECK(NodesBy(&PlannedNode::instance_type, ReadPlan("plan", ran.out).value()) == Counts{{"g6e.xlarge", 6}});
  CHECK(Has(Stowage({"plan", "-f", "examples/manifests/devices.yaml"}).out, "100% of 1"));
  CHECK(Has(Stowage({"explain", "-f", "examples/manifests/devices.yaml", "--pod", "inference-0"}).out,
            "devices/gpu.nvidia.com 1 of 1"));
  const std::string page = Stowage({"plan", "-f", "examples/manifests/devices.yaml", "-o", "html"}).out;
  CHECK((Has(page, "devices/gpu.nvidia.com") && !Has(page, "devices#")));
}

TEST_CASE("node spread: even zones at a stated cost, and a share of spot") {
  const Plan plan = Follow("node-spread", "node-spread");
  CHECK(NodesBy(&PlannedNode::zone, plan) == Counts{{"home-a", 2}, {"home-b", 2}, {"home-c", 2}});
  CHECK(plan.node_spread_cost_per_hour.ToString() == "0.12");
  CHECK(NodesBy(&PlannedNode::capacity_type, Follow("node-spread", "spot-share")) ==
        Counts{{kSpot, 7}, {kOnDemand, 3}});
}

TEST_CASE("custom resources: one node, with the pages that its pods ask for") {
  const Plan plan = Follow("custom-resources", "custom-resources");
  REQUIRE(plan.nodes.size() == 1);
  CHECK(plan.nodes[0].pods.size() == 6);
  CHECK(plan.nodes[0].hugepages == Resources{{"hugepages-1Gi", Quantity::Mebibytes(4096)}});
}

TEST_CASE("headroom: spare room and static nodes are bought, and nothing for the filler") {
  const Plan plan = Follow("headroom", "headroom", 3);
  CHECK(NodesBy(&PlannedNode::pool, plan) == Counts{{"general", 3}, {"system", 2}});
  size_t spare = 0;
  for (const PlannedNode& node : plan.nodes) spare += node.headroom.size();
  CHECK(spare == 2);
  REQUIRE(plan.unschedulable.size() == 1);
  CHECK(plan.unschedulable[0].pod == "default/filler-0");
}

std::string SingleSpaced(const std::string& text) {
  std::istringstream words(text);
  return fmt::format("{}", fmt::join(std::vector<std::string>{std::istream_iterator<std::string>(words), {}}, " "));
}

TEST_CASE("what-if: each command prints the lines that its guide shows after it") {
  const std::string guide = GENERATE("compare", "constraints", "cost", "zone-loss");
  std::ifstream file("docs/guides/" + guide + ".md");
  std::string printed;
  bool in_excerpt = false;
  int lines_checked = 0;
  for (std::string line; std::getline(file, line);) {
    INFO(guide << ": " << line << '\n' << printed);
    if (line.starts_with("```")) {
      in_excerpt = line == "```text";
    } else if (in_excerpt) {
      CHECK(Has(SingleSpaced(printed), SingleSpaced(line)));
      ++lines_checked;
    } else if (line.starts_with("stowage ")) {
      std::istringstream words(line.substr(0, line.find(" > ")).substr(line.find(' ')));
      const Ran ran = Stowage({std::istream_iterator<std::string>(words), {}});
      INFO(ran.err);
      CHECK(ran.exit_code == (guide == "zone-loss" ? 3 : 0));
      printed = ran.out;
    }
  }
  CHECK(lines_checked > 0);
}

}  // namespace
}  // namespace stowage::cli
