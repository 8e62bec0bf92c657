#include "kube/fake_cloud/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "stowage/http_client.h"
#include "stowage/internal/clock.h"

namespace stowage::fake_cloud {
namespace {

constexpr absl::Duration kLockPatience = absl::Seconds(5);

std::string LastFault(const std::string& path) { return path + ": " + std::generic_category().message(errno); }

bool StartsLikeAJournal(int file) {
  std::string start(4096, '\0');
  start.resize(static_cast<size_t>(std::max<ssize_t>(pread(file, start.data(), start.size(), 0), 0)));
  start.erase(0, start.find_first_not_of(" \t\r\n"));
  if (std::string_view(R"({"event")").starts_with(start)) return true;  // empty, or torn very early
  return start.starts_with('{') && start.find(R"("event")") < start.find('\n');
}

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> Journal::Open(const std::string& path) {
  const int file = open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return absl::InvalidArgumentError(LastFault(path));
  std::unique_ptr<Journal> journal(new Journal(path, file));
  struct stat facts = {};
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return absl::InvalidArgumentError(path + ": a journal must be a regular file");
  }
  // Another file that is named by mistake must be neither cut nor added to.
  if (!StartsLikeAJournal(file))
    return absl::InvalidArgumentError(path + ": is not a journal: it starts with no event");
  return journal;
}

Journal::~Journal() { close(file_); }

absl::Status Journal::Lock(const CallContext& context) const {
  const absl::Time give_up = internal::SteadyNow() + kLockPatience;
  for (;; absl::SleepFor(absl::Milliseconds(2))) {
    if (absl::Status status = http::CheckContext(context); !status.ok()) return status;
    if (flock(file_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
    if (errno != EWOULDBLOCK && errno != EINTR) return absl::UnavailableError(LastFault(path_));
    if (internal::SteadyNow() > give_up) return absl::UnavailableError(path_ + ": another process keeps it locked");
  }
}

void Journal::Unlock() const { flock(file_, LOCK_UN); }

absl::Status Journal::ReadOn() {
  struct stat facts = {};
  if (fstat(file_, &facts) != 0) return absl::UnavailableError(LastFault(path_));
  if (facts.st_size < whole_ || facts.st_nlink == 0) {
    return absl::UnavailableError(path_ + ": was shortened, replaced or removed; restart to use it as it is now");
  }
  std::string text(static_cast<size_t>(facts.st_size - whole_), '\0');
  for (size_t done = 0; done < text.size();) {
    const ssize_t count = pread(file_, &text[done], text.size() - done, whole_ + static_cast<off_t>(done));
    if (count < 0) return absl::UnavailableError(LastFault(path_));
    if (count == 0) text.resize(done);
    done += static_cast<size_t>(count);
  }
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  torn_ = !lines.back().empty();
  whole_ += static_cast<off_t>(text.size() - lines.back().size());
  std::move(lines.begin(), lines.end() - 1, std::back_inserter(untaken_));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> Journal::TakeLines() {
  if (absl::Status status = ReadOn(); !status.ok()) return status;
  return std::exchange(untaken_, {});
}

absl::Status Journal::Mend() {
  if (absl::Status status = ReadOn(); !status.ok()) return status;
  if (torn_ && ftruncate(file_, whole_) != 0) return absl::UnavailableError(LastFault(path_));
  return absl::OkStatus();
}

absl::Status Journal::Append(std::string line) {
  if (absl::Status status = Mend(); !status.ok()) return status;
  line += '\n';
  // One write, so that a line from a user who takes no lock cannot land inside it.
  const ssize_t count = write(file_, line.data(), line.size());
  if (count < 0) return absl::UnavailableError(LastFault(path_));
  if (static_cast<size_t>(count) < line.size()) return absl::UnavailableError(path_ + ": a line was cut short");
  return absl::OkStatus();
}

}  // namespace stowage::fake_cloud
