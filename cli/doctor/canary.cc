#include "cli/doctor/canary.h"

#include <algorithm>
#include <ostream>

#include "absl/time/clock.h"
#include "cli/base/signal_catcher.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "kube/controller/names.h"
#include "stowage/http_client.h"
#include "stowage/internal/clock.h"
#include "support/text/escape.h"

namespace stowage::cli::doctor {
namespace {

constexpr absl::Duration kCanaryPoll = absl::Milliseconds(250);
// A machine counts as gone only once the cloud has stopped showing it.
constexpr absl::Duration kReturnPatience = absl::Minutes(10);

struct CanaryStage {
  const char* name;
  const char* remedy;  // for a canary that does not get so far
  bool (*reached)(const Claim& claim);
};

// An empty node may be on its way out again by the next look.
bool HasBeenReady(const Claim& claim) {
  return claim.phase == ClaimPhase::kReady ||
         (claim.cause && (*claim.cause > RemovalCause::kDrifted || *claim.cause == RemovalCause::kExpired));
}

constexpr CanaryStage kCanaryStages[] = {
    {"launched", "Mend what the cloud complains of; the controller's log has all of it.",
     [](const Claim& claim) { return !claim.machine_id.empty(); }},
    {"registered",
     "Read a machine's boot log in the cloud's console. See that it reaches `server`, and that its token or role is "
     "let in.",
     [](const Claim& claim) { return !claim.node.empty(); }},
    {"ready",
     "See that the network plugin, and whatever lifts the pool's startupTaints, starts there and tolerates every "
     "NoSchedule taint.",
     HasBeenReady},
};

class Canary {
 public:
  Canary(const Cluster& cluster, Claim claim, const Console& console, Check& check)
      : cluster_(&cluster),
        console_(&console),
        check_(&check),
        claim_(std::move(claim)),
        path_(kube::kNodeClaims.Path(claim_.name)) {}

  void Run(absl::Duration timeout) {
    const SignalCatcher catcher({SIGINT, SIGTERM, SIGHUP}, SignalCatcher::IfIgnored::kCatch);
    const std::string object = controller::ClaimJson(claim_, controller::NewClaimMetadata(claim_, ""));
    const absl::Status created = cluster_->api->Create(kube::kNodeClaims.Path(), object).status();
    if (!created.ok()) {
      check_->Fault("the canary's claim could not be stored: " + Why(created),
                    "Mend the CRDs, or run the doctor as a user who may create NodeClaims.");
      if (absl::IsUnavailable(created)) GiveBack();  // it may exist all the same
      return;
    }
    Say(fmt::format("asked of the pool {}", claim_.pool));
    const absl::Time deadline = internal::SteadyNow() + timeout;
    const CanaryStage* stage = std::begin(kCanaryStages);
    std::string stopped;
    for (; stage != std::end(kCanaryStages); ++stage) {
      stopped = Await(*stage, deadline);
      if (!stopped.empty()) break;
      EndStage(stage->name);
    }
    if (!stopped.empty()) stopped += LastWarning();
    GiveBack();
    const std::string subject = fmt::format("{} of the pool {}", claim_.name, claim_.pool);
    const std::string times = stages_.empty() ? "" : fmt::format(" ({})", fmt::join(stages_, ", "));
    if (stopped.empty()) return check_->Sound(fmt::format("{} became a ready node{}", subject, times));
    check_->Fault(fmt::format("{} was never {}: {}{}", subject, stage->name, stopped, times),
                  SignalCatcher::caught() ? "Let the doctor run to its end." : stage->remedy);
  }

 private:
  void Say(const std::string& news) const {
    console_->err << text::Printable(claim_.name + ": " + news) << '\n' << std::flush;
  }

  void EndStage(const char* name) {
    const absl::Time now = internal::SteadyNow();
    stages_.push_back(fmt::format("{} in {:.1f}s", name, absl::ToDoubleSeconds(now - std::exchange(began_, now))));
    Say(stages_.back());
  }

  absl::Status Look() {
    return cluster_->Get(path_, [&](document::Value root) { claim_ = controller::ReadClaimObject(root).claim; });
  }

  // Why it did not get there; empty if it did.
  std::string Await(const CanaryStage& stage, absl::Time deadline) {
    absl::Status seen;
    while (!stage.reached(claim_)) {
      if (absl::IsNotFound(seen) || claim_.phase >= ClaimPhase::kDraining)
        return claim_.released ? "its claim was deleted" : "the controller gave it up";
      if (SignalCatcher::caught()) return "the doctor was interrupted";
      if (internal::SteadyNow() >= deadline) return seen.ok() ? "the time ran out" : "the time ran out: " + Why(seen);
      absl::SleepFor(kCanaryPoll);
      seen = Look();
    }
    return "";
  }

  // The controller's own account may not read Events, and its claim does not tell of every failure.
  std::string LastWarning() const {
    if (claim_.failure) return "; " + claim_.failure->message;
    const std::string query = http::FormEncode({{"fieldSelector", "type=Warning,involvedObject.name=" + claim_.name}});
    const bool given_up = claim_.phase >= ClaimPhase::kDraining || claim_.machine_id.empty();
    std::string message;
    // Events trail the claim.
    for (int looks = given_up && !SignalCatcher::caught() ? 8 : 1; looks > 0 && message.empty(); --looks) {
      absl::SleepFor(kCanaryPoll);
      absl::Time latest = absl::InfinitePast();
      const absl::Status status = cluster_->Get(controller::kEvents.Path() + '?' + query, [&](document::Value root) {
        for (const document::Value event : root["items"].Items()) {
          if (event["lastTimestamp"].Time() < latest) continue;
          latest = event["lastTimestamp"].Time();
          message = "; " + event["message"].String();
        }
      });
      if (!status.ok()) break;
    }
    return message;
  }

  void GiveBack() {
    began_ = internal::SteadyNow();
    absl::Status status = cluster_->api->Delete(path_).status();
    bool released = status.ok();
    Say(released ? "released; the controller gives it back even if you stop the doctor now" : "being given back");
    while (!absl::IsNotFound(status) && !absl::IsPermissionDenied(status) &&
           internal::SteadyNow() < began_ + kReturnPatience) {
      absl::SleepFor(kCanaryPoll);
      status = released ? Look() : cluster_->api->Delete(path_).status();
      released |= status.ok();
    }
    if (absl::IsNotFound(status)) return EndStage("given back");
    check_->Fault(fmt::format("{} has not been given back: {}", claim_.name,
                              status.ok() ? "its claim is deleted, but is still there" : Why(status)),
                  fmt::format("Run `kubectl delete stowclaim {}`, and read the controller's log.", claim_.name));
  }

  const Cluster* cluster_;
  const Console* console_;
  Check* check_;
  Claim claim_;  // as last seen
  const std::string path_;
  absl::Time began_ = internal::SteadyNow();  // the stage in hand
  std::vector<std::string> stages_;
};

}  // namespace

void RunCanary(const Cluster& cluster, const Supply& supply, const CanaryOptions& options, const Console& console,
               Report& report) {
  Check check(report, "CANARY");
  absl::StatusOr<Claim> claim = PlanCanary(cluster, supply, options);
  if (!claim.ok()) {
    return check.Fault("no canary is launched: " + Why(claim.status()),
                       "Mend that, or name another pool with --pool; a plain one of the same node class will do.");
  }
  Canary(cluster, *std::move(claim), console, check).Run(options.timeout);
}

}  // namespace stowage::cli::doctor
