// Hands each object of a document to the reader of its kind.
#pragma once

#include "kube/manifests/objects.h"

namespace stowage::manifests {

class Dispatcher {
 public:
  // Each document of the text is an object, a List, or a plain array of objects.
  absl::Status Add(std::string_view name, std::string text, const std::function<void(std::string)>& warn);
  absl::Status Add(std::string_view name, std::istream& stream, size_t expected_size,
                   const std::function<void(std::string)>& warn);
  // For objects that may have been read before, so their kinds are not counted. Returns the text's warnings.
  absl::StatusOr<std::vector<std::string>> Update(std::string_view name, std::string text);
  // The same, but an object that cannot be read is set aside and fails nothing else. The error is the text's first.
  absl::StatusOr<std::vector<std::string>> Follow(std::string_view name, std::string text);
  void StartOver();
  void Forget(std::string_view api_version, std::string_view kind, std::string_view key);

  const Objects& objects() const { return objects_; }
  const std::map<std::string, int>& kinds() const { return kinds_; }

 private:
  struct FollowedText {
    std::string name;
    Fault if_unreadable;
    absl::Status first_fault;
  };

  // An entry of a List that is still being parsed. False if it must wait for the List's kind, which comes later.
  bool TakeItem(Value item, Value list);
  void Read(Value object, std::string_view list_kind, std::string_view list_api_version);
  void ReadMap(Value object, std::string_view list_kind, std::string_view list_api_version);
  void ReadObject(Value object, std::string_view kind, std::string_view api_version);
  void HoldOrSkip(Value object, Meta meta, const std::string& subject);
  std::string NameOf(Value metadata);
  void SetAsideUnknown(const absl::Status& fault);

  Objects objects_;
  Objects before_;                    // as they were at StartOver
  std::optional<FollowedText> text_;  // during Follow
  std::string file_;                  // that is being read
  bool updating_ = false;
  std::map<std::string, int> kinds_;
  int generated_names_ = 0;
  int held_names_ = 0;  // apart, so that an object that is skipped renames no other
};

}  // namespace stowage::manifests
