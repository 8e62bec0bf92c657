// What a machine is launched with.
#include "test/providers/aws/rig.h"

namespace stowage::test {
namespace {

TEST_CASE_METHOD(LaunchRig, "An EKS machine boots as its class and its plan say") {
  options.efa = true;
  node_class = AwsClass(R"("tags": {"team": "a&b=<c>"}, "instanceStorePolicy": "RAID0", "detailedMonitoring": true,
      "kubelet": {"cpuCFSQuota": false}, "userData": "#!/bin/sh\necho mine",
      "blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": "100G", "kmsKeyID": "k", "iops": 4000}}])");
  LaunchRequest request = Request("claim/1", {"g4dn.8xlarge/b/spot"});
  request.labels = {{"team", "red"}};
  request.taints = {{"gpu", "yes"}};
  request.hugepages = {{"hugepages-2Mi", Quantity::Mebibytes(64)}};
  Machine machine = Must(aws->Launch(request).machine);
  CheckHolds(
      Last("boot"),
      {R"("ImageId": "ami/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/nvidia/recommended/image_id")",
       R"("IamInstanceProfile": {"Name": "node-profile"})", R"("Groups": ["sg-nodes"], "InterfaceType": "efa")",
       R"("Iops": 4000, "KmsKeyId": "k", "VolumeSize": 94)", R"("HttpTokens": "required")",
       R"("Monitoring": {"Enabled": true})", R"({"Key": "team", "Value": "a&b=<c>"})"});
  CheckHolds(Last("user_data"),
             {"echo mine", "echo 32 >/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages",
              R"("apiServerEndpoint":"https://api.test")", R"("cidr":"10.100.0.0/16")", R"("maxPods":58)",
              R"("cpuCFSQuota":false)", R"({"key":"gpu","value":"yes","effect":"NoSchedule"})", "team=red",
              "karpenter.sh/nodepool=web", "karpenter.sh/capacity-type=spot", "instance-gpu-name=t4", "RAID0"});
  CheckHolds(Last("CreateFleet"), {"price-capacity-optimized", "subnet-us-east-1b-4000"});

  const Machine listed = Must(aws->GetMachine({machine.id}));
  machine.state = listed.state;
  machine.launched = listed.launched;
  CHECK(machine == listed);
  CHECK(machine.id == "aws:///us-east-1b/i-00000000000000000");
}

TEST_CASE_METHOD(LaunchRig, "An AWS fallback does not boot with the labels of the first offering") {
  LaunchRequest request = Request("k", {"g4dn.8xlarge/b/spot", "m5.large/a/on-demand"});
  request.labels = {{"team", "red"}, {"karpenter.k8s.aws/instance-gpu-name", "t4"}};
  Set(R"("sold_out": ["g4dn.8xlarge/us-east-1b/spot"])");
  CHECK(Must(aws->Launch(request).machine).instance_type == "m5.large");
  CheckHolds(Last("user_data"), {"team=red", "instance-family=m5"});
  CHECK(Last("user_data").find("gpu-name") == std::string::npos);
}

TEST_CASE_METHOD(LaunchRig, "Other kinds of machine boot on AWS too") {
  SECTION("k3s, from another network, on the newest image of ours") {
    options.bootstrap = {.kind = BootstrapKind::kK3s,
                         .server = "https://k3s.test:6443",
                         .token = "K10a::b",
                         .version = "v1.33.4+k3s1",
                         .external_ip = true};
    node_class = AwsClass(R"("amiSelectorTerms": [{"name": "mine-*"}])");
    const LaunchRequest request = Request("k");
    Must(aws->Launch(request).machine);
    CheckHolds(Last("boot"),
               {R"("ImageId": "mine-new")", R"("AssociatePublicIpAddress": true)", R"("Encrypted": true)"});
    CheckHolds(Last("user_data"), {"echo 'aws:///us-east-1a/'\"$id\"", "topology.kubernetes.io/zone=us-east-1a",
                                   "meta-data/public-ipv4", "max-pods=110"});
  }
  SECTION("Windows") {
    node_class = AwsClass(R"("amiFamily": "Windows2022")");
    const LaunchRequest request = Request("k");
    Must(aws->Launch(request).machine);
    CheckHolds(Last("boot"), {"Windows_Server-2022-English-Core-EKS_Optimized-1.33", R"("DeviceName": "/dev/sda1")"});
    CheckHolds(Last("user_data"), {"<powershell>\n", "Start-EKSBootstrap.ps1", "kubernetes.io/os=windows"});
  }
}

TEST_CASE_METHOD(LaunchRig, "A role gets an instance profile of our own in place of one that another will delete") {
  Set(R"("profile_lag": 2, "faults": {"CreateInstanceProfile": ["AccessDenied", "lose"],
      "AddRoleToInstanceProfile": ["lose"]},
      "profiles": ["/karpenter/us-east-1/shop/uid/shop_1", "/shop_15263850527461230410",
                   "/eks-5ec4f1a2-7d1b-4c0e-9a53-0b6f2e8d7c11", "/stowage/other/us-east-1/stowage-1"])");
  CheckFails(Launch("k").status(), absl::StatusCode::kPermissionDenied, "no instance profile that will last");
  const Machine machine = Must(Launch("k"));
  CheckHolds(Last("boot"), {R"("IamInstanceProfile": {"Name": "stowage-)"});
  // A machine that was released at an uninstall still needs it.
  CHECK(aws->Sweep({.everything = true}).ok());
  CHECK(aws->Terminate({machine.id}).ok());
  CHECK(aws->Sweep({}).ok());
  CHECK(Count("profiles") == 1);
  CHECK(aws->Sweep({.everything = true}).ok());
  CHECK(Count("profiles") == 0);
}

TEST_CASE_METHOD(LaunchRig, "Burstable types state their credits, and unlimited ones are priced") {
  Set(R"("burstable": true, "page_size": 1000)");
  const auto price = [&](const std::string& name) { return OfferingOf(List(), Id(name)).price_per_hour.ToString(); };
  CHECK(price("t3.large/a/on-demand") == "0.17");  // and 70% of two vCPUs at 5 cents
  CHECK(price("t3.large/a/spot") == "0.1");
  CHECK(price("t4g.small/a/on-demand") == "0.134");
  Must(Launch("1", {"t3.large/a/on-demand"}));
  CheckHolds(Last("boot"), {R"("CpuCredits": "unlimited")"});
  node_class = AwsClass(R"("cpuCredits": "standard")");
  CHECK(price("t3.large/a/on-demand") == "0.1");
  Must(Launch("2", {"t3.large/a/on-demand"}));
  CheckHolds(Last("boot"), {R"("CpuCredits": "standard")"});
}

TEST_CASE_METHOD(LaunchRig, "All that an AWS launch makes is tagged, and tags stay out of metadata") {
  node_class = AwsClass(R"("tags": {"team": "red"})");
  Must(Launch("k", {"m5.large/a/spot"}));
  for (const std::string kind : {"volume", "network-interface", "spot-instances-request", "fleet"}) {
    CheckHolds(
        Last("boot"),
        {R"({"ResourceType": ")" + kind +
         R"(", "Tags": [{"Key": "kubernetes.io/cluster/shop", )"
         R"("Value": "owned"}, {"Key": "stowage.dev/cluster", "Value": "shop"}, {"Key": "team", "Value": "red"}]})"});
  }
  CheckHolds(Last("CreateFleet"), {R"("ResourceType": "volume")"});
  CheckHolds(Last("boot"), {R"("InstanceMetadataTags": "disabled")"});
}

TEST_CASE_METHOD(LaunchRig, "A class's root volume goes on the image's own root device") {
  UseKubeadm();
  options.bootstrap.token = "abcdef.0123456789abcdef";
  node_class = AwsClass(R"("amiSelectorTerms": [{"ssmParameter": "/aws/service/canonical/ubuntu/ami-id:7"}],
      "blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": "80Gi"}}])");
  Must(Launch("k"));
  CheckHolds(Last("boot"), {R"([{"DeviceName": "/dev/sda1", "Ebs": {"DeleteOnTermination": true, "VolumeSize": 80}}])",
                            R"("ImageId": "ami/aws/service/canonical/ubuntu/ami-id7")"});
}

TEST_CASE_METHOD(LaunchRig, "The join on Windows runs however the class's user data starts") {
  const std::pair<std::string, std::string> rows[] = {
      {"<powershell>echo mine</powershell><persist>true</persist>", "</powershell><persist>true</persist>"},
      {"<# a comment #> echo mine", "</powershell>"},
      {"<script>echo mine</script>", "</powershell><script>echo mine</script>"}};
  for (const auto& [given, ending] : rows) {
    node_class = AwsClass(R"("amiFamily": "Windows2022", "userData": ")" + given + "\"");
    Must(Launch(given));
    const std::string data = Last("user_data");
    CAPTURE(data);
    CHECK((data.rfind("<powershell>") == 0 && data.ends_with(ending)));
    CHECK(data.find("Start-EKSBootstrap") < data.find("</powershell>"));
    CheckHolds(data, {"echo mine"});
  }
}

TEST_CASE_METHOD(LaunchRig, "Bottlerocket launches under EKS") {
  node_class = AwsClass(R"("amiSelectorTerms": [{"alias": "bottlerocket@latest"}])");
  Must(Launch("k"));
  CheckHolds(Last("boot"), {"/aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest", R"("DeviceName": "/dev/xvdb")"});
}

TEST_CASE_METHOD(LaunchRig, "An IPv6 cluster's machines get IPv6 addresses, in subnets and on types that have them") {
  Set(R"("ipv6": true)");
  CHECK(FindOffering(List(), Id("m4.large/a/on-demand")) == nullptr);
  node_class = AwsClass(R"("ipPrefixCount": 1)");
  Must(Launch("k"));
  CheckHolds(Last("boot"),
             {R"("Ipv6AddressCount": 1, "Ipv6PrefixCount": 1, "PrimaryIpv6": true)", "subnet-us-east-1a-100"});
  CHECK(Last("boot").find("Ipv4PrefixCount") == std::string::npos);
}

}  // namespace
}  // namespace stowage::test
