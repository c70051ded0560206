// The one form into which workloads are lowered: for each rank, tasks and their dependencies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/base/ids.h"
#include "models/base/time.h"
#include "testbench/formats/collective_kind.h"

namespace flitwise {

struct Task {
  enum class Kind : std::uint8_t {
    kCompute,
    kHost,    // takes time, and is not the GPU's work
    kKernel,  // communicates
    kAccess,  // one operation
  };
  static constexpr std::uint32_t kNoQueue = ~0U;

  Kind kind = Kind::kCompute;
  bool holds_queue = true;  // otherwise it only waits for a task of its queue that has started earlier
  std::uint32_t queue =
      kNoQueue;               // the tasks of a queue run one at a time, in the order in which they get ready
  std::uint64_t subject = 0;  // which kernel or operation
  Time duration = 0;          // of the first two kinds
  Time earliest = 0;
  std::string label{};  // for messages

  bool communicates() const { return kind >= Kind::kKernel; }
};

struct Dependency {
  std::uint32_t earlier = 0;
  std::uint32_t later = 0;
  bool on_start = false;  // the earlier task need only have started
};

// The work of one GPU.
struct Program {
  std::vector<Task> tasks;
  std::vector<Dependency> dependencies;
  bool orders_streams = true;  // the dependencies tell which computation can hide communication
};

// What a task of a Schedule communicates.
struct Action {
  enum class Kind : std::uint8_t {
    kSend,
    kReceive,
    kCollective,
    kAlgorithm,  // the rank's part of Schedule::algorithm
    kPut,        // or another `access`
    kFire,       // counts one at `peer`, under `name`
    kAwait,      // uses up `count` of those
  };
  static constexpr std::uint32_t kAnyRank = ~0U;
  static constexpr std::uint64_t kAnyTag = ~std::uint64_t{0};

  Kind kind = Kind::kSend;
  std::uint32_t peer = 0;
  std::uint64_t bytes = 0;
  std::uint64_t tag = 0;
  std::uint32_t context = 0;  // messages of different process groups never match
  // The n-th send of this name to start belongs to the n-th such receive. Otherwise only one of each has it.
  bool pairs_by_turn = false;
  // A send ends only once its receive has started, which that receive tells it.
  bool is_rendezvous = false;
  std::uint64_t count = 0;
  // A send and its receive get one name when they are matched. A collective's is its place in
  // Schedule::collectives.
  std::uint64_t name = 0;
  OpKind access = OpKind::kPut;
  std::optional<std::uint64_t> address{};  // of that; by default, one of its own
  Time recorded = 0;                       // how long it took on a real machine

  bool is_wildcard() const { return peer == kAnyRank || tag == kAnyTag; }
};

struct CollectiveCall {
  CollectiveKind kind = CollectiveKind::kAllReduce;
  std::uint64_t bytes = 0;  // the larger of a rank's input and output
  GroupId group = 0;
  unsigned root = 0;  // a position in the group
  // alltoallv: what each member sends to each, or one size for all.
  std::vector<std::vector<std::uint64_t>> blocks{};
  std::optional<TokenCall> tokens{};  // in place of `kind`; `bytes` are then those of a token

  std::string_view name() const { return tokens ? tokens->name() : name_of(kind); }
};

// A collective, step by step. The steps of a thread block run in order.
struct StepAlgorithm {
  // Where chunks are: in the input, the output or the scratch buffer.
  struct Chunks {
    unsigned buffer;
    std::uint32_t first;
  };
  struct Move {
    bool receives = false;
    bool sends = false;
    bool accumulates = false;
    std::optional<Chunks> source{};
    std::optional<Chunks> target{};
    std::uint32_t chunks = 0;
    std::optional<std::pair<unsigned, unsigned>> after{};  // a thread block of the same rank, and its step
  };
  struct ThreadBlock {
    int sends_to = -1;
    int receives_from = -1;
    unsigned channel = 0;
    std::vector<Move> moves{};
  };

  Protocol protocol = Protocol::kSimple;
  std::uint64_t chunk_bytes = 0;
  std::uint32_t most_chunks = 1;  // in a step
  std::vector<std::vector<ThreadBlock>> ranks;
};

struct Schedule {
  static constexpr std::size_t kMostTasks = std::size_t{1} << 25;
  static constexpr std::size_t kMostDependencies = std::size_t{1} << 27;

  // These throw an InputError beyond the limits. Each add() returns the task's number within its rank.
  void require_room(std::size_t tasks) const;
  std::uint32_t add(unsigned rank, Task task);
  std::uint32_t add(unsigned rank, Task task, const Action& action);
  void depend(unsigned rank, Dependency dependency);

  // Such as "send", "compute" or "all_reduce".
  std::string_view op_name(const Task& task) const;
  // For a message to the user.
  std::string describe(unsigned rank, std::uint32_t task) const;
  [[noreturn]] void refuse(std::string_view problem) const;

  std::string name;                                         // the file, as messages call it
  std::vector<std::pair<std::string, std::string>> inputs;  // each file with its SHA-256
  std::vector<Program> ranks;
  std::vector<Action> actions;  // by Task::subject
  std::vector<CollectiveCall> collectives;
  Groups groups;  // of ranks
  StepAlgorithm algorithm;
  bool launches_messages = false;   // each send and each receive is a kernel of its own
  std::vector<Time> recorded_ends;  // by rank, in a profile of a real machine
  bool uses_tflops = false;         // some task has its duration from that rate
  std::vector<std::string> notes;   // for the user: what was read and is not modelled

 private:
  std::size_t tasks_ = 0;
  std::size_t dependencies_ = 0;
};

}  // namespace flitwise
