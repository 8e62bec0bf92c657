// A WorkloadKind: where the objects of an operator's kind say what pods they make. docs/jobs.md describes each field.
#pragma once

#include "kube/manifests/expression.h"
#include "kube/manifests/objects.h"

namespace stowage::manifests {

struct PartRule {
  struct Sidecar {
    FieldTest when;
    FieldPath resources;
    Resources default_requests;
  };

  std::optional<FieldPath> each;
  Expression name;
  std::vector<FieldPath> pod_templates;  // the first that is set counts
  FieldPath job_template;
  FieldPath template_from;
  std::optional<Resources> default_requests;
  Expression replicas;
  Expression min_replicas;
  Expression copies;
  Expression finished_copies;
  std::map<std::string, Expression> labels;  // the kind's too
  std::vector<Sidecar> sidecars;
  bool in_gang = true;
};

struct WorkloadKind {
  struct Refusal {
    FieldTest when;
    FieldTest unless;
  };

  std::string group;
  std::string kind;
  std::vector<PartRule> parts;
  FieldTest idle_when;
  Expression copies;
  std::string copy_label;
  std::optional<bool> gang;  // missing: if the object asks for one
  Expression min_count;
  bool runs_to_completion = false;
  bool recurs = false;
  bool scalable = false;
  FieldPath selector;
  Expression exclusive_topology;
  std::string exclusive_label;
  bool exclusive_across_namespaces = false;
  Expression scheduler;
  Expression priority_class;
  FieldPath claim_names;
  FieldPath claim_templates;
  std::vector<Refusal> refusals;
};

WorkloadKind ReadWorkloadKindSpec(Value spec);
// Null if it is not one of those that ship with Stowage.
const WorkloadKind* FindBuiltInKind(std::string_view group, std::string_view kind);
// Whether a user's WorkloadKind may name the API group, which it may unless that is Kubernetes' or Stowage's own.
bool MayBeDescribed(std::string_view group);

}  // namespace stowage::manifests
