#include "core/devices/lowering.h"

#include <algorithm>

#include "core/devices/claimants.h"
#include "core/problem/default_pool.h"
#include "core/problem/kubelet.h"
#include "core/problem/node_devices.h"
#include "stowage/catalog.h"

namespace stowage::devices {
namespace {

std::string_view CountedAs(const DeviceSlice& slice, const InstanceType* type) {
  if (!slice.counted_as.empty() || type == nullptr) return slice.counted_as;
  const auto same = std::ranges::find(type->devices, slice.driver, &DeviceSlice::driver);
  // Other numbers of devices are partitions, which no plugin counts so.
  return same != type->devices.end() && same->devices.size() == slice.devices.size()
             ? std::string_view(same->counted_as)
             : std::string_view();
}

Resources CountsByResource(const std::vector<OfferedSlice>& slices) {
  Resources counts;
  for (const auto& [slice, counted_as] : slices) {
    if (!counted_as.empty()) counts[counted_as] += Quantity::Units(std::ssize(slice->devices));
  }
  return counts;
}

// A plugin that offers more of a resource than there are devices is sharing them out, and no claim can have them too.
void DropTimeSliced(const std::function<Quantity(const std::string&, Quantity)>& offered,
                    std::vector<OfferedSlice>& slices) {
  for (const Resources::Entry& count : CountsByResource(slices)) {
    if (offered(count.first, count.second) > count.second)
      std::erase_if(slices, [&](const OfferedSlice& each) { return each.counted_as == count.first; });
  }
}

class Lowerer {
 public:
  Lowerer(const Problem& given, const LoweringOptions& options, Problem& problem, Lowering& lowering)
      : given_(given),
        options_(options),
        problem_(problem),
        lowering_(lowering),
        survey_(options.memory != nullptr ? options.memory->survey() : lowering.own_survey),
        expected_(given) {
    lowering.catalog = options.catalog != nullptr ? options.catalog : given.catalog;
    if (lowering.catalog == nullptr) return;
    for (const InstanceType& type : lowering.catalog->inventory().instance_types) types_[type.name] = &type;
  }

  void Run() {
    if (problem_.pools.empty()) problem_.pools.push_back(core::DefaultPool());
    ListDemands();
    Note(survey_.Of("", {}, {}));
    for (const NodePool& pool : problem_.pools) SurveyTypes(pool);
    std::vector<std::vector<OfferedSlice>> slices;
    slices.reserve(given_.nodes.size());
    for (const Node& node : given_.nodes) slices.push_back(SurveyNode(node));
    lowering_.stand_ins = MakeStandIns(demands().size(), lowering_.situations);
    lowering_.exact =
        claimants_.exact && std::ranges::all_of(lowering_.stand_ins.resources, &StandIns::Resource::exact);
    FindRefusals();
    WritePods();
    WriteDaemons();
    for (NodePool& pool : problem_.pools) WritePool(pool);
    for (size_t at = 0; at < slices.size(); ++at) WriteNode(slices[at], problem_.nodes[at]);
    problem_.device_classes.clear();
    problem_.network_devices.clear();
  }

 private:
  const std::vector<Demand>& demands() const { return lowering_.demands->all(); }

  // Those that some devices stand behind.
  std::set<std::string> ExtendedResources() const {
    std::set<std::string> names;
    for (const DeviceClass& each : given_.device_classes)
      names.insert({each.extended_resource, std::string(kClassResourcePrefix) + each.name});
    const auto add = [&](const std::vector<DeviceSlice>& slices) {
      for (const DeviceSlice& slice : slices) names.insert(slice.counted_as);
    };
    for (const auto& [name, type] : types_) add(type->devices);
    for (const Node& node : given_.nodes) add(node.devices);
    for (const NodePool& pool : given_.pools) {
      for (const DeviceRule& rule : pool.devices) names.insert(rule.slice.counted_as);
    }
    return names;
  }

  void ListDemands() {
    const std::set<std::string> resources = ExtendedResources();
    claimants_ = TakeClaims(resources, problem_);
    for (const DaemonSet& daemon : given_.daemon_sets) {
      std::vector<Demand>& own = of_daemons_.emplace_back(DemandsOfResources(resources, daemon.spec));
      std::vector<const DeviceClaim*> claims;
      claims.reserve(daemon.spec.device_claims.size());
      for (const DeviceClaim& claim : daemon.spec.device_claims) claims.push_back(&claim);
      if (!claims.empty()) own.push_back(Demand::OfClaims(claims));
      for (Demand& demand : own) demand.of_daemon = true;
    }
    std::map<std::string, Demand> by_key;
    for (const Claimant& claimant : claimants_.all) {
      const PodSet& set = problem_.pods[claimant.set];
      for (const Claimant::Need& need : claimant.needs)
        by_key.try_emplace(need.demand.Key(), need.demand).first->second.pods += set.replicas + std::ssize(set.pods);
    }
    for (const std::vector<Demand>& own : of_daemons_) {
      for (const Demand& demand : own) by_key.try_emplace(demand.Key(), demand);
    }
    for (const auto& [key, demand] : by_key) ids_.emplace(key, ids_.size());
    survey_.Begin(std::move(by_key), given_.device_classes);
    lowering_.demands = &survey_.demands();
  }

  const Situation* Note(const Situation& situation) {
    if (noted_.insert(&situation).second) lowering_.situations.push_back(&situation);
    return &situation;
  }

  // How much of the resource the pool's nodes of this type are declared to offer.
  Quantity Declared(const NodePool& pool, const InstanceType& type, const std::string& name, Quantity devices) const {
    Quantity amount = type.capacity.Get(name);
    for (const NodeOverlay& overlay : given_.overlays) {
      if (overlay.capacity.Has(name) && Matches(overlay.requirements, core::LabelsOfType(pool, type)))
        amount = overlay.capacity.Get(name);
    }
    for (const ResourceRule& rule : pool.resources) {
      if (rule.name != name || !Matches(rule.requirements, core::LabelsOfType(pool, type))) continue;
      amount = rule.kind == ResourceRule::Kind::kFlat
                   ? rule.quantity
                   : core::PercentOf(rule.of == name ? devices : type.capacity.Get(rule.of), rule.quantity);
    }
    return amount;
  }

  std::vector<OfferedSlice> ExpectedOf(const NodePool& pool, const InstanceType& type) const {
    std::vector<OfferedSlice> slices;
    for (const DeviceSlice* slice : expected_.Of(pool, type)) slices.push_back({slice, CountedAs(*slice, &type)});
    DropTimeSliced([&](const std::string& name, Quantity devices) { return Declared(pool, type, name, devices); },
                   slices);
    return slices;
  }

  void SurveyTypes(const NodePool& pool) {
    for (const auto& [name, type] : types_) {
      const std::vector<OfferedSlice> slices = ExpectedOf(pool, *type);
      if (slices.empty()) continue;
      const Situation*& situation = by_slices_[slices];
      if (situation == nullptr) situation = Note(survey_.Of(pool.name + ' ' + type->name, slices, {}));
      lowering_.of_types[{pool.name, type->name}] = situation;
    }
  }

  bool IsStarting(const Node& node) const {
    return node.state == NodeState::kBooting || (options_.is_starting && options_.is_starting(node));
  }

  const InstanceType* TypeOf(const Node& node) const {
    const std::string* name = FindLabel(node.labels, kInstanceTypeLabel);
    const auto found = name == nullptr ? types_.end() : types_.find(*name);
    return found == types_.end() ? nullptr : found->second;
  }

  // Returns the slices that it has published.
  std::vector<OfferedSlice> SurveyNode(const Node& node) {
    const bool starting = IsStarting(node);
    if (node.devices.empty() && !starting) return {};
    const InstanceType* type = TypeOf(node);
    std::vector<OfferedSlice> published;
    published.reserve(node.devices.size());
    for (const DeviceSlice& slice : node.devices) published.push_back({&slice, CountedAs(slice, type)});
    DropTimeSliced([&](const std::string& name, Quantity /*devices*/) { return node.allocatable.Get(name); },
                   published);
    std::vector<OfferedSlice> slices = published;
    const std::string* pool_name = FindLabel(node.labels, kNodePoolLabel);
    for (const NodePool& pool : problem_.pools) {
      if (!starting || type == nullptr || pool_name == nullptr || pool.name != *pool_name) continue;
      std::ranges::copy_if(ExpectedOf(pool, *type), std::back_inserter(slices), [&](const OfferedSlice& each) {
        return core::DeviceCount(node.devices, each.slice->driver) == 0;
      });
    }
    if (!slices.empty()) lowering_.of_nodes[node.name] = Note(survey_.Of(node.name, slices, node.allocations));
    return published;
  }

  void FindRefusals() {
    std::vector<OfferedSlice> slices;
    slices.reserve(given_.network_devices.size());
    for (const DeviceSlice& slice : given_.network_devices) slices.push_back({&slice});
    const Board network = MakeBoard(*lowering_.demands, slices, {}).first;
    for (const Demand& demand : demands()) {
      std::string& refusal = refusals_.emplace_back(demand.fault);
      for (const Demand::Request& request : demand.requests) {
        const auto reaches = [&](const Demand::Choice& choice) { return network.CountSelected(choice.filter) > 0; };
        if (std::ranges::any_of(request.choices, reaches))
          refusal = "a claim on devices that several nodes can reach is not modelled";
      }
    }
  }

  void WritePods() {
    for (const Claimant& claimant : claimants_.all) {
      PodSet& set = problem_.pods[claimant.set];
      std::vector<int> ids;
      for (const auto& [demand, met] : claimant.needs) {
        const int id = ids.emplace_back(ids_.at(demand.Key()));
        const Resources& requests = lowering_.stand_ins.requests[id];
        set.spec.requests += requests;
        if (!refusals_[id].empty()) set.spec.unsupported.push_back(refusals_[id]);
        for (const Pod& pod : set.pods) {
          // A node's amounts are what is free, so it also gets what such a pod will be charged.
          if (met.contains(pod.name)) {
            allocated_[pod.node] += requests;
          } else if (!pod.node.empty()) {
            lowering_.unallocated[pod.node].push_back(id);
          }
        }
      }
      if (ids.empty()) continue;
      for (const Pod& pod : set.pods) lowering_.demands_of_pods[set.namespace_name + '/' + pod.name] = ids;
      for (int i = 0; i < set.replicas; ++i)
        lowering_.demands_of_pods[set.namespace_name + '/' + set.name + '-' + std::to_string(i)] = ids;
    }
  }

  void WriteDaemons() {
    for (size_t at = 0; at < of_daemons_.size(); ++at) {
      PodSpec& spec = problem_.daemon_sets[at].spec;
      spec.device_claims.clear();
      for (const Demand& demand : of_daemons_[at]) spec.requests += lowering_.stand_ins.requests[ids_.at(demand.Key())];
    }
  }

  // The extended resources that a class gives a node on which no plugin offers them.
  Resources ClassResources(const Board& board, const Resources& of_plugins) const {
    Resources amounts;
    for (const auto& [name, filter] : lowering_.demands->class_resources()) {
      const int64_t count = board.CountSelected(filter);
      if (count > 0 && of_plugins.Get(name) == Quantity()) amounts[name] = Quantity::Units(count);
    }
    return amounts;
  }

  void WritePool(NodePool& pool) const {
    const Resources& usual = lowering_.stand_ins.amounts.at(lowering_.situations.front());
    std::map<Resources::Entry, std::vector<std::string>> types_with;
    for (auto at = lowering_.of_types.lower_bound({pool.name, ""});
         at != lowering_.of_types.end() && at->first.first == pool.name; ++at) {
      const Board& board = *at->second->board;
      const std::string& type = at->first.second;
      Resources amounts =
          usual * 0 + lowering_.stand_ins.amounts.at(at->second) + ClassResources(board, types_.at(type)->capacity);
      amounts += board.Counts();
      for (const Resources::Entry& each : amounts) {
        if (each.second != usual.Get(each.first)) types_with[each].push_back(type);
      }
    }
    std::vector<ResourceRule> rules;
    for (const auto& [name, amount] : usual) rules.push_back({.name = name, .quantity = amount});
    for (auto& [entry, types] : types_with)
      rules.push_back({.name = entry.first,
                       .quantity = entry.second,
                       .requirements = {{kInstanceTypeLabel, Operator::kIn, std::move(types)}}});
    // `of` means nothing to a flat rule, and so can tell these from the pool's own.
    for (ResourceRule& rule : rules) rule.of = kStandInPrefix;
    pool.resources.insert(pool.resources.begin(), rules.begin(), rules.end());
  }

  void WriteNode(const std::vector<OfferedSlice>& published, Node& node) const {
    const auto found = lowering_.of_nodes.find(node.name);
    const bool has_devices = found != lowering_.of_nodes.end();
    const Situation* situation = has_devices ? found->second : lowering_.situations.front();
    if (!published.empty()) {
      const Resources of_classes = ClassResources(*situation->board, node.allocatable);
      node.allocatable.Override(of_classes);
      // Limits count them, though no plugin reports them.
      Resources counts = CountsByResource(published);
      counts.Override(of_classes);
      for (const auto& [name, count] : counts) node.capacity[name] = std::max(node.capacity.Get(name), count);
    }
    // A booting node has its pool's amount of whatever it reports none of. That is right only until its type is known.
    if (has_devices || !IsStarting(node) || TypeOf(node) != nullptr) {
      for (const StandIns::Resource& each : lowering_.stand_ins.resources) {
        const Quantity amount = lowering_.stand_ins.amounts.at(situation).Get(each.name);
        if (amount > Quantity() || (has_devices && IsStarting(node)))
          node.allocatable[each.name] = std::max(amount, Quantity::Millis(1));
      }
    }
    if (const auto allocated = allocated_.find(node.name); allocated != allocated_.end())
      node.allocatable += allocated->second;
    node.allocations.clear();
    for (DeviceSlice& slice : node.devices) slice = {.driver = slice.driver};
  }

  const Problem& given_;
  const LoweringOptions& options_;
  Problem& problem_;
  Lowering& lowering_;
  Survey& survey_;
  core::ExpectedDevices expected_;
  std::map<std::string_view, const InstanceType*> types_;
  Claimants claimants_;
  std::vector<std::vector<Demand>> of_daemons_;
  std::map<std::string, int> ids_;     // of demands, by key
  std::vector<std::string> refusals_;  // by demand
  std::set<const Situation*> noted_;
  std::map<std::vector<OfferedSlice>, const Situation*> by_slices_;
  absl::flat_hash_map<std::string, Resources> allocated_;  // by node
};

}  // namespace

void Lower(const Problem& given, const LoweringOptions& options, Problem& problem, Lowering& lowering) {
  Lowerer(given, options, problem, lowering).Run();
}

}  // namespace stowage::devices
