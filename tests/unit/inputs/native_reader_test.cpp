#include <cstdio>

#include "models/base/random.h"
#include "testbench/formats/native_reader.h"
#include "tests/unit/inputs/input_test.h"

namespace flitwise {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const TraceOptions kEightGpus{.gpus = 8, .memory_bytes = 1 << 24};

Trace trace_at(const std::string& path) { return std::get<Trace>(read_trace(path, kEightGpus)); }

class NativeTrace : public InputTest {
 protected:
  Trace read(std::string_view text) const { return trace_at(write("t.csv", text)); }
};

TEST_F(NativeTrace, EveryColumnReachesItsField) {
  const Trace trace = read(
      "id,time_ns,src,op,dst,address,bytes,value,compare,expect,until,duration_ns,after\n"
      ",,2,compute,,,,,,,,7.5,\n"
      "lock,1.25,2,atomic_cas,3,0x10,4,0x100000005,6,7,8,,1\n"
      ",,2,put,1,,4K,,,,,,1 lock\n");
  ASSERT_EQ(trace.size(), 3);
  EXPECT_THAT((std::array{trace.id(0), trace.id(1), trace.id(2)}), ElementsAre("1", "lock", "3"));
  std::vector<std::uint32_t> after;
  trace.list_after(2, after);
  EXPECT_THAT(after, ElementsAre(0, 1));
  EXPECT_EQ(trace.row(0),
            (TraceRow{.duration = 7'500'000, .line = 2, .src = 2, .dst = 2, .kind = OpKind::kCompute}));
  EXPECT_EQ(trace.row(1), (TraceRow{.earliest = 1'250'000,
                                    .address = 16,
                                    .bytes = 4,
                                    .value = 5,
                                    .compare = 6,
                                    .expect = 7,
                                    .until = 8,
                                    .line = 3,
                                    .src = 2,
                                    .dst = 3,
                                    .kind = OpKind::kAtomicCas}));
  EXPECT_EQ(trace.row(2), (TraceRow{.bytes = 4096, .line = 4, .src = 2, .dst = 1, .kind = OpKind::kPut}));
}

TEST(Trace, GivesBackEveryRowAsItWasAdded) {
  Random random(1, "rows");
  const auto any = [&] { return random.chance(0.3) ? 0 : random() >> random.below(64); };
  const auto perhaps = [&] { return random.chance(0.5) ? std::optional(any()) : std::nullopt; };
  Trace trace;
  std::vector<TraceRow> rows;
  for (std::uint32_t index = 0; index < 1000; ++index) {
    rows.push_back({.earliest = static_cast<Time>(any() / 2),
                    .address = any(),
                    .bytes = any(),
                    .value = perhaps(),
                    .expect = perhaps(),
                    .until = perhaps(),
                    .line = static_cast<std::uint32_t>(any()),
                    .reading = index,
                    .src = static_cast<GpuId>(any()),
                    .type = random.chance(0.5) ? DataType::kNone : DataType{}});
    trace.add(rows.back(), std::string(index % 200, 'x'), std::vector<std::uint32_t>(index % 100, index / 2));
  }
  std::vector<std::uint32_t> after;
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    ASSERT_EQ(trace.row(index), rows[index]);
    ASSERT_EQ(trace.given_id(index).size(), index % 200);
    trace.list_after(index, after);
    ASSERT_EQ(after, std::vector<std::uint32_t>(index % 100, index / 2));
  }
}

TEST_F(NativeTrace, WithoutDstAnAddressIsUnified) {
  const Trace trace = read("src,op,address,value\n0,load,0x3000010\n3,wait,0x3000010,1\n3,wait,0x10,1\n");
  ASSERT_EQ(trace.size(), 3);
  for (const TraceRow& row : {trace.row(0), trace.row(1), trace.row(2)})
    EXPECT_THAT(std::tuple(row.dst, row.address, row.bytes), testing::FieldsAre(3, 16, 8));
}

TEST_F(NativeTrace, ReadsATableHoweverItWasSaved) {
  for (const char* text : {
           "src,op,dst,bytes\n0,store,1,256\n2,fence,,",
           "\xEF\xBB\xBFsrc,op,dst,bytes\r\n0,store,1,256\r\n2,fence\r\n",
           "src,op,dst,bytes\r0,store,1,256\r2,fence\r",
           " Bytes ; OP ; Src ; Dst\n256.0 ; STORE ; 0 ; 1\n;Fence;2;\n",
           "src\top\tbytes\tdst\n0\tstore\t0x100\t1\n2\tfence\t\t\n",
           ("\"src\",\"op\",\"dst\",\"bytes\"\n"
            "\"0\",\" store \",\"1\",\"2.56e2\"\n\"2\",\"fence\",\"\",\"\"\n"),
           "My trace, of Monday\n,,,\n\nsrc,op,dst,bytes,,\n,,,\n0,store,1,256,,\n\n2,fence\n",
           "# a 5\" cable\nsrc,op,dst,bytes # names\n\"# one, two\",,,\n0,store,1,256# big\n2,fence # a, b\n",
           ",src,note,op,dst,bytes\n0,0,step #1,store,1,256\n# a comment\n1,2,\"two\n# lines\",fence\n",
       }) {
    SCOPED_TRACE(text);
    const Trace trace = read(text);
    ASSERT_EQ(trace.size(), 2);
    const TraceRow store = trace.row(0);
    EXPECT_EQ(std::tuple(store.src, store.kind, store.dst, store.bytes),
              std::tuple(0, OpKind::kStore, 1, 256));
    EXPECT_EQ(std::tuple(trace.row(1).src, trace.row(1).kind), std::tuple(2, OpKind::kFence));
  }
}

TEST_F(NativeTrace, WhatIsSkippedGetsANote) {
  EXPECT_THAT(read("A title\n# no title\nsrc,op,kernel,dst\n0,load,gemm,1\n").notes,
              ElementsAre(HasSubstr(":1: skipped as a title"), HasSubstr(":3: column 'kernel'")));
}

TEST_F(NativeTrace, LinesAreCountedAcrossBlocks) {
  std::string text = "src,op,dst\r\n";
  for (int row = 0; row < 100'000; ++row) text += "0,load,1\r\n";
  const Trace trace = read(text);
  EXPECT_EQ(trace.size(), 100'000);
  EXPECT_EQ(trace.row(99'999).line, 100'001);
}

TEST_F(NativeTrace, ADashIsStandardInput) {
  const std::string path = write("t.csv", "src,op,dst\n0,load,1\n");
  ASSERT_NE(std::freopen(path.c_str(), "r", stdin), nullptr);
  const Trace trace = trace_at("-");
  EXPECT_EQ(trace.name, "standard input");
  EXPECT_EQ(trace.sha256, trace_at(path).sha256);
}

TEST_F(NativeTrace, ABadRowIsRefusedWithLineAndColumn) {
  const std::string head =
      "src,op,dst,address,bytes,value,compare,expect,duration_ns,time_ns,id,after\n1,compute,,,,,,,1e12,,a\n";
  for (const auto& [input, message] : std::initializer_list<BadInput>{
           {"0,laod,1", "op: unknown operation 'laod'; did you mean load?"},
           {"0,reduce_load", "group: reduce_load needs this cell"},
           {",fence", "src: fence needs"},
           {"8,fence", "src: there is no GPU 8; allowed: 0 to 7"},
           {"0,load,-1", "dst: '-1'"},
           {"0,load", "needs a dst, or a unified address"},
           {"0,load,,0x8000000", "is in GPU 8"},
           {"0,load,1,0xfffffc", "past gpu.memory_bytes"},
           {"0,load,1,0xffffffffffffffff", "past gpu.memory_bytes"},
           {"0,load,1,0,0", "bytes: must be at least 1"},
           {"0,load,1,#REF!,8", "address: '#REF!'"},
           {"0,atomic_add,1,0,2,1", "4 or 8 bytes"},
           {"0,atomic_add,1,4,8,1", "not aligned"},
           {"0,atomic_add,1", "value: atomic_add needs"},
           {"0,atomic_cas,1,0,8,1", "compare: atomic_cas needs"},
           {"0,atomic_add,1,0,8,1,2", "compare: atomic_add cannot use"},
           {"0,store,1,0,8,1,,1", "expect: store cannot use"},
           {"0,load,1,0,8,1", "value: load cannot use"},
           {"0,fence,1", "dst: fence cannot use"},
           {"0,fence,,,,,,,5", "duration_ns: fence cannot use"},
           {"0,compute", "duration_ns: compute needs"},
           {"1,compute,,,,,,,3e12", "past the limit"},
           {"0,fence,,,,,,,,4e12", "time_ns: '4e12' is past the limit"},
           {"0,wait,1,0,8,1", "only on its own memory"},
           {"0,wait,0,0,16,1", "1 to 8 bytes"},
           {"0,fence,,,,,,,,,a", "already the id of line 2"},
           {"0,fence,,,,,,,,,b,b", "'b' is not the id of an earlier row"},
           {"1,fence,,,,,,,,,,1", "'1' is not the id of an earlier row"},
           {"0,fence,,,,,,,,,,a", "operation of GPU 1"},
           {"0,fence,,,,,,,,,,,x", "13 cells"},
           {"0,fe\"nce", "stray quote"},
           {"0,\"fence\n0,fence", "never closed"},
       }) {
    EXPECT_THAT(refusal([&, row = input] { read(head + row); }),
                AllOf(HasSubstr("t.csv:3: "), HasSubstr(message)));
  }
}

TEST_F(NativeTrace, ABadTableIsRefusedWithTheCause) {
  for (const auto& [input, message] : std::initializer_list<BadInput>{
           {"", "has no operations"},
           {"src,op\n# nothing\n", "has no operations"},
           {"src,op\n0,fence\n", "has no traffic"},
           {"src op\n0 fence\n", "found no header"},
           {"0,fence\nsrc,op\n0,fence\n", ":1: an operation before any header"},
           {"source,op,dst\n0,load,1\n", "lacks the column src"},
           {"src,op,afer\n0,fence\n", "did you mean after?"},
           {"src,op,time_us\n0,fence\n", "did you mean time_ns?"},
           {"src,op,size\n0,fence\n", "did you mean bytes?"},
           {"src,op,SRC\n0,fence\n", "twice"},
           {"src,op,id\n0,fence,2\n0,fence\n", "'2' is already the id of line 2"},
           {"src,op,id\n0,fence\n0,fence,1\n", "'1' is already the id of line 2"},
           {"src,op,address\n0,load,1.37439E+11\n", "rounded by a spreadsheet"},
           {"src;op;dst;bytes\n0;load;1;1.000\n", "ambiguous"},
           {"src;op;time_ns\n0;fence;1,5\n", "decimal point"},
       }) {
    EXPECT_THAT(refusal([&, text = input] { read(text); }), HasSubstr(message));
  }
  EXPECT_THAT(refusal([&] { read({"s\0r\0c\0", 6}); }), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal([&] { read(std::string(2 << 20, 'x')); }), HasSubstr("1 MiB"));
  EXPECT_THAT(refusal([] { read_trace("no/such.csv", kEightGpus); }), HasSubstr("cannot open"));
  EXPECT_THAT(refusal([] { read_trace("traces", kEightGpus); }), HasSubstr("cannot read"));
}

TEST(ExampleTraces, FitEightGpusAndCheckThemselves) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator("traces")) {
    if (entry.path().extension() != ".csv") continue;
    const auto content = read_trace(entry.path(), kEightGpus);
    if (!std::holds_alternative<Trace>(content)) continue;
    ++files;
    const auto& trace = std::get<Trace>(content);
    EXPECT_THAT(trace.notes, testing::IsEmpty());
    bool checks = false;
    for (std::uint32_t row = 0; row < trace.size(); ++row) checks = checks || trace.row(row).expect;
    EXPECT_TRUE(checks) << entry.path();
  }
  EXPECT_GE(files, 6);
}

}  // namespace
}  // namespace flitwise
