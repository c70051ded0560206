#include "testbench/formats/kineto_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "testbench/formats/json_events.h"
#include "testbench/formats/kineto_calls.h"
#include "testbench/formats/schedule.h"
#include "testbench/formats/text.h"

namespace flitwise {
namespace {

// Gathers the events that matter, which come in no order, and then ties them together. Times are in us.
class KinetoEvents {
 public:
  explicit KinetoEvents(KinetoFile& file) : file_(&file) {}

  void take(const boost::json::object& event) {
    static const boost::json::object no_args;
    if (kineto_text(event, "ph") != "X") return;
    const boost::json::value* const own = event.if_contains("args");
    const boost::json::object& args = own != nullptr && own->is_object() ? own->get_object() : no_args;
    const std::string category = lowered(kineto_text(event, "cat"));
    const std::string_view name = kineto_text(event, "name");
    if (category == "kernel" || category.ends_with("memcpy") || category.ends_with("memset")) {
      take_work(event, name, args);
    } else if (category.ends_with("runtime") || category == "cuda_driver") {
      take_host_call(event, name, args);
    } else if (category == "cuda_sync") {
      take_sync(args);
    } else if (!category.starts_with("gpu") && (name.starts_with("nccl:") || name == "record_param_comms")) {
      take_annotation(event, name, args);
    }
  }

  void tie_together() {
    std::ranges::sort(launches_, {}, &Launch::correlation);
    for (GpuEvent& work : works_) {
      const Launch* const launch = launch_of(work.correlation);
      work.at = launch != nullptr ? launch->at : Moment{-1, work.start};
    }
    std::ranges::stable_sort(works_, {},
                             [](const GpuEvent& work) { return std::pair(work.at.us, work.start); });
    for (auto* const spans : {&annotations_, &described_}) std::ranges::stable_sort(*spans, {}, &Span::at);
    std::erase_if(waits_, [&](const Moment& wait) { return span_around(annotations_, wait) != nullptr; });
    std::ranges::sort(waits_);
    std::ranges::sort(host_waits_);
    for (Sync& sync : syncs_)
      sync.us = launch_of(sync.correlation) != nullptr ? launch_of(sync.correlation)->at.us : 0;
    std::ranges::stable_sort(syncs_, {}, &Sync::us);
    file_->waits = !syncs_.empty() ? KinetoFile::Waits::kRecorded
                   : has_waits_    ? KinetoFile::Waits::kInferred
                                   : KinetoFile::Waits::kUnknown;
    double first = std::numeric_limits<double>::max();
    double last = 0;
    for (GpuEvent& work : works_) {
      first = std::min(first, work.start);
      last = std::max(last, work.start + work.duration);
      add(work);
    }
    if (!works_.empty()) file_->span = from_ns(std::clamp(1e3 * (last - first), 0.0, to_ns(kLastTime)));
  }

 private:
  static constexpr std::size_t kMostStreams = 1024;

  struct Moment {
    std::int64_t thread;
    double us;
    auto operator<=>(const Moment&) const = default;
  };
  struct GpuEvent {
    std::string label;
    double start;
    double duration;
    std::int64_t stream;
    std::int64_t correlation;
    bool is_nccl;
    std::optional<std::uint32_t> call;
    Moment at{};  // of its launch
  };
  struct Launch {
    std::int64_t correlation;
    Moment at;
  };
  struct Span {
    Moment at;
    double end;
    std::optional<std::uint32_t> call;
  };
  struct Sync {
    std::int64_t correlation;
    std::int64_t stream;
    std::int64_t awaited_stream;
    std::int64_t record;  // the correlation of the call that recorded the awaited event
    double us = 0;
  };

  static double time_in(const boost::json::object& event, std::string_view key) {
    const boost::json::value* const value = event.if_contains(key);
    double us = value != nullptr && value->is_number() ? value->to_number<double>() : -1;
    const std::string_view text = kineto_text(event, key);
    std::from_chars(text.data(), text.data() + text.size(), us);
    if (!(us >= 0 && us < 1e18))
      throw InputError(
          fmt::format("the event {} has no valid {}", in_quotes(kineto_text(event, "name")), key));
    return us;
  }
  static Moment moment_of(const boost::json::object& event) {
    return {kineto_number(event, "tid").value_or(0), time_in(event, "ts")};
  }

  std::optional<std::uint32_t> keep(std::optional<KinetoFile::Call> call) {
    if (!call) return std::nullopt;
    file_->calls.push_back(std::move(*call));
    return file_->calls.size() - 1;
  }

  void take_work(const boost::json::object& event, std::string_view name, const boost::json::object& args) {
    constexpr std::size_t kLongestLabel = 40;
    if (works_.size() == Schedule::kMostTasks)
      throw InputError(fmt::format("has more than the limit of {} kernels", Schedule::kMostTasks));
    if (const std::optional<std::int64_t> device = kineto_number(args, "device");
        device && std::exchange(device_, device).value_or(*device) != *device)
      throw InputError("has the kernels of several GPUs; record one process for each");
    for (const std::string_view part :
         {"cross_device_reduce", "deep_ep::", "nvshmem", "multimem_", "shot_all_reduce"}) {
      if (!file_->own_communication && name.find(part) != std::string_view::npos)
        file_->own_communication = name;
    }
    const bool is_nccl =
        name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("void nccl");
    const double duration = time_in(event, "dur");
    if (duration > to_us(kLastTime))
      throw InputError("a kernel lasts longer than the limit of a run, an hour");
    works_.push_back({std::string(name.substr(0, kLongestLabel)), time_in(event, "ts"), duration,
                      kineto_number(args, "stream").value_or(moment_of(event).thread),
                      kineto_number(args, "correlation").value_or(-1), is_nccl,
                      is_nccl ? keep(call_in_args(args)) : std::nullopt});
  }

  void take_host_call(const boost::json::object& event, std::string_view name,
                      const boost::json::object& args) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    if (has("StreamWaitEvent")) waits_.push_back(moment_of(event));
    if (has("Synchronize")) host_waits_.push_back(moment_of(event).us);
    has_waits_ = has_waits_ || has("StreamWaitEvent");
    const std::optional<std::int64_t> correlation = kineto_number(args, "correlation");
    if (correlation) launches_.push_back({*correlation, moment_of(event)});
  }

  void take_sync(const boost::json::object& args) {
    const std::int64_t stream = kineto_number(args, "stream").value_or(-1);
    const std::int64_t awaited = kineto_number(args, "wait_on_stream").value_or(-1);
    const std::int64_t record = kineto_number(args, "wait_on_cuda_event_record_corr_id").value_or(-1);
    if (kineto_text(args, "cuda_sync_kind") == "Stream Wait Event" &&
        std::min({stream, awaited, record}) >= 0)
      syncs_.push_back({kineto_number(args, "correlation").value_or(-1), stream, awaited, record});
  }

  void take_annotation(const boost::json::object& event, std::string_view name,
                       const boost::json::object& args) {
    const bool is_nccl = name.starts_with("nccl:");
    const std::optional<std::uint32_t> call =
        keep(is_nccl ? call_in_shapes(name.substr(5), args) : call_in_args(args));
    const Moment at = moment_of(event);
    if (is_nccl || call)
      (is_nccl ? annotations_ : described_).push_back({at, at.us + time_in(event, "dur"), call});
  }

  const Launch* launch_of(std::int64_t correlation) const {
    const auto found = std::ranges::lower_bound(launches_, correlation, {}, &Launch::correlation);
    return found != launches_.end() && found->correlation == correlation ? &*found : nullptr;
  }
  static const Span* span_around(const std::vector<Span>& spans, Moment at) {
    const auto next = std::ranges::upper_bound(spans, at, {}, &Span::at);
    if (next == spans.begin()) return nullptr;
    const Span& span = *(next - 1);
    return span.at.thread == at.thread && at.us <= span.end ? &span : nullptr;
  }

  std::uint32_t call_of(const GpuEvent& kernel) const {
    if (kernel.call) return *kernel.call;
    for (const auto* const spans : {&described_, &annotations_}) {
      if (const Span* const span = span_around(*spans, kernel.at); span != nullptr && span->call)
        return *span->call;
    }
    throw InputError(
        fmt::format("{}: the size of the NCCL kernel {} at {:.0f} us was not recorded; profile both the CPU "
                    "and the GPU with "
                    "torch.profiler.profile(record_shapes=True), or with PyTorch 2.2 or later, and without "
                    "CUDA graphs or batch_isend_irecv",
                    file_->name, in_quotes(kernel.label), kernel.start));
  }

  // The last of a stream's work so far that was launched by then.
  std::optional<std::uint32_t> launched_by(std::int64_t stream, double us) {
    const std::vector<std::uint32_t>& own = streams_[stream];
    const auto next =
        std::ranges::upper_bound(own, us, {}, [&](std::uint32_t index) { return works_[index].at.us; });
    return next == own.begin() ? std::nullopt : std::optional(*(next - 1));
  }

  void add_recorded_waits(const GpuEvent& work, std::vector<std::uint32_t>& after) {
    for (; next_sync_ < syncs_.size() && syncs_[next_sync_].us <= work.at.us; ++next_sync_) {
      const Sync& sync = syncs_[next_sync_];
      const Launch* const record = launch_of(sync.record);
      if (const auto awaited = launched_by(sync.awaited_stream, record != nullptr ? record->at.us : sync.us))
        awaited_[sync.stream].insert(*awaited);
      // That stream may itself have waited since its last work.
      const std::set<std::uint32_t> passed_on = awaited_[sync.awaited_stream];
      awaited_[sync.stream].insert(passed_on.begin(), passed_on.end());
      if (awaited_[sync.stream].size() > kMostStreams)
        awaited_[sync.stream].erase(awaited_[sync.stream].begin(),
                                    std::prev(awaited_[sync.stream].end(), kMostStreams));
    }
    for (const std::uint32_t each : std::exchange(awaited_[work.stream], {})) after.push_back(each);
  }

  bool follows_a_stream_wait(const GpuEvent& work) {
    double& last_launch = last_launches_.try_emplace(work.at.thread, -1).first->second;
    const auto wait =
        std::ranges::upper_bound(waits_, Moment{work.at.thread, std::exchange(last_launch, work.at.us)});
    return work.is_nccl || (wait != waits_.end() && *wait <= work.at);
  }
  // Before its work joins its stream.
  bool follows_a_host_wait(const GpuEvent& work) {
    const std::vector<std::uint32_t>& own = streams_[work.stream];
    const auto wait = std::ranges::upper_bound(host_waits_, own.empty() ? -1 : works_[own.back()].at.us);
    return wait != host_waits_.end() && *wait <= work.at.us;
  }

  // It may have waited for whatever had ended on other streams when it began.
  void add_inferred_waits(const GpuEvent& work, std::vector<std::uint32_t>& after) {
    constexpr double kRoundingUs = 1;
    const auto has_ended = [&](std::uint32_t index) {
      return works_[index].start + works_[index].duration <= work.start + kRoundingUs;
    };
    for (const auto& [stream, own] : streams_) {
      const auto running = std::ranges::partition_point(own, has_ended);
      if (stream == work.stream || running == own.begin()) continue;
      // What it has waited for once, its stream need not wait for again.
      if (std::exchange(seen_[{work.stream, stream}], *(running - 1) + 1) <= *(running - 1))
        after.push_back(*(running - 1));
    }
  }

  void add(GpuEvent& work) {
    std::vector<std::uint32_t> after;
    if (const std::vector<std::uint32_t>& own = streams_[work.stream]; !own.empty())
      after.push_back(own.back());
    add_recorded_waits(work, after);
    if ((syncs_.empty() && follows_a_stream_wait(work)) || follows_a_host_wait(work))
      add_inferred_waits(work, after);
    if (streams_.size() > kMostStreams)
      throw InputError(fmt::format("{}: has more than the limit of {} streams", file_->name, kMostStreams));
    const std::optional<std::uint32_t> call = work.is_nccl ? std::optional(call_of(work)) : std::nullopt;
    streams_[work.stream].push_back(static_cast<std::uint32_t>(file_->works.size()));
    file_->works.push_back({std::move(work.label), from_ns(1e3 * work.duration), call, std::move(after)});
  }

  KinetoFile* file_;
  std::optional<std::int64_t> device_;
  std::vector<GpuEvent> works_;
  std::vector<Launch> launches_;    // and other calls of the runtime
  std::vector<Moment> waits_;       // of the host's calls, those that make a stream wait
  std::vector<double> host_waits_;  // and those in which the host itself waits
  bool has_waits_ = false;
  std::vector<Span> annotations_;  // nccl:*
  std::vector<Span> described_;    // record_param_comms
  std::vector<Sync> syncs_;

  // Up to the work in hand.
  std::map<std::int64_t, std::vector<std::uint32_t>> streams_;
  std::map<std::int64_t, double> last_launches_;  // by thread
  boost::unordered_flat_map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> seen_;
  std::map<std::int64_t, std::set<std::uint32_t>> awaited_;  // by the next work of each stream
  std::size_t next_sync_ = 0;
};

}  // namespace

std::vector<std::string> find_kineto_files(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    const std::string name = plain_name(entry.path().filename().string());
    if (name.ends_with(".json") && !name.starts_with('.')) paths.push_back(entry.path().string());
  }
  std::ranges::sort(paths);
  return paths;
}

KinetoFile::KinetoFile(const std::string& path) {
  InputFile input(path);
  name = input.name();
  KinetoEvents events(*this);
  read_json_events(input, [&](std::string_view key, const boost::json::value& value) {
    if (!value.is_object()) return;
    if (key == kTraceEvents) return events.take(value.get_object());
    if (key != "distributedInfo") return;
    rank = kineto_number(value.get_object(), "rank");
    world_size = kineto_number(value.get_object(), "world_size");
  });
  sha256 = input.finish_hash();
  events.tie_together();
}

}  // namespace flitwise
