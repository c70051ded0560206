"""Writes small workloads in other tools' formats."""

import json
import struct

METADATA, LOAD, COMPUTE, SEND, RECEIVE, COLLECTIVE = 1, 2, 4, 5, 6, 7
ALL_REDUCE, REDUCE, ALL_GATHER, GATHER, SCATTER, BROADCAST, ALL_TO_ALL, REDUCE_SCATTER = range(8)
BARRIER = 9


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def delimited(payload):
    return varint(len(payload)) + payload


def field(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + delimited(value.encode() if isinstance(value, str) else value)


def node(identity, kind, after=(), us=0, more=b"", **attributes):
    record = field(1, identity) + field(2, f"n{identity}") + field(3, kind) + field(7, us) + more
    record += field(5, b"".join(map(varint, after)))
    for name, value in attributes.items():
        record += field(10, field(1, name) + field({bool: 27, int: 9, str: 29, float: 3}[type(value)], value))
    return delimited(record)


def metadata(groups):
    """The node in which PyTorch lists its process groups."""
    values = json.dumps([dict(pg_name=name, ranks=members) for name, members in groups.items()])
    return node(0, METADATA, more=field(8, field(1, f"['{values}']")))


def write_chakra(folder, ranks):
    """`ranks` has a list of nodes for each."""
    folder.mkdir(exist_ok=True)
    for rank, nodes in enumerate(ranks):
        (folder / f"job.{rank}.et").write_bytes(delimited(field(1, "0.0.4")) + b"".join(nodes))
    return folder


def chakra_ring(ranks, size):
    """An all-reduce as sends and receives, which all have tag 0."""
    def nodes(rank):
        for step in range(2 * (ranks - 1)):
            after = [2 * step - 1] if step else []
            yield node(2 * step, SEND, after, comm_dst=(rank + 1) % ranks, comm_size=size // ranks)
            yield node(2 * step + 1, RECEIVE, after, comm_src=(rank - 1) % ranks, comm_size=size // ranks)
    return [list(nodes(rank)) for rank in range(ranks)]


def msccl(gpus, chunks, proto="Simple"):
    """A GPU is a list of (send, recv, steps), and a step its type or a dict of attributes."""
    text = f'<algo name="test" proto="{proto}" nchunksperloop="{chunks}" ngpus="{len(gpus)}">\n'
    for rank, blocks in enumerate(gpus):
        text += f'<gpu id="{rank}">\n'
        for index, (send, recv, steps) in enumerate(blocks):
            text += f'<tb id="{index}" send="{send}" recv="{recv}" chan="0">\n'
            for number, step in enumerate(steps):
                given = dict(s=number, srcbuf="i", srcoff=0, dstbuf="o", dstoff=0, cnt=1, depid=-1, deps=-1)
                given |= dict(type=step) if isinstance(step, str) else step
                text += "<step " + " ".join(f'{key}="{value}"' for key, value in given.items()) + "/>\n"
            text += "</tb>\n"
        text += "</gpu>\n"
    return text + "</algo>\n"


def msccl_ring(ranks, proto="Simple"):
    steps = ["s", *["rrs"] * (ranks - 2), "rrcs", *["rcs"] * (ranks - 2), "r"]
    return msccl([[((rank + 1) % ranks, (rank - 1) % ranks, steps)] for rank in range(ranks)], ranks, proto)


def goal(*ranks):
    """A rank is its statements, between semicolons."""
    blocks = (f"rank {rank} {{\n{text}\n}}\n".replace("; ", "\n") for rank, text in enumerate(ranks))
    return f"num_ranks {len(ranks)}\n" + "".join(blocks)
