// MockCluster's part of the report.
#include <algorithm>

#include "sim/mock_cluster.h"

namespace stowage::sim {

void MockCluster::CountLoss(Seat seat, bool to_cloud) {
  if (!IsWorkload(sets()[seat.set]) || PodAt(seat).terminating) return;
  PodRecord& record = records_[LifeAt(seat).record];
  Traffic& traffic = traffic_[FindNode(PodAt(seat).node)->provider_id];
  ++(to_cloud ? lost_pods_ : evictions_);
  ++(to_cloud ? record.losses : record.evictions);
  ++(to_cloud ? traffic.lost : traffic.evicted);
}

size_t MockCluster::RecordOf(const std::string& pod) const {
  const Seat seat = seats_.at(pod);
  return states_[seat.set].lives[seat.index].record;
}

MockCluster::Traffic MockCluster::TrafficOf(const std::string& machine_id) const {
  const auto found = traffic_.find(machine_id);
  return found == traffic_.end() ? Traffic() : found->second;
}

void MockCluster::CloseRecord(const Life& life, PodRecord& record) const {
  record.unserved = life.pending_since <= now();
  if (record.unserved) record.pending += now() - life.pending_since;
  record.running = elapsed() - record.created - record.pending;
}

void MockCluster::Measure(SimulationSample& sample) const {
  for (const PodSet& set : snapshot_.problem.pods) {
    if (!IsWorkload(set)) continue;
    for (const Pod& pod : set.pods)
      (pod.node.empty() ? sample.pending_pods : sample.running_pods) += pod.terminating ? 0 : 1;
  }
  sample.evictions = evictions_;
  sample.lost_pods = lost_pods_;
}

void MockCluster::SummarisePods(SimulationReport& report) const {
  report.pod_records = records_;
  for (size_t s = 0; s < states_.size(); ++s) {
    const PodSet& set = snapshot_.problem.pods[s];
    if (!IsWorkload(set)) continue;
    for (size_t i = 0; i < set.pods.size(); ++i) {
      const Life& life = states_[s].lives[i];
      if (!set.pods[i].terminating) CloseRecord(life, report.pod_records[life.record]);
    }
  }
  std::vector<absl::Duration> waits;
  waits.reserve(records_.size());
  for (const PodRecord& record : report.pod_records) {
    waits.push_back(record.pending);
    report.unserved_pods += record.unserved ? 1 : 0;
    report.pending_total += record.pending;
    report.running_total += record.running;
  }
  std::sort(waits.begin(), waits.end());
  const auto percentile = [&](size_t percent) {
    return waits.empty() ? absl::ZeroDuration() : waits[(waits.size() * percent + 99) / 100 - 1];
  };
  report.pods = std::ssize(waits);
  report.pending_median = percentile(50);
  report.pending_p99 = percentile(99);
  report.pending_max = percentile(100);
}

void MockCluster::Summarise(FakeProvider& cloud, SimulationReport& report) const {
  SummarisePods(report);
  const auto when = [&](absl::Time time, absl::Time latest) {
    return time <= latest ? time - scenario_->problem.now : absl::InfiniteDuration();
  };
  for (const std::vector<FakeMachine>& machines : {cloud.PastMachines(), cloud.Machines()}) {
    for (const FakeMachine& each : machines) {
      const Machine& machine = each.machine;
      const Traffic traffic = TrafficOf(machine.id);
      report.node_records.push_back(
          {.name = machine.name,
           .pool = machine.pool,
           .offering_id = machine.offering_id,
           .instance_type = machine.instance_type,
           .zone = machine.zone,
           .capacity_type = machine.capacity_type,
           .launched = when(machine.launched, now()),
           .ready = traffic_.contains(machine.id) ? when(each.boots, now()) : absl::InfiniteDuration(),
           .ended = when(each.ends, now()),
           .price_per_hour = each.price_per_hour,
           .cost = each.cost,
           .pods = traffic.bound,
           .evictions = traffic.evicted,
           .lost_pods = traffic.lost});
    }
  }
  std::ranges::stable_sort(report.node_records, {}, &NodeRecord::launched);
}

}  // namespace stowage::sim
