#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "models/base/check.h"

struct evp_md_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's
struct gzFile_s;       // NOLINT(readability-identifier-naming): zlib's

namespace flitwise {

// The file is not a faulty one of the format, but something else. Whoever chose the format lists the others.
class UnknownFormat : public InputError {
 public:
  using InputError::InputError;
};

// Streams the bytes of a file, which may be gzip, and hashes them on the way.
class InputFile {
 public:
  static constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 34;  // once unpacked

  // "-" is standard input.
  explicit InputFile(const std::string& path);

  // These two come before the first read.
  void limit_to(std::uint64_t bytes) { most_bytes_ = bytes; }
  void skip_hash() { hash_.reset(); }

  // What has been read and not yet consumed. Empty only at the end of the file.
  std::string_view available();
  void consume(std::size_t bytes) { unread_.remove_prefix(bytes); }

  const std::string& name() const { return name_; }
  // SHA-256 of the uncompressed bytes, in hexadecimal. It reads what is left, so call it once.
  std::string finish_hash();

 private:
  bool read_more();
  [[noreturn]] void refuse_length() const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> hash_;
  std::string block_;
  std::string_view unread_;  // of block_
  std::uint64_t bytes_read_ = 0;
  std::uint64_t most_bytes_ = kMostBytes;
};

// The most bytes that the file can unpack to. 0 for what cannot be read twice, such as a pipe.
std::uint64_t most_unpacked_bytes(const std::string& path);

// In lower case, and without a last ".gz".
std::string plain_name(std::string_view path);

}  // namespace flitwise
