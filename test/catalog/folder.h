// A scratch folder that starts with some files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "test/support/catch.h"

namespace stowage {

class Folder {
 public:
  explicit Folder(const std::map<std::string, std::string>& files = {})
      : path_((std::filesystem::temp_directory_path() / "stowage-catalog-XXXXXX").string()) {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
    for (const auto& [name, text] : files) std::ofstream(path_ + "/" + name, std::ios::binary) << text;
  }
  ~Folder() { std::filesystem::remove_all(path_); }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace stowage
