apiVersion: v2
name: stowage
description: Buys the machines that a cluster's pods need, and gives back those that they do not
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
