#include <filesystem>

#include "absl/strings/str_replace.h"
#include "providers/bootstrap/script.h"
#include "stowage/boot_data.h"
#include "support/process/process.h"
#include "support/text/file.h"
#include "test/providers/scratch_folder.h"
#include "test/providers/server.h"
#include "test/support/catch.h"

namespace stowage::bootstrap {
namespace {

const BootstrapOptions kK3s{.kind = BootstrapKind::kK3s,
                            .server = "https://k3s.test:6443",
                            .token = "K10ab::node:cd",
                            .version = "v1.33.4+k3s1",
                            .installer_url = "https://installer.test"};
const BootstrapOptions kKubeadm{.kind = BootstrapKind::kKubeadm,
                                .server = "https://api.test:6443",
                                .token = "abcdef.0123456789abcdef",
                                .ca_cert_hash = "sha256:00ff"};
const BootstrapOptions kEks{.kind = BootstrapKind::kEks,
                            .server = "https://eks.test",
                            .cluster_name = "shop",
                            .certificate_authority = "Q0E=",
                            .service_cidr = "10.100.0.0/16"};

// The one that is stated, and the kubelet's defaults for the other four.
const std::string kThresholds =
    "imagefs.available<15%,imagefs.inodesFree<5%,memory.available<5%,nodefs.available<10%,nodefs.inodesFree<5%";

Node PlannedNode() {
  return {.name = {"web-1"},
          .provider_id = {.command = "echo cloud:///a/i-1"},
          .external_ip = {.command = "echo 203.0.113.7"},
          .labels = {{"team", "red"}, {kZoneLabel, "a"}, {kHostnameLabel, "x"}, {"node-role.kubernetes.io/web", ""}},
          .taints = {{"gpu", "yes"}, {"new", "", TaintEffect::kNoExecute}},
          .hugepages = {{"hugepages-2Mi", Quantity::Mebibytes(5)}, {"hugepages-1Gi", Quantity::Mebibytes(2048)}},
          .kubelet = {.max_pods = 58, .eviction_hard = {{"memory.available", "5%"}}}};
}

// Runs boot scripts with /etc and /sys inside a scratch folder, and with functions in place of curl and kubeadm.
struct BootRig {
  process::Result Boot(const std::string& script) const {
    for (const std::string size : {"2048", "1048576"}) root.Write(Pages(size), "0");
    const std::string doubles =
        R"sh(curl() { while [ "$1" != -o ]; do shift; done; echo "echo $3 \$INSTALL_K3S_VERSION \$*" >"$2"; }
        kubeadm() { echo "$1 $2"; cat "$3"; }
        )sh";
    const std::string moved =
        absl::StrReplaceAll(script, {{"/etc/", root.path() + "/etc/"}, {"/sys/", root.path() + "/sys/"}});
    return process::Run({"env", "TMPDIR=" + root.path(), "sh", "-c", doubles + moved}, {}).value();
  }
  static std::string Pages(const std::string& size) {
    return "sys/kernel/mm/hugepages/hugepages-" + size + "kB/nr_hugepages";
  }
  std::string Read(const std::string& path) const {
    return absl::StrReplaceAll(text::ReadTrimmed(root.path() + "/" + path).value_or("missing"), {{root.path(), ""}});
  }

  test::ScratchFolder root;
};

// "type: body" for each part, as Python's MIME reader, which cloud-init uses, sees them.
std::string PartsAsRead(const std::string& archive) {
  return process::Run({test::Python(), "-c",
                       "import email, sys\n"
                       "for part in email.message_from_string(sys.argv[1]).get_payload():\n"
                       "    print(part.get_content_type() + ':', part.get_payload().splitlines()[0][:40])",
                       archive},
                      {})
      .value()
      .output;
}

TEST_CASE_METHOD(BootRig, "The k3s script configures and installs an agent") {
  BootstrapOptions options = kK3s;
  options.external_ip = true;
  options.token_file = root.Write("token", std::exchange(options.token, "") + "\n");
  const process::Result result = Boot(Render(options, PlannedNode()).value());
  CHECK(result.errors.empty());
  CHECK(result.output == "https://installer.test v1.33.4+k3s1 agent\n");
  CHECK(Read("etc/rancher/k3s/config.yaml") ==
        R"({"server":"https://k3s.test:6443","token-file":"/etc/rancher/k3s/join-token","node-name":"web-1",)"
        R"("node-external-ip":"203.0.113.7","node-label":["team=red","topology.kubernetes.io/zone=a"],)"
        R"("node-taint":["gpu=yes:NoSchedule","new:NoExecute"],)"
        R"("kubelet-arg":["max-pods=58","eviction-hard=)" +
            kThresholds + R"(","provider-id=cloud:///a/i-1"]})");
  CHECK(Read("etc/rancher/k3s/join-token") == kK3s.token);
  CHECK(std::filesystem::status(root.path() + "/etc/rancher/k3s/join-token").permissions() ==
        std::filesystem::perms(0600));
  CHECK(Read(Pages("2048")) == "3");
  CHECK(Read(Pages("1048576")) == "2");
  CHECK(Read("etc/tmpfiles.d/stowage-hugepages.conf").starts_with("w /" + Pages("1048576") + " - - - - 2\n"));
}

TEST_CASE_METHOD(BootRig, "A script stops when a fact cannot be learnt") {
  Node node = PlannedNode();
  node.provider_id.command = GENERATE("true", "false", "echo '<html>\"'");
  CHECK(Boot(Render(kK3s, node).value()).exit_code != 0);
  CHECK(Read("etc/rancher/k3s/config.yaml") == "missing");
}

TEST_CASE_METHOD(BootRig, "The kubeadm script joins, and removes its token") {
  const process::Result result = Boot(Render(kKubeadm, PlannedNode()).value());
  CHECK(result.output ==
        "join --config\n"
        R"({"apiVersion":"kubeadm.k8s.io/v1beta4","kind":"JoinConfiguration","discovery":{"bootstrapToken":)"
        R"({"apiServerEndpoint":"api.test:6443","token":"abcdef.0123456789abcdef","caCertHashes":["sha256:00ff"]}},)"
        R"("nodeRegistration":{"taints":[{"key":"gpu","value":"yes","effect":"NoSchedule"},)"
        R"({"key":"new","value":"","effect":"NoExecute"}],"name":"web-1","kubeletExtraArgs":[)"
        R"({"name":"max-pods","value":"58"},{"name":"eviction-hard","value":")" +
            kThresholds +
            R"("},)"
            R"({"name":"provider-id","value":"cloud:///a/i-1"},)"
            R"({"name":"node-labels","value":"team=red,topology.kubernetes.io/zone=a"}]}})"
            "\n");
  CHECK(Read("etc/kubernetes/stowage-join.yaml") == "missing");
}

TEST_CASE_METHOD(BootRig, "A ticket brings the token, and word of a cloud controller") {
  Node node = PlannedNode();
  node.ticket = {"minted.0123456789abcdef", true};
  const std::string join = Boot(Render(kKubeadm, node).value()).output;
  CHECK(join.find(R"("token":"minted.0123456789abcdef")") != std::string::npos);
  CHECK(join.find(R"({"name":"cloud-provider","value":"external"})") != std::string::npos);

  BootstrapOptions k3s = kK3s;
  CHECK(Render(k3s, node).status().message() == "bootstrap: caCertHash is missing");
  k3s.ca_cert_hash = "sha256:00ff";
  Boot(Render(k3s, node).value());
  CHECK(Read("etc/rancher/k3s/join-token") == "K1000ff::minted.0123456789abcdef");
}

TEST_CASE("Bottlerocket's settings are laid over the user's") {
  Node node = PlannedNode();
  node.bottlerocket = true;
  node.hugepages = {{"hugepages-2Mi", Quantity::Mebibytes(5)}};
  node.taints.push_back({"gpu", "yes", TaintEffect::kNoExecute});
  node.kubelet.kube_reserved = {{kCpu, Quantity::Millis(70)}};
  node.user_data = "[settings]\nmotd = 'a \"b\"'\nkubernetes = {max-pods = 9, node-labels = {own = 'x', team = 'y'}}";
  const std::string as_json =
      "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.argv[1]), sort_keys=True))";
  CHECK(process::Run({test::Python(), "-c", as_json, Render(kEks, node).value()}, {}).value().output ==
        R"({"settings": {"kernel": {"sysctl": {"vm.nr_hugepages": "3"}}, "kubernetes": {)"
        R"("api-server": "https://eks.test", "cluster-certificate": "Q0E=", "cluster-name": "shop", )"
        R"("eviction-hard": {"memory.available": "5%"}, "kube-reserved": {"cpu": "70m"}, "max-pods": 58, )"
        R"("node-labels": {"own": "x", "team": "red", "topology.kubernetes.io/zone": "a"}, )"
        R"("node-taints": {"gpu": ["yes:NoSchedule", "yes:NoExecute"], "new": [":NoExecute"]}}, "motd": "a \"b\""}})"
        "\n");

  const std::pair<void (*)(Node&), const char*> refused[] = {
      {[](Node& n) { n.user_data = "[settings]\nhunter2"; }, "must be TOML, and line 2 is not"},
      {[](Node& n) { n.hugepages["hugepages-1Gi"] = Quantity::Mebibytes(1024); }, "only hugepages-2Mi"},
      {[](Node& n) { n.kubelet.system_reserved["pid"] = Quantity::Units(9); }, "a reservation of pid"},
      {[](Node& n) { n.kubelet_extras["cpuCFSQuota"] = "false"; }, "cpuCFSQuota"}};
  for (const auto& [change, words] : refused) {
    Node changed = node;
    change(changed);
    CHECK(std::string(Render(kEks, changed).status().message()).ends_with(words));
  }
  CHECK(absl::IsInvalidArgument(Render(kKubeadm, node).status()));
}

TEST_CASE("The user's own data comes first, as parts of one archive") {
  const std::string pages = "text/x-shellscript: #!/bin/sh\n";
  const std::string ours = "application/node.eks.aws: {\"apiVersion\":\"node.eks.aws/v1alpha1\",\"k\n";
  const std::pair<std::string, std::string> rows[] = {
      {"", ""},
      {"echo hi\n--stowage-part\n", "text/x-shellscript: #!/bin/bash\n"},
      {"apiVersion: node.eks.aws/v1alpha1", "application/node.eks.aws: apiVersion: node.eks.aws/v1alpha1\n"},
      {"MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=\"//\"\r\n\r\n--//\r\nContent-Type: "
       "text/cloud-config"
       "\r\n\r\na: 1\r\n--//\r\nContent-Type: text/x-shellscript\r\n\r\n#!/bin/dash\r\n--//--\r\n",
       "text/cloud-config: a: 1\ntext/x-shellscript: #!/bin/dash\n"}};
  Node node = PlannedNode();
  for (const auto& [user_data, theirs] : rows) {
    node.user_data = user_data;
    CHECK(PartsAsRead(Render(kEks, node).value()) == std::string(theirs).append(pages).append(ours));
  }
  node.user_data = "#cloud-config\npackages: [jq]";
  CHECK(PartsAsRead(Render(kK3s, node).value()) == "text/cloud-config: #cloud-config\n" + pages);
}

TEST_CASE_METHOD(BootRig, "A template's values stay one word each") {
  Node node = PlannedNode();
  node.user_data = "it's $(echo run) `echo run` \"{{stowage.token}}\" \\\n*";
  const BootstrapOptions options{
      .kind = BootstrapKind::kTemplate,
      .template_text =
          "eval {{stowage.hugepagesScript}}\nprintf '[%s]' {{ stowage.userData }} {{stowage.providerId}} "
          "{{stowage.taints}} '{{ ds.name }}' '{{stowage.name | json}}'"};
  CHECK(Boot(Render(options, node).value()).output ==
        "[" + node.user_data + "][cloud:///a/i-1][gpu=yes:NoSchedule,new:NoExecute][{{ ds.name }}][\"web-1\"]");
  CHECK(Read(Pages("2048")) == "3");
}

TEST_CASE("Windows boots through PowerShell") {
  Node node = PlannedNode();
  node.windows = true;
  node.hugepages = {};
  CHECK(Render(kEks, node)
            .value()
            .ends_with(
                "-EKSClusterName 'shop' -APIServerEndpoint 'https://eks.test' -Base64ClusterCA 'Q0E=' -ServiceCIDR "
                "'10.100.0.0/16' -KubeletExtraArgs '--node-labels=team=red,topology.kubernetes.io/zone=a "
                "--register-with-taints=gpu=yes:NoSchedule,new:NoExecute --max-pods=58 "
                "--eviction-hard=imagefs.available<15%,memory.available<5%,nodefs.available<10%'\n"));
  CHECK(Render(kKubeadm, node).value().find(R"("value":"' + $provider_id + '"})") != std::string::npos);
  CHECK(Quote("a'b’c$d", true) == "'a''b’’c$d'");
}

TEST_CASE("What cannot boot is refused by name") {
  using Change = void (*)(BootstrapOptions&, Node&);
  const auto use_template = [](BootstrapOptions& options, const std::string& text) {
    options = {.kind = BootstrapKind::kTemplate, .template_text = text};
  };
  const std::pair<Change, const char*> changes[] = {
      {[](BootstrapOptions& o, Node&) { o.version = ""; }, "version is missing"},
      {[](BootstrapOptions& o, Node&) { o.server = "http://k3s.test"; }, "must start with https://"},
      {[](BootstrapOptions& o, Node&) { o.token = "hunter2'"; }, "token may hold only"},
      {[](BootstrapOptions& o, Node&) { o = {.kind = o.kind, .token_file = "absent"}; }, "cannot read tokenFile"},
      {[](BootstrapOptions&, Node& n) { n.labels["team"] = "a,b=c"; }, "label team"},
      {[](BootstrapOptions&, Node& n) { n.labels["a\nb"] = ""; }, "label key \"a\\nb\""},
      {[](BootstrapOptions&, Node& n) { n.taints[0].value = "$(id)"; }, "taint gpu"},
      {[](BootstrapOptions&, Node& n) { n.name.text = "${provider_id}"; }, "name"},
      {[](BootstrapOptions&, Node& n) { n.hugepages["hugepages-../x"] = {}; }, "hugepages resource"},
      {[](BootstrapOptions&, Node& n) { n.kubelet.eviction_hard["a"] = "1 --b"; }, "eviction threshold"},
      {[](BootstrapOptions&, Node& n) { n = {.windows = true}; }, "no Windows agent"},
      {[](BootstrapOptions&, Node& n) { n.raid_local_disks = true; }, "local disks"},
      {[](BootstrapOptions&, Node& n) { n.kubelet_extras["cpuCFSQuota"] = "false"; }, "cpuCFSQuota"},
      {[](BootstrapOptions&, Node& n) { n.user_data = "MIME-Version: 1.0\n"; }, "MIME"},
  };
  const auto check = [](const BootstrapOptions& options, const Node& node, const std::string& words) {
    const absl::Status status = Render(options, node).status();
    INFO(status.ToString());
    CHECK(absl::IsInvalidArgument(status));
    CHECK(status.ToString().find("hunter2") == std::string::npos);
    CHECK(std::string(status.message()).find(words) != std::string::npos);
  };
  BootstrapOptions options;
  for (const auto& [change, words] : changes) {
    Node node = PlannedNode();
    options = kK3s;
    change(options, node);
    check(options, node, words);
  }
  for (const auto& [text, words] : Labels{{"{{stowage.lables}}", "is not a placeholder"},
                                          {"{{stowage.name", "is not closed"},
                                          {"{{stowage.providerId|json}}", "only known at boot"},
                                          {"{{stowage.hugepagesScript}}", "the node has taints"},
                                          {"{{stowage.kubeletFlags}}", "the node needs hugepages"}}) {
    use_template(options, text);
    check(options, PlannedNode(), words);
  }
}

}  // namespace
}  // namespace stowage::bootstrap
