"""Compares a policy with Stowage on Alibaba's GPU trace: python harness.py openb_pod_list_default.csv cost.png"""

import sys

import matplotlib.pyplot as plt
import stowage
from stowage import Launch, Place, Remove, View
from stowage.traces import DAY, HOUR, read_openb


def roomy_first_fit(view: View):
    """First fit, on the cheapest nodes that have at least 16 cores."""
    for pod in view.pending:
        if node := next((n for n in view.nodes if view.fits(pod, n)), None):
            yield Place(pod, node)
        elif offering := next((o for o in view.offerings if o.free["cpu"] > 15 and view.fits(pod, o)), None):
            yield Launch(offering, [pod])
    for node in view.nodes:
        if not node.pods and view.may_remove(node):
            yield Remove(node)


trace = read_openb(sys.argv[1]).window(120 * DAY, 120 * DAY + 6 * HOUR)
policies = {"mine": roomy_first_fit, "best fit": stowage.baselines.best_fit, "Stowage": None}
_, axes = plt.subplots(figsize=(8, 4), layout="constrained")
for name, policy in policies.items():
    result = stowage.simulate(trace, policy=policy, catalog="aws")
    print(f"{name:>8}", result)
    samples = result.to_frame("samples")
    axes.plot(samples.seconds / HOUR, samples.price_per_hour, label=f"{name}: ${result.cost:,.0f}")
axes.set(xlabel="Hours", ylabel="Dollars an hour", ylim=0)
axes.legend()
plt.savefig(sys.argv[2])
