#include "cli/migrate/steps.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "cli/migrate/hazards.h"
#include "fmt/format.h"
#include "stowage/provisioner.h"
#include "support/document/document.h"
#include "support/text/json.h"
#include "support/text/strings.h"

namespace stowage::cli::migrate {
namespace {

using text::Json;

constexpr char kCommandIndent[] = "     ";
constexpr char kTheirPools[] = "nodepools.karpenter.sh";
constexpr char kOurPools[] = "nodepools.stowage.dev";

std::string ShellWord(const std::string& word) {
  if (!word.empty() && text::MadeOf(word, "-_./=,:")) return word;
  return '\'' + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + '\'';
}

// A merge patch of the two fields that stop a pool. A null takes a field out.
std::string BrakePatch(const Json& cpu, const Json& budgets) {
  const Json spec =
      Json::Object({{"limits", Json::Object({{"cpu", cpu}})}, {"disruption", Json::Object({{"budgets", budgets}})}});
  return Json::Object({{"spec", spec}}).text();
}

std::string StoppingPatch() { return BrakePatch("0", Json::Array().Push(Json::Object({{"nodes", "0"}}))); }

std::string RestoringPatch(const Original& pool) {
  std::string patch;
  // Its twin has been read without fault.
  document::Parse(pool.name, pool.spec, [&](document::Value spec) {
    patch = BrakePatch(Json::Raw(spec["limits"]["cpu"].Json()), Json::Raw(spec["disruption"]["budgets"].Json()));
  }).IgnoreError();
  return patch;
}

std::string ReplicasPatch(int replicas) {
  return Json::Object({{"spec", Json::Object({{"replicas", replicas}})}}).text();
}

std::string NodesOf(const std::string& pool) { return fmt::format("{}={}", kNodePoolLabel, pool); }

class StepWriter {
 public:
  StepWriter(const Twins& twins, const kube::ApiOptions& cluster) {
    if (!cluster.kubeconfig.empty()) kubectl_ += ' ' + ShellWord("--kubeconfig=" + cluster.kubeconfig);
    if (!cluster.context.empty()) kubectl_ += ' ' + ShellWord("--context=" + cluster.context);
    for (const Twin& twin : twins.made) {
      if (!twin.old_pool) continue;
      pools_.push_back(&twin);
      (twin.old_pool->replicas ? static_ : elastic_).push_back(&twin);
    }
  }

  std::vector<std::string> Write() && {
    if (pools_.empty()) return {};
    MoveOver();
    GoBack();
    return std::move(lines_);
  }

 private:
  void Heading(const char* words) {
    lines_.insert(lines_.end(), {"", words});
    number_ = 0;
  }

  void Step(std::string_view words) {
    std::string lead = fmt::format("{}. ", ++number_);
    for (const std::string_view line : text::Split(words, '\n')) {
      lines_.push_back(lead + std::string(line));
      lead.assign(lead.size(), ' ');
    }
  }

  std::string CommandOf(std::initializer_list<std::string> words) const {
    std::string command = kubectl_;
    for (const std::string& word : words) command.append(" ").append(ShellWord(word));
    return command;
  }

  void Kubectl(std::initializer_list<std::string> words) { lines_.push_back(kCommandIndent + CommandOf(words)); }

  // Guarded, as the line may be pasted too early.
  void DeleteIfEmpty(const char* resource, const std::string& pool) {
    lines_.push_back(fmt::format(R"({}nodes=$({}) && test -z "$nodes" && {})", kCommandIndent,
                                 CommandOf({"get", "nodes", "-o", "name", "-l", NodesOf(pool)}),
                                 CommandOf({"delete", resource, pool})));
  }

  void Patch(const char* resource, const std::string& name, const std::string& patch) {
    Kubectl({"patch", resource, name, "--type=merge", "-p", patch});
  }

  void DrainOne() {
    Kubectl({"drain", "NODE", "--ignore-daemonsets"});
    Kubectl({"delete", "node", "NODE"});
  }

  void MoveOver() {
    Heading(
        "TO MOVE OVER. Keep Karpenter running. Never delete a pool of its that has nodes: it drains them all at once.");
    Step(
        "Install Stowage. If the cloud sends interruption notices to a queue, give Stowage one of its own.\n"
        "Each of its pods must be ready, on a node of the second list, which neither autoscaler can end.\n"
        "Drain nothing until that holds, as nobody would be left to buy the controller a node.");
    Kubectl({"get", "pods", "--all-namespaces", "-o", "wide", "-l", fmt::format("{}={}", kAppLabel, kAppName)});
    Kubectl({"get", "nodes", "-l", fmt::format("!{},!{}", kNodePoolLabel, kClaimLabel)});
    Step("See to any warnings above. Apply this file, and wait for the twins.");
    Kubectl({"apply", "-f", "FILE"});
    for (const Twin* pool : pools_) Kubectl({"wait", "--for=condition=Ready", kOurPools, pool->name});
    if (!elastic_.empty()) {
      Step("Stop the old pools from launching and consolidating. See that a new pod runs on a node of Stowage's.");
      for (const Twin* pool : elastic_) Patch(kTheirPools, pool->original->name, StoppingPatch());
      Step("Cordon their nodes, so that no pod moves twice.");
      for (const Twin* pool : elastic_) Kubectl({"cordon", "-l", NodesOf(pool->original->name)});
      Step("Drain one of those nodes. When its pods run again, delete it, and Karpenter ends the machine. Repeat.");
      DrainOne();
    }
    if (!static_.empty()) {
      Step("Once a static pool's twin has its nodes, lower the old pool's replicas by one at a time, down to 0.");
      for (const Twin* pool : static_)
        Patch(kTheirPools, pool->original->name, ReplicasPatch(std::max(*pool->old_pool->replicas - 1, 0)));
    }
    Step("Delete each old pool only once it has no node. Then its class can go, and Karpenter after its last pool.");
    for (const Twin* pool : pools_) DeleteIfEmpty(kTheirPools, pool->original->name);
  }

  void GoBack() {
    Heading("TO GO BACK. Keep Stowage running.");
    Step("Restore the old pools, or apply them again if they are deleted. Stowage then leaves new pods to Karpenter.");
    for (const Twin* pool : static_) Patch(kTheirPools, pool->original->name, ReplicasPatch(*pool->old_pool->replicas));
    for (const Twin* pool : elastic_) {
      Patch(kTheirPools, pool->original->name, RestoringPatch(*pool->original));
      Kubectl({"uncordon", "-l", NodesOf(pool->original->name)});
    }
    Step("Stop the twins, and cordon their nodes.");
    for (const Twin* pool : pools_) {
      Patch(kOurPools, pool->name, StoppingPatch());
      Kubectl({"cordon", "-l", NodesOf(pool->name)});
    }
    Step("Drain one of those nodes. When its pods run again, delete it, and Stowage ends the machine. Repeat.");
    DrainOne();
    Step("Delete each twin once it has no node.");
    for (const Twin* pool : pools_) DeleteIfEmpty(kOurPools, pool->name);
  }

  std::string kubectl_ = "kubectl";
  std::vector<const Twin*> pools_;
  std::vector<const Twin*> static_;
  std::vector<const Twin*> elastic_;
  std::vector<std::string> lines_;
  int number_ = 0;
};

}  // namespace

std::vector<std::string> Steps(const Twins& twins, const kube::ApiOptions& cluster) {
  return StepWriter(twins, cluster).Write();
}

}  // namespace stowage::cli::migrate
