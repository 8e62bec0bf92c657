// The manifests of deploy/ as they were when the program was built. embed.cmake names the constants.
#pragma once

#include <functional>

#include "cli/doctor/report.h"
#include "support/document/document.h"

namespace stowage::cli::doctor {

struct Shipped {
  const char* path;
  const char* text;

  void ForEachObject(Check& check, const std::function<void(document::Value)>& visit) const {
    if (const absl::Status status = document::Parse(path, text, visit); !status.ok())
      check.Fault("this program cannot read its own manifests: " + Why(status), "Use a release of Stowage.");
  }
};

}  // namespace stowage::cli::doctor

#include "shipped_manifests.h"
