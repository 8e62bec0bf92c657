// Replays the verdicts that Kubernetes' own evaluator gave. README.md says how they are recorded.
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "core/devices/cel/selector.h"
#include "test/support/catch.h"

namespace stowage::cel {
namespace {

struct RecordedDevice {
  std::string driver;
  Device device;
};

struct RecordedSelector {
  std::string origin;
  std::string verdicts;
  std::string expression;
};

struct Recording {
  std::vector<RecordedDevice> devices;
  std::vector<RecordedSelector> selectors;
};

std::string NextField(std::istream& fields, char end = '\t') {
  std::string field;
  std::getline(fields, field, end);
  return field;
}

RecordedDevice ReadDevice(std::istream& fields) {
  using Kind = DeviceAttribute::Kind;
  const std::map<std::string, Kind> kinds = {
      {"string", Kind::kString}, {"int", Kind::kInt}, {"bool", Kind::kBool}, {"version", Kind::kVersion}};
  RecordedDevice read;
  read.driver = NextField(fields);
  read.device.allow_multiple_allocations = NextField(fields) == "true";
  for (std::string kind; std::getline(fields, kind, ':');) {
    const std::string name = NextField(fields, '=');
    const std::string value = NextField(fields);
    if (kind == "capacity") {
      read.device.capacity[name] = {Quantity::Parse(value).value()};
    } else {
      read.device.attributes[name] = {value, kinds.at(kind)};
    }
  }
  return read;
}

std::string Unescaped(std::string text) {
  for (size_t at = text.find('#'); at != std::string::npos; at = text.find('#', at + 1)) {
    text.replace(at, 3, 1, static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)));
  }
  return text;
}

Recording ReadRecording() {
  const char* other = std::getenv("STOWAGE_CEL_VERDICTS");  // NOLINT(concurrency-mt-unsafe)
  std::ifstream file(other != nullptr ? other : "test/devices/verdicts.tsv");
  REQUIRE(file.is_open());
  Recording recording;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    if (const std::string origin = NextField(fields); origin == "device") {
      recording.devices.push_back(ReadDevice(fields));
    } else {
      recording.selectors.push_back({origin, NextField(fields), Unescaped(NextField(fields))});
    }
  }
  return recording;
}

std::string VerdictsOn(const Selector& selector, const std::vector<RecordedDevice>& devices) {
  std::string verdicts;
  for (const auto& [driver, device] : devices) {
    const absl::StatusOr<bool> matches = selector.Matches(driver, device);
    verdicts += !matches.ok() ? 'E' : *matches ? 'T' : 'F';
  }
  return verdicts;
}

TEST_CASE("a selector that is supported gets Kubernetes' verdict on every device") {
  const Recording recording = ReadRecording();
  int seeded = 0;
  int unsupported = 0;
  int evaluated = 0;
  // How many seeded selectors were compared and got each verdict at least once.
  std::map<char, int> with;
  for (const auto& [origin, verdicts, expression] : recording.selectors) {
    const absl::StatusOr<Selector> selector = Selector::Compile(expression);
    const bool refused = absl::IsUnimplemented(selector.status());
    if (!refused || origin != "seeded") {
      INFO(expression << "\n" << selector.status());
      CHECK_FALSE(refused);
      CHECK((selector.ok() ? VerdictsOn(*selector, recording.devices) : "C") == verdicts);
    }
    if (origin != "seeded") continue;
    ++seeded;
    unsupported += refused ? 1 : 0;
    evaluated += selector.ok() ? 1 : 0;
    for (const char each : {'T', 'F', 'E', 'C'}) {
      if (!refused && verdicts.find(each) != std::string::npos) ++with[each];
    }
  }
  INFO(seeded << " seeded: " << evaluated << " evaluated, " << with['C'] << " rejected, " << unsupported
              << " unsupported; " << with['T'] << " true, " << with['F'] << " false, " << with['E'] << " failing");
  CHECK(evaluated >= 1200);
  CHECK(unsupported < seeded / 10);
  for (const char each : {'T', 'F', 'E'}) CHECK(with[each] >= 500);
  CHECK(with['C'] >= 200);
}

}  // namespace
}  // namespace stowage::cel
