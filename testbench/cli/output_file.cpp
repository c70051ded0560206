#include "testbench/cli/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <system_error>

#include "models/base/check.h"

namespace flitwise {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

std::optional<FileStatus> status_of(const fs::path& path) {
  FileStatus status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool is_same_node(const FileStatus& a, const std::optional<FileStatus>& b) {
  return b && a.st_dev == b->st_dev && a.st_ino == b->st_ino;
}

// The name to replace, which may not exist yet. Nothing for what must be written as it is.
std::optional<fs::path> replaceable_name(fs::path path) {
  constexpr int kMostLinks = 40;
  if (const auto status = status_of(path); status && !S_ISREG(status->st_mode)) return std::nullopt;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks; ++links) {
    const fs::path folder = fs::canonical(fs::absolute(path, ignored).parent_path(), ignored);
    // Where /dev/stderr and /dev/fd/3 lead.
    if (folder.empty() || folder.string().starts_with("/proc/")) break;
    if (!fs::is_symlink(path, ignored)) return folder / path.filename();
    path = folder / fs::read_symlink(path, ignored);
  }
  return std::nullopt;
}

bool is_same_file(const fs::path& output, const fs::path& other) {
  if (const auto status = status_of(output))
    return S_ISREG(status->st_mode) && is_same_node(*status, status_of(other));
  return replaceable_name(output) == replaceable_name(other);
}

void require_writable(std::string_view option, const fs::path& path) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("{}: cannot write '{}': {}", option, path.string(), why));
  };
  if (std::error_code ignored; !path.has_filename() || fs::is_directory(path, ignored))
    refuse(std::strerror(EISDIR));
  const auto name = replaceable_name(path);
  if (access(path.c_str(), W_OK) != 0 && (errno != ENOENT || !name)) refuse(std::strerror(errno));
  if (name && access((name->parent_path() / ".").c_str(), W_OK) != 0)
    refuse(fmt::format("its folder: {}", std::strerror(errno)));
}

void require_success(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_stream(const fs::path& path, const std::function<void(std::ostream&)>& content) {
  std::ofstream file(path, std::ios::app);
  require_success(file.is_open());
  content(file);
  file.close();
  require_success(!file.fail());
}

// A new file beside `target`, which is removed unless it takes that one's place.
class Draft {
 public:
  explicit Draft(const fs::path& target)
      : target_(target), name_(target.parent_path() / ".flitwise-XXXXXX"), file_(mkstemp(name_.data())) {
    require_success(file_ >= 0);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    close(file_);
    if (!name_.empty()) unlink(name_.c_str());
  }

  const std::string& name() const { return name_; }

  void commit() {
    const mode_t mask = umask(0);
    umask(mask);
    const auto old = status_of(target_);
    // Only root may give a file away, and some file systems have no owners or permissions.
    if (old && fchown(file_, old->st_uid, old->st_gid) != 0)
      std::ignore = fchown(file_, static_cast<uid_t>(-1), old->st_gid);
    fchmod(file_, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    require_success(fsync(file_) == 0 && rename(name_.c_str(), target_.c_str()) == 0);
    name_.clear();
  }

 private:
  fs::path target_;
  std::string name_;
  int file_;
};

}  // namespace

bool is_standard_output(const std::string& path) {
  if (path == "-") return true;
  const auto status = status_of(path);
  return status && !S_ISCHR(status->st_mode) && is_same_node(*status, status_of("/dev/stdout"));
}

void require_free_output(std::string_view option, const std::string& path,
                         const std::vector<std::string>& inputs) {
  const bool is_open = is_standard_output(path);
  if (!is_open) require_writable(option, path);
  if (is_open && !status_of("/dev/stdout")) return;
  for (const std::string& other : inputs) {
    if (!is_same_file(is_open ? "/dev/stdout" : path, other == "-" ? "/dev/stdin" : other)) continue;
    throw InputError(fmt::format("{}: this would overwrite {}", option,
                                 other == "-" ? "the file on standard input" : "'" + other + "'"));
  }
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& content) {
  try {
    if (is_standard_output(path)) {
      content(std::cout);
      require_success(!std::cout.flush().fail());
    } else if (const auto name = replaceable_name(path)) {
      Draft draft(*name);
      write_stream(draft.name(), content);
      draft.commit();
    } else {
      write_stream(path, content);
    }
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", path == "-" ? "standard output" : "'" + path + "'", error.what()));
  }
}

}  // namespace flitwise
