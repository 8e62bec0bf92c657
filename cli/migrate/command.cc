#include "cli/command.h"

#include <ostream>

#include "cli/input.h"
#include "cli/migrate/hazards.h"
#include "cli/migrate/steps.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::cli {
namespace {

class MigrateCommand final : public Command {
 public:
  Usage Describe() override {
    return {
        "migrate", "Print the twins of Karpenter's pools and classes, and the steps for moving over",
        Join({{ListFlag("-f,--filename", "PATH", "Manifests: a file, a folder or -", input_.paths),
               SwitchFlag("--cluster", "Read the live cluster; --kubeconfig and --context imply this", input_.cluster)},
              ClusterFlags(input_.api),
              {TextFlag("--suffix", "TEXT", "What a twin's name adds to its original's (default: -stowage)",
                        suffix_)}})};
  }

  absl::StatusOr<ExitCode> Run(const Console& console) override {
    if (absl::Status status = CheckFlags(); !status.ok()) return status;
    absl::StatusOr<std::unique_ptr<kube::Api>> api = nullptr;
    if (input_.live()) api = kube::Api::Connect(input_.api);
    if (!api.ok()) return api.status();
    const absl::StatusOr<migrate::Findings> findings = migrate::FindOriginals(api->get(), input_.paths, console);
    if (!findings.ok()) return findings.status();
    if (findings->originals.empty()) {
      for (const std::string& fault : findings->unread) console.Warn(fault);
      return absl::NotFoundError("the input has no NodePool, NodeOverlay or node class of Karpenter's");
    }
    const migrate::Twins twins = migrate::MakeTwins(*findings, suffix_);

    const auto comment = [&](const std::string& line) {
      console.out << (line.empty() ? "#" : "# ") << text::Printable(line) << '\n';
    };
    comment("Stowage's twins of Karpenter's objects, from `stowage migrate`. FILE stands for this file.");
    const std::vector<std::string> warnings = Warnings(*findings, twins);
    if (!warnings.empty()) comment("");
    for (const std::string& warning : warnings) {
      console.Warn(warning);
      comment("WARNING: " + warning);
    }
    for (const std::string& line : migrate::Steps(twins, input_.api)) comment(line);
    for (const migrate::Twin& twin : twins.made) console.out << "---\n" << twin.yaml;
    return twins.missing.empty() ? ExitCode::kDone : ExitCode::kFailed;
  }

 private:
  absl::Status CheckFlags() const {
    const auto refuse = [](const char* why) { return absl::InvalidArgumentError(why); };
    if (input_.paths.empty() && !input_.live()) return refuse("--filename is required, unless --cluster is given");
    if (std::ranges::count(input_.paths, "-") > 1) return refuse("-f: standard input can be read only once");
    if (suffix_.size() > 32 || !text::MadeOf(suffix_, "-") || text::Lower(suffix_) != suffix_ || suffix_.ends_with('-'))
      return refuse("--suffix: expected up to 32 lower-case letters, digits and dashes, with no dash at the end");
    return absl::OkStatus();
  }

  std::vector<std::string> Warnings(const migrate::Findings& findings, const migrate::Twins& twins) const {
    std::vector<std::string> all;
    const auto add = [&](const std::vector<std::string>& more) { all.insert(all.end(), more.begin(), more.end()); };
    const Problem& problem = findings.problem;
    if (input_.live() || !problem.nodes.empty()) add(migrate::ThreatsToController(problem));
    add(twins.missing);
    add(twins.cautions);
    add(migrate::RulesThatTellTwinsApart(problem, twins));
    add(migrate::ProtectedNodes(problem, twins));
    for (const std::string& fault : findings.unread) all.push_back("not read: " + fault);
    return all;
  }

  InputFlags input_;
  std::string suffix_ = "-stowage";
};

}  // namespace

std::unique_ptr<Command> MakeMigrateCommand() { return std::make_unique<MigrateCommand>(); }

}  // namespace stowage::cli
