package stowage

import (
	"cmp"
	"time"

	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// Forever is a duration with no end.
const Forever = wire.Forever

// Effort is an amount of work, not of time. A higher effort never gives a worse plan.
type Effort = stowagepb.SolveOptions_Effort

const (
	Fast     = stowagepb.SolveOptions_FAST
	Balanced = stowagepb.SolveOptions_BALANCED // the default
	Thorough = stowagepb.SolveOptions_THOROUGH
)

// SolveOptions tune a search. In all options, a field that is zero takes its default.
type SolveOptions struct {
	Effort Effort
	// One build gives the same plan for the same input, effort and seed, on any number of threads.
	Seed    int64
	Threads int32
	// TimeLimit ends the search with the best valid plan so far, where a context's deadline ends it with none.
	TimeLimit time.Duration
	// PricePolicy fills in the plan's PolicyCosts, which takes more solves.
	PricePolicy bool
}

// ConsolidateOptions say which moves are worth making. docs/consolidation.md has the defaults.
type ConsolidateOptions struct {
	Solve SolveOptions
	// IgnoreBudgets lifts the pools' budgets, but not the pod disruption budgets.
	IgnoreBudgets bool
	// SkipSavings leaves nodes that are merely empty, underused or in a less wanted pool or region.
	SkipSavings bool
	// A move must save more, by the hour, than this charge for each pod that it evicts plus this share of the price of
	// their nodes.
	EvictionCharge   *Money
	MinSavingPercent *int32
	// Deprecated: EvictionCharge takes its place.
	EvictionChargeNanos *int64
	// An unhealthy node is replaced after this long, unless more than this share of its pool is unhealthy.
	RepairAfter         time.Duration
	MaxUnhealthyPercent *int32
	// MaxRemovals caps the nodes that go, besides those that are being deleted or are interrupted.
	MaxRemovals *int32
}

// ProvisionOptions tune [Provision] and the controller.
// stowage/provisioner.h and stowage/driver.h explain each and have the defaults.
type ProvisionOptions struct {
	Solve       SolveOptions
	Consolidate ConsolidateOptions
	// Every machine boots with these, so that pods can be steered to it before others land.
	StartupTaints []*stowagepb.Taint

	BatchIdle             time.Duration
	BatchMax              time.Duration
	RetryInterval         time.Duration
	ConsolidationInterval time.Duration
	OfferingsInterval     time.Duration
	MachinesInterval      time.Duration
	InterruptionsInterval time.Duration

	LaunchTimeout       time.Duration
	RegistrationTimeout time.Duration
	PlacementTimeout    time.Duration
	DrainTimeout        time.Duration
	DetachTimeout       time.Duration
	ListingLag          time.Duration

	MaxFailedLaunches int32
	FailedLaunchPause time.Duration

	// SkipShunning and SkipDeletionCosts are for a [Cluster] that does not act on those fields of Actions.
	SkipShunning      bool
	SkipDeletionCosts bool
	// PaybackHorizon is how long a saving has to last to pay for its evictions. Zero turns that off; nil is the default.
	PaybackHorizon *time.Duration

	// ParallelCalls caps the launches and terminations under way.
	ParallelCalls int32
	// CallTimeout is the deadline of each call to the provider.
	CallTimeout time.Duration
}

func (o SolveOptions) message() *stowagepb.SolveOptions {
	return &stowagepb.SolveOptions{Effort: o.Effort, Seed: o.Seed, Threads: o.Threads, TimeLimit: spell(o.TimeLimit),
		PricePolicy: o.PricePolicy}
}

func (o ConsolidateOptions) message() *stowagepb.ConsolidateOptions {
	return &stowagepb.ConsolidateOptions{
		Solve:               o.Solve.message(),
		IgnoreBudgets:       o.IgnoreBudgets,
		SeekSavings:         offIf(o.SkipSavings),
		EvictionChargeNanos: cmp.Or((*int64)(o.EvictionCharge), o.EvictionChargeNanos),
		MinSavingPercent:    o.MinSavingPercent,
		RepairAfter:         spell(o.RepairAfter),
		MaxUnhealthyPercent: o.MaxUnhealthyPercent,
		MaxRemovals:         o.MaxRemovals,
	}
}

// Message is the wire-level form of the options.
func (o ProvisionOptions) Message() *stowagepb.DriverOptions {
	return &stowagepb.DriverOptions{
		Provisioner: &stowagepb.ProvisionerOptions{
			Solve:                 o.Solve.message(),
			Consolidate:           o.Consolidate.message(),
			StartupTaints:         o.StartupTaints,
			BatchIdle:             spell(o.BatchIdle),
			BatchMax:              spell(o.BatchMax),
			RetryInterval:         spell(o.RetryInterval),
			ConsolidationInterval: spell(o.ConsolidationInterval),
			OfferingsInterval:     spell(o.OfferingsInterval),
			MachinesInterval:      spell(o.MachinesInterval),
			InterruptionsInterval: spell(o.InterruptionsInterval),
			LaunchTimeout:         spell(o.LaunchTimeout),
			RegistrationTimeout:   spell(o.RegistrationTimeout),
			PlacementTimeout:      spell(o.PlacementTimeout),
			DrainTimeout:          spell(o.DrainTimeout),
			DetachTimeout:         spell(o.DetachTimeout),
			ListingLag:            spell(o.ListingLag),
			MaxFailedLaunches:     unlessZero(o.MaxFailedLaunches),
			FailedLaunchPause:     spell(o.FailedLaunchPause),
			ShunNodes:             offIf(o.SkipShunning),
			OrderDeletions:        offIf(o.SkipDeletionCosts),
			PaybackHorizon:        spellIfSet(o.PaybackHorizon),
		},
		ParallelCalls: unlessZero(o.ParallelCalls),
		CallTimeout:   spell(o.CallTimeout),
	}
}

func spell(duration time.Duration) string {
	return spellIfSet(unlessZero(duration))
}

func spellIfSet(duration *time.Duration) string {
	if duration == nil {
		return ""
	}
	return wire.Spell(*duration)
}

func offIf(skip bool) *bool {
	if !skip {
		return nil
	}
	return new(bool)
}

func unlessZero[T int32 | time.Duration](number T) *T {
	if number == 0 {
		return nil
	}
	return &number
}
