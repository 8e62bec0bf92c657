#include "providers/aws/profiles.h"

#include <fstream>

#include "absl/strings/ascii.h"

namespace stowage::aws {
namespace {

std::string Trimmed(std::string text) {
  absl::StripAsciiWhitespace(&text);
  return text;
}

// In the config file, sections other than [default] and [profile NAME] are not profiles.
void ReadProfileFile(const std::string& path, bool config, std::map<std::string, Profile>& profiles) {
  constexpr std::string_view kPrefix = "profile ";
  std::ifstream file(path);
  Profile* profile = nullptr;
  size_t key_indent = std::string::npos;
  for (std::string raw; std::getline(file, raw);) {
    const std::string line = Trimmed(raw);
    const size_t indent = raw.find_first_not_of(" \t");
    // A line that is indented under a key belongs to that key, as a service's own settings do.
    if (line.empty() || line[0] == '#' || line[0] == ';' || indent > key_indent) continue;
    if (line[0] == '[') {
      std::string name = Trimmed(line.substr(1, line.find(']') - 1));
      const bool prefixed = config && name.starts_with(kPrefix);
      if (prefixed) name = Trimmed(name.substr(kPrefix.size()));
      profile = !config || prefixed || name == "default" ? &profiles[name] : nullptr;
      key_indent = std::string::npos;
    } else if (const size_t equals = line.find('='); profile != nullptr && equals != std::string::npos) {
      (*profile)[absl::AsciiStrToLower(Trimmed(line.substr(0, equals)))] = Trimmed(line.substr(equals + 1));
      key_indent = indent;
    }
  }
}

}  // namespace

std::map<std::string, Profile> ReadProfiles(const std::string& config_path, const std::string& credentials_path) {
  std::map<std::string, Profile> profiles;
  ReadProfileFile(config_path, true, profiles);
  ReadProfileFile(credentials_path, false, profiles);
  return profiles;
}

}  // namespace stowage::aws
