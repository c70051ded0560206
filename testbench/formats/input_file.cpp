#include "testbench/formats/input_file.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "models/base/check.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

constexpr std::size_t kBlockBytes = 1 << 16;
// gzip is unpacked this far ahead of its reader, which is much slower, so that a bomb is found at once.
constexpr std::size_t kUnpackedBlockBytes = 1 << 25;
// Only a file that repeats a few lines shrinks more. A pipe has no known size, and so no such limit.
constexpr std::uint64_t kMostRatio = 200;

// 0 for anything but a regular file.
std::uint64_t stored_bytes(const std::string& path) {
  std::error_code error;
  const std::uint64_t bytes = path == "-" ? 0 : std::filesystem::file_size(path, error);
  return error ? 0 : bytes;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(nullptr, gzclose),
      hash_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  file_.reset(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"));
  if (!file_) throw InputError(fmt::format("{}: cannot open: {}", name_, std::strerror(errno)));
  if (stored_bytes(path) > kMostBytes) refuse_length();
  check(hash_ && EVP_DigestInit_ex(hash_.get(), EVP_sha256(), nullptr) == 1, "OpenSSL offers no SHA-256");
}

void InputFile::refuse_length() const {
  const bool is_large = most_bytes_ >> 30 != 0;
  throw InputError(fmt::format("{}: is longer than the limit of {} {} for a file of this kind", name_,
                               most_bytes_ >> (is_large ? 30 : 20), is_large ? "GiB" : "MiB"));
}

// Appends to the block. Returns false at the end of the file.
bool InputFile::read_more() {
  const std::size_t held = block_.size();
  block_.resize(held + kBlockBytes);
  const int bytes = gzread(file_.get(), block_.data() + held, kBlockBytes);
  const int cause = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw InputError(fmt::format("{}: cannot read: {}", name_, std::strerror(cause)));
  if (error == Z_MEM_ERROR) throw InputError(fmt::format("{}: out of memory", name_));
  if (error != Z_OK) throw InputError(fmt::format("{}: its gzip data is damaged or cut short", name_));
  block_.resize(held + bytes);
  bytes_read_ += bytes;
  if (bytes_read_ > most_bytes_) refuse_length();
  return bytes != 0;
}

std::string_view InputFile::available() {
  if (!unread_.empty()) return unread_;
  const z_off_t packed_start = gzoffset(file_.get());
  block_.clear();
  while (read_more() && gzdirect(file_.get()) == 0 && block_.size() <= kUnpackedBlockBytes) continue;
  if (block_.size() > kUnpackedBlockBytes && packed_start >= 0 &&
      std::cmp_greater(block_.size() / kMostRatio, gzoffset(file_.get()) - packed_start)) {
    throw InputError(fmt::format(
        "{}: unpacks to more than {} times its size; if that is meant, unpack it first", name_, kMostRatio));
  }
  if (hash_) EVP_DigestUpdate(hash_.get(), block_.data(), block_.size());
  return unread_ = block_;
}

std::string InputFile::finish_hash() {
  while (!available().empty()) consume(unread_.size());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal_ex(hash_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::uint64_t most_unpacked_bytes(const std::string& path) {
  constexpr std::uint64_t kBestDeflateRatio = 1032;
  return stored_bytes(path) * kBestDeflateRatio;
}

std::string plain_name(std::string_view path) {
  const std::string name = lowered(path);
  return name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name;
}

}  // namespace flitwise
