package stowage_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"stowage.dev/stowage"
	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/cloudtest"
)

// isolate leaves the providers no way to the developer's credentials, or to a metadata service.
func isolate(t *testing.T, settings ...string) {
	for _, each := range os.Environ() {
		if name, _, _ := strings.Cut(each, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "AZURE_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	for _, each := range append(settings, "HOME="+t.TempDir(), "AWS_EC2_METADATA_DISABLED=true") {
		name, value, _ := strings.Cut(each, "=")
		t.Setenv(name, value)
	}
}

// standIn runs one of the C++ tests' servers on loopback, and gives its URL.
func standIn(t *testing.T, script string, arguments ...string) string {
	python, err := exec.LookPath(cmp.Or(os.Getenv("STOWAGE_PYTHON"), must(filepath.Abs("../../build/venv/bin/python"))))
	if err != nil {
		t.Skip("this needs the Python of ./dev setup")
	}
	server := exec.Command(python, append([]string{"-B", "test/providers/" + script}, arguments...)...)
	server.Dir, server.Env, server.Stderr = "../..", append(os.Environ(), "PYTHONPATH=test/providers"), os.Stderr
	input, output := must(server.StdinPipe()), must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { input.Close(); server.Wait() })
	return strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
}

func aws(url, settings, httpSettings string) cloud.Provider {
	return must(cloud.Parse(fmt.Appendf(nil, `{cluster: shop, http: {maxAttempts: 1, attemptTimeout: 5m, %s},
  providers: [{aws: {endpoints: {"*": %q}, %s}}]}`, httpSettings, url, cmp.Or(settings, "regions: [us-east-1]"))))
}

func TestMotoTakesOurSignatures(t *testing.T) {
	keys := t.TempDir() + "/credentials"
	isolate(t, "AWS_SHARED_CREDENTIALS_FILE="+keys)
	url := standIn(t, "aws/moto_server.py", keys)
	regions := fmt.Sprintf("regions: [{name: us-east-1, interruptionQueueUrl: %q}]", url+"/123456789012/notices")
	provider := aws(url, regions, "")
	list := must(provider.ListMachines(t.Context(), cloud.ListRequest{})) // a form
	equal(t, "the unreachable regions", len(list.UnreachableRegions), 0)
	must(provider.PollInterruptions(t.Context())) // JSON, with a header to sign

	_, err := aws(url, regions+", profile: wrong", "").ListMachines(t.Context(), cloud.ListRequest{})
	isKind(t, err, stowage.ErrDenied, "AuthFailure")
}

func TestAzureConformsThroughGo(t *testing.T) {
	isolate(t, "AZURE_CLIENT_SECRET=s3cr&t")
	url := standIn(t, "azure/stand_in.py")
	folder := t.TempDir()
	os.WriteFile(folder+"/token", []byte("join"), 0o600)
	err := cloudtest.Check(cloudtest.Rig{
		NewProvider: func(cluster string) (cloud.Provider, error) {
			os.WriteFile(folder+"/"+cluster, fmt.Appendf(nil, `
cluster: %s
bootstrap: {kind: k3s, server: "https://k3s.test:6443", tokenFile: token, version: v1.33.4+k3s1}
http: {requestsPerSecond: 0}
providers:
  - azure:
      subscriptionId: sub
      regions: [{name: eastus, resourceGroup: Nodes, subnetId: /subnets/a}]
      sshPublicKey: ssh-ed25519 AAAA
      credentials: {kind: clientSecret, tenantId: tenant, clientId: client}
      endpoints: {management: %[2]q, login: %[2]q, prices: %[2]q, metadata: %[2]q}
`, cluster, url), 0o600)
			return cloud.Open(folder + "/" + cluster)
		},
		Wait: func() {}, MaxWaits: 10,
		Reclaim: func(machine cloud.Machine) {
			must(http.Post(url+"/test/evict", "", strings.NewReader(machine.ID))).Body.Close()
		},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRequestsToACloudVerifyTLSAndFollowNoRedirect(t *testing.T) {
	isolate(t, "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=secret")
	var asked, followed atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/elsewhere" {
			followed.Add(1)
			return
		}
		asked.Add(1)
		http.Redirect(reply, request, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	_, err := aws(server.URL, "", "").ListMachines(t.Context(), cloud.ListRequest{})
	isKind(t, err, stowage.ErrDenied, "certificate")
	authority := t.TempDir() + "/ca.pem"
	os.WriteFile(authority, nil, 0o600)
	_, err = aws(server.URL, "", "caFile: "+authority).ListMachines(t.Context(), cloud.ListRequest{})
	isKind(t, err, stowage.ErrInvalid, "holds no certificate")
	equal(t, "the requests to a server that is not trusted", asked.Load(), 0)

	os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	_, err = aws(server.URL, "", "caFile: "+authority).ListMachines(t.Context(), cloud.ListRequest{})
	if err == nil || asked.Load() == 0 || followed.Load() != 0 {
		t.Errorf("%d requests were redirected and %d followed, with the error %v", asked.Load(), followed.Load(), err)
	}
}

func TestACancelledCallHangsUp(t *testing.T) {
	isolate(t, "AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=secret")
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		io.Copy(io.Discard, request.Body)
		cancel()
		<-request.Context().Done()
	}))
	defer server.Close() // waits for the handler
	_, err := aws(server.URL, "", "").ListMachines(ctx, cloud.ListRequest{})
	isKind(t, err, context.Canceled)
}

func TestABadProvidersFileIsRefusedByField(t *testing.T) {
	_, err := cloud.Parse([]byte("{cluster: shop, providers: [{aws: {regoins: [us-east-1]}}]}"))
	isKind(t, err, stowage.ErrInvalid, "regoins")
}

// A careless provider makes a machine at each launch, and can neither find nor end one.
type careless struct {
	cloud.Defaults
	made    atomic.Int32
	soldOut atomic.Bool
}

func (*careless) ListOfferings(context.Context, cloud.ListRequest) (cloud.Inventory, error) {
	return everydayInventory(), nil
}

func (c *careless) Launch(_ context.Context, request cloud.LaunchRequest) (cloud.LaunchResult, error) {
	if c.soldOut.Load() {
		return cloud.LaunchResult{Shortages: []cloud.Shortage{{Message: "of everything"}}}, stowage.ErrExhausted
	}
	machine := request.MachineFor(request.Offerings[0])
	machine.ID = fmt.Sprint(c.made.Add(1))
	return cloud.LaunchResult{Machine: machine}, nil
}

func (*careless) Terminate(context.Context, string) error { return nil }

func (*careless) GetMachine(context.Context, string) (cloud.Machine, error) {
	return cloud.Machine{}, stowage.ErrNotFound
}

func (*careless) ListMachines(context.Context, cloud.ListRequest) (cloud.MachineList, error) {
	return cloud.MachineList{}, nil
}

func TestTheSuiteFindsOutACarelessProvider(t *testing.T) {
	provider := new(careless)
	err := cloudtest.Check(cloudtest.Rig{
		NewProvider: func(string) (cloud.Provider, error) { return provider, nil },
		Wait:        func() {}, MaxWaits: 1,
		SetSoldOut: func(_ cloud.Offering, soldOut bool) { provider.soldOut.Store(soldOut) },
	})
	holds(t, fmt.Sprint(err), "one key made two machines", "index out of range", "a shortage of one type covers another")

	err = cloudtest.Check(cloudtest.Rig{NewProvider: func(string) (cloud.Provider, error) { panic("no account") }})
	holds(t, fmt.Sprint(err), "no account")
}
