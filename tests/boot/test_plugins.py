"""hwloc's plug-ins must not run: the GL one waits for whatever listens on port 6000.

The test has a network of its own, where it is that listener, and mounts of its own, which hide any
X server's socket and show two NUMA nodes."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

DISCOVER = Path(os.environ["TEST_BIN"]) / "boot_discover"
SKIPPED = 77


def enter_namespaces():
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    unshare = ["unshare", "--net", "--mount"]
    if sys.argv[1:] != ["inside"]:
        if subprocess.run([*unshare, "true"]).returncode:
            sys.exit(SKIPPED)
        os.execvp("unshare", [*unshare, sys.executable, __file__, "inside"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if Path("/tmp/.X11-unix").is_dir():
        subprocess.run(["mount", "-t", "tmpfs", "none", "/tmp/.X11-unix"], check=True)
    with tempfile.NamedTemporaryFile("w") as nodes:
        print("0-1", file=nodes, flush=True)
        if subprocess.run(["mount", "--bind", nodes.name,
                           "/sys/devices/system/node/online"]).returncode:
            sys.exit(SKIPPED)


class Listener:
    """Counts its callers, and then hangs up so that they go on."""

    def __init__(self):
        self.calls = 0
        self.socket = socket.create_server(("127.0.0.1", 6000))
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            with self.socket.accept()[0] as caller:
                self.calls += 1
                caller.recv(4096)

    def watch(self, *command):
        """Returns the command's output and how often it called."""
        before = self.calls
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=60, check=True)
        return done.stdout, self.calls - before


class Plugins(unittest.TestCase):
    def test_the_library_finds_the_devices_without_them(self):
        self.assertEqual(listener.watch(DISCOVER, "weft"), (devices, 0))

    def test_weft_info_finds_the_devices_without_them(self):
        output, calls = listener.watch("weft-info", "--topology")
        self.assertEqual(calls, 0)
        for device in devices.split():
            self.assertIn(f"network device {device}:", output)

    def test_weftrun_binds_without_them(self):
        output = listener.watch("weftrun", "-n", "1", "--bind-to", "core", "echo", "bound")
        self.assertEqual(output, ("bound\n", 0))


enter_namespaces()
listener = Listener()
devices, plain_calls = listener.watch(DISCOVER, "plain")
if plain_calls == 0:
    print("hwloc's GL plug-in is not installed")
    sys.exit(SKIPPED)
unittest.main(argv=sys.argv[:1])
