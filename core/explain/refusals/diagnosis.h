// Follows one pod through every rule until no place is left.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/explain/refusals/domains.h"
#include "core/problem/admission_index.h"

namespace stowage::explain {

class Diagnosis {
 public:
  // `outcome` outlives this.
  explicit Diagnosis(outcome::Outcome& outcome);
  Diagnosis(const Diagnosis&) = delete;
  Diagnosis& operator=(const Diagnosis&) = delete;

  outcome::Outcome& outcome() const { return outcome_; }
  DomainRules& rules() { return rules_; }
  Applicant ApplicantFor(int set) const;
  // What each host has left of the resource.
  const std::vector<int64_t>& Spare(const std::string& resource);

  // What blocks one more pod of the set, its group aside.
  const Verdict& Of(int set);

  struct Finding {
    Places places;  // what is left when every rule but the caps has had its say
    Verdict verdict;
  };
  Finding Examine(int set, const Applicant& pod, bool with_affinity);

  // How to let a pool reach a region or zone where it can launch a node for the pod, or empty.
  std::string OtherRegion(const Applicant& pod, const std::vector<Places::Offers>& except = {});

 private:
  Verdict NearestMiss(const Applicant& pod);
  const std::vector<int>& AdmittingHosts(const PodSpec& spec);
  std::vector<int> HostsWithRoom(const Applicant& pod);
  Verdict NoPoolFits(const Applicant& pod, Verdict miss, Fitter& nearest);
  // Empty if one of the places can be had.
  Verdict Obstacle(const Applicant& pod, const Places& places);

  outcome::Outcome& outcome_;
  outcome::NodeKinds kinds_;
  DomainRules rules_;
  std::vector<Fitter> fitters_;  // heaviest pool first
  // It goes by their own labels and taints, and by all that the catalog has, so that hundreds need not be asked.
  core::AdmissionIndex fitter_index_;
  core::AdmissionIndex host_index_;
  std::vector<core::NodeLoad> loads_;  // by host
  std::map<std::string, std::vector<int64_t>> spare_;
  std::map<std::string, std::vector<int>> admitting_hosts_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace stowage::explain
