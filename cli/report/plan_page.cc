// The pages of `plan` and `consolidate`.
#include <fmt/format.h>

#include "cli/consolidation_output.h"
#include "cli/plan_io.h"
#include "cli/report/page_data.h"
#include "cli/report/report.h"
#include "cli/text.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

Tile RefusalTile(const Plan& plan) {
  return {"Refused", text::Counted(std::ssize(plan.unschedulable), "pod"),
          plan.unschedulable.empty() ? "none is left out" : "the reasons are below"};
}

std::vector<std::string> NotesOf(const Plan& plan) {
  std::vector<std::string> notes = plan.warnings;
  if (plan.status == PlanStatus::kStopped) notes.emplace_back("Stopped early: more time may improve the plan.");
  if (plan.node_spread_cost_per_hour > Money()) {
    notes.push_back("Node spreads cost " + HourlyAndMonthly(plan.node_spread_cost_per_hour) + ".");
  }
  for (const std::string& cost : PolicyCostsInWords(plan)) notes.push_back("Policy: " + cost + ".");
  if (!plan.unpriced_nodes.empty()) notes.push_back(UnpricedNote(plan.unpriced_nodes));
  return notes;
}

void WriteComparisons(const Problem& problem, const Plan& plan, DocumentWriter& writer) {
  writer.Key("comparisons").BeginList();
  if (!problem.nodes.empty()) {
    const Money saving = SavingOf(plan);
    std::string caption = "The price does not change.";
    if (saving < Money()) caption = "Up by " + HourlyAndMonthly(Money() - saving) + ".";
    if (saving > Money()) caption = "Down by " + HourlyAndMonthly(saving) + ".";
    WriteComparison("The cluster's price", {{"Before", plan.cluster_price_before}, {"After", plan.cluster_price_after}},
                    caption, writer);
  }
  if (!plan.nodes.empty() && plan.lower_bound_per_hour > Money()) {
    WriteComparison("New nodes against the lower bound",
                    {{"Lower bound", plan.lower_bound_per_hour}, {"This plan", plan.price_per_hour}},
                    "Proven to be " + Quality(plan) + ".", writer);
  }
  writer.End();
}

// `notes` are by node.
void WritePlanParts(const Problem& problem, const Plan& plan, const std::map<std::string, std::string>& notes,
                    DocumentWriter& writer) {
  WriteComparisons(problem, plan, writer);
  writer.Key("views").BeginList();
  if (!problem.nodes.empty()) WriteView({"Before", plan.remove_nodes, notes}, problem, {}, writer);
  WriteView({"After", {}, notes}, problem, plan, writer);
  writer.End();

  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> refused;
  for (const Refusal& each : plan.unschedulable) refused[{each.reason, each.message}].push_back(each.pod);
  writer.Key("refusals").BeginList();
  for (const auto& [cause, pods] : refused) WriteRefusal(cause.first, cause.second, pods, writer);
  writer.End();
}

}  // namespace

std::string PlanPage(const Problem& problem, const Plan& plan) {
  const int64_t on_new = PodsOn(plan.nodes);
  const int64_t on_existing = PodsOn(plan.existing_nodes);
  const std::vector<Tile> tiles = {
      PriceTile("Price of new nodes", plan.price_per_hour),
      {"Launch", text::Counted(std::ssize(plan.nodes), "node"), "for " + text::Counted(on_new, "pod")},
      {"Placed", text::Counted(on_new + on_existing, "pod"), text::Thousands(on_existing) + " on existing nodes"},
      RefusalTile(plan),
  };
  return Page("Plan", tiles, NotesOf(plan), [&](DocumentWriter& writer) { WritePlanParts(problem, plan, {}, writer); });
}

std::string ViolationsPage(const std::vector<Violation>& violations) {
  const std::vector<Tile> tiles = {{"Not valid", text::Counted(std::ssize(violations), "violation"), "listed below"}};
  return Page("Verdict", tiles, {}, [&](DocumentWriter& writer) {
    writer.Key("listings").BeginList();
    writer.BeginObject();
    writer.Key("title").String("Violations");
    writer.Key("headings").Strings({"Rule", "Message"});
    writer.Key("rows").BeginList();
    for (const Violation& each : violations) writer.Strings({each.rule, each.message});
    writer.End();
    writer.Key("bars").Strings({});
    writer.End();
    writer.End();
  });
}

std::string ConsolidationPage(const Problem& problem, const Consolidation& result) {
  const Plan& plan = result.plan;
  std::map<std::string, std::string> notes;
  for (const KeptNode& each : result.kept) notes[each.node] = fmt::format("Stays: {} [{}]", each.message, each.reason);
  for (size_t at = 0; at < result.steps.size(); ++at) {
    const Step& step = result.steps[at];
    for (const PlannedNode& node : step.plan.nodes) notes[node.name] = fmt::format("Launched in step {}", at + 1);
    for (const Removal& each : step.removals) {
      notes[each.node] = fmt::format("Removed in step {}: {}", at + 1, NameOf(each.cause));
    }
  }
  const Money saving = SavingOf(plan);
  const std::vector<Tile> tiles = {
      saving < Money() ? PriceTile("Added cost", Money() - saving) : PriceTile("Saving", saving),
      {"Remove", text::Counted(std::ssize(plan.remove_nodes), "node"),
       fmt::format("launch {}, keep {}", text::Thousands(std::ssize(plan.nodes)),
                   text::Thousands(std::ssize(result.kept)))},
      {"Evict", text::Counted(EvictionsOf(result), "pod"), "in " + text::Counted(std::ssize(result.steps), "step")},
      RefusalTile(plan),
  };
  return Page("Consolidation", tiles, NotesOf(plan), [&](DocumentWriter& writer) {
    WritePlanParts(problem, plan, notes, writer);
    writer.Key("steps").Objects(result.steps, [&](const Step& step) {
      writer.Key("cause").String(CausesOf(step));
      writer.Key("launch").Strings(LaunchesOf(step));
      writer.Key("remove").Strings(step.plan.remove_nodes);
      writer.Key("evictions").Integer(EvictionsOf(step));
      writer.Key("saves").Price(SavingOf(step.plan));
    });
  });
}

}  // namespace stowage::cli
