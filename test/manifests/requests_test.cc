// ProvisioningRequests.
#include "test/manifests/read.h"

namespace stowage::manifests_test {
namespace {

constexpr char kBuyingClass[] = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";

std::string RequestText(const std::string& spec = "", const std::string& rest = "",
                        const std::string& of_class = kBuyingClass) {
  return Object("autoscaling.x-k8s.io/v1", "ProvisioningRequest",
                "r, uid: u, creationTimestamp: '1970-01-01T01:00:00Z'",
                "spec: {provisioningClassName: " + of_class + ", podSets: [{podTemplateRef: {name: t}, count: 2}], " +
                    spec + "}, " + rest);
}

std::string RequestedTemplate(const std::string& annotations = "") {
  return Object("v1", "PodTemplate", "t",
                "template: {metadata: {annotations: {" + annotations + "}}, spec: {" + kContainers + "}}");
}

const std::string& ConsumerText() {
  static const std::string text = PodText("p, annotations: {autoscaling.x-k8s.io/consume-provisioning-request: r}");
  return text;
}

RoomRequest LiveRequest(const std::string& text) { return ReadLive(text).requests.at("default/r"); }

TEST_CASE("a live request has its pods, its consumers and its deadline") {
  const absl::Time created = absl::UnixEpoch() + absl::Hours(1);
  const Manifests read = ReadLive(RequestText() + RequestedTemplate() + ConsumerText() + PodText("other"));
  const RoomRequest& request = read.requests.at("default/r");
  CHECK(Pending(read.problem) == Names{"default/other", "default/p"});
  REQUIRE(request.pods.size() == 1);
  CHECK(request.pods[0].count == 2);
  CHECK(request.pods[0].spec.requests == Amounts({{"cpu", "1"}}));
  CHECK(request.consumers == Names{"default/p"});
  CHECK(request.may_buy);
  CHECK(request.valid_until == created + absl::Hours(7 * 24));

  const auto with = [](const std::string& parameters) {
    return LiveRequest(RequestText("parameters: {" + parameters + "}") + RequestedTemplate());
  };
  CHECK(with("ValidUntilSeconds: '60'").valid_until == created + absl::Minutes(1));
  CHECK(with("noRetry: 'true'").valid_until == created);
  CHECK(with("topologyKey: rack").pods[0].spec.group.topology_key == "rack");
  CHECK_FALSE(LiveRequest(RequestText("", "", "check-capacity.autoscaling.x-k8s.io")).may_buy);
  CHECK(LiveRequest(RequestText()).valid_until == created + absl::Minutes(1));
  CHECK(Contains(LiveRequest(RequestText()).fault, "PodTemplate t is missing"));
}

TEST_CASE("a request takes its template's topology, and refuses a second") {
  const std::string zonal = RequestedTemplate("kueue.x-k8s.io/podset-required-topology: zone");
  CHECK(LiveRequest(RequestText() + zonal).pods[0].spec.group.topology_key == "zone");
  CHECK(LiveRequest(RequestText("parameters: {topologyKey: rack}") + zonal).pods[0].spec.unsupported.size() == 1);
}

TEST_CASE("a request's conditions are its phase") {
  const auto status_with = [](const std::string& conditions) {
    return LiveRequest(RequestText("", "status: {provisioningClassDetails: {a: b}, conditions: [" + conditions + "]}"))
        .status;
  };
  const std::string provisioned = "{type: Provisioned, status: 'True', lastTransitionTime: '1970-01-01T02:00:00Z'}";
  CHECK(status_with("{type: Provisioned, status: 'False'}").phase == RequestPhase::kPending);
  CHECK(status_with(provisioned) == RequestStatus{.phase = RequestPhase::kProvisioned,
                                                  .since = absl::UnixEpoch() + absl::Hours(2),
                                                  .place = {{"a", "b"}}});
  CHECK(status_with(provisioned + ", {type: BookingExpired, status: 'True'}").phase == RequestPhase::kExpired);
  CHECK(status_with("{type: Failed, status: 'True'}").phase == RequestPhase::kFailed);
}

TEST_CASE("another autoscaler's request is left alone") {
  CHECK(ReadLive(RequestText("", "", "queued-provisioning.gke.io")).requests.empty());
  CHECK(ReadLive(RequestText("parameters: {processorInstance: second}")).requests.empty());
}

TEST_CASE("a request that cannot be read is an error, and in a live cluster has a fault") {
  const std::string text = RequestText("parameters: {ValidUntilSeconds: soon}") + RequestedTemplate();
  CHECK(
      Contains(TryRead(text).status().ToString(), "ProvisioningRequest default/r: spec.parameters.ValidUntilSeconds"));
  ManifestReader reader;
  CHECK_FALSE(reader.Follow("cluster", text).ok());
  const RoomRequest request = reader.Build().value().requests.at("default/r");
  CHECK(Contains(request.fault, "ValidUntilSeconds"));
  CHECK(request.valid_until == absl::InfinitePast());
}

TEST_CASE("a plan buys for a pending request as one group, unless the input has its pods") {
  const Problem problem = Read(RequestText() + RequestedTemplate());
  CHECK(Pending(problem) == Names{"default/request:r:0-0", "default/request:r:0-1"});
  CHECK(problem.pods.at(0).spec.group == Group{.name = "request:r"});
  CHECK(Pending(Read(RequestText() + RequestedTemplate() + ConsumerText())) == Names{"default/p"});
  CHECK(Pending(
            Read(RequestText("", "status: {conditions: [{type: Provisioned, status: 'True'}]}") + RequestedTemplate()))
            .empty());
  CHECK(Contains(Joined(ReadAll(RequestText()).warnings), "its PodTemplate t is missing"));
}

}  // namespace
}  // namespace stowage::manifests_test
