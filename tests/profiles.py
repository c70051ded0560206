"""Writes profiles as PyTorch's profiler does."""

import json


class Profile:
    """Of one rank. The host makes a call each microsecond, in the order of the methods."""

    def __init__(self, rank=0, world_size=2):
        self.info = {"backend": "nccl", "rank": rank, "world_size": world_size}
        self.events = []
        self.calls = 0

    def event(self, category, name, start, duration, thread=1, **args):
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": thread, "ts": start, "dur": duration,
             "args": args})

    def call(self, name):
        self.calls += 1
        self.event("cuda_runtime", name, self.calls, 0.5, correlation=self.calls)
        return self.calls

    def kernel(self, start, duration, stream=7, name="gemm", **args):
        self.event("kernel", name, start, duration, stream, stream=stream, device=0,
                   correlation=self.call("cudaLaunchKernel"), **args)
        return self

    def nccl(self, start, duration, name="allreduce", elements=1024, ranks=None, more=None):
        ranks = ranks or list(range(self.info["world_size"]))
        args = {"Collective name": name, "In msg nelems": elements, "Out msg nelems": elements,
                "dtype": "Float", "Group size": len(ranks), "Process Group Name": str(len(ranks)),
                "Process Group Ranks": str(ranks)}
        return self.kernel(start, duration, 20, "ncclDevKernel_Generic", **args | (more or {}))

    def annotated_nccl(self, start, duration, **args):
        """As before PyTorch 2.2."""
        self.event("user_annotation", "nccl:all_reduce", self.calls + 0.9, 0.8, **args)
        return self.kernel(start, duration, 20, "ncclKernel_AllReduce_RING_LL_Sum_float")

    def wait(self, stream, awaited, is_recorded=True):
        record, call = self.call("cudaEventRecord"), self.call("cudaStreamWaitEvent")
        if is_recorded:
            self.event("cuda_sync", "Stream Wait Event", call, 0, stream, cuda_sync_kind="Stream Wait Event",
                       stream=stream, wait_on_stream=awaited, wait_on_cuda_event_record_corr_id=record,
                       correlation=call)
        return self

    def text(self, **keywords):
        return json.dumps({"distributedInfo": self.info, "traceEvents": self.events}, **keywords)
