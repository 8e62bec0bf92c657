// The C ABI. The first byte picks the function, and the rest is its request.
#include <google/protobuf/unknown_field_set.h>

#include <map>
#include <memory>
#include <thread>

#include "stowage/c.h"
#include "stowage/proto.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz::c_api {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

constexpr char kFastOnOneThread[] = "\x08\x01\x18\x01";

std::string Wrap(int number, const std::string& contents) {
  UnknownFieldSet fields;
  fields.AddLengthDelimited(number, contents);
  std::string bytes;
  Expect(fields.SerializeToString(&bytes), "a field can be written");
  return bytes;
}

// The message in each field. Protobuf merges a field that comes twice, and joining the bytes does the same.
std::map<int, std::string> Unwrap(const std::string& message) {
  UnknownFieldSet fields;
  std::map<int, std::string> contents;
  if (!fields.ParseFromString(message)) return contents;
  for (int i = 0; i < fields.field_count(); ++i) {
    const UnknownField& field = fields.field(i);
    if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) contents[field.number()] += field.length_delimited();
  }
  return contents;
}

std::optional<std::string> ReplyOf(stowage_code code, stowage_bytes& out) {
  std::string text(out.data, out.data + out.size);
  const bool ended = out.data == nullptr || out.data[out.size] == 0;
  stowage_bytes_free(&out);
  Expect(ended, "a zero follows the bytes");
  if (code == STOWAGE_OK) return text;
  Expect(code == STOWAGE_INVALID_ARGUMENT && !text.empty(), "bad input is an invalid argument", text);
  return std::nullopt;
}

using CatalogHandle = std::shared_ptr<stowage_catalog>;

CatalogHandle NewCatalog(const std::string& source) {
  stowage_catalog* catalog = nullptr;
  stowage_bytes out;
  ReplyOf(stowage_catalog_new(source.data(), source.size(), &catalog, &out), out);
  return {catalog, stowage_catalog_free};
}

std::optional<std::string> Ask(decltype(stowage_solve) function, const CatalogHandle& catalog,
                               const std::string& request) {
  stowage_bytes out;
  return ReplyOf(function(catalog.get(), request.data(), request.size(), nullptr, &out), out);
}

// Input that is refused is cheap too.
bool IsCheap(const std::string& input) {
  const std::optional<std::string> reading = Ask(stowage_read, nullptr, input);
  if (!reading) return true;
  const absl::StatusOr<Problem> problem = ParseProblem(Unwrap(*reading)[1]);
  Expect(problem.ok(), "a problem that was read can be read back", problem.status().ToString());
  int64_t count = 0;
  for (const PodSet& set : problem->pods) count += std::max(set.replicas, 0) + std::ssize(set.pods);
  for (const NodePool& pool : problem->pools) count += std::max(pool.replicas.value_or(0), 0);
  return count <= 200;
}

// Fields 1 and 2 are a snapshot's input and claim; 3 to 6 are the inventory, the launch, the machines and the notices.
struct Script {
  std::map<int, std::string> fields;
  stowage_provisioner* provisioner = nullptr;
  int reads = 0;

  template <int kField>
  static void Give(void* user, const uint8_t* /*request*/, size_t /*size*/, stowage_call* call) {
    const std::string& reply = static_cast<Script*>(user)->fields.at(kField);
    stowage_call_answer(call, STOWAGE_OK, nullptr, reply.data(), reply.size());
  }

  static void Read(void* user, const uint8_t* request, size_t size, stowage_call* call) {
    Script& script = *static_cast<Script*>(user);
    std::this_thread::sleep_for(std::chrono::microseconds(200));  // lets the provider's answers come in
    Give<0>(user, request, size, call);
    (++script.reads < 6 ? stowage_provisioner_wake : stowage_provisioner_stop)(script.provisioner);
  }

  // After a failed read, the loop would wait a second.
  static void Apply(void* user, const uint8_t* request, size_t size, stowage_call* /*call*/) {
    if (std::string(request, request + size).find("READ_FAILED") == std::string::npos) return;
    stowage_provisioner_stop(static_cast<Script*>(user)->provisioner);
  }

  int Play() {
    for (int field = 1; field <= 6; ++field) fields.try_emplace(field);
    fields[0] = Wrap(1, fields[1]) + Wrap(2, fields[2]);
    fields[7] = Unwrap(fields[4])[1];
    const std::string options =
        Wrap(1, Wrap(1, kFastOnOneThread) + Wrap(2, Wrap(1, kFastOnOneThread)) + Wrap(4, "0s")) + "\x10\x01";
    const stowage_callbacks callbacks = {sizeof callbacks, this,    Read,    Apply,   Give<3>,
                                         Give<4>,          Give<7>, Give<7>, Give<5>, Give<6>};
    stowage_bytes out;
    ReplyOf(stowage_provisioner_new(options.data(), options.size(), &callbacks, &provisioner, &out), out);
    const stowage_code code = stowage_provisioner_run(provisioner, &out);
    stowage_provisioner_free(provisioner);
    Expect(ReplyOf(code, out).has_value(), "the loop runs until it is stopped");
    return reads > 1 ? 1 : 0;
  }
};

int TryCatalog(const std::string& source) {
  const std::map<int, std::string> fields = Unwrap(source);
  if (fields.contains(2) || fields.contains(3)) return 0;  // a built-in one is slow, and a folder is not ours to read
  const CatalogHandle catalog = NewCatalog(source);
  if (catalog == nullptr) return 0;
  stowage_bytes out;
  const std::optional<std::string> inventory = ReplyOf(stowage_catalog_inventory(catalog.get(), &out), out);
  Expect(inventory && NewCatalog(Wrap(1, *inventory)) != nullptr, "a catalog's inventory makes a catalog");
  return 1;
}

// For a request whose problem has no catalog of its own.
CatalogHandle OneBox() {
  const auto entry = [](int number, const char* key, const char* value) {
    return Wrap(number, Wrap(1, key) + Wrap(2, value));
  };
  const std::string type = Wrap(1, "box") + entry(3, "cpu", "4") + entry(3, "memory", "16Gi") + entry(3, "pods", "20") +
                           entry(5, "kubernetes.io/arch", "amd64") + entry(5, "kubernetes.io/os", "linux");
  return NewCatalog(Wrap(1, Wrap(1, type) + Wrap(2, Wrap(2, "box") + Wrap(3, "r") + Wrap(4, "z") + "\x30\x7F")));
}

}  // namespace

int Run(std::string_view input) {
  if (input.empty()) return 0;
  const std::string request(input.substr(1));
  if (input[0] == 'c') return TryCatalog(request);
  std::map<int, std::string> fields = Unwrap(request);
  if (!IsCheap(fields[1])) return 0;
  if (input[0] == 'p') return Script{fields}.Play();
  const CatalogHandle box = Unwrap(Unwrap(fields[1])[2]).contains(1000) ? nullptr : OneBox();
  if (input[0] == 'v') return Ask(stowage_verify, box, request) ? 1 : 0;
  if (input[0] == 'k') return Ask(stowage_consolidate, box, request + Wrap(2, Wrap(1, kFastOnOneThread))) ? 1 : 0;
  const std::optional<std::string> plan = Ask(stowage_solve, box, request + Wrap(2, kFastOnOneThread));
  if (!plan) return 0;
  // Prices are doubles in a plan, and so exact only below a million dollars.
  const absl::StatusOr<Plan> parsed = ParsePlan(*plan);
  if (!parsed.ok() || parsed->cluster_price_after.dollars() >= 1e6) return 1;
  const std::optional<std::string> verdict = Ask(stowage_verify, box, Wrap(1, fields[1]) + Wrap(2, *plan));
  Expect(verdict == "", "a plan passes its check", verdict.value_or("refused"));
  return 1;
}

}  // namespace stowage::fuzz::c_api
