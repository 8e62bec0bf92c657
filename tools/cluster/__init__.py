"""A throwaway Kubernetes control plane on loopback, for `./dev cluster` and the tests in test/cluster."""
