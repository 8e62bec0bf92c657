package plan

import "time"

// A Consolidation says which nodes to give back or replace.
type Consolidation struct {
	Plan  Plan   // all the steps as one
	Steps []Step // in order
	Kept  []KeptNode
}

// A Step is carried out as a whole: launch its plan's nodes, evict wave by wave, and remove.
type Step struct {
	Plan     Plan
	Removals []Removal
	Waves    []Wave
}

// A Removal is a node that goes.
type Removal struct {
	Node  string
	Cause Cause
	// GracePeriod is how long its drain may take before it is forced, or stowage.Forever.
	GracePeriod time.Duration
}

// A Cause is why a node goes. More may be added.
type Cause string

const (
	Underutilized     Cause = "Underutilized"
	Deleting          Cause = "Deleting"
	Interrupted       Cause = "Interrupted"
	Unhealthy         Cause = "Unhealthy"
	Expired           Cause = "Expired"
	Drifted           Cause = "Drifted"
	Empty             Cause = "Empty"
	PreferredCapacity Cause = "PreferredCapacity"
)

// A Wave is pods that may be evicted together.
type Wave struct {
	Pods []string
}

// A KeptNode says why a node stays.
type KeptNode struct {
	Node    string
	Reason  string // an open-ended code
	Message string
}
