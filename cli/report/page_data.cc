#include "cli/report/page_data.h"

#include <set>

#include "cli/text.h"
#include "core/devices/lowered.h"
#include "core/outcome/outcome.h"
#include "report_page.h"
#include "support/text/escape.h"
#include "support/text/words.h"

namespace stowage::cli {
namespace {

// Drops the indentation, and spells out "<" so that no name can end the element that holds the data.
void AppendAsScriptData(std::string_view json, std::string& out) {
  bool indenting = false;
  for (const char next : json) {
    indenting = next == '\n' || (indenting && next == ' ');
    if (next == '<') {
      out += "\\u003c";
    } else if (!indenting) {
      out += next;
    }
  }
}

void WriteAmounts(const Resources& amounts, DocumentWriter& writer) {
  writer.BeginObject();
  for (const auto& [name, amount] : amounts) {
    if (amount > Quantity()) writer.Key(name).Number(static_cast<double>(amount.millis()) / 1000);
  }
  writer.End();
}

std::string StateOf(const Node& node) {
  switch (node.state) {
    case NodeState::kReady:
      return "";
    case NodeState::kBooting:
      return "Booting";
    case NodeState::kUnhealthy:
      return "Unhealthy";
    case NodeState::kInterrupted:
      return "Interrupted";
    case NodeState::kDeleting:
      return "Deleting";
  }
  return "";
}

class ViewWriter {
 public:
  ViewWriter(const View& view, const Problem& problem, const Plan& plan, DocumentWriter& writer)
      : view_(view),
        leaving_(view.leaving.begin(), view.leaving.end()),
        cluster_(problem),
        outcome_(cluster_, plan),
        writer_(writer) {
    for (int set = 0; set < std::ssize(problem.pods); ++set) {
      for (const Pod& pod : problem.pods[set].pods) names_[pod.node][{set, false}].push_back(pod.name);
    }
    for (const PlannedNode& node : plan.nodes) NotePlaced(node.name, node);
    for (const Assignment& each : plan.existing_nodes) NotePlaced(each.node, each);
  }

  void Write() {
    writer_.BeginObject();
    writer_.Key("title").String(view_.title);
    writer_.Key("workloads").Objects(outcome_.sets, [&](const outcome::PlacedWorkload& set) { WriteWorkload(set); });
    writer_.Key("nodes").Objects(outcome_.hosts, [&](const outcome::Host& host) { WriteNode(host); });
    writer_.End();
  }

 private:
  template <typename Place>
  void NotePlaced(const std::string& node, const Place& place) {
    for (const std::vector<std::string>* pods : {&place.pods, &place.headroom}) {
      for (const std::string& pod : *pods) {
        const auto entry = outcome_.pod_names.Find(pod);
        if (entry) names_[node][{entry->set, true}].push_back(pod.substr(pod.find('/') + 1));
      }
    }
  }

  void WriteWorkload(const outcome::PlacedWorkload& set) {
    writer_.Key("namespace").String(set.namespace_name);
    writer_.Key("name").String(set.name);
    if (set.role == PodRole::kDaemon) writer_.Key("role").String("daemon");
    if (set.role == PodRole::kHeadroom) writer_.Key("role").String("headroom");
    WriteAmounts(set.spec.requests, writer_.Key("requests"));
  }

  const std::string* RegionOf(const outcome::Host& host) const {
    const std::string* region = FindLabel(host.labels(), kRegionLabel);
    if (region != nullptr || host.existing == nullptr || !host.labels().contains(kZoneLabel)) return region;
    const Offering* offering = cluster_.OfferingOf(*host.existing);
    return offering == nullptr ? nullptr : &offering->region;
  }

  void WriteNode(const outcome::Host& host) {
    writer_.Key("name").String(host.name);
    for (const auto& [key, label] : {std::pair{"pool", &kNodePoolLabel[0]},
                                     {"type", kInstanceTypeLabel},
                                     {"zone", kZoneLabel},
                                     {"capacityType", kCapacityTypeLabel}}) {
      if (const std::string* value = FindLabel(host.labels(), label)) writer_.Key(key).String(*value);
    }
    if (const std::string* region = RegionOf(host)) writer_.Key("region").String(*region);
    if (host.planned != nullptr) {
      writer_.Key("mark").String("New");
      writer_.Key("price").Price(host.planned->price_per_hour);
      std::set<std::string> types;
      for (const Fallback& each : host.planned->fallbacks) types.insert(each.instance_type);
      writer_.Key("fallbacks").Strings({types.begin(), types.end()});
    } else {
      writer_.Key("mark").String(leaving_.contains(host.name) ? "Remove" : StateOf(*host.existing));
      if (host.shape->price) writer_.Key("price").Price(*host.shape->price);
    }
    if (const auto note = view_.notes.find(host.name); note != view_.notes.end()) {
      writer_.Key("note").String(note->second);
    }
    WriteAmounts(host.planned != nullptr ? host.planned->allocatable : host.shape->resources.allocatable,
                 writer_.Key("allocatable"));
    WritePods(host);
  }

  // Each is [workload, whether the plan places them, names]. A daemon pod that is yet to start has its set's name.
  void WritePods(const outcome::Host& host) {
    NamesBySet& names = names_[host.name];
    for (const outcome::Presence& each : host.pods) {
      if (each.set >= cluster_.WorkloadOfDaemon(0)) names[{each.set, false}].push_back(outcome_.sets[each.set].name);
    }
    writer_.Key("pods").BeginList();
    for (const auto& [key, pods] : names) {
      writer_.BeginList();
      writer_.Integer(key.first);
      writer_.Bool(key.second);
      writer_.Strings(pods);
      writer_.End();
    }
    writer_.End();
  }

  using NamesBySet = std::map<std::pair<int, bool>, std::vector<std::string>>;

  const View& view_;
  const std::set<std::string_view> leaving_;
  const core::Cluster cluster_;
  const outcome::Outcome outcome_;
  DocumentWriter& writer_;
  std::map<std::string_view, NamesBySet> names_;  // by node
};

}  // namespace

std::string Page(std::string_view title, const std::vector<Tile>& tiles, const std::vector<std::string>& notes,
                 const std::function<void(DocumentWriter&)>& write) {
  DocumentWriter writer(Format::kJson);
  writer.BeginObject();
  writer.Key("title").String(title);
  writer.Key("tiles").BeginList();
  for (const Tile& tile : tiles) writer.Strings({tile.label, tile.value, tile.detail});
  writer.End();
  writer.Key("notes").Strings(notes);
  write(writer);
  writer.End();

  constexpr std::string_view kSlot = "{{data}}";
  const std::string_view frame = kReportPage;
  const size_t slot = frame.find(kSlot);
  std::string page(frame.substr(0, slot));
  AppendAsScriptData(writer.text(), page);
  page += frame.substr(slot + kSlot.size());
  return page;
}

Tile PriceTile(std::string label, Money per_hour) {
  const int decimals = per_hour.dollars() < 100 ? 4 : 2;
  return {std::move(label), Dollars(per_hour, decimals) + "/h", Dollars(per_hour * kHoursPerMonth, 2) + " a month"};
}

std::string UnpricedNote(const std::vector<std::string>& nodes) {
  return "Not counted, as no price is known: " + text::Printable(text::SomeOf(nodes, 5)) + ".";
}

void WriteComparison(std::string_view title, const std::vector<std::pair<std::string_view, Money>>& bars,
                     std::string_view caption, DocumentWriter& writer) {
  writer.BeginObject();
  writer.Key("title").String(title);
  writer.Key("bars").BeginList();
  for (const auto& [label, price] : bars) {
    writer.BeginList();
    writer.String(label);
    writer.Price(price);
    writer.End();
  }
  writer.End();
  writer.Key("caption").String(caption);
  writer.End();
}

void WriteView(const View& view, const Problem& problem, const Plan& plan, DocumentWriter& writer) {
  if (!devices::HasDevices(problem)) return ViewWriter(view, problem, plan, writer).Write();
  ViewWriter(view, devices::Lowered(problem).Counted(), plan, writer).Write();
}

void WriteRefusal(std::string_view reason, std::string_view message, const std::vector<std::string>& pods,
                  DocumentWriter& writer) {
  writer.BeginObject();
  writer.Key("reason").String(reason);
  writer.Key("message").String(message);
  writer.Key("pods").Strings(pods);
  writer.End();
}

}  // namespace stowage::cli
