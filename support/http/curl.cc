// The only code that sees libcurl.
#include <curl/curl.h>

#include <algorithm>

#include "support/http/transport.h"

namespace stowage::http {
namespace {

constexpr int kPollMillis = 20;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

absl::StatusOr<HeaderList> ListHeaders(const Headers& headers) {
  // No header is suppressed with "Name:", as libcurl 7 would still sign it.
  HeaderList list(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : headers) {
    const std::string line = std::string(name).append(value.empty() ? ";" : ": ").append(value);
    curl_slist* head = curl_slist_append(list.get(), line.c_str());
    if (head == nullptr) return absl::InternalError("out of memory");
    if (!list) list.reset(head);
  }
  return list;
}

// What libcurl's callbacks share during one transfer.
struct Progress {
  Reception& Current() const {
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    reception.response.status = static_cast<int>(status);
    return reception;
  }

  CURL* easy;
  const TransferOptions& how;
  Reception& reception;
  int sends = 0;
};

int OnSend(void* shared, char* /*peer*/, char* /*self*/, int /*peer_port*/, int /*own_port*/) {
  Progress& progress = *static_cast<Progress*>(shared);
  return ++progress.sends > 1 && progress.how.at_most_once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

size_t OnBody(char* data, size_t /*one*/, size_t size, void* shared) {
  return static_cast<Progress*>(shared)->Current().Take({data, size}) ? size : 0;
}

size_t OnHeader(char* data, size_t /*one*/, size_t size, void* shared) {
  Reception& reception = static_cast<Progress*>(shared)->reception;
  const std::string line(data, size);
  if (line.starts_with("HTTP/")) {
    reception.response.headers.clear();  // what came before was a proxy's or an interim reply
  } else if (const size_t colon = line.find(':'); colon != std::string::npos) {
    reception.AddHeader(line.substr(0, colon), line.substr(colon + 1));
  }
  return size;
}

// libcurl reads zero as no limit.
long Millis(absl::Duration time) {
  return static_cast<long>(std::clamp<int64_t>(absl::ToInt64Milliseconds(time) + 1, 1, INT32_MAX));
}

void SetRequest(CURL* easy, const Request& request) {
  curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (!request.body.empty() || request.method == "POST" || request.method == "PUT") {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.c_str());
  }
  if (const std::optional<Signature>& signature = request.signature) {
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, ("aws:amz:" + signature->region + ":" + signature->service).c_str());
    curl_easy_setopt(easy, CURLOPT_USERNAME, signature->key_id.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, signature->secret.c_str());
  }
}

void SetTransport(CURL* easy, const Attempt& attempt) {
  const HttpOptions& options = attempt.options;
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 0L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 1L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 2L);
  curl_easy_setopt(easy, CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "stowage");
  curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, Millis(options.connect_timeout));
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, Millis(attempt.timeout));
  if (attempt.direct) curl_easy_setopt(easy, CURLOPT_PROXY, "");
  if (!options.ca_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, options.ca_file.c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
}

void SetPem(CURL* easy, CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) curl_easy_setopt(easy, option, &blob);
}

// The list that it returns must outlive the transfer.
HeaderList SetRoute(CURL* easy, const Route& route, const std::string& address, const Url& url) {
  // Over HTTP/2 a request that times out leaves its connection, which may be dead, to the next one.
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  if (!route.authority.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  SetPem(easy, CURLOPT_CAINFO_BLOB, route.authority);
  SetPem(easy, CURLOPT_SSLCERT_BLOB, route.certificate);
  SetPem(easy, CURLOPT_SSLKEY_BLOB, route.key);
  curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");  // so that an encrypted key fails, and nothing prompts
  if (route.skip_verification) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!route.proxy.empty()) {
    curl_easy_setopt(easy, CURLOPT_PROXY, route.proxy.c_str());
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  }
  if (route.server_name.empty() || url.scheme != "https") return {nullptr, curl_slist_free_all};
  // libcurl verifies the URL's host, so the name goes there and the connection is sent elsewhere.
  const size_t path = std::min(address.find('/', std::string_view("https://").size()), address.size());
  curl_easy_setopt(easy, CURLOPT_URL, ("https://" + route.server_name + ":" + url.port + address.substr(path)).c_str());
  HeaderList target(curl_slist_append(nullptr, ("::" + url.host + ":" + url.port).c_str()), curl_slist_free_all);
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, target.get());
  return target;
}

CURLcode Perform(CURLM* multi, Progress& progress, const std::function<bool()>& cancelled) {
  CURL* easy = progress.easy;
  if (curl_multi_add_handle(multi, easy) != CURLM_OK) return CURLE_FAILED_INIT;
  int running = 1;
  while (curl_multi_perform(multi, &running) == CURLM_OK && running > 0 && !cancelled()) {
    const bool streaming = progress.Current().streaming();
    if (streaming && !progress.reception.Take({})) break;
    curl_multi_poll(multi, nullptr, 0, streaming ? kStreamPollMillis : kPollMillis, nullptr);
  }
  int left = 0;
  const CURLMsg* done = curl_multi_info_read(multi, &left);
  const CURLcode stopped = cancelled() ? CURLE_ABORTED_BY_CALLBACK : CURLE_RECV_ERROR;
  const CURLcode result = done != nullptr ? done->data.result : stopped;
  curl_multi_remove_handle(multi, easy);
  if (progress.how.at_most_once && progress.sends > 1) return CURLE_GOT_NOTHING;
  return result;
}

absl::StatusCode CodeOfFailure(CURLcode failure) {
  switch (failure) {
    case CURLE_ABORTED_BY_CALLBACK:
      return absl::StatusCode::kCancelled;
    case CURLE_OPERATION_TIMEDOUT:
      return absl::StatusCode::kDeadlineExceeded;
    case CURLE_PEER_FAILED_VERIFICATION:
      return absl::StatusCode::kPermissionDenied;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_URL_MALFORMAT:
      return absl::StatusCode::kInvalidArgument;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

class CurlCarrier final : public Carrier {
 public:
  CurlCarrier() {
    // Never undone, as the program may use libcurl too.
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started != CURLE_OK) return;
    multi_ = curl_multi_init();
    easy_ = curl_easy_init();
  }
  CurlCarrier(const CurlCarrier&) = delete;
  CurlCarrier& operator=(const CurlCarrier&) = delete;
  ~CurlCarrier() override {
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
  }

  absl::Status Carry(const Attempt& attempt, Reception& reception) override {
    if (multi_ == nullptr || easy_ == nullptr) return absl::InternalError("libcurl did not start");
    const Request& request = attempt.request;
    const absl::StatusOr<HeaderList> headers = ListHeaders(request.headers);
    if (!headers.ok()) return headers.status();

    Progress progress{easy_, attempt.how, reception};
    SetRequest(easy_, request);
    SetTransport(easy_, attempt);
    const Route* route = attempt.how.route;
    const HeaderList target =
        route != nullptr ? SetRoute(easy_, *route, request.url, attempt.url) : HeaderList(nullptr, curl_slist_free_all);
    curl_easy_setopt(easy_, CURLOPT_PREREQFUNCTION, OnSend);
    curl_easy_setopt(easy_, CURLOPT_PREREQDATA, &progress);
    curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, headers->get());
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, OnBody);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, &progress);
    curl_easy_setopt(easy_, CURLOPT_HEADERFUNCTION, OnHeader);
    curl_easy_setopt(easy_, CURLOPT_HEADERDATA, &progress);
    const CURLcode result = Perform(multi_, progress, attempt.cancelled);
    progress.Current().sent = progress.sends > 0;
    curl_easy_reset(easy_);
    return result == CURLE_OK ? absl::OkStatus() : absl::Status(CodeOfFailure(result), curl_easy_strerror(result));
  }

  void Wake() override { curl_multi_wakeup(multi_); }

 private:
  CURLM* multi_ = nullptr;
  CURL* easy_ = nullptr;
};

}  // namespace

std::unique_ptr<Carrier> OpenCurl() { return std::make_unique<CurlCarrier>(); }

}  // namespace stowage::http
