"""Pipelines on every kind of state and across network namespaces, Vulkan, and a load balancer."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from programs import BURRO
from server import serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROOT = Path(__file__).parents[2]
TOKENS = ",".join(str(token) for token in range(1, 100))
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1"]
SUBNET = "10.213.0"


def logits(path, launcher=(), *flags):
    command = [*launcher, BURRO, "logits", MODEL, "--tokens", TOKENS, "-o", path, "-t1", *flags]
    subprocess.run(command, check=True, timeout=120, stdin=subprocess.DEVNULL)
    return path.read_bytes()


@contextlib.contextmanager
def namespaces(count):
    """Hosts that reach only each other, through a bridge in the first. Gives their names."""
    names = [f"burro{os.getpid()}x{index}" for index in range(count)]

    def ip(line):
        subprocess.run(["ip", *line.split()], check=True)

    try:
        for name in names:
            ip(f"netns add {name}")
            ip(f"-n {name} link set lo up")
        ip(f"-n {names[0]} link add eth0 up type bridge")
        for index, name in enumerate(names[1:], 1):
            ip(f"-n {names[0]} link add port{index} up type veth peer eth0 netns {name}")
            ip(f"-n {names[0]} link set port{index} master eth0")
            ip(f"-n {name} link set eth0 up")
        for index, name in enumerate(names):
            ip(f"-n {name} address add {SUBNET}.{index + 1}/24 dev eth0")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def launcher_across(names, folder):
    """In the place of ssh, a script enters the host's namespace."""
    agent = folder / "enter"
    agent.write_text(
        f"#!/bin/sh\nname={names[0][:-1]}$((${{1##*.}} - 1))\nshift\n"
        f'export TMPDIR={folder}/$name\nmkdir -p $TMPDIR\nexec ip netns exec $name sh -c "$*"\n'
    )
    agent.chmod(0o755)
    hosts = ",".join(f"{SUBNET}.{index + 1}" for index in range(len(names)))
    network = ["--mca", "btl", "self,tcp", "--mca", "plm_rsh_agent", agent, "--host", hosts]
    return ["ip", "netns", "exec", names[0], *MPIRUN, "--bind-to", "none", *network]


@pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")
@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_in_separate_networks_give_the_same_bits(ranks, tmp_path):
    expected = logits(tmp_path / "one.npy")
    with namespaces(ranks) as names:
        launcher = [*launcher_across(names, tmp_path), "-x", "HF_HUB_OFFLINE=1"]
        places = subprocess.check_output([*launcher, "readlink", "/proc/self/ns/net"], timeout=60)
        assert len(set(places.split())) == ranks
        assert logits(tmp_path / "many.npy", launcher, "--pipeline") == expected


@pytest.mark.parametrize("layers", ["99", "16"])
def test_vulkan_stays_near_the_cpu(layers):
    command = [BURRO, "perplexity", MODEL, "--against", MODEL, "-f", ROOT / "README.md", "--json"]
    flags = ["-c", "32", "--chunks", "1", "--device", "vulkan", "-ngl", layers]
    assert json.loads(subprocess.check_output([*command, *flags]))["kl"] < 0.005


def ask(url, body=None):
    data = body and json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data) as response:
        return json.load(response)


@contextlib.contextmanager
def balancing(first, second):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        addresses = {"FIRST": first, "SECOND": second, "FRONT": f"fd@{listener.fileno()}"}
        environment = {name: url.removeprefix("http://") for name, url in addresses.items()}
        with subprocess.Popen(
            ["/usr/sbin/haproxy", "-db", "-f", ROOT / "examples" / "haproxy.cfg"],
            env=environment,
            pass_fds=[listener.fileno()],
        ) as process:
            try:
                time.sleep(0.5)
                assert process.poll() is None
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def test_a_conversation_stays_on_its_replica():
    with serving(MODEL) as first, serving(MODEL) as second, balancing(first, second) as front:

        def finished():
            return [ask(url + "/status")["requests"]["finished"] for url in (first, second)]

        for topic in range(10):
            messages = [{"role": "system", "content": "Be brief."}] if topic % 2 else []
            before = finished()
            for turn in range(3):
                messages.append({"role": "user", "content": f"Topic {topic}, question {turn}."})
                reply = ask(front + "/v1/chat/completions", {"messages": messages, "max_tokens": 2})
                messages.append(reply["choices"][0]["message"])
            time.sleep(0.05)
            assert sorted(now - then for now, then in zip(finished(), before, strict=True)) == [
                0,
                3,
            ]
        assert min(finished()) > 0
