// What runs over the caller's HTTP. The callbacks here answer from memory, so nothing opens a socket.
#include <cstdlib>
#include <mutex>

#include "absl/time/clock.h"
#include "bindings/c/boundary.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/controller_fields.h"
#include "support/http/transfer.h"
#include "test/support/catch.h"

namespace stowage::c {
namespace {

using Code = absl::StatusCode;

void Begin(stowage_call* call, const HttpResponse& response, stowage_code code = STOWAGE_OK,
           const char* why = nullptr) {
  const std::string bytes = *Write("HttpResponse", response);
  stowage_call_answer(call, code, why, bytes.data(), bytes.size());
}

bool Give(stowage_call* call, std::string_view bytes) {
  return stowage_call_write(call, bytes.data(), bytes.size()) != 0;
}

void Serve(stowage_call* call, int status, std::string_view body) {
  Begin(call, {status});
  Give(call, body);
}

void AwaitEnd(const stowage_call* call) {
  while (stowage_call_time_left(call) > 0) absl::SleepFor(absl::Milliseconds(1));
}

struct HostRig {
  stowage_callbacks Callbacks() {
    const stowage_callback carry = [](void* user, const uint8_t* bytes, size_t size, stowage_call* call) {
      auto& rig = *static_cast<HostRig*>(user);
      const HttpRequest request = *Parse<HttpRequest>("HttpRequest", {reinterpret_cast<const char*>(bytes), size});
      {
        const std::lock_guard lock(rig.mutex);
        rig.requests.push_back(request);
      }
      rig.serve(request, call);
    };
    return {.size = sizeof(stowage_callbacks), .user = this, .http = carry};
  }

  absl::StatusOr<http::Response> Get(const http::TransferOptions& how = {}, const CallContext& context = {}) {
    return connection.Transfer({.url = "https://cloud.test/"}, {}, context, how);
  }

  std::shared_ptr<stowage_provider> Open(const std::string& providers_file) {
    const std::string source = *Write("ProviderSource", ProviderSource{.text = Manifest{"p.yaml", providers_file}});
    const stowage_callbacks callbacks = Callbacks();
    stowage_provider* provider = nullptr;
    stowage_bytes out;
    stowage_provider_new(source.data(), source.size(), &callbacks, &provider, &out);
    refusal = out.data != nullptr ? reinterpret_cast<const char*>(out.data) : "";
    stowage_bytes_free(&out);
    return {provider, stowage_provider_free};
  }

  std::function<void(const HttpRequest&, stowage_call*)> serve;
  std::mutex mutex;
  std::vector<HttpRequest> requests;
  std::string refusal;
  const std::shared_ptr<const http::Transport> transport = *MakeCallbackTransport(Callbacks());
  http::Connection connection{transport.get()};
};

template <typename Model>
Model Called(stowage_provider* provider, stowage_method method, const std::string& request, std::string_view type) {
  stowage_bytes out;
  const stowage_code code =
      stowage_provider_call(provider, method, request.data(), request.size(), INT64_MAX, nullptr, &out);
  const std::string reply(out.data, out.data + out.size);
  stowage_bytes_free(&out);
  INFO(reply);
  REQUIRE(code == STOWAGE_OK);
  return Parse<Model>(type, reply).value();
}

TEST_CASE_METHOD(HostRig, "the host is never asked for a request that libcurl would not be") {
  http::Client client({.transport = transport});
  for (const http::Request& request : std::vector<http::Request>{
           {.url = "http://cloud.test/"},
           {.url = "https://user:hunter2@cloud.test/"},
           {.url = "https://cloud.test/", .headers = {{"X-Note", "a\r\nX-Other: b"}}},
           {.method = "GET /x", .url = "https://cloud.test/"},
       }) {
    CHECK(client.Send(request, {}).status().code() == Code::kInvalidArgument);
  }
  CHECK(requests.empty());
}

TEST_CASE_METHOD(HostRig, "the host gets all of a request, and the library retries it") {
  serve = [&](const HttpRequest& /*request*/, stowage_call* call) {
    Begin(call, {requests.size() == 1 ? 503 : 307, {{"Location", " elsewhere "}}});
    CHECK((Give(call, "a\xFF") && Give(call, "b")));
  };
  http::Client client({.ca_file = "ca.pem", .sleep = [](absl::Duration) {}, .transport = transport});
  const http::Response reply = client.Send({"PUT", "http://127.0.0.1:1/x", {{"A", "b"}}, "\xFE"}, {}).value();
  CHECK((reply.status == 307 && reply.attempts == 2 && reply.Header("location") == "elsewhere"));
  CHECK(reply.body == std::string("a\xFF") + "b");
  const HttpRequest& first = requests.front();
  CHECK(
      (first.method == "PUT" && first.body == "\xFE" && first.headers.at(0).value == "b" && first.ca_file == "ca.pem"));
  CHECK(first.direct);
  CHECK(Get({.at_most_once = true}).ok());
  CHECK((!requests.back().direct && requests.back().at_most_once));
}

TEST_CASE_METHOD(HostRig, "a host's slip is a failure that may have reached the server") {
  const std::function<void(stowage_call*)> slips[] = {
      [](stowage_call* /*call*/) {},
      [](stowage_call* call) { Begin(call, {}); },
      [](stowage_call* call) { stowage_call_answer(call, STOWAGE_OK, nullptr, "\xFF", 1); },
      [](stowage_call* call) { Begin(call, {}, STOWAGE_NOT_FOUND); },
      [](stowage_call* call) {
        Give(call, "too early");
        Begin(call, {200});
      },
      [](stowage_call* call) {
        Serve(call, 200, "half");
        Begin(call, {.unsent = true}, STOWAGE_INVALID_ARGUMENT);
      },
  };
  for (const auto& slip : slips) {
    serve = [&](const HttpRequest& /*request*/, stowage_call* call) { slip(call); };
    CHECK(Get().status().code() == Code::kUnavailable);
    CHECK(connection.sent());
  }
  serve = [](const HttpRequest& /*request*/, stowage_call* call) {
    Begin(call, {.unsent = true}, STOWAGE_PERMISSION_DENIED);
  };
  CHECK(Get().status().code() == Code::kPermissionDenied);
  CHECK_FALSE(connection.sent());
}

TEST_CASE_METHOD(HostRig, "a body that the host gave up on is no reply") {
  bool interrupt = false;
  serve = [&](const HttpRequest& /*request*/, stowage_call* call) {
    Serve(call, 200, "half");
    if (interrupt) connection.Interrupt();
    AwaitEnd(call);
  };
  CHECK(Get({}, {absl::Now() + absl::Milliseconds(20)}).status().code() == Code::kDeadlineExceeded);
  interrupt = true;
  CHECK(Get().status().code() == Code::kCancelled);
}

TEST_CASE_METHOD(HostRig, "a reply has a limit, and a host's message loses the request's secrets") {
  serve = [](const HttpRequest& /*request*/, stowage_call* call) {
    Serve(call, 200, "x");
    // It is refused by its size, so its pages are never touched.
    const std::unique_ptr<void, decltype(&std::free)> huge(std::malloc(http::Reception::kLargestReply), std::free);
    CHECK(stowage_call_write(call, huge.get(), http::Reception::kLargestReply) == 0);
  };
  CHECK(Get().status().message() == "GET https://cloud.test:443/: the reply is too large");

  serve = [](const HttpRequest& request, stowage_call* call) {
    Begin(call, {}, STOWAGE_UNAVAILABLE,
          (request.url + " " + request.headers[0].value.substr(7) + " " + request.signature->secret).c_str());
  };
  const http::Request request{.url = "https://cloud.test/a?key=hunter2",
                              .headers = {{"Authorization", "Bearer hunter2-hunter2"}},
                              .signature = http::Signature{.secret = "hunter2-for-signing"}};
  CHECK(connection.Transfer(request, {}, {}).status().message() ==
        "GET https://cloud.test:443/a: https://cloud.test/a ... ...");
}

TEST_CASE_METHOD(HostRig, "a stream's reader hears of silence, and can end it") {
  serve = [](const HttpRequest& /*request*/, stowage_call* call) {
    Serve(call, 200, "event");
    AwaitEnd(call);
  };
  std::string heard;
  const auto until_silence = [&](std::string_view bytes) {
    heard += bytes;
    return heard.empty() || !bytes.empty();
  };
  CHECK(Get({.stream = until_silence}).status().code() == Code::kCancelled);
  CHECK(heard == "event");

  serve = [](const HttpRequest& /*request*/, stowage_call* call) { Serve(call, 410, "gone"); };
  CHECK(Get({.stream = until_silence}).value().body == "gone");
}

TEST_CASE("a controller keeps the defaults of `stowage run` that its options leave out") {
  const ProvisionerOptions usual = ControllerOptions().driver.provisioner;
  REQUIRE(usual.placement_timeout != ProvisionerOptions().placement_timeout);
  CHECK(ParseControllerRequest("").value().driver.provisioner.placement_timeout == usual.placement_timeout);
  const ControllerRequest request = ParseControllerRequest("\x12\x06\x0A\x04\x3A\x02\x37s").value();
  CHECK(request.driver.provisioner.consolidation_interval == absl::Seconds(7));
  CHECK(request.driver.provisioner.placement_timeout == usual.placement_timeout);
  CHECK(request.lease == "kube-system/stowage");
}

TEST_CASE_METHOD(HostRig, "a providers file has its join tokens from a controller that adopts it, while that lasts") {
  CHECK(Open("providers: [{local: {uri: x}}]") == nullptr);
  CHECK(refusal.starts_with("p.yaml:1"));
  const std::shared_ptr<stowage_provider> local = Open(R"(
cluster: shop
bootstrap: {kind: template, templateFile: test/c/boot-template.txt}
providers: [{local: {url: "http://127.0.0.1:1"}}])");
  INFO(refusal);
  REQUIRE(local != nullptr);
  serve = [](const HttpRequest& request, stowage_call* call) {
    if (request.url.ends_with("/catalog"))
      return Serve(call, 200, R"({"arch": "amd64", "zones": ["z"], "types": [{"name": "box", "pricePerHour": 1}]})");
    if (request.url.ends_with("/cloud-controller-manager")) return Serve(call, 404, "");
    Serve(call, 200, R"({"id": "m", "launched": "2020-01-01T00:00:00Z"})");
  };
  const std::vector<Offering> offerings =
      Called<Inventory>(local.get(), STOWAGE_LIST_OFFERINGS, "", "Inventory").offerings;
  const auto launch = [&](const std::string& token) {
    const LaunchRequest request{.idempotency_key = "k", .name = "n", .offerings = offerings, .ticket = {token}};
    return Called<LaunchOutcome>(local.get(), STOWAGE_LAUNCH, *Write("LaunchRequest", request), "LaunchOutcome");
  };
  CHECK(launch("").message.ends_with("there is no token"));

  const std::shared_ptr<stowage_provider> other =
      Open("{cluster: shop, providers: [{local: {url: 'http://127.0.0.1:2'}}]}");
  const std::string options = *Write("ControllerOptions", ControllerRequest{.server = "http://127.0.0.1:3"});
  const stowage_callbacks callbacks = Callbacks();
  stowage_controller* controller = nullptr;
  REQUIRE(stowage_controller_new(options.data(), options.size(), other.get(), &callbacks, &controller, nullptr) == 0);
  CHECK(stowage_controller_adopt(controller, local.get(), nullptr) == STOWAGE_OK);
  requests.clear();
  CHECK(launch("").result.machine.id == "local://m");
  const HttpRequest& minting = requests.at(1);
  CHECK(minting.url == "http://127.0.0.1:3/api/v1/namespaces/kube-system/secrets");
  constexpr std::string_view kSecretField = R"("token-secret":")";
  const std::string secret = minting.body.substr(minting.body.find(kSecretField) + kSecretField.size(), 16);
  CHECK(requests.back().body.find("." + secret) != std::string::npos);

  stowage_controller_free(controller);
  CHECK(launch("").message.ends_with("there is no token"));
  CHECK(launch("abcdef.0123456789abcdef").code == STOWAGE_OK);
  CHECK(requests.back().body.find("abcdef.0123456789abcdef") != std::string::npos);
}

#if STOWAGE_HAS_AWS
TEST_CASE_METHOD(HostRig, "the AWS provider leaves signing to the host") {
  const std::pair<const char*, const char*> variables[] = {
      {"AWS_ACCESS_KEY_ID", "AKIDTEST"}, {"AWS_SECRET_ACCESS_KEY", "made-up"}, {"AWS_EC2_METADATA_DISABLED", "true"}};
  for (const auto& [name, value] : variables) setenv(name, value, 1);  // NOLINT(concurrency-mt-unsafe): no thread yet
  serve = [](const HttpRequest& /*request*/, stowage_call* call) {
    Serve(call, 200, "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>");
  };
  const std::shared_ptr<stowage_provider> aws =
      Open("{cluster: shop, providers: [{aws: {regions: [us-east-1], endpoints: {'*': 'http://127.0.0.1:1'}}}]}");
  INFO(refusal);
  REQUIRE(aws != nullptr);
  const auto list = Called<MachineList>(aws.get(), STOWAGE_LIST_MACHINES, "", "MachineList");
  CHECK((list.machines.empty() && list.unreachable_regions.empty()));
  const std::lock_guard lock(mutex);
  const http::Signature& signature = requests.at(0).signature.value();
  CHECK((signature.region == "us-east-1" && signature.service == "ec2" && signature.key_id == "AKIDTEST"));
}
#endif

}  // namespace
}  // namespace stowage::c
