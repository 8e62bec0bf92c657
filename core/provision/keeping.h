// Says why each ready node stays, in words that do not change while the cause lasts.
#pragma once

#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// Remembers what a search found of each node, for the looks in which none is made. `protections` are those of
// ProtectedNodes, and `unpaid` are the steps that it found, but that save too little for now.
void NoteSearch(ProvisionPass& pass, const std::vector<KeptNode>& kept, const std::vector<KeptNode>& protections,
                const std::vector<Step>& unpaid);

// Sets Actions::kept if that has changed. `kept` is what consolidation has just said of some nodes of the last view;
// `capped` is whether the cap on terminations is used up.
void ReportKept(ProvisionPass& pass, const std::vector<KeptNode>& kept, bool capped);

}  // namespace stowage::provision
