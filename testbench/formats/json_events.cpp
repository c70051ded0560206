#include "testbench/formats/json_events.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>
#include <vector>

namespace flitwise {
namespace {

// Builds a tree for each item: a member of the top object, or an element of the array of events.
class EventHandler {
 public:
  using Error = boost::system::error_code;
  using Text = boost::json::string_view;
  using Take = std::function<void(std::string_view, const boost::json::value&)>;

  static constexpr std::size_t kLargestItem = 1 << 25;
  // NOLINTBEGIN(readability-identifier-naming): Boost's
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = 1 << 20;
  static constexpr std::size_t max_string_size = kLargestItem;
  // NOLINTEND(readability-identifier-naming)

  explicit EventHandler(const Take& take) : take_(&take) {}

  bool has_events() const { return has_events_; }

  bool on_object_begin(Error&) {
    if (depth_ != 0) begin_value();
    ++depth_;
    return true;
  }
  bool on_array_begin(Error&) {
    if (depth_ == 0) key_ = kTraceEvents;
    if (!is_in_item_ && item_depth_ == 1 && !is_in_events_ && key_ == kTraceEvents) {
      has_events_ = is_in_events_ = true;
      item_depth_ = ++depth_;
      return true;
    }
    begin_value();
    ++depth_;
    return true;
  }
  bool on_object_end(std::size_t size, Error&) {
    if (depth_-- <= item_depth_) return true;
    stack_.push_object(size);
    return end_value();
  }
  bool on_array_end(std::size_t size, Error&) {
    if (depth_-- > item_depth_) {
      stack_.push_array(size);
      return end_value();
    }
    item_depth_ = 1;
    is_in_events_ = false;
    key_.clear();
    return true;
  }
  bool on_key_part(Text part, std::size_t, Error&) {
    is_in_item_ ? push_chars(part) : void(key_.append(part));
    return true;
  }
  bool on_key(Text part, std::size_t, Error&) {
    count(part.size());
    is_in_item_ ? stack_.push_key(part) : void(key_.append(part));
    return true;
  }
  bool on_string_part(Text part, std::size_t, Error&) {
    begin_value();
    push_chars(part);
    return true;
  }
  bool on_string(Text part, std::size_t, Error&) {
    count(part.size());
    return scalar([&] { stack_.push_string(part); });
  }
  bool on_int64(std::int64_t value, Text, Error&) {
    return scalar([&] { stack_.push_int64(value); });
  }
  bool on_uint64(std::uint64_t value, Text, Error&) {
    return scalar([&] { stack_.push_uint64(value); });
  }
  bool on_double(double value, Text, Error&) {
    return scalar([&] { stack_.push_double(value); });
  }
  bool on_bool(bool value, Error&) {
    return scalar([&] { stack_.push_bool(value); });
  }
  bool on_null(Error&) {
    return scalar([&] { stack_.push_null(); });
  }
  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_number_part(Text, Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

 private:
  void count(std::size_t bytes) {
    if ((item_bytes_ += bytes) > kLargestItem)
      throw InputError(
          fmt::format("an event or a member is larger than the limit of {} MiB", kLargestItem >> 20));
  }
  void push_chars(Text part) {
    count(part.size());
    stack_.push_chars(part);
  }
  void begin_value() {
    count(sizeof(boost::json::value));
    if (std::exchange(is_in_item_, true)) return;
    stack_.reset(&memory_);
    memory_.release();
  }
  bool end_value() {
    if (depth_ > item_depth_) return true;
    (*take_)(key_, stack_.release());
    is_in_item_ = false;
    item_bytes_ = 0;
    if (!is_in_events_) key_.clear();
    return true;
  }
  template <class Push>
  bool scalar(Push push) {
    begin_value();
    push();
    return end_value();
  }

  const Take* take_;
  std::vector<unsigned char> buffer_ = std::vector<unsigned char>(1 << 16);
  boost::json::monotonic_resource memory_{buffer_.data(), buffer_.size()};
  boost::json::value_stack stack_;
  std::string key_;  // in the top object
  unsigned depth_ = 0;
  unsigned item_depth_ = 1;  // at which items begin
  std::size_t item_bytes_ = 0;
  bool is_in_item_ = false;
  bool is_in_events_ = false;
  bool has_events_ = false;
};

}  // namespace

// The names of kernels and functions need not be UTF-8.
void read_json_events(InputFile& input, const EventHandler::Take& take) {
  boost::json::basic_parser<EventHandler> parser(
      {.max_depth = 32, .allow_comments = true, .allow_trailing_commas = true, .allow_invalid_utf8 = true},
      take);
  if (input.available().starts_with("\xef\xbb\xbf")) input.consume(3);
  for (std::uint64_t line = 1;;) {
    const std::string_view text = input.available();
    boost::system::error_code error;
    std::size_t read = 0;
    if (parser.done()) {
      read = std::min(text.size(), text.find_first_not_of(" \t\r\n"));
    } else {
      try {
        // Boost 1.81 returns a count beyond the text if that ends in a comment.
        read = std::min(text.size(), parser.write_some(!text.empty(), text.data(), text.size(), error));
      } catch (const InputError& problem) {
        throw InputError(fmt::format("{}: {}", input.name(), problem.what()));
      }
    }
    line += std::ranges::count(text.substr(0, read), '\n');
    if (!error && read < text.size()) error = boost::json::error::extra_data;
    if (error && !parser.handler().has_events())
      throw UnknownFormat(fmt::format("{}:{}: is not JSON: {}", input.name(), line, error.message()));
    if (error)
      throw InputError(fmt::format("{}:{}: {}", input.name(), line,
                                   text.empty() ? "is cut short" : "is not JSON: " + error.message()));
    if (text.empty()) break;
    input.consume(read);
  }
  if (!parser.handler().has_events())
    throw UnknownFormat(
        fmt::format("{}: has no traceEvents, so it is no profile of PyTorch's", input.name()));
}

}  // namespace flitwise
