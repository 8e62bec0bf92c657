// Keeps the fuzz targets compiling, and their seeds worth starting from.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "test/fuzz/targets.h"
#include "test/support/catch.h"

namespace stowage::fuzz {
namespace {

TEST_CASE("each fuzz target accepts its seeds, and keeps its promises when they are cut short") {
  const std::pair<std::string, int (*)(std::string_view)> targets[] = {
      {"aws", aws::Run},       {"azure", azure::Run},     {"c_api", c_api::Run},         {"catalog", catalog::Run},
      {"config", config::Run}, {"formats", formats::Run}, {"manifests", manifests::Run}, {"selectors", selectors::Run},
      {"watch", watch::Run},
  };
  for (const auto& [name, run] : targets) {
    for (const auto& file : std::filesystem::directory_iterator("test/fuzz/seeds/" + name)) {
      INFO(file.path().string());
      std::ostringstream bytes;
      bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
      const std::string seed = bytes.str();
      CHECK(run(seed) > 0);
      for (size_t eighths = 0; eighths < 8; ++eighths) CHECK_NOTHROW(run(seed.substr(0, seed.size() * eighths / 8)));
    }
  }
}

}  // namespace
}  // namespace stowage::fuzz
