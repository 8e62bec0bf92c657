// What the input tells of the nodes that its pools would launch, beyond what the pools themselves say.
#pragma once

#include "kube/manifests/objects.h"
#include "kube/manifests/warnings.h"
#include "providers/descriptor/descriptor.h"

namespace stowage::manifests {

struct ClassRecord {
  NodeClass node_class;
  const providers::NodeClassKind* kind = nullptr;
  bool unreadable = false;  // and no good version has been seen
};

struct NamedKind {
  std::string_view provider;
  const providers::NodeClassKind* kind = nullptr;
};

// The kind of the pool's class: the one that it names, or if it names none, that of the class which it takes first.
NamedKind KindNamedBy(const PoolRecord& record, const std::vector<ClassRecord>& classes);
// Of a nodeClassRef whose group is not its kind's, where one of the two is ours.
void WarnOfMixedReference(Value reference, const PoolRecord& record);

// Lists the node classes, and has each pool name those that it takes.
ClassUses JoinNodeClasses(const Objects& objects, bool live, Problem& problem);

// A class of this kind that sets nothing.
ClassRecord BlankClass(const providers::NodeClassKind& kind, std::string_view provider, const std::string& name);

// Fills in each pool's implied labels. The problem has its pools, classes, nodes and pods. `live` is for a
// controller.
void DescribeNewNodes(const Objects& objects, bool live, Problem& problem, Warnings& warnings);

// The work of that, and of BelieveRunningNodes, on a problem that has pools.
void ImplyLabels(const Objects& objects, bool live, Problem& problem, Warnings& warnings);
void TakeReadings(Problem& problem);

}  // namespace stowage::manifests
