#include "providers/aws/credentials.h"

#include "absl/strings/ascii.h"
#include "providers/aws/profiles.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/http/url.h"
#include "support/process/process.h"
#include "support/text/escape.h"
#include "support/text/file.h"

namespace stowage::aws {
namespace {

constexpr absl::Duration kRefreshMargin = absl::Minutes(5);
constexpr absl::Duration kLeastBetweenFetches = absl::Seconds(30);
// Keys with no expiry are looked up again this often, as their file may have been rewritten.
constexpr absl::Duration kLongestKept = absl::Hours(1);
constexpr int kLongestRoleChain = 8;

absl::Status NoKeys(const std::string& why) { return absl::UnauthenticatedError("AWS credentials: " + why); }

// The reader's own complaints quote the text, so they are not passed on.
absl::StatusOr<Keys> KeysOfJson(const std::string& source, const std::string& json) {
  Keys keys;
  const absl::Status status = document::Parse(source, json, [&](document::Value root) {
    keys = {.id = root["AccessKeyId"].String(),
            .secret = root["SecretAccessKey"].String(),
            .token = root["SessionToken"].String(root["Token"].Text()),
            .expires = root["Expiration"].Time(absl::InfiniteFuture())};
  });
  if (!status.ok() || keys.id.empty() || keys.secret.empty()) return NoKeys(source + " gave no keys that can be read");
  return keys;
}

class Chain {
 public:
  Chain(Transport& transport, const CallContext& context) : transport_(&transport), context_(&context) {}

  absl::StatusOr<Keys> Find() {
    const std::string home = Variable("HOME");
    const auto file = [&](const char* variable, const char* name) {
      return Variable(variable, home.empty() ? "" : home + "/.aws/" + name);
    };
    profiles_ = ReadProfiles(file("AWS_CONFIG_FILE", "config"), file("AWS_SHARED_CREDENTIALS_FILE", "credentials"));
    if (!transport_->options().profile.empty()) return FromProfile(transport_->options().profile, 0);
    if (!Variable("AWS_ACCESS_KEY_ID").empty()) return FromEnvironment();
    if (const std::string token_file = Variable("AWS_WEB_IDENTITY_TOKEN_FILE"); !token_file.empty()) {
      return FromWebIdentity(token_file, Variable("AWS_ROLE_ARN"), Variable("AWS_ROLE_SESSION_NAME"));
    }
    // A profile that only sets a region, say, leaves the search to go on.
    const std::string name = Variable("AWS_PROFILE", "default");
    if (profiles_.contains(name) ? HasSource(profiles_[name]) : name != "default") return FromProfile(name, 0);
    return ContainerUrl().empty() ? FromInstance() : FromContainer();
  }

 private:
  static bool HasSource(const Profile& profile) {
    return profile.contains("aws_access_key_id") || profile.contains("role_arn") || SignsIn(profile) ||
           profile.contains("credential_process");
  }
  static bool SignsIn(const Profile& profile) {
    return profile.contains("sso_session") || profile.contains("sso_start_url") || profile.contains("login_session") ||
           profile.contains("mfa_serial");
  }

  std::string Variable(const std::string& name, const std::string& fallback = "") const {
    const std::string value = transport_->Variable(name);
    return value.empty() ? fallback : value;
  }

  absl::StatusOr<Keys> FromEnvironment() const {
    Keys keys{Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"), Variable("AWS_SESSION_TOKEN")};
    if (keys.id.empty() || keys.secret.empty()) return NoKeys("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    return keys;
  }

  absl::StatusOr<Keys> FromProfile(const std::string& name, int depth) {
    const std::string subject = "the profile \"" + text::Excerpt(name) + "\" ";
    if (!profiles_.contains(name)) return NoKeys(subject + "does not exist");
    if (depth > kLongestRoleChain) return NoKeys(subject + "is part of a loop of source_profile settings");
    const bool signs_in = SignsIn(profiles_[name]);
    Profile profile = profiles_[name];
    Keys own{profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
    // A source profile's own keys come before its role, which lets a profile name itself as its source.
    if (!own.id.empty() && (depth > 0 || profile["role_arn"].empty())) {
      if (own.secret.empty()) return NoKeys(subject + "has no aws_secret_access_key");
      return own;
    }
    if (signs_in && profile["credential_process"].empty()) {
      return NoKeys(subject +
                    "needs a sign-in; use a profile with `credential_process = aws configure export-credentials "
                    "--profile NAME`");
    }
    if (!profile["role_arn"].empty()) return FromRole(profile, depth);
    if (!profile["credential_process"].empty()) return FromProcess(profile["credential_process"]);
    return NoKeys(subject + "has none");
  }

  absl::StatusOr<Keys> FromRole(Profile& profile, int depth) {
    if (!profile["web_identity_token_file"].empty()) {
      return FromWebIdentity(profile["web_identity_token_file"], profile["role_arn"], profile["role_session_name"]);
    }
    absl::StatusOr<Keys> source = NoKeys("role_arn needs source_profile, credential_source or web_identity_token_file");
    if (!profile["source_profile"].empty()) {
      source = FromProfile(profile["source_profile"], depth + 1);
    } else if (profile["credential_source"] == "Environment") {
      source = FromEnvironment();
    } else if (profile["credential_source"] == "EcsContainer") {
      source = FromContainer();
    } else if (profile["credential_source"] == "Ec2InstanceMetadata") {
      source = FromInstance();
    }
    if (!source.ok()) return source;
    http::Form form;
    if (!profile["external_id"].empty()) form.emplace_back("ExternalId", profile["external_id"]);
    if (!profile["duration_seconds"].empty()) form.emplace_back("DurationSeconds", profile["duration_seconds"]);
    return Assume("AssumeRole", profile["role_arn"], profile["role_session_name"], form, &*source);
  }

  absl::StatusOr<Keys> FromWebIdentity(const std::string& path, const std::string& role, const std::string& session) {
    const std::optional<std::string> token = text::ReadTrimmed(path);
    if (!token) return NoKeys("cannot read the web identity token in " + path);
    if (role.empty()) return NoKeys("a web identity token needs AWS_ROLE_ARN");
    return Assume("AssumeRoleWithWebIdentity", role, session, {{"WebIdentityToken", *token}}, nullptr);
  }

  absl::StatusOr<Keys> Assume(const std::string& action, const std::string& role, const std::string& session,
                              http::Form form, const Keys* source) {
    form.insert(form.end(), {{"RoleArn", role}, {"RoleSessionName", session.empty() ? "stowage" : session}});
    // Any region's keys serve in all, so one that is down does not take the others with it.
    absl::StatusOr<std::string> body;
    for (const AwsRegion& region : transport_->options().regions) {
      Fault fault;
      body = transport_->Send(QueryCall(kSts, region.name, action, form), source, *context_, fault);
      if (!absl::IsUnavailable(body.status()) && !absl::IsDeadlineExceeded(body.status())) break;
    }
    if (!body.ok()) return body.status();
    const absl::StatusOr<pugi::xml_document> reply = ParseReply(action, *body);
    if (!reply.ok()) return reply.status();
    const Xml found = reply->document_element().child((action + "Result").c_str()).child("Credentials");
    Keys keys{Text(found, "AccessKeyId"), Text(found, "SecretAccessKey"), Text(found, "SessionToken"),
              TimeOf(Text(found, "Expiration"))};
    if (keys.id.empty() || keys.secret.empty()) return NoKeys(action + " gave no keys");
    return keys;
  }

  absl::StatusOr<Keys> FromProcess(const std::string& command) const {
    const absl::StatusOr<process::Result> result = process::Run({"sh", "-c", command}, *context_);
    if (!result.ok()) return absl::IsNotFound(result.status()) ? NoKeys("cannot run sh") : result.status();
    if (result->exit_code != 0) return NoKeys("credential_process exited with " + std::to_string(result->exit_code));
    return KeysOfJson("credential_process", result->output);
  }

  std::string ContainerUrl() const {
    const std::string relative = Variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    return relative.empty() ? Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI") : "http://169.254.170.2" + relative;
  }

  absl::StatusOr<Keys> FromContainer() {
    const std::optional<http::Url> url = http::ParseUrl(ContainerUrl());
    if (!url || (url->scheme != "https" && !url->IsLocal())) {
      return NoKeys("the container credentials URI must be https, loopback or link-local");
    }
    const std::string path = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const std::optional<std::string> token =
        path.empty() ? Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : text::ReadTrimmed(path);
    if (!token) return NoKeys("cannot read the container's token in " + path);
    http::Request request{.url = ContainerUrl(), .attempt_timeout = absl::Seconds(5)};
    if (!token->empty()) request.headers = {{"Authorization", *token}};
    const absl::StatusOr<std::string> body = Fetch(request);
    if (!body.ok()) return body.status();
    return KeysOfJson("the container's agent", *body);
  }

  absl::StatusOr<Keys> FromInstance() {
    const std::string nowhere = "none in the environment, a profile, the container or instance metadata";
    if (absl::AsciiStrToLower(Variable("AWS_EC2_METADATA_DISABLED")) == "true") return NoKeys(nowhere);
    const bool ipv6 = absl::AsciiStrToLower(Variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE")) == "ipv6";
    std::string base =
        Variable("AWS_EC2_METADATA_SERVICE_ENDPOINT", ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254");
    if (base.ends_with('/')) base.pop_back();
    // Away from EC2 nothing answers, so this gives up quickly.
    const absl::StatusOr<std::string> token = Fetch({.method = "PUT",
                                                     .url = base + "/latest/api/token",
                                                     .headers = {{"X-aws-ec2-metadata-token-ttl-seconds", "300"}},
                                                     .max_attempts = 2,
                                                     .attempt_timeout = absl::Seconds(1)});
    if (!token.ok()) {
      const absl::Status stopped = http::CheckContext(*context_);
      return stopped.ok() ? NoKeys(nowhere + " (" + std::string(token.status().message()) + ")") : stopped;
    }
    http::Request request{.url = base + "/latest/meta-data/iam/security-credentials/",
                          .headers = {{"X-aws-ec2-metadata-token", *token}},
                          .attempt_timeout = absl::Seconds(2)};
    const absl::StatusOr<std::string> roles = Fetch(request);
    if (!roles.ok()) return roles.status();
    request.url += http::UrlEscape(roles->substr(0, roles->find('\n')));
    const absl::StatusOr<std::string> body = Fetch(request);
    if (!body.ok()) return body.status();
    return KeysOfJson("instance metadata", *body);
  }

  absl::StatusOr<std::string> Fetch(const http::Request& request) {
    absl::StatusOr<http::Response> reply = transport_->Client("metadata").Send(request, *context_);
    if (!reply.ok()) return reply.status();
    if (reply->ok()) return std::move(reply->body);
    const absl::Status refused = NoKeys("the metadata service answered HTTP " + std::to_string(reply->status));
    const bool passing = http::StatusCodeOf(reply->status) == absl::StatusCode::kUnavailable;
    return passing ? absl::UnavailableError(refused.message()) : refused;
  }

  Transport* transport_;
  const CallContext* context_;
  std::map<std::string, Profile> profiles_;
};

}  // namespace

Credentials::Credentials(Transport& transport)
    : transport_(&transport),
      keys_({.least = kLeastBetweenFetches,
             .most = kLongestKept,
             .time_left = [&transport](const Keys& keys) { return keys.expires - transport.Now(); },
             .early = kRefreshMargin}) {}

absl::StatusOr<std::shared_ptr<const Keys>> Credentials::Get(const CallContext& context) {
  const auto fetch = [&]() -> absl::StatusOr<Keys> {
    absl::StatusOr<Keys> fresh = Chain(*transport_, context).Find();
    if (fresh.ok() && fresh->expires <= transport_->Now()) return NoKeys("the ones that were found have expired");
    return fresh;
  };
  return keys_.Get([&] { return transport_->TimerNow(); }, [&] { return http::CheckContext(context); }, fetch);
}

}  // namespace stowage::aws
