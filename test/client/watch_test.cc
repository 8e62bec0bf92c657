#include "kube/client/watch.h"

#include <atomic>

#include "kube/client/lease.h"
#include "kube/client/list.h"
#include "test/cli/program.h"
#include "test/client/cluster.h"

namespace stowage::kube {
namespace {

// "+key" for each object that is there and "-key" for each that is gone.
std::string Summary(const std::vector<Change>& changes) {
  std::string summary;
  for (const Change& change : changes) summary.append(change.json.empty() ? "-" : "+").append(change.key);
  return summary;
}

std::string NextChanges(Watch& watch) {
  std::string summary;
  Eventually([&] { return !(summary = Summary(watch.TakeChanges())).empty(); });
  return summary;
}

TEST_CASE("a watch lists in pages, resumes, and shows a new list only as its differences") {
  const StandIn cluster;
  const std::unique_ptr<Api> api = cluster.Connect();
  const auto add = [&](const char* name) { REQUIRE(api->Create(kPods.PathIn("n"), Named(name)).ok()); };
  for (const char* name : {"a", "b", "c", "d", "e"}) add(name);
  cluster.SetFaults(R"({"match":"continue=at%2B4","code":410}, {"match":"continue","code":429,"retry_after":0})");
  std::atomic<int> calls = 0;
  const std::unique_ptr<Watch> watch = Watch::Start(*api, kPods, {.on_change = [&] { ++calls; }});
  const auto becomes = [&](bool ok) { return Eventually([&] { return watch->status().ok() == ok; }); };
  REQUIRE(becomes(true));
  const std::vector<Change> listed = watch->TakeChanges();
  REQUIRE(Summary(listed) == "+n/a+n/b+n/c+n/d+n/e");
  CHECK(listed[0].json.starts_with(R"({"apiVersion":"v1","kind":"Pod","metadata":)"));
  const auto lists = [&] { return cluster.Count(R"(pods\?limit=\d+ )"); };
  CHECK(lists() == 2);
  CHECK(Eventually([&] { return calls == 1; }));

  add("f");
  CHECK(NextChanges(*watch) == "+n/f");
  REQUIRE(api->Delete(kPods.Path("n/a")).ok());
  CHECK(NextChanges(*watch) == "-n/a");
  // The version before the bookmark is forgotten, so only a watch that has read it can resume.
  cluster.Control(R"({"bookmark":true,"compact":true})");

  // The server goes away, and comes back busy.
  const std::string outage = R"({"hang_up":true,"faults":[{"match":"GET","drop":true,"times":9999}]})";
  cluster.Control(outage);
  REQUIRE(becomes(false));
  add("g");
  cluster.SetFaults(R"({"match":"GET","code":429,"retry_after":0})");
  REQUIRE(becomes(true));
  CHECK(NextChanges(*watch) == "+n/g");
  CHECK(lists() == 2);

  // This time it has forgotten what the watch missed.
  cluster.Control(outage);
  REQUIRE(becomes(false));
  add("h");
  REQUIRE(api->Delete(kPods.Path("n/b")).ok());
  REQUIRE(api->Patch(kPods.Path("n/c"), R"({"spec":{}})").ok());
  cluster.Control(R"({"compact":true,"faults":[]})");
  REQUIRE(becomes(true));
  CHECK(Summary(watch->TakeChanges()) == "-n/b+n/c+n/h");
  CHECK(lists() == 3);

  cluster.cancellation.Cancel();
  CHECK(Eventually([&] { return absl::IsCancelled(watch->status()); }));
}

TEST_CASE("a watch notices a silent connection, and a kind that appears") {
  const StandIn cluster;
  const std::unique_ptr<Api> api = cluster.Connect();
  cluster.SetFaults(R"({"match":"pods.watch","silent":true}, {"match":"GET .*nodes","code":404,"times":9999})");
  const std::unique_ptr<Watch> pods = Watch::Start(*api, kPods, {.span = absl::Seconds(1)});
  const std::unique_ptr<Watch> nodes = Watch::Start(*api, kNodes, {.optional = true, .span = absl::Seconds(1)});
  std::unique_ptr<Watch> needed = Watch::Start(*api, kNodes);
  REQUIRE(Eventually([&] { return nodes->status().ok() && absl::IsNotFound(needed->status()); }));
  needed = nullptr;
  REQUIRE(Eventually([&] { return cluster.Count("pods.watch") > 0; }));
  cluster.SetFaults("");
  REQUIRE(api->Create(kNodes.Path(), Named("a")).ok());
  REQUIRE(api->Create(kPods.PathIn("n"), Named("a")).ok());
  CHECK(NextChanges(*nodes) == "+a");
  CHECK(NextChanges(*pods) == "+n/a");

  // A moment's 404, as from a server that is starting, removes nothing.
  const int lists = cluster.Count("nodes.limit");
  cluster.Control(R"({"hang_up":true,"faults":[{"match":"nodes.limit","code":404},
                                               {"match":"nodes.watch","code":404}]})");
  REQUIRE(Eventually([&] { return cluster.Count("nodes.limit") >= lists + 2 && nodes->status().ok(); }));
  CHECK(nodes->TakeChanges().empty());
}

TEST_CASE("what no API server would send is refused, and changes no object") {
  const StandIn cluster;
  const std::unique_ptr<Api> api = cluster.Connect();
  Channel channel(api->link());
  const std::string more = R"({"match":"nodes","times":9,"body":{"metadata":{"resourceVersion":"1")";
  for (const auto& [rest, complaint] :
       {std::pair{R"(},"items":{"metadata":{"name":"a"}})", "items: expected a list"},
        {R"(,"continue":"again"},"items":[])", "the pages go round in a circle"},
        {R"(},"items":[{"metadata":{"name":"n/a"}}])", "a name with no slash"},
        {R"(},"items":[{"kind":"","metadata":{"name":"a"}}])", "kind: expected Node"},
        {R"(},"items":[{"apiVersion":"v2","metadata":{"name":"a"}}])", "apiVersion: expected v1"}}) {
    cluster.SetFaults(more + rest + "}}");
    const absl::Status status = List(channel, kNodes).status();
    INFO(status.ToString());
    CHECK((absl::IsUnavailable(status) && Says(status, complaint)));
  }

  cluster.SetFaults(more + R"(},"items":[{"kind":null,"metadata":{"name":"a"}}]}})");
  CHECK(List(channel, kNodes).value().objects.at(0).json ==
        R"({"apiVersion":"v1","kind":"Node","metadata":{"name":"a"}})");

  cluster.SetFaults(R"({"match":"pods.watch",
                        "event":{"type":"REMOVED","object":{"metadata":{"name":"a","resourceVersion":"2"}}}})");
  const std::unique_ptr<Watch> pods = Watch::Start(*api, kPods);
  REQUIRE(Eventually([&] { return cluster.Count("pods.watch") > 1; }));
  CHECK(pods->TakeChanges().empty());
}

TEST_CASE("one replica at a time holds a lease") {
  const StandIn cluster;
  const std::unique_ptr<Api> apis[] = {cluster.Connect("token: first"), cluster.Connect("token: second")};
  std::atomic<int> failures = 0;
  const auto campaign = [&](int replica, absl::Duration duration) {
    return Lease::Campaign(*apis[replica], {"n/lease", std::to_string(replica), duration,
                                            [&](const absl::Status& status) { failures += status.ok() ? 0 : 1; }});
  };
  // Both find no Lease, and both try to create it.
  cluster.SetFaults(R"({"match":"GET.*first","code":404}, {"match":"GET.*second","code":404})");
  std::unique_ptr<Lease> leases[] = {campaign(0, absl::Seconds(1)), campaign(1, absl::Seconds(1))};
  bool both = false;
  const auto holds = [&](int replica) {
    const bool held = leases[replica]->held();
    both = both || (held && leases[1 - replica]->held() && leases[replica]->held());
    return held;
  };
  REQUIRE(Eventually([&] { return (holds(0) || holds(1)) && cluster.Count("POST") >= 2 && cluster.Count("PUT") > 2; }));
  int loser = 0;
  REQUIRE(Eventually([&] { return holds(loser = 1 - loser); }));
  const std::string cut_off = loser == 0 ? "first" : "second";
  cluster.SetFaults(R"({"match":")" + cut_off + R"(","code":503,"times":9999})");
  REQUIRE(Eventually([&] { return holds(1 - loser); }));
  CHECK(!both);
  CHECK(Eventually([&] { return failures > 0; }));
  const std::string path = "/apis/coordination.k8s.io/v1/namespaces/n/leases/lease";
  const absl::StatusOr<std::string> taken = apis[1 - loser]->Get(path);
  REQUIRE(taken.ok());
  CHECK(!cli::Has(*taken, R"("leaseTransitions": 0)"));

  // The loser campaigns on. A lease that is handed back is free at once, however long it was for.
  cluster.SetFaults("");
  leases[1 - loser] = nullptr;
  REQUIRE(Eventually([&] { return leases[loser]->held(); }));
  leases[loser] = nullptr;
  for (int replica = 0; replica < 2; ++replica) {
    const std::unique_ptr<Lease> lease = campaign(replica, absl::Hours(1));
    REQUIRE(Eventually([&] { return lease->held(); }));
    if (replica == 1) cluster.cancellation.Cancel();
  }
  const absl::StatusOr<std::unique_ptr<Api>> onlooker = Api::Connect({.kubeconfig = cluster.WriteConfig()});
  REQUIRE(onlooker.ok());
  CHECK(cli::Has((*onlooker)->Get(path).value_or(""), R"("holderIdentity": "")"));
}

TEST_CASE("plan reads a live cluster, counts each pod once, and writes nothing") {
  const StandIn cluster;
  const std::string pod = R"("spec":{"containers":[{"name":"c","resources":{"requests":{"cpu":"1"}}}]})";
  cluster.server.Post("/apis/apps/v1/namespaces/n/deployments",
                      R"({"metadata":{"name":"web"},"spec":{"replicas":3,"selector":{"matchLabels":{"app":"web"}},
                          "template":{"metadata":{"labels":{"app":"web"}},)" +
                          pod + "}}}");
  for (const char* name : {"a", "b", "c"}) {
    cluster.server.Post(kPods.PathIn("n"),
                        std::string(R"({"metadata":{"labels":{"app":"web"},"name":")") + name + "\"}," + pod + "}");
  }
  cluster.server.Post("/apis/karpenter.sh/v1/nodepools", R"({"metadata":{"name":"live-pool"},"spec":{"template":{}}})");
  cluster.Control(R"({"groups":{"karpenter.sh/v1alpha1":[],"karpenter.sh/v1":["nodepools"]}})");
  const std::string config = cluster.WriteConfig("token: reader");
  const std::string extra = R"({"kind":"Pod","metadata":{"name":"extra"},)" + pod + "}";
  const cli::Ran ran = cli::Stowage({"plan", "--kubeconfig", config, "-f", "-", "--effort", "fast", "--stats"}, extra);
  INFO(ran.err);
  CHECK(ran.exit_code == 0);
  CHECK(cli::Has(ran.err, "pending_pods: 4\n"));
  CHECK(cli::Has(ran.out, "live-pool"));
  CHECK(cluster.Count("^GET .*reader") == cluster.Count("reader"));

  // A list that expires is read again, and what came before does not count twice.
  cluster.SetFaults(R"({"match":"pods.*continue","code":410})");
  const cli::Ran again = cli::Stowage({"plan", "--kubeconfig", config, "--effort", "fast", "--stats"});
  CHECK(cluster.Count(R"(/pods\?limit=5000 )") == 1);
  CHECK(cli::Has(again.err, "pending_pods: 3\n"));
  CHECK(!cli::Has(again.err, "duplicate"));

  // An autoscaler counts, but a user who may not list it still gets a plan.
  cluster.server.Post("/apis/autoscaling/v2/namespaces/n/horizontalpodautoscalers",
                      R"({"metadata":{"name":"h"},"spec":{"minReplicas":5,"maxReplicas":9,
                          "scaleTargetRef":{"kind":"Deployment","name":"web"}}})");
  cluster.Control(R"({"groups":{"autoscaling/v2":["horizontalpodautoscalers"]}})");
  const auto stats = [&] { return cli::Stowage({"plan", "--kubeconfig", config, "--effort", "fast", "--stats"}).err; };
  CHECK(cli::Has(stats(), "pending_pods: 5\n"));
  cluster.SetFaults(R"({"match":"horizontalpodautoscalers","code":403})");
  CHECK(cli::Has(stats(), "pending_pods: 3\n"));

  // A budget that cannot be seen must not be taken for none.
  cluster.SetFaults(R"({"match":"poddisruptionbudgets","code":403})");
  const cli::Ran refused = cli::Stowage({"consolidate", "--kubeconfig", config});
  CHECK(refused.exit_code == 1);
  CHECK(cli::Has(refused.err, "cannot list the cluster's poddisruptionbudgets"));
}

}  // namespace
}  // namespace stowage::kube
