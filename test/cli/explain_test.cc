#include "test/cli/program.h"
#include "test/support/catch.h"

namespace stowage::cli {
namespace {

Ran OnWebExample(std::vector<std::string> words, const std::string& standard_input = "") {
  words.insert(words.end(), {"-f", "test/cli/data/web.yaml", "--catalog", "test/cli/data/catalog"});
  return Stowage(words, standard_input);
}

TEST_CASE("explain says the same of a fresh plan and a stored one") {
  const Ran fresh = OnWebExample({"explain", "--pod", "web-1"});
  CHECK(fresh.exit_code == 0);
  CHECK(Has(fresh.out, "on-demand small in east-a at $0.1 an hour"));
  CHECK(Has(fresh.out, "No offering costs less"));
  const std::string plan = OnWebExample({"plan", "-o", "json"}).out;
  CHECK(OnWebExample({"explain", "--pod", "default/web-1", "--plan", "-"}, plan).out == fresh.out);
}

TEST_CASE("explain wants one name that exists") {
  const auto [words, cause] = GENERATE(table<std::vector<std::string>, std::string>({
      {{"explain", "--seed", "1"}, "either --pod or --node"},
      {{"explain", "--pod", "a", "--node", "b"}, "either --pod or --node"},
      {{"explain", "--pod", "default/wbe-1"}, "did you mean default/web-1?"},
      {{"explain", "--node", "\x1b[2J"}, "there is no node \"\\u001b[2J\""},
  }));
  const Ran ran = OnWebExample(words);
  CHECK(ran.exit_code == 2);
  CHECK(Has(ran.err, cause));
}

TEST_CASE("each command writes a whole page") {
  const std::vector<std::string> words = GENERATE(values<std::vector<std::string>>({
      {"plan", "-o", "html"},
      {"consolidate", "-o", "html"},
      {"simulate", "-o", "html", "--scenario", "-"},
  }));
  const Ran ran = OnWebExample(words, "duration: 10m");
  CHECK(ran.exit_code == 0);
  CHECK(ran.out.starts_with("<!doctype html>"));
  CHECK(Has(ran.out, "\"type\": \"small\""));
  CHECK(ran.out.ends_with("</html>\n"));
}

}  // namespace
}  // namespace stowage::cli
