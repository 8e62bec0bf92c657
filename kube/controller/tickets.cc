#include "kube/controller/tickets.h"

#include <random>

#include "absl/time/clock.h"
#include "kube/client/lease.h"
#include "kube/controller/names.h"
#include "providers/common/minting.h"
#include "stowage/internal/clock.h"
#include "support/text/json.h"
#include "support/text/time.h"

namespace stowage::controller {
namespace {

// A repeat's machine still has the 15 minutes in which a node must register, and five for clocks that differ.
constexpr absl::Duration kTicketReuse = absl::Minutes(10);
constexpr absl::Duration kTokenLife = absl::Minutes(30);
// A Lease outlives the controller that held it.
constexpr absl::Duration kCloudControllerSilence = absl::Hours(1);

std::string RandomWord(size_t length) {
  constexpr std::string_view kAlphabet = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::random_device entropy;
  std::uniform_int_distribution<size_t> pick(0, kAlphabet.size() - 1);
  std::string word;
  while (word.size() < length) word += kAlphabet[pick(entropy)];
  return word;
}

}  // namespace

absl::StatusOr<JoinTicket> Tickets::Issue(const BootstrapOptions& join, const LaunchRequest& request) {
  if (join.kind == BootstrapKind::kEks) return JoinTicket();  // its images need neither
  const absl::Time now = internal::SteadyNow();
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(issued_, [&](const auto& each) { return now - each.second.when > kTicketReuse; });
    const auto earlier = issued_.find(request.idempotency_key);
    if (earlier != issued_.end() && earlier->second.join == join) return earlier->second.ticket;
  }
  const absl::StatusOr<bool> cloud_controller = HasCloudController();
  if (!cloud_controller.ok()) return cloud_controller.status();
  const absl::StatusOr<std::string> token = providers::NeedsMintedToken(join) ? Mint(join, request.name) : "";
  if (!token.ok()) return token.status();
  JoinTicket ticket{*token, *cloud_controller};
  const std::lock_guard lock(mutex_);
  issued_.insert_or_assign(request.idempotency_key, Issued{join, ticket, now});
  return ticket;
}

// Kubernetes' token cleaner deletes the Secret once it has expired.
absl::StatusOr<std::string> Tickets::Mint(const BootstrapOptions& join, const std::string& machine) {
  using text::Json;
  const std::string id = RandomWord(6);
  const std::string secret = RandomWord(16);
  const std::string installer = join.kind == BootstrapKind::kK3s ? "k3s" : "kubeadm";
  const Labels fields = {{"token-id", id},
                         {"token-secret", secret},
                         {"description", "Minted by Stowage for " + machine},
                         {"expiration", text::UtcSeconds(absl::Now() + kTokenLife)},
                         {"usage-bootstrap-authentication", "true"},
                         {"usage-bootstrap-signing", "true"},
                         {"auth-extra-groups", "system:bootstrappers:" + installer + ":default-node-token"}};
  const Json object = Json::Object({{"apiVersion", kSecrets.api_version},
                                    {"kind", kSecrets.kind},
                                    {"metadata", Json::Object({{"name", "bootstrap-token-" + id}})},
                                    {"type", "bootstrap.kubernetes.io/token"},
                                    {"stringData", Json::StringMap(fields)}});
  const absl::Status status = api_->Create(kSecrets.PathIn("kube-system"), object.text()).status();
  if (status.ok()) return id + "." + secret;
  const std::string why = "cannot mint a join token: " + std::string(status.message());
  // Whatever the cause, an earlier try of this launch may have made its machine, so the launch has not failed for good.
  return absl::UnavailableError(absl::IsPermissionDenied(status)
                                    ? why + "; apply deploy/optional/tokens.yaml, or give the bootstrap a tokenFile"
                                    : why);
}

absl::StatusOr<bool> Tickets::HasCloudController() {
  const absl::StatusOr<kube::LeaseSighting> lease = kube::SightLease(*api_, "kube-system/cloud-controller-manager");
  if (lease.ok()) return absl::Now() - lease->renewed < kCloudControllerSilence;
  return absl::UnavailableError(lease.status().message());
}

}  // namespace stowage::controller
