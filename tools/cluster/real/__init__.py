"""A cluster whose machines are namespaces on this computer, each with containerd and a real kubelet."""
