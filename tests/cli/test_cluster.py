"""The Slurm job of docs/sweeps.md, with two workers on loopback in place of the nodes."""

import os
import re
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import suppress

import distributed
import psutil
import pytest

from driver import BINARY, HANG_S, ROOT
from sweeps import QUICK, SLOW, finished, listening, rows_of, sweep, wait_until

(RECIPE,) = re.findall(r"(?ms)^```bash\n(.*?)^```", (ROOT / "docs/sweeps.md").read_text())
STAND_INS = {
    "hostname": "echo 127.0.0.1",
    "python3": f'exec "{sys.executable}" "$@"',
    "srun": "trap 'kill $(jobs -p); wait' TERM\n\"$@\" & \"$@\" & wait",
    # Holds the sweep back until the test has looked at the cluster.
    "flitwise": f'read -r; exec "{BINARY}" "$@"',
}


@pytest.fixture
def job(tmp_path):
    """The job's process, its folder and the scheduler's port."""
    tools, folder = tmp_path / "bin", tmp_path / "a job"
    tools.mkdir()
    folder.mkdir()
    for name, text in STAND_INS.items():
        (tools / name).write_text(f"#!/bin/bash\n{text}\n")
        (tools / name).chmod(0o755)
    (folder / "cables.toml").write_text(SLOW)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        ["bash", "-c", RECIPE.replace(":8786", f":{port}")],
        cwd=folder,
        env=os.environ | {"PATH": f"{tools}:{os.environ['PATH']}", "SLURM_CPUS_PER_TASK": "1"},
        stdin=subprocess.PIPE,
        start_new_session=True,
        umask=0,
    ) as process:
        yield process, folder, port
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def nodes(process, role):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.cmdline()[1:3] == ["-m", f"distributed.cli.dask_{role}"]:
                found.append(child)
    return found


def greets(port, credentials):
    """Whether Dask, which speaks first, does so to a client with the key and certificate of this folder."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if credentials:
        context.load_cert_chain(credentials / "cert.pem", credentials / "key.pem")
    with socket.create_connection(("127.0.0.1", port), HANG_S) as plain:
        try:
            with context.wrap_socket(plain) as connection:
                return bool(connection.recv(1))
        except (ssl.SSLError, ConnectionError):
            return False


def test_the_cluster_is_private_and_gives_the_local_rows_though_a_worker_is_killed(job, tmp_path):
    process, folder, port = job
    wait_until(lambda: len(nodes(process, "worker")) == 2, process)
    (private,) = folder.glob(".dask.*")
    assert [path.stat().st_mode & 0o077 for path in (private, private / "key.pem")] == [0, 0]

    # A worker keeps a connection to the scheduler once it has started.
    workers = nodes(process, "worker")
    wait_until(
        lambda: all(any(link.raddr[1:] == (port,) for link in each.connections()) for each in workers),
        process,
    )
    addresses = [
        address for node in nodes(process, "scheduler") + workers for address in listening(node.pid)
    ]
    assert [host for host, _ in addresses] == ["127.0.0.1"] * 3
    subprocess.run(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=flitwise -keyout key.pem -out cert.pem".split(),
        cwd=tmp_path,
        check=True,
    )
    for _, each in addresses:
        assert [greets(each, keys) for keys in (private, None, tmp_path)] == [True, False, False]
    refused = sweep(tmp_path, QUICK, f"--scheduler tls://127.0.0.1:{port}", out="stranger", status=2)
    assert "cannot reach" in refused.stderr and not finished(tmp_path / "stranger")

    process.stdin.close()
    wait_until(lambda: finished(folder / "cables") and all(each.children() for each in workers), process)
    workers[0].kill()
    assert len(finished(folder / "cables")) < 12
    assert process.wait(HANG_S) == 0
    assert not private.exists()

    sweep(tmp_path, SLOW, out="local")
    assert (folder / "cables/results.csv").read_text() == (tmp_path / "local/results.csv").read_text()


def test_a_scheduler_without_tls_still_works_and_gets_a_warning(tmp_path):
    loopback = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0")
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **loopback) as cluster:
        assert "has no TLS" in sweep(tmp_path, QUICK, "--scheduler", cluster.scheduler_address).stderr
    assert [row["status"] for row in rows_of(tmp_path / "out")] == ["ok"] * 12
