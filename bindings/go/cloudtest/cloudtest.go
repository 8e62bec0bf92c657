// Package cloudtest checks that a provider keeps the promises of cloud.Provider, by the suite that the built-in ones pass.
//
//	func TestConformance(t *testing.T) {
//		account := newTestAccount(t)
//		err := cloudtest.Check(cloudtest.Rig{NewProvider: func(cluster string) (cloud.Provider, error) {
//			return newProvider(account, cluster), nil
//		}})
//		if err != nil {
//			t.Fatal(err)
//		}
//	}
package cloudtest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/bridge"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// A Rig is a cloud to test on. Its functions are called one at a time.
type Rig struct {
	// NewProvider is called several times, as restarts are tried. All its providers share one account, which has no
	// machines of the clusters "conformance" and "conformance-other", and sells two on-demand types in one region.
	NewProvider func(cluster string) (cloud.Provider, error)
	NodeClasses []cloud.NodeClass
	// Wait lets time pass while a change shows; by default, a second. A check gives up after MaxWaits, by default 300.
	Wait     func()
	MaxWaits int

	// Without one of these, the checks that need it do not run.
	// SetSoldOut makes launches of an offering fail for lack of capacity, or succeed again.
	SetSoldOut func(offering cloud.Offering, soldOut bool)
	// Reclaim makes the cloud take a spot machine back.
	Reclaim func(cloud.Machine)
}

// Check returns nil if the provider conforms, and else every failure. It launches and terminates about ten of the
// cheapest machines, which a real cloud will charge for.
func Check(rig Rig) error {
	if rig.NewProvider == nil {
		return abi.Invalid("the rig has no NewProvider")
	}
	request, err := wire.Encode(rig, new(stowagepb.ConformanceRequest))
	if err != nil {
		return abi.Invalid(err.Error())
	}
	var mutex sync.Mutex
	var failures []error
	fail := func(err error) {
		mutex.Lock()
		defer mutex.Unlock()
		failures = append(failures, err)
	}
	newProvider := func(cluster string) (bound *abi.Provider) {
		fail(abi.Contain(func() {
			provider, err := rig.NewProvider(cluster)
			if err == nil {
				bound, err = bridge.Bind(context.Background(), provider, fail)
			}
			fail(err)
		}))
		return bound
	}
	report := new(stowagepb.ConformanceReport)
	fail(abi.CheckConformance(request, abi.Rig{
		Responder:   abi.Responder{Context: context.Background(), Answer: rig.answer, Panicked: func(_ abi.Question, err error) { fail(err) }},
		NewProvider: newProvider, Waits: rig.Wait != nil, SellsOut: rig.SetSoldOut != nil, Reclaims: rig.Reclaim != nil,
	}, report))
	for _, each := range report.Failures {
		fail(fmt.Errorf("%s: %s", each.Check, each.Message))
	}
	return errors.Join(failures...)
}

func (r Rig) answer(_ context.Context, call *abi.Call) (proto.Message, error) {
	switch call.Question {
	case abi.SetSoldOut:
		request, err := bridge.Request[struct {
			Offering cloud.Offering
			SoldOut  bool
		}](call, new(stowagepb.SoldOut))
		if err != nil {
			return nil, err
		}
		r.SetSoldOut(request.Offering, request.SoldOut)
	case abi.Reclaim:
		machine, err := bridge.Request[cloud.Machine](call, new(stowagepb.Machine))
		if err != nil {
			return nil, err
		}
		r.Reclaim(machine)
	case abi.Wait:
		r.Wait()
	}
	return nil, nil
}
