// Hands each object of a document to the reader of its kind.
#pragma once

#include "kube/manifests/objects.h"

namespace stowage::manifests {

class Dispatcher {
 public:
  // An object, a List, or a plain array of objects.
  void ReadDocument(Value document) { Read(document, {}, {}); }
  // The same for objects that may have been read before, so their kinds are not counted.
  void ReadUpdate(Value document);
  void Forget(std::string_view api_version, std::string_view kind, std::string_view key);
  // An entry of a List that is still being parsed. False if it must wait for the List's kind, which comes later.
  bool TakeItem(Value item, Value list);

  const Objects& objects() const { return objects_; }
  const std::map<std::string, int>& kinds() const { return kinds_; }

 private:
  void Read(Value object, std::string_view list_kind, std::string_view list_api_version);
  void ReadObject(Value object, std::string_view kind, std::string_view api_version);
  std::string NameOf(Value metadata);

  Objects objects_;
  std::map<std::string, int> kinds_;
  int generated_names_ = 0;
};

}  // namespace stowage::manifests
