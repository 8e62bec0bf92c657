#include "test/providers/aws/rig.h"
#include "test/providers/scratch_folder.h"

namespace stowage::test {
namespace {

constexpr char kRoleArn[] = "arn:aws:iam::123456789012:role/stowage";

class CredentialsRig : public AwsRig {
 protected:
  void Use(const Labels& variables) {
    environment = variables;
    environment.insert({{"HOME", home.path()}, {"AWS_EC2_METADATA_SERVICE_ENDPOINT", server().url()}});
  }
  // The id of the key that a call is signed with.
  static std::string KeyUsedBy(CloudProvider& aws) {
    Must(aws.ListMachines({}));
    return Last("key");
  }

  ScratchFolder home;
};

TEST_CASE_METHOD(CredentialsRig, "AWS credentials come from each source, in the SDKs' order") {
  const std::string token = home.Write("token", "jwt-token\n");
  const std::string role = std::string("role_arn = ") + kRoleArn + "\n";
  home.Write(".aws/credentials", "# mine\r\n[plain]\r\naws_access_key_id=plain\r\naws_secret_access_key = secret\r\n");
  home.Write(".aws/config",
             "[default]\nregion = us-east-1\n"
             "[profile plain]\naws_access_key_id = overridden\n"
             "[profile helper]\ns3 =\n  aws_access_key_id = nested\n"
             R"(credential_process = echo '{"Version": 1, "AccessKeyId": "helper", "SecretAccessKey": "secret"}')"
             "\n[profile role]\nsource_profile = plain\nexternal_id = ours\n" +
                 role + "[profile chained]\nsource_profile = helper\n" + role +
                 "[profile node]\ncredential_source = Ec2InstanceMetadata\n" + role +
                 "[profile web]\nweb_identity_token_file = " + token + "\n" + role);
  const std::string container = server().url() + "/container";
  const std::pair<Labels, std::string> rows[] = {
      {{{"AWS_ACCESS_KEY_ID", "env-1"},
        {"AWS_SECRET_ACCESS_KEY", "secret"},
        {"AWS_SESSION_TOKEN", "token-env-1"},
        {"AWS_PROFILE", "plain"}},
       "env-1"},
      {{{"AWS_WEB_IDENTITY_TOKEN_FILE", token}, {"AWS_ROLE_ARN", kRoleArn}}, "web.jwt-token-1"},
      {{{"AWS_PROFILE", "plain"}, {"AWS_CONTAINER_CREDENTIALS_FULL_URI", container}}, "plain"},
      {{{"AWS_PROFILE", "helper"}}, "helper"},
      {{{"AWS_PROFILE", "role"}}, "role.of.plain-1"},
      {{{"AWS_PROFILE", "chained"}}, "role.of.helper-1"},
      {{{"AWS_PROFILE", "node"}}, "role.of.imds-1-1"},
      {{{"AWS_PROFILE", "web"}}, "web.jwt-token-2"},
      {{{"AWS_CONTAINER_CREDENTIALS_FULL_URI", container},
        {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", home.Write("pod", "pod-token\n")}},
       "container-1"},
      {{}, "imds-2"},
  };
  for (const auto& [variables, key] : rows) {
    Use(variables);
    CHECK(KeyUsedBy(*Make()) == key);
  }
  Use(rows[0].first);
  options.profile = "helper";
  CHECK(KeyUsedBy(*Make()) == "helper");
}

TEST_CASE_METHOD(CredentialsRig,
                 "AWS credentials are renewed early, kept while renewal fails, and replaced if revoked") {
  const auto expire_in = [&](absl::Duration life) {
    Set(R"("key_expiry": ")" + absl::FormatTime(options.clock() + life, absl::UTCTimeZone()) + "\"");
  };
  Use({{"AWS_WEB_IDENTITY_TOKEN_FILE", home.Write("token", "first")}, {"AWS_ROLE_ARN", kRoleArn}});
  const auto aws = Make();
  expire_in(absl::Minutes(30));
  CHECK(KeyUsedBy(*aws) == "web.first-1");
  Pass(absl::Minutes(15));
  CHECK(KeyUsedBy(*aws) == "web.first-1");

  home.Write("token", "second");
  Pass(absl::Minutes(11));
  expire_in(absl::Minutes(30));
  CHECK(KeyUsedBy(*aws) == "web.second-1");
  Set(R"("revoked": ["web.second-1"])");
  CHECK(KeyUsedBy(*aws) == "web.second-2");

  Set(R"("failing": {"AssumeRoleWithWebIdentity": "InternalError"})");
  Pass(absl::Minutes(26));
  CHECK(KeyUsedBy(*aws) == "web.second-2");
  Pass(absl::Minutes(5));
  CheckFails(aws->ListMachines({}).status(), absl::StatusCode::kUnavailable, "sts:AssumeRoleWithWebIdentity");
}

TEST_CASE_METHOD(CredentialsRig, "Missing or bad AWS credentials are explained without a secret") {
  home.Write(".aws/config", std::string("[profile loop]\nsource_profile = loop\nrole_arn = ") + kRoleArn +
                                "\n[profile sso]\nsso_session = work\n"
                                "[profile fails]\ncredential_process = echo hunter2; echo hunter2 >&2; exit 3\n"
                                "[profile garbles]\ncredential_process = echo hunter2\n");
  // Still the stand-in, by an address that does not count as loopback.
  const std::string disguised = "http://[::ffff:127.0.0.1]" + server().url().substr(server().url().rfind(':'));
  const std::pair<Labels, std::string> rows[] = {
      {{{"AWS_EC2_METADATA_DISABLED", "TRUE"}}, "none in the environment"},
      {{{"AWS_ACCESS_KEY_ID", "half"}}, "AWS_SECRET_ACCESS_KEY"},
      {{{"AWS_PROFILE", "absent"}}, "\"absent\" does not exist"},
      {{{"AWS_PROFILE", "loop"}}, "loop of source_profile"},
      {{{"AWS_PROFILE", "sso"}}, "export-credentials"},
      {{{"AWS_PROFILE", "fails"}}, "exited with 3"},
      {{{"AWS_PROFILE", "garbles"}}, "gave no keys"},
      {{{"AWS_CONTAINER_CREDENTIALS_FULL_URI", disguised + "/container"}}, "must be https, loopback or link-local"},
      {{{"AWS_CONTAINER_CREDENTIALS_FULL_URI", server().url() + "/container"},
        {"AWS_CONTAINER_AUTHORIZATION_TOKEN", "hunter2"}},
       "HTTP 401"},
      {{{"AWS_ACCESS_KEY_ID", "a-1"}, {"AWS_SECRET_ACCESS_KEY", "wrong"}, {"AWS_SESSION_TOKEN", "hunter2"}},
       "SignatureDoesNotMatch"},
  };
  for (const auto& [variables, words] : rows) {
    Use(variables);
    const absl::Status status = Make()->ListMachines({}).status();
    CheckFails(status, absl::StatusCode::kUnauthenticated, words);
    CHECK(status.ToString().find("hunter2") == std::string::npos);
  }
  CHECK(Count("imds") == 0);
}

}  // namespace
}  // namespace stowage::test
