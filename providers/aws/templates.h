// Launch templates. The fleet brings the image and the boot data, so a template holds no secret and a class needs
// only a few. Each is named for its contents, so launches share them even across restarts.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "providers/aws/region.h"
#include "stowage/http_client.h"

namespace stowage::aws {

struct LaunchTemplate {
  std::string name;
  http::Form data;
  Labels tags;
  std::string image;  // that its disks are laid out for
};

// The template for this offering. Changes nothing.
absl::StatusOr<LaunchTemplate> DraftTemplate(const Api& api, Region& region, const ClassSpec& spec,
                                             const Offering& offering, const std::string& instance_profile);
// For CreateLaunchTemplate.
http::Form CreationForm(const LaunchTemplate& draft);
// The cluster's, by name, with when each was made.
absl::StatusOr<std::map<std::string, absl::Time>> ListTemplates(const Api& api);

inline bool IsMissingTemplate(std::string_view error_code) {
  return error_code.starts_with("InvalidLaunchTemplate") && error_code.find("NotFound") != std::string_view::npos;
}

// The class's tags and the cluster's.
Labels SharedTags(const ClassSpec& spec, const AwsOptions& options);
// `prefix` ends in "TagSpecification.N".
void AddTags(const std::string& prefix, const char* resource_type, const Labels& tags, http::Form& form);

// One region's templates. Safe to use from many threads.
class Templates {
 public:
  absl::Status Ensure(const Api& api, const LaunchTemplate& draft);
  // For when EC2 says that it has no such template after all.
  void Forget(const std::string& name);
  // Deletes the cluster's templates that have not been used for a while, or all of them.
  absl::Status Sweep(const Api& api, bool everything);

 private:
  bool RetireIfIdle(const std::string& name, absl::Time now);

  std::mutex mutex_;  // guards the rest
  std::map<std::string, absl::Time> last_used_;
};

}  // namespace stowage::aws
