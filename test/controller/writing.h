// A mirror, and a writer whose requests a test reads and answers.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "kube/controller/writer.h"
#include "test/controller/fixture.h"

namespace stowage::controller {

struct ScriptedApi final : kube::Api {
  using Reply = absl::StatusOr<std::string>;

  std::string default_namespace() const override { return "default"; }
  kube::Link link() const override { return {}; }
  Reply Get(const std::string& path) override { return Answer(path, ""); }
  Reply Create(const std::string& path, std::string json) override { return Answer(path, json); }
  Reply Replace(const std::string& path, std::string json) override { return Answer(path, json); }
  Reply Patch(const std::string& path, std::string json) override { return Answer(path, json); }
  Reply Delete(const std::string& path, std::string json) override { return Answer(path, json); }

  Reply Answer(const std::string& path, const std::string& body) {
    const std::lock_guard lock(mutex);
    bodies[path] = body;
    ++requests;
    if (!refused.empty() && body.find(refused) != std::string::npos) return absl::InvalidArgumentError("unknown field");
    return replies.contains(path) ? replies.at(path) : body;
  }

  std::mutex mutex;
  std::map<std::string, Reply> replies;  // by path; any other request is echoed
  std::map<std::string, std::string> bodies;
  int requests = 0;
  std::string refused;  // no body may hold this
};

struct Writing : Fixture {
  ScriptedApi api;
  Metrics metrics;
  std::string log;
  std::map<LogLevel, std::string> lines;  // the last of each
  Reporter reporter{nullptr,
                    [this](LogLevel level, std::string_view line) {
                      const std::lock_guard lock(api.mutex);
                      lines[level] = line;
                      if (level != LogLevel::kDebug) log.append(line);
                    },
                    metrics};
  Writer writer{api, [] { return true; }, reporter, metrics};
};

}  // namespace stowage::controller
