#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <mutex>

#include "cli/base/signal_catcher.h"
#include "cli/files.h"
#include "cli/plan_io.h"
#include "cli/solving.h"
#include "stowage/proto.h"
#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

using Words = std::vector<std::string>;

constexpr char kWeb[] = "test/cli/data/web.yaml";
constexpr char kCatalog[] = "test/cli/data/catalog";

// Two pods of one core each, on a catalog where the best node for both is a `small` in east-a at $0.10.
Ran OnWeb(const std::string& command, const Words& more, const std::string& standard_input = "") {
  Words words = {command, "-f", kWeb, "--catalog", kCatalog};
  words.insert(words.end(), more.begin(), more.end());
  return Stowage(words, standard_input);
}

Plan PlanOf(const Ran& ran) {
  INFO(ran.err);
  const absl::StatusOr<Plan> plan = ReadPlan("-", ran.out);
  REQUIRE(plan.ok());
  return *plan;
}

std::string PodWith(const std::string& spec) {
  return "{apiVersion: v1, kind: Pod, metadata: {name: extra}, spec: {containers: [{name: c, resources: "
         "{requests: {memory: 1Mi}}}], " +
         spec + "}}";
}

class ScratchFile {
 public:
  ~ScratchFile() { std::filesystem::remove(path); }
  std::string Read() const {
    std::stringstream unused;
    return ReadFile(path, {unused, unused, unused}).value();
  }

  const std::string path = std::filesystem::temp_directory_path() / ("stowage-cli-" + std::to_string(getpid()));
};

TEST_CASE("bad usage and bad input end in 2, with the cause on standard error") {
  const auto [words, cause] = GENERATE(table<Words, std::string>({
      {Words(), "Subcommands"},
      {{"plna"}, "plna"},
      {{"plan"}, "--filename is required"},
      {{"verify", "-f", kWeb}, "--plan is required"},
      {{"plan", "-f", kWeb, "--cheap"}, "--cheap"},
      {{"plan", "-f", kWeb, "--effort", "max"}, "--effort: expected one of fast, balanced, thorough, not \"max\""},
      {{"plan", "-f", kWeb, "-o", "pdf"}, "--output: expected one of table, wide, json, yaml, html"},
      {{"plan", "-f", kWeb, "--time-limit", "2"}, "--time-limit: expected a duration"},
      {{"plan", "-f", kWeb, "--time-limit=-1s"}, "--time-limit: expected a duration"},
      {{"plan", "-f", kWeb, "--threads", "1.5"}, "--threads: expected a whole number"},
      {{"plan", "-f", kWeb, "--priority-cutoff", "3000000000"}, "--priority-cutoff: expected a whole number"},
      {{"plan", "-f", kWeb, "--now", "noon"}, "--now: expected a time"},
      {{"plan", "-f", kWeb, "--region", ""}, "--region: expected a value"},
      {{"plan", "-f", kWeb, "--provider", "gcp"}, "gcp"},
      {{"plan", "-f", kWeb, "--catalog", "nowhere"}, "nowhere"},
      {{"plan", "-f", "no\x1b[2Jwhere"}, "no\\x1b[2Jwhere: cannot read it: No such file or directory"},
      {{"plan", "-f", "-", "-f", "-"}, "only once"},
      {{"plan", "-f", kWeb, "--catalog", kCatalog, "--save-problem", "nowhere/p"}, "nowhere/p: cannot write it"},
      {{"verify", "-f", "-", "--plan", "-"}, "cannot both read standard input"},
      {{"verify", "-f", kWeb, "--plan", "-"}, "expected one plan, found 0 documents"},
      {{"verify", "-f", kWeb, "--plan", kWeb}, "this is not a plan"},
      {{"verify", "-f", kWeb, "--plan", kCatalog}, "Is a directory"},
  }));
  const Ran ran = Stowage(words);
  INFO(ran.err);
  CHECK(ran.exit_code == 2);
  CHECK(ran.out.empty());
  CHECK(Has(ran.err, cause));
}

TEST_CASE("help and the version are results") {
  CHECK(Has(Stowage({"plan", "--help"}).out, "--effort fast|balanced|thorough"));
  CHECK(Stowage({"--help"}).exit_code == 0);
  CHECK(Stowage({"--version"}).out.starts_with("stowage "));
}

TEST_CASE("output that cannot be written is a failure") {
  std::istringstream in;
  std::ostream broken(nullptr);
  std::ostringstream err;
  CHECK(Run({"plan", "-f", kWeb, "--catalog", kCatalog}, {in, broken, err}) == ExitCode::kFailed);
}

TEST_CASE("each flag reaches the plan") {
  const std::string prefers_b = PodWith(
      "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
      "{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east-b]}]}}]}}");
  const auto [flags, price, exit_code] = GENERATE(table<Words, std::string, int>({
      {Words(), "0.2", 0},
      {{"--policy", "cheapest"}, "0.1", 0},
      {{"--region", "west"}, "0.4", 0},
      {{"--impaired-zone", "east-a"}, "0.22", 0},
      {{"--impaired-zone", "east-a", "--impaired-zone", "east-b"}, "0", 3},
      {{"--priority-cutoff", "1"}, "0", 3},
      {{"--priority-cutoff", "-1"}, "0.2", 0},
      {{"-f", "-"}, "0.21", 0},
      {{"-f", "-", "--ignore-preferences"}, "0.2", 0},
      {{"--effort", "thorough", "--seed", "7", "--threads", "2", "--time-limit", "1h"}, "0.2", 0},
  }));
  Words words = flags;
  words.insert(words.end(), {"-o", "json"});
  INFO(Catch::Detail::stringify(flags));
  const Ran ran = OnWeb("plan", words, prefers_b);
  CHECK(ran.exit_code == exit_code);
  CHECK(ran.err.empty());
  CHECK(PlanOf(ran).price_per_hour.ToString() == price);
}

TEST_CASE("a place that the catalog lacks is pointed out") {
  CHECK(Has(OnWeb("plan", {"--region", "eats"}).err, "nothing in the home region, eats; it has east, west"));
  CHECK(Has(OnWeb("plan", {"--impaired-zone", "a"}).err, "the impaired zone a is not in the catalog"));
}

TEST_CASE("a built-in catalog says that it is an estimate") {
  CHECK(Has(Stowage({"plan", "-f", kWeb, "--effort", "fast"}).out, "estimate"));
  const Plan plan = PlanOf(Stowage({"plan", "-f", kWeb, "--effort", "fast", "--provider", "azure", "-o", "yaml"}));
  CHECK(plan.nodes.at(0).region == "eastus");
  CHECK(Has(plan.warnings.at(0), "estimate"));
}

TEST_CASE("statistics go to standard error and leave the result alone") {
  const Ran ran = OnWeb("plan", {"--stats"});
  CHECK(ran.out == OnWeb("plan", {}).out);
  for (const char* line : {"pending_pods: 2\n", "\nread_seconds: ", "\ncompile_seconds: ", "\nsolve_seconds: "}) {
    CHECK(Has(ran.err, line));
  }
}

TEST_CASE("a saved problem gives the same plan, and flags still apply to it") {
  const ScratchFile saved;
  const Ran first = OnWeb("plan", {"--region", "west", "--policy", "cheapest", "--now", "2026-03-01T10:00:00+01:00",
                                   "-o", "json", "--save-problem", saved.path});
  CHECK(Stowage({"plan", "-f", saved.path, "-o", "json"}).out == first.out);
  CHECK(PlanOf(Stowage({"plan", "-f", saved.path, "-o", "json", "--region", "east"})).nodes.at(0).zone == "east-a");
  CHECK(Has(Stowage({"plan", "-f", saved.path, "-f", kWeb}).err, "must be the only -f"));

  const std::string bytes = saved.Read();
  Problem problem = ParseProblem(bytes).value();
  CHECK(problem.policy == Policy::Cheapest());
  CHECK(problem.now == absl::FromUnixSeconds(1'772'355'600));
  CHECK(Stowage({"plan", "-f", "-", "-o", "json"}, bytes).out == first.out);
  problem.catalog = nullptr;
  CHECK(Has(Stowage({"plan", "-f", "-"}, SerializeProblem(problem).value()).err, "has no catalog"));
}

TEST_CASE("--now ends a pod's timed protection") {
  const auto [now, is_protected] =
      GENERATE(table<std::string, bool>({{"2026-03-01T09:10:00Z", true}, {"2026-03-01T10:00:00Z", false}}));
  const ScratchFile saved;
  Stowage({"plan", "-f", "-", "--catalog", kCatalog, "--now", now, "--save-problem", saved.path}, R"(
apiVersion: v1
kind: Pod
metadata: {name: p, creationTimestamp: "2026-03-01T09:00:00Z", annotations: {karpenter.sh/do-not-disrupt: 30m}}
spec: {containers: [{name: c}]}
status: {startTime: "2026-03-01T09:00:00Z"})");
  CHECK(ParseProblem(saved.Read()).value().pods.at(0).pods.at(0).do_not_disrupt == is_protected);
}

TEST_CASE("a plan says what the policy costs, unless it is told not to") {
  CHECK(PlanOf(OnWeb("plan", {"-o", "json"})).policy_costs ==
        std::vector<PolicyCost>{{"maxReplicaPercent", Money::Nanos(100'000'000)}});
  CHECK(PlanOf(OnWeb("plan", {"-o", "json", "--no-policy-costs"})).policy_costs.empty());
}

TEST_CASE("the catalog lists Windows only if it is asked to") {
  const auto lists_windows = [](const Words& flags) {
    Words words = {"catalog", "--provider", "aws", "--type", "m5.large", "--zone", "us-east-1a", "-o", "json"};
    words.insert(words.end(), flags.begin(), flags.end());
    const Ran ran = Stowage(words);
    CHECK(Has(ran.out, "m5.large"));
    return Has(ran.out, "\"windows\"");
  };
  CHECK_FALSE(lists_windows({}));
  CHECK(lists_windows({"--all"}));
  CHECK(lists_windows({"-l", "kubernetes.io/os=windows"}));
}

TEST_CASE("verify accepts what plan writes") {
  const Ran ran = OnWeb("verify", {"--plan", "-"}, OnWeb("plan", {"-o", GENERATE("json", "yaml")}).out);
  CHECK(ran.exit_code == 0);
  CHECK(ran.out == "The plan is valid: 2 new nodes at $0.2000 an hour, 0 unschedulable pods.\n");
}

TEST_CASE("verify judges the plans of other tools") {
  const auto [pods, rest, exit_code, text] = GENERATE(table<std::string, std::string, int, std::string>({
      {"[default/web-0, default/web-1]", "pricePerHour: 0.1", 0, "is valid"},
      {"[default/web-0, default/web-1]", "price_per_hour: '0.10000000000000002', tool: mine, status: null", 0,
       "is valid"},
      {"[default/web-0]", "pricePerHour: 0.1", 1, "default/web-1"},
      {"[default/web-0, default/web-1]", "pricePerHour: 0.05", 1, "PRICE: "},
      {"[default/web-0]", "pricePerHour: 0.1, unschedulable: [{pod: default/web-1, reason: NOT_FOUND, message: m}]", 1,
       "LEFT_OUT: pod default/web-1 is left out as NOT_FOUND, but node a can take it"},
      {"default/web-0", "pricePerHour: 0.1", 2, "standard input:1: nodes[0].pods: expected a list"},
      {"[]", "formatVersion: 2", 2, "this version reads only 1"},
      {"[]", "status: GOOD", 2, "FEASIBLE, OPTIMAL, STOPPED"},
  }));
  const Ran ran = OnWeb("verify", {"--plan", "-"},
                        "{nodes: [{name: a, nodePool: default, instanceType: small, zone: east-a, "
                        "capacityType: on-demand, pricePerHour: 0.1, pods: " +
                            pods + "}], " + rest + "}");
  INFO(ran.out << ran.err);
  CHECK(ran.exit_code == exit_code);
  CHECK(Has(exit_code == 2 ? ran.err : ran.out, text));
}

TEST_CASE("Ctrl-C makes the time limit run out") {
  const auto before = std::signal(SIGINT, SIG_DFL);
  std::stringstream unused;
  Stats stats;
  RunSolve({}, {unused, unused, unused}, stats, [](const SolveOptions& options) {
    const absl::Time start = options.clock();
    CHECK(options.clock() - start < options.time_limit);
    REQUIRE(std::raise(SIGINT) == 0);
    CHECK(options.clock() - start > options.time_limit);
  });
  CHECK(std::signal(SIGINT, before) == SIG_DFL);
}

TEST_CASE("a signal that was ignored at the start is caught only on request") {
  const auto before = std::signal(SIGINT, SIG_IGN);
  for (const auto if_ignored : {SignalCatcher::IfIgnored::kLeave, SignalCatcher::IfIgnored::kCatch}) {
    const SignalCatcher catcher({SIGINT}, if_ignored);
    CHECK(std::raise(SIGINT) == 0);
    CHECK(SignalCatcher::caught() == (if_ignored == SignalCatcher::IfIgnored::kCatch));
  }
  CHECK(std::signal(SIGINT, before) == SIG_IGN);
}

// Lets a test wait until some text has been written.
class Screen final : public std::stringbuf {
 public:
  void WaitFor(std::string_view text) {
    std::unique_lock lock(mutex_);
    flushed_.wait(lock, [&] { return Has(shown_, text); });
  }

 private:
  int sync() override {
    const std::lock_guard lock(mutex_);
    shown_ = str();
    flushed_.notify_all();
    return 0;
  }

  std::mutex mutex_;
  std::condition_variable flushed_;
  std::string shown_;
};

TEST_CASE("a terminal shows a long solve's progress, and is left clean") {
  Screen screen;
  std::ostream err(&screen);
  std::stringstream out;
  Stats stats;
  RunSolve({}, {out, out, err, /*err_is_terminal=*/true}, stats, [&](const SolveOptions& options) {
    options.on_progress({"construct", Money::Nanos(1'500'000'000), 2});
    screen.WaitFor("$1.50 an hour, 2 pods left out");
  });
  CHECK(screen.str().ends_with("\r\033[K"));
  CHECK(out.str().empty());
}

}  // namespace
}  // namespace stowage::cli
