// An object that a WorkloadKind describes, such as a JobSet: the templates and counts of its pods.
#pragma once

#include "kube/manifests/objects.h"
#include "kube/manifests/warnings.h"

namespace stowage::manifests {

// Each copy is a set of pods of its own, and takes memory as one.
inline constexpr int kMaxCopies = 100'000;

// The pods of one template.
struct Part {
  std::string name;
  Workload workload;            // of one copy
  std::optional<Owner> source;  // a listed workload whose template it takes
  bool is_job = false;
  Labels marks;               // the labels that its operator adds
  std::string identity;       // the one of them that holds the object's name, if any does
  std::optional<int> copies;  // its own, or else the object's
  int finished_copies = 0;
  std::optional<int> min_replicas;
  bool in_gang = true;
  std::string exclusive_topology;
  std::string pod_set_topology;  // all its pods stay within one value of this label
  std::string pod_set;           // and so do those of other parts with the same name here
  std::vector<std::string> unsupported;
  std::vector<std::string> claim_templates;  // their names
};

struct Composite {
  std::string group;
  std::string namespace_name;
  Owner self;
  Owner owner;
  std::vector<Part> parts;
  LabelSelector selector;
  bool idle = false;  // suspended, finished or being deleted
  bool recurs = false;
  std::optional<int> scale;  // what an autoscaler may change: its copies, or else its one part's replicas
  bool copied_whole = false;
  std::string copy_label;
  bool gang = false;
  std::string gang_topology;
  std::optional<int> min_count;
  std::string exclusive_label;
  bool exclusive_across_namespaces = false;
};

// Keeps an object of an unknown kind, as a WorkloadKind may yet come. If none does, `warning` is given.
void HoldUndescribed(Value object, const Meta& meta, std::string_view file, std::string warning, Objects& objects);
void ForgetUndescribed(const Meta& meta, Objects& objects);
// Those of the built-in kinds, and the held objects that a WorkloadKind of the input describes.
absl::StatusOr<std::vector<Composite>> AllComposites(const Objects& objects, Warnings& warnings);

}  // namespace stowage::manifests
