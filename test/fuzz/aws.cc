// AWS's replies. The input's first line names the calls to make, and where the keys come from unless they are static.
#include "stowage/aws_provider.h"
#include "test/fuzz/cloud_calls.h"
#include "test/fuzz/reply_server.h"
#include "test/providers/scratch_folder.h"

namespace stowage::fuzz::aws {
namespace {

constexpr char kSpec[] =
    R"({"subnetSelectorTerms": [{"id": "subnet-1"}], "securityGroupSelectorTerms": [{"id": "sg-1"}],
    "amiSelectorTerms": [{"ssmParameter": "/image"}], "capacityReservationSelectorTerms": [{"id": "cr-1"}],
    "instanceProfile": "node"})";

// The process's own is never read.
Labels EnvironmentFor(std::string_view calls, const std::string& url) {
  static const test::ScratchFolder folder;
  static const std::string token_file = folder.Write("token", "web");
  Labels environment = {{"AWS_EC2_METADATA_SERVICE_ENDPOINT", url}};
  if (calls.starts_with("container")) {
    environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = url + "/container";
  } else if (calls.starts_with("web")) {
    environment.insert({{"AWS_WEB_IDENTITY_TOKEN_FILE", token_file}, {"AWS_ROLE_ARN", "role"}});
  } else if (!calls.starts_with("instance")) {
    environment.insert({{"AWS_ACCESS_KEY_ID", "static"}, {"AWS_SECRET_ACCESS_KEY", "secret"}});
  }
  return environment;
}

}  // namespace

int Run(std::string_view input) {
  const std::string_view calls = TakeLine(input);
  const Cancellation stop;
  const ReplyServer& server = ReplyServer::Serve(input, stop);
  const Labels environment = EnvironmentFor(calls, server.url());
  const auto variable = [&](const std::string& name) { return environment.contains(name) ? environment.at(name) : ""; };
  const std::unique_ptr<CloudProvider> provider =
      MakeAwsProvider({.cluster = "shop",
                       .regions = {{"us-east-1", server.url() + "/1/queue"}},
                       .bootstrap = {.kind = BootstrapKind::kEks},
                       .endpoints = {{"*", server.url()}},
                       .http = HttpWithoutWaits(),
                       .environment = variable})
          .value();
  const bool succeeded =
      CloudCalls(*provider, {.name = "main", .provider = "aws", .spec_json = kSpec}, "aws:///us-east-1a/i-1", stop)
          .Make(calls);
  const auto holds = [&](std::string_view words) { return input.find(words) != std::string_view::npos; };
  Expect(!server.WasAsked("Action=TerminateInstances") || server.WasAsked("DryRun=true") || holds("shop") ||
             holds("CreateFleet") || holds("&#"),
         "only this cluster's machines are terminated");
  return succeeded;
}

}  // namespace stowage::fuzz::aws
