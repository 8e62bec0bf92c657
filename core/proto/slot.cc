#include "core/proto/slot.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <limits>

#include "support/text/encoding.h"

namespace stowage::proto {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr size_t kMostBytes = std::numeric_limits<int>::max();

}  // namespace

absl::StatusOr<std::string> ToBytes(const Message& message) {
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

absl::Status FromBytes(std::string_view bytes, Message& message) {
  if (bytes.size() <= kMostBytes && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("damaged, cut short or not a " + std::string(message.GetTypeName()));
}

Sink Sink::operator[](const char* name) const {
  Sink field = *this;
  field.field_ = message_->GetDescriptor()->FindFieldByName(name);
  return field;
}

Sink Sink::PutMessage() const {
  if (field_ == nullptr) return *this;
  const Reflection* reflection = message_->GetReflection();
  return {*(field_->is_repeated() ? reflection->AddMessage(message_, field_)
                                  : reflection->MutableMessage(message_, field_)),
          *status_};
}

Sink Sink::List() const {
  if (field_->is_repeated() && !is_item_) return *this;
  Sink wrapped = PutMessage();
  wrapped.field_ = field_->message_type()->field(0);
  return wrapped;
}

Sink Sink::Item() const {
  Sink item = *this;
  item.is_item_ = true;
  return item;
}

void Sink::PutInteger(int64_t value) const {
  if (field_->cpp_type() == FieldDescriptor::CPPTYPE_INT64) {
    message_->GetReflection()->SetInt64(message_, field_, value);
  } else {
    message_->GetReflection()->SetInt32(message_, field_, static_cast<int32_t>(value));
  }
}

void Sink::PutDouble(double value) const { message_->GetReflection()->SetDouble(message_, field_, value); }

void Sink::PutBool(bool value) const { message_->GetReflection()->SetBool(message_, field_, value); }

void Sink::PutString(const std::string& value) const {
  // Protobuf would write such a string and then refuse to read it.
  if (field_->type() != FieldDescriptor::TYPE_BYTES && !text::IsUtf8(value)) return Fail("the text is not UTF-8");
  if (field_->is_repeated()) {
    message_->GetReflection()->AddString(message_, field_, value);
  } else {
    message_->GetReflection()->SetString(message_, field_, value);
  }
}

void Sink::PutEnum(const char* name) const {
  const google::protobuf::EnumValueDescriptor* value = field_->enum_type()->FindValueByName(name);
  if (value == nullptr) return Fail("the value is out of range");
  message_->GetReflection()->SetEnum(message_, field_, value);
}

bool Sink::holds_double() const { return field_->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE; }

void Sink::Fail(std::string_view why) const {
  status_->Update(absl::InvalidArgumentError(std::string(field_->full_name()) + ": " + std::string(why)));
}

Source Source::Child(const Message& message, const FieldDescriptor* field) const {
  Source child(message, refuse_unknown_, *status_);
  child.field_ = field;
  child.parent_ = this;
  return child;
}

Source Source::operator[](const char* name) const {
  return Child(*message_, message_->GetDescriptor()->FindFieldByName(name));
}

Source Source::Item(int index) const {
  Source item = *this;
  item.index_ = index;
  return item;
}

Source Source::Open() const {
  const Message* held = message_;
  if (field_ != nullptr) {
    const Reflection* reflection = message_->GetReflection();
    held = index_ < 0 ? &reflection->GetMessage(*message_, field_)
                      : &reflection->GetRepeatedMessage(*message_, field_, index_);
  }
  const google::protobuf::UnknownFieldSet& unknown = held->GetReflection()->GetUnknownFields(*held);
  if (refuse_unknown_ && !unknown.empty()) {
    Fail("this version does not know field " + std::to_string(unknown.field(0).number()) + " of " +
         std::string(held->GetDescriptor()->full_name()));
  }
  return Child(*held, nullptr);
}

Source Source::List() const {
  if (field_->is_repeated() && index_ < 0) return *this;
  return Child(*Open().message_, field_->message_type()->field(0));
}

bool Source::present() const { return field_->is_repeated() || message_->GetReflection()->HasField(*message_, field_); }

int Source::size() const { return message_->GetReflection()->FieldSize(*message_, field_); }

int64_t Source::Integer() const {
  const Reflection* reflection = message_->GetReflection();
  return field_->cpp_type() == FieldDescriptor::CPPTYPE_INT64 ? reflection->GetInt64(*message_, field_)
                                                              : reflection->GetInt32(*message_, field_);
}

double Source::Double() const { return message_->GetReflection()->GetDouble(*message_, field_); }

bool Source::Bool() const { return message_->GetReflection()->GetBool(*message_, field_); }

std::string Source::String() const {
  const Reflection* reflection = message_->GetReflection();
  return index_ < 0 ? reflection->GetString(*message_, field_)
                    : reflection->GetRepeatedString(*message_, field_, index_);
}

std::string Source::EnumName() const {
  const int number = message_->GetReflection()->GetEnumValue(*message_, field_);
  const google::protobuf::EnumValueDescriptor* value = field_->enum_type()->FindValueByNumber(number);
  return value == nullptr ? std::to_string(number) : std::string(value->name());
}

bool Source::holds_double() const { return field_->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE; }

std::string Source::Path() const {
  std::string path = parent_ == nullptr ? "" : parent_->Path();
  if (field_ != nullptr) path += (path.empty() ? "" : ".") + std::string(field_->name());
  if (index_ >= 0) path += "[" + std::to_string(index_) + "]";
  return path;
}

void Source::Fail(std::string_view why) const {
  if (!status_->ok()) return;
  const std::string path = Path();
  *status_ = absl::InvalidArgumentError((path.empty() ? "" : path + ": ") + std::string(why));
}

}  // namespace stowage::proto
