#include "stowage/proto.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cmath>
#include <concepts>
#include <limits>

#include "core/proto/plan_fields.h"
#include "core/proto/problem_fields.h"
#include "core/proto/slot.h"
#include "stowage/catalog.h"
#include "stowage/v1/plan.pb.h"
#include "stowage/v1/problem.pb.h"

namespace stowage {
namespace proto {
namespace {

constexpr size_t kMostBytes = std::numeric_limits<int>::max();

// Labels, Resources and the other maps by name.
template <typename T>
concept Keyed = requires(T map) {
  map.begin()->second;
};

// Each overload of Put has its inverse, Take, beside it. They are members so that all can see each other.
struct Codec {
  static void Put(const Sink& to, bool value) { to.PutBool(value); }
  static void Take(const Source& from, bool& value) { value = from.Bool(); }

  template <std::signed_integral Integer>
  static void Put(const Sink& to, Integer value) {
    to.PutInteger(value);
  }
  template <std::signed_integral Integer>
  static void Take(const Source& from, Integer& value) {
    value = static_cast<Integer>(from.Integer());
  }

  static void Put(const Sink& to, const std::string& value) { to.PutString(value); }
  static void Take(const Source& from, std::string& value) { value = from.String(); }

  static void Put(const Sink& to, Money value) {
    if (to.holds_double()) return to.PutDouble(value.dollars());
    to.PutInteger(value.nanos());
  }
  static void Take(const Source& from, Money& value) {
    if (!from.holds_double()) {
      value = Money::Nanos(from.Integer());
    } else if (std::abs(from.Double()) < 9e9) {
      value = Money::Nanos(std::llround(from.Double() * 1e9));
    } else {
      from.Fail("the price is out of range");
    }
  }

  static void Put(const Sink& to, Quantity value) { to.PutString(value.ToString()); }
  static void Take(const Source& from, Quantity& value) {
    const std::optional<Quantity> parsed = Quantity::Parse(from.String());
    if (!parsed) return from.Fail("\"" + from.String() + "\" is not a quantity");
    value = *parsed;
  }

  static void Put(const Sink& to, absl::Duration value) { to.PutString(absl::FormatDuration(value)); }
  static void Take(const Source& from, absl::Duration& value) {
    if (!absl::ParseDuration(from.String(), &value)) from.Fail("\"" + from.String() + "\" is not a duration");
  }

  static void Put(const Sink& to, absl::Time value) { to.PutString(absl::FormatTime(value, absl::UTCTimeZone())); }
  static void Take(const Source& from, absl::Time& value) {
    if (absl::ParseTime(absl::RFC3339_full, from.String(), &value, nullptr)) return;
    from.Fail("\"" + from.String() + "\" is not a time");
  }

  template <typename Enum, typename = std::enable_if_t<std::is_enum_v<Enum>>>
  static void Put(const Sink& to, Enum value) {
    to.PutEnum(NameOf(value));
  }
  template <typename Enum, typename = std::enable_if_t<std::is_enum_v<Enum>>>
  static void Take(const Source& from, Enum& value) {
    const std::string name = from.EnumName();
    for (const Name<Enum>& each : kNames<Enum>) {
      value = each.value;
      if (name == each.name) return;
    }
    from.Fail("this version does not know the value " + name);
  }

  template <typename T>
  static void Put(const Sink& to, const std::optional<T>& value) {
    if (value) Put(to, *value);
  }
  template <typename T>
  static void Take(const Source& from, std::optional<T>& value) {
    Take(from, value.emplace(T()));
  }

  template <typename T>
  static void Put(const Sink& to, const std::vector<T>& values) {
    const Sink item = to.List().Item();
    for (const T& value : values) Put(item, value);
  }
  template <typename T>
  static void Take(const Source& from, std::vector<T>& values) {
    const Source list = from.List();
    values = std::vector<T>(list.size());
    for (size_t i = 0; i < values.size(); ++i) Take(list.Item(static_cast<int>(i)), values[i]);
  }

  template <Keyed Map>
  static void Put(const Sink& to, const Map& map) {
    const Sink list = to.List();
    for (const auto& [key, value] : map) {
      const Sink entry = list.PutMessage();
      Put(entry["key"], key);
      Put(entry["value"], value);
    }
  }
  template <Keyed Map>
  static void Take(const Source& from, Map& map) {
    const Source list = from.List();
    for (int i = 0; i < list.size(); ++i) {
      const Source item = list.Item(i);
      const Source entry = item.Open();
      Take(entry["value"], map[entry["key"].String()]);
    }
  }

  template <Described Struct>
  static void Put(const Sink& to, const Struct& value) {
    const Sink message = to.PutMessage();
    ForEachField(value, [&](const char* name, const auto& member) { Put(message[name], member); });
  }
  template <Described Struct>
  static void Take(const Source& from, Struct& value) {
    const Source message = from.Open();
    // A message stands for itself, so what it leaves out must not come from its holder's default for it.
    value = Struct();
    ForEachField(value, [&](const char* name, auto& member) {
      if (const Source field = message[name]; field.present()) Take(field, member);
    });
  }

  static void Put(const Sink& to, const std::shared_ptr<const Catalog>& catalog) {
    if (catalog != nullptr) Put(to, catalog->inventory());
  }
  static void Take(const Source& from, std::shared_ptr<const Catalog>& catalog) {
    Inventory inventory;
    Take(from, inventory);
    absl::StatusOr<std::shared_ptr<const Catalog>> created = Catalog::Create(std::move(inventory));
    if (!created.ok()) return from.Fail(std::string(created.status().message()));
    catalog = *std::move(created);
  }
};

template <typename Message, typename Model>
absl::StatusOr<std::string> Serialize(const Model& model) {
  Message message;
  message.set_format_version(kFormatVersion);
  absl::Status status;
  Codec::Put(Sink(message, status), model);
  if (!status.ok()) return status;
  if (message.ByteSizeLong() > kMostBytes) return absl::InvalidArgumentError("the message would be over 2 GiB");
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&coded);
  }
  return bytes;
}

template <typename Message, typename Model>
absl::StatusOr<Model> Parse(std::string_view bytes, bool refuse_unknown) {
  Message message;
  if (bytes.size() > kMostBytes || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::InvalidArgumentError("damaged, cut short or not a " + std::string(message.GetTypeName()));
  }
  if (message.format_version() != kFormatVersion) {
    return absl::InvalidArgumentError("format_version is " + std::to_string(message.format_version()) +
                                      ", and this version reads only " + std::to_string(kFormatVersion));
  }
  Model model;
  absl::Status status;
  Codec::Take(Source(message, refuse_unknown, status), model);
  if (!status.ok()) return status;
  return model;
}

}  // namespace
}  // namespace proto

absl::StatusOr<std::string> SerializeProblem(const Problem& problem) { return proto::Serialize<v1::Problem>(problem); }

absl::StatusOr<std::string> SerializePlan(const Plan& plan) { return proto::Serialize<v1::Plan>(plan); }

absl::StatusOr<Problem> ParseProblem(std::string_view bytes) {
  return proto::Parse<v1::Problem, Problem>(bytes, /*refuse_unknown=*/true);
}

absl::StatusOr<Plan> ParsePlan(std::string_view bytes) {
  return proto::Parse<v1::Plan, Plan>(bytes, /*refuse_unknown=*/false);
}

}  // namespace stowage
