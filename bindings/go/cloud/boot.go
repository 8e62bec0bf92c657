package cloud

import (
	corev1 "k8s.io/api/core/v1"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/internal/wire"
	"stowage.dev/stowage/stowagepb"
)

// A Secret is hidden from fmt, slog and JSON. Convert it to a string to use it.
type Secret string

func (Secret) String() string                 { return "[hidden]" }
func (s Secret) GoString() string             { return s.String() }
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A JoinTicket is what the cluster hands to one new machine.
type JoinTicket struct {
	Token           Secret // minted for this launch; if empty, the provider's own settings have one
	CloudController bool   // the cluster has a cloud controller manager, which will initialise the node
}

// Bootstrap says how a new machine joins the cluster. docs/providers/bootstrap.md says what each kind needs.
type Bootstrap struct {
	Kind   BootstrapKind
	Server string // "https://host:port"
	// The join token, or a file that is read at each launch. A launch's ticket may bring one instead.
	Token     Secret
	TokenFile string
	// Version is k3s's release to install, such as "v1.33.4+k3s1", or EKS's of Kubernetes, such as "1.33".
	Version              string
	InstallerURL         string // k3s
	ExternalIP           bool   // k3s: agents announce their public address, to join from another network
	CACertHash           string // "sha256:...", for kubeadm, and for k3s with a ticket's token
	ClusterName          string // EKS
	CertificateAuthority string // EKS, in base64
	ServiceCIDR          string // EKS
	TemplateText         string // Template: boot data with {{stowage.NAME}} placeholders
}

// BootstrapKind is a way of joining. The default gives only the node's own UserData.
type BootstrapKind string

const (
	K3s      BootstrapKind = "K3s"
	Kubeadm  BootstrapKind = "Kubeadm"
	EKS      BootstrapKind = "Eks"
	Template BootstrapKind = "Template"
)

// A BootNode is what one machine is to become. [LaunchRequest.BootNodeFor] makes one.
type BootNode struct {
	Name       Fact
	ProviderID Fact
	ExternalIP Fact // needed only with Bootstrap.ExternalIP
	Windows    bool
	Labels     map[string]string // those that a kubelet may not give itself are left out, and the controller adds them
	Taints     []corev1.Taint
	Hugepages  corev1.ResourceList
	Kubelet    KubeletSettings
	// Further fields of the kubelet's configuration, each as JSON. Only AL2023 under EKS takes these two.
	KubeletExtras  map[string]string
	RaidLocalDisks bool
	UserData       string // the node class's own, which runs first
	Ticket         JoinTicket
	Bottlerocket   bool // the image takes settings in TOML, as UserData must then be
}

// A Fact is known now, or else is printed at boot by a command: sh on Linux, PowerShell on Windows. A command must never
// hold users' text.
type Fact struct {
	Text    string
	Command string
}

// Render gives what cloud-init takes on Linux, and a PowerShell script on Windows. It holds the join token, so keep it
// out of logs. stowage.ErrInvalid names a setting, label or taint that is missing or malformed.
func (b Bootstrap) Render(node BootNode) ([]byte, error) {
	request, err := wire.Encode(struct {
		Options Bootstrap
		Node    BootNode
	}{b, node}, new(stowagepb.BootDataRequest))
	if err != nil {
		return nil, abi.Invalid(err.Error())
	}
	return abi.BootData(request)
}
