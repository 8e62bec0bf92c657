#include "kube/controller/status_writer.h"

namespace stowage::controller {

void StatusWriter::Collect(absl::Duration patience) {
  std::optional<Statuses> sent = sending_.Take(patience);
  if (!sent) return;
  written_.merge(*sent);
  pacer_.Rest(began_);
}

void StatusWriter::Write(const Statuses& wanted) {
  Collect();
  std::erase_if(written_, [&](const auto& entry) {
    const auto found = wanted.find(entry.first);
    return found == wanted.end() || found->second != entry.second;
  });
  behind_ = written_.size() < wanted.size();
  if (!behind_ || sending_.busy() || !pacer_.due()) return;
  std::vector<std::pair<std::string, Status>> changed;
  for (const auto& entry : wanted) {
    if (!written_.contains(entry.first)) changed.emplace_back(entry);
  }
  began_ = internal::SteadyNow();
  sending_.Start([this, changed = std::move(changed)](const Cancellation& cancellation) {
    const auto write = [&](kube::Api& api, const auto& each) {
      if (cancellation.cancelled()) return absl::CancelledError("not tried");
      text::Json patch = text::Json::Object({{"status", text::Json::Raw(each.second.json)}});
      if (const std::string& version = each.second.only_at_version; !version.empty())
        patch.Set("metadata", text::Json::Object({{"resourceVersion", version}}));
      return api.Patch(each.second.path + "/status", patch.text()).status();
    };
    const std::vector<absl::Status> results = writer_->Run(action_, changed, write);
    Statuses sent;
    for (size_t i = 0; i < changed.size(); ++i) {
      if (results[i].ok()) sent.insert(changed[i]);
    }
    return sent;
  });
}

}  // namespace stowage::controller
