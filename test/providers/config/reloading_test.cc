#include "providers/config/reloading.h"

#include <filesystem>
#include <future>
#include <set>

#include "support/text/file.h"
#include "support/text/strings.h"
#include "test/providers/scratch_folder.h"
#include "test/support/catch.h"

namespace stowage::test {
namespace {

// A cloud's account, which outlasts the providers that call it.
struct Account {
  std::vector<Machine> machines;
  absl::Status launch_reply;
  std::function<void()> during_launch = [] {};
  std::function<void()> during_poll = [] {};
  std::map<int, std::vector<Interruption>> fetched;  // by the version that holds them
  std::map<int, int> polls;
  std::vector<int> launchers;
  std::set<int> alive;
  bool first_is_broken = false;
};

// Sees the machines of its regions alone.
class RegionalCloud final : public CloudProvider {
 public:
  RegionalCloud(Account& account, int version, std::set<std::string> regions)
      : account_(account), version_(version), regions_(std::move(regions)) {
    account_.alive.insert(version_);
    account_.fetched[version_];
    account_.polls[version_];
  }
  ~RegionalCloud() override { account_.alive.erase(version_); }

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& /*request*/) override { return Inventory(); }
  LaunchResult Launch(const LaunchRequest& request) override {
    account_.during_launch();
    account_.launchers.push_back(version_);
    if (!account_.launch_reply.ok()) return {account_.launch_reply};
    return {account_.machines.emplace_back(Machine{.id = request.name, .region = request.offerings.front().region})};
  }
  absl::Status Terminate(const MachineRequest& request) override {
    absl::Status found = GetMachine(request).status();
    if (found.ok()) std::erase_if(account_.machines, [&](const Machine& each) { return each.id == request.id; });
    return found;
  }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    for (const Machine& each : account_.machines) {
      if (each.id == request.id && regions_.contains(each.region)) return each;
    }
    return absl::NotFoundError("no such machine");
  }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& /*request*/) override {
    if (regions_.empty() || (version_ == 1 && account_.first_is_broken)) return absl::PermissionDeniedError("denied");
    MachineList list{account_.machines};
    std::erase_if(list.machines, [&](const Machine& each) { return !regions_.contains(each.region); });
    return list;
  }
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& /*request*/) override {
    ++account_.polls.at(version_);
    if (version_ == 1) account_.during_poll();
    return std::exchange(account_.fetched.at(version_), {});
  }

 private:
  Account& account_;
  const int version_;
  const std::set<std::string> regions_;
};

struct ReloadRig {
  config::ReloadOptions Options() {
    return {.report = [this](const absl::Status& outcome) { reports.push_back(outcome); },
            .interval = absl::InfiniteDuration(),
            .clock = [this] { return absl::FromUnixSeconds(seconds); }};
  }
  // On a file of the cluster's name and its regions.
  void OpenRegional(const std::string& words) {
    config::ReloadOptions options = Options();
    options.load = [this](const std::string& path, const config::TicketOffice&) {
      const std::string bytes = *text::ReadBytes(path);
      const std::vector<std::string_view> parts = text::Split(bytes, ' ');
      return config::ProvidersFile{
          std::string(parts.front()),
          std::make_unique<RegionalCloud>(account, ++loads, std::set<std::string>(parts.begin() + 1, parts.end()))};
    };
    cloud = *config::ReloadingProvider::Open(folder.Write("providers.yaml", words), std::move(options));
  }
  void Settle() const {
    for (int i = 0; i < 3; ++i) cloud->Look();
  }
  void Edit(const std::string& text) const {
    folder.Write("providers.yaml", text);
    Settle();
  }
  void WriteCatalog(const std::string& name, const std::string& price) const {
    folder.Write(name + "/instance_types.csv", "name,provider,capacity:cpu,capacity:memory\nsmall,rack,2,16Gi\n");
    folder.Write(name + "/offerings.csv",
                 "instance_type,region,zone,capacity_type,price_per_hour\nsmall,home,a,on-demand," + price + "\n");
  }
  std::string Price() const { return cloud->ListOfferings({})->offerings.at(0).price_per_hour.ToString(); }
  absl::Status LaunchIn(const std::string& region, const std::string& name) const {
    return cloud->Launch({.idempotency_key = name, .name = name, .offerings = {{.region = region}}}).machine.status();
  }
  bool Refused(std::string_view why) const {
    return std::string(cloud->status().message()).find(why) != std::string::npos;
  }

  ScratchFolder folder;
  Account account;
  int loads = 0;
  std::atomic<int64_t> seconds = 0;
  std::vector<absl::Status> reports;
  std::unique_ptr<config::ReloadingProvider> cloud;
};

TEST_CASE_METHOD(ReloadRig, "a providers file is followed through edits, faults and a ConfigMap's swap") {
  namespace fs = std::filesystem;
  const fs::path root = folder.path();
  const auto publish = [&](const std::string& version, const std::string& text) {
    folder.Write(version + "/providers.yaml", text);
    fs::create_directory_symlink(version, root / "..next");
    fs::rename(root / "..next", root / "..data");
  };
  WriteCatalog("one", "1");
  WriteCatalog("two", "2");
  publish("..1", "providers: [{catalog: one}]");
  fs::create_symlink("..data/providers.yaml", root / "providers.yaml");
  cloud = *config::ReloadingProvider::Open((root / "providers.yaml").string(), Options());

  publish("..2", "providers: [{catalog: one}]");
  Settle();
  CHECK(cloud->generation() == 1);

  publish("..3", "providers: [{catalog: two}]");
  cloud->Look();
  CHECK(Price() == "1");  // it may be half written
  cloud->Look();
  CHECK(Price() == "2");
  WriteCatalog("two", "3");
  Settle();
  CHECK(Price() == "3");
  CHECK(cloud->generation() == 3);

  reports.clear();
  Edit("providers: [{catalog: o");
  seconds += 3600;
  Settle();
  CHECK(Refused("providers.yaml:"));
  CHECK(reports == std::vector{cloud->status()});
  fs::remove(root / "..3/providers.yaml");
  Settle();
  CHECK_FALSE(cloud->status().ok());
  CHECK(Price() == "3");

  publish("..4", "providers: [{catalog: two}]");
  Settle();
  CHECK(cloud->status().ok());
  CHECK(cloud->generation() == 3);
}

TEST_CASE_METHOD(ReloadRig, "a template is followed and a token is not, and each load gets the ticket office") {
  std::promise<void> swapped;
  config::ReloadOptions options = Options();
  options.tickets = [](const BootstrapOptions&, const LaunchRequest&) { return JoinTicket(); };
  options.load = [&](const std::string&, const config::TicketOffice& tickets) {
    loads += tickets ? 1 : 0;
    return config::ProvidersFile{"shop", std::make_unique<RegionalCloud>(account, loads, std::set<std::string>())};
  };
  folder.Write("boot.sh", "one");
  const std::string path = folder.Write("providers.yaml", "bootstrap: {templateFile: boot.sh, tokenFile: token}");
  cloud = *config::ReloadingProvider::Open(path, options);
  folder.Write("token", "rotated");
  Settle();
  CHECK(loads == 1);
  folder.Write("boot.sh", "two");
  Settle();
  CHECK(loads == 2);

  cloud.reset();
  options.interval = absl::Milliseconds(1);
  options.report = [&](const absl::Status&) { swapped.set_value(); };
  cloud = *config::ReloadingProvider::Open(path, options);
  std::filesystem::rename(folder.Write("next.sh", "three"), folder.path() + "/boot.sh");
  swapped.get_future().wait();
  CHECK(cloud->generation() == 2);
  cloud.reset();
}

TEST_CASE_METHOD(ReloadRig, "no edit puts a running machine out of sight") {
  OpenRegional("shop east west");
  account.machines = {{.id = "far", .region = "west"}};
  Edit("store east west");
  CHECK(Refused(R"(cluster: changing it from "shop" to "store")"));
  Edit("shop");
  CHECK(Refused("cannot list the running machines: denied"));
  Edit("shop east");
  seconds += 3600;
  Settle();
  CHECK(Refused("the running machine far in west"));
  CHECK(reports.size() == 3);
  CHECK(cloud->generation() == 1);

  SECTION("but it takes effect once the machine has gone") { CHECK(cloud->Terminate({"far"}).ok()); }
  SECTION("but providers that see nothing can be replaced") { account.first_is_broken = true; }
  seconds += 3600;
  Settle();
  CHECK(cloud->status().ok());
  CHECK(account.alive == std::set{loads});
}

TEST_CASE_METHOD(ReloadRig, "a launch that a swap overtakes ends on the old providers, which keep its machine") {
  OpenRegional("shop east west");
  account.during_launch = [&] { Edit("shop east"); };
  CHECK(LaunchIn("west", "far").ok());
  CHECK(cloud->generation() == 2);
  seconds += 3600;
  Settle();
  CHECK(cloud->ListMachines({})->machines == account.machines);
  CHECK(cloud->GetMachine({"far"}).ok());
  CHECK(cloud->Terminate({"far"}).ok());
  CHECK(cloud->ListMachines({})->machines.empty());
  CHECK(account.alive == std::set{2});
}

TEST_CASE_METHOD(ReloadRig, "a launch with no clear answer is repeated on the providers that began it") {
  OpenRegional("shop east");
  account.launch_reply = absl::UnavailableError("lost");
  CHECK_FALSE(LaunchIn("east", "a").ok());
  CHECK_FALSE(LaunchIn("east", "stuck").ok());
  Edit("shop east west");
  account.launch_reply = absl::OkStatus();
  CHECK(LaunchIn("east", "a").ok());
  CHECK(LaunchIn("east", "b").ok());
  CHECK(cloud->ListMachines({})->machines.size() == 2);
  // The old ones may be broken for good.
  seconds += 3600;
  Settle();
  CHECK(LaunchIn("east", "stuck").ok());
  CHECK(account.launchers == std::vector{1, 1, 1, 2, 2});
  CHECK(account.alive == std::set{2});
}

TEST_CASE_METHOD(ReloadRig, "notices that the old providers have fetched are handed over") {
  OpenRegional("shop east");
  SECTION("on the leader") {
    CHECK(cloud->PollInterruptions({})->empty());
    Edit("shop east west");
    account.fetched = {{1, {{"a"}}}, {2, {{"b"}}}};
    account.during_poll = [&] { seconds += 3; };  // a source is still fetching
    CHECK(*cloud->PollInterruptions({}) == std::vector<Interruption>{{"b"}, {"a"}});
    account.fetched[1] = {{"late"}};
    account.during_poll = [] {};
    CHECK(*cloud->PollInterruptions({}) == std::vector<Interruption>{{"late"}});
  }
  SECTION("while a standby takes none off the queue") {
    Edit("shop east west");
    CHECK(account.polls == std::map<int, int>{{1, 0}, {2, 0}});
  }
  CHECK(account.alive == std::set{2});
}

}  // namespace
}  // namespace stowage::test
