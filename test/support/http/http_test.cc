#include <cstdlib>
#include <thread>

#include "absl/time/clock.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/http/retry_after.h"
#include "support/http/url.h"
#include "support/process/process.h"
#include "support/text/json.h"
#include "test/providers/scratch_folder.h"
#include "test/providers/server.h"
#include "test/support/catch.h"

namespace stowage::http {
namespace {

using Code = absl::StatusCode;
using text::Json;

constexpr char kEchoServer[] = "test/support/http/echo_server.py";

struct HttpRig {
  static const test::Server& server() {
    static const test::Server shared(kEchoServer);
    return shared;
  }
  absl::StatusOr<Response> Get(const std::string& path, const CallContext& context = {}) const {
    return Client(options).Send({.url = server().url() + path}, context);
  }

  std::vector<absl::Duration> waits;
  HttpOptions options{.requests_per_second = 0, .sleep = [this](absl::Duration wait) { waits.push_back(wait); }};
};

TEST_CASE_METHOD(HttpRig, "Passing failures are retried and lasting ones are not") {
  const struct {
    const char* path;
    int status;
    int attempts;
  } rows[] = {{"/200", 200, 1},
              {"/drop,429,500,503,201", 201, 5},
              {"/502", 502, 6},
              {"/403,200", 403, 1},
              {"/429,200?Retry-After=3600", 429, 1}};
  for (const auto& row : rows) {
    INFO(row.path);
    const Response reply = Get(row.path).value();
    CHECK(reply.status == row.status);
    CHECK(reply.attempts == row.attempts);
  }
  const Response echoed = Client(options)
                              .Send({.method = "PUT",
                                     .url = server().url() + "/400,200",
                                     .headers = {{"X-Note", "a b"}},
                                     .body = "c=d",
                                     .also_retry = [](const Response& r) { return r.status == 400; }},
                                    {})
                              .value();
  CHECK(echoed.body == "PUT a b c=d");
}

TEST_CASE_METHOD(HttpRig, "Waits double with jitter up to a limit, and honour Retry-After") {
  options.first_backoff = absl::Seconds(1);
  options.max_backoff = absl::Seconds(8);
  CHECK(Get("/504").value().status == 504);
  REQUIRE(waits.size() == 5);
  const int ceilings[] = {1, 2, 4, 8, 8};
  for (size_t i = 0; i < waits.size(); ++i) {
    CHECK((waits[i] >= absl::Seconds(ceilings[i]) / 2 && waits[i] <= absl::Seconds(ceilings[i])));
  }
  CHECK(waits[3] != waits[4]);

  CHECK(Get("/429,200?Retry-After=30").value().ok());
  CHECK(waits.back() >= absl::Seconds(30));
  CHECK(Get("/429,200?Retry-After=100", {.deadline = absl::Now() + absl::Seconds(60)}).value().status == 429);
  CHECK(RetryAfter({.headers = {{"retry-after", "Fri, 31 Dec 2100 23:59:59 GMT"}}}) > absl::Hours(24));
  CHECK(RetryAfter({.headers = {{"retry-after", "soon"}}}) == std::nullopt);
}

TEST_CASE_METHOD(HttpRig, "Requests beyond the burst wait for their turn") {
  options.requests_per_second = 0.001;
  options.burst = 3;
  Client client(options);
  for (int i = 0; i < 5; ++i) CHECK(client.Send({.url = server().url() + "/200"}, {}).ok());
  REQUIRE(waits.size() == 2);
  CHECK((waits[1] > absl::Seconds(900) && waits[1] <= absl::Seconds(1000)));
}

TEST_CASE_METHOD(HttpRig, "A silent server costs a timeout, a deadline or a cancellation") {
  CHECK(Get("/stall", {.deadline = absl::Now() + absl::Milliseconds(50)}).status().code() == Code::kDeadlineExceeded);
  const CallContext context;
  std::thread canceller([&] {
    absl::SleepFor(absl::Milliseconds(50));
    context.cancellation.Cancel();
  });
  CHECK(Get("/stall", context).status().code() == Code::kCancelled);
  canceller.join();

  options.attempt_timeout = absl::Milliseconds(10);
  const absl::Status status = Get("/stall?token=hunter2").status();
  CHECK(status.code() == Code::kDeadlineExceeded);
  CHECK(waits.size() == 5);
  CHECK(status.ToString().find("hunter2") == std::string::npos);
}

TEST_CASE_METHOD(HttpRig, "Requests go only where they were sent") {
  const test::Server other(kEchoServer);
  CHECK(Get("/307?Location=" + UrlEscape(other.url() + "/200")).value().status == 307);
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running.
  setenv("http_proxy", other.url().c_str(), 1);
  CHECK(Get("/200").value().ok());
  unsetenv("http_proxy");
  // NOLINTEND(concurrency-mt-unsafe)

  const std::string port = other.url().substr(other.url().rfind(':'));
  const Request refused[] = {
      {.url = other.url() + "/200", .headers = {{"X-Note", "a\r\nX-Other: b"}}},
      {.url = other.url() + "/200", .headers = {{"X Note", "a"}}},
      {.method = "GET /x", .url = other.url() + "/200"},
      {.url = "http://user:hunter2@127.0.0.1" + port + "/200"},
      {.url = "ftp://127.0.0.1" + port + "/200"},
      {.url = "http://[::ffff:127.0.0.1]" + port + "/200"},  // the same server, by a name that is not known as loopback
  };
  for (const Request& request : refused) {
    const absl::Status status = Client(options).Send(request, {}).status();
    CHECK(status.code() == Code::kInvalidArgument);
    CHECK(status.ToString().find("hunter2") == std::string::npos);
  }
  CHECK(other.Post("/visits") == "0");
}

TEST_CASE_METHOD(HttpRig, "TLS is verified") {
  const test::ScratchFolder folder;
  for (const std::string name : {"IP:127.0.0.1", "DNS:elsewhere.test"}) {
    const std::string certificate = folder.path() + "/certificate.pem";
    const std::string key = folder.path() + "/key.pem";
    REQUIRE(
        process::Run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                      "-subj", "/CN=test", "-addext", "subjectAltName=" + name, "-out", certificate, "-keyout", key},
                     {})
            .value()
            .exit_code == 0);
    const test::Server secure(kEchoServer, {certificate, key});
    const auto code = [&](const std::string& ca_file) {
      options.ca_file = ca_file;
      return Client(options).Send({.url = secure.url() + "/200"}, {}).status().code();
    };
    CHECK(code("") == Code::kPermissionDenied);
    CHECK(code(certificate) == (name.starts_with("IP") ? Code::kOk : Code::kPermissionDenied));
  }
}

TEST_CASE("Only loopback and link-local hosts are local") {
  const std::pair<const char*, bool> rows[] = {
      {"http://LOCALHOST:1", true},      {"http://127.9.9.9", true},       {"http://[::1]", true},
      {"http://169.254.170.2/v2", true}, {"http://[fd00:ec2::254]", true}, {"http://127.0.0.1.test", false},
      {"http://localhost.test", false},  {"http://169.254.a.test", false}, {"http://10.0.0.1", false}};
  for (const auto& [url, local] : rows) {
    INFO(url);
    CHECK(ParseUrl(url).value_or(Url()).IsLocal() == local);
  }
}

TEST_CASE("A URL that parsers could read in two ways is refused") {
  const std::pair<const char*, const char*> read[] = {{"HTTPS://Cloud.Test", "https://cloud.test:443/"},
                                                      {"http://a.test:0080/b/c?d=@e/#f", "http://a.test:80/b/c"},
                                                      {"http://a.test:?b", "http://a.test:80/"},
                                                      {"https://[0:0::1]:8443/", "https://[::1]:8443/"},
                                                      {"https://[fe80::1%25eth0]", "https://[fe80::1]:443/"}};
  for (const auto& [text, expected] : read) {
    const Url url = ParseUrl(text).value_or(Url());
    CHECK(url.Origin() + url.path == expected);
  }
  for (const char* text : {"http://127.0.0.1@a.test", "http://127.0.0.1:1@a.test", "http://127.0.0.1\\@a.test",
                           "http://127.0.0.1%2Ea.test", "http://a.test:65536", "http://a.test:99999999999",
                           "http://a.test:1:2", "http://[::1", "http://[::1]x", "http://[a.test]", "http:///a.test",
                           "http:/a.test", "a.test", "http://a.test/b c", "http://a.test/\t"}) {
    INFO(text);
    CHECK_FALSE(ParseUrl(text).has_value());
  }
}

TEST_CASE("Text is escaped for URLs and JSON") {
  CHECK(FormEncode({{"a b", "/?&=+%é~"}, {"c", ""}}) == "a%20b=%2F%3F%26%3D%2B%25%C3%A9~&c=");
  CHECK(Json::Object({{"n", -1}, {"list", Json::Array({true, "x"})}}).Set("e", Json::Object()).text() ==
        R"({"n":-1,"list":[true,"x"],"e":{}})");
  std::string awkward = "é\"\\";
  for (char c = 1; c < 127; ++c) awkward += c;
  std::string read;
  CHECK(document::Parse("json", Json::Object({{"k", awkward}}).text(), [&](document::Value root) {
          read = root["k"].String();
        }).ok());
  CHECK(read == awkward);
}

}  // namespace
}  // namespace stowage::http
