"""A PMI-1 server that tests can bend, and that counts what it is asked."""

import socket
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from jobs import SCENARIO, Job


class Launcher:
    """Deals the ranks round virtual nodes. `answers` replaces its reply to a command."""

    def __init__(self, size, longest_value=1024, answers=None, nodes=1, running=None):
        self.size = size
        self.nodes = nodes
        self.running = running or size
        self.longest_value = longest_value
        self.answers = answers or {}
        self.values = {}
        self.barrier = threading.Barrier(self.running)
        self.commands: list[Counter[str]] = [Counter() for _ in range(self.running)]
        self.jobs = []
        self.connections = []

    def look_up(self, key):
        return self.values.get(key)

    def arrive(self, rank):
        self.barrier.wait()

    def pid_of(self, rank):
        parent = self.jobs[rank].process.pid
        return int(Path(f"/proc/{parent}/task/{parent}/children").read_text())

    def reply(self, rank, command, fields):
        self.commands[rank][command] += 1
        if command in self.answers:
            return self.answers[command]
        if command == "put":
            self.values[fields["key"]] = fields["value"][:self.longest_value - 1]
        if command == "barrier_in":
            self.arrive(rank)
        if command == "get":
            value = self.look_up(fields["key"])
            return f"cmd=get_result value={value} rc=0\n" if value else "cmd=get_result rc=1\n"
        return {"init": "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1\n",
                "get_maxes": f"cmd=maxes keylen_max=64 vallen_max={self.longest_value}\n",
                "get_my_kvsname": "cmd=my_kvsname kvsname=space\n",
                "put": "cmd=put_result rc=0 msg=success\n",
                "barrier_in": "cmd=barrier_out\n",
                "finalize": "cmd=finalize_ack\n"}[command]

    def serve(self, rank, connection):
        with connection, connection.makefile() as lines, suppress(ConnectionError):
            for line in lines:
                fields = dict(word.split("=", 1) for word in line.split())
                answer = self.reply(rank, fields["cmd"], fields)
                if answer is None:
                    return
                connection.sendall(answer.encode())

    def start(self, rank, scenario, env):
        ours, theirs = socket.socketpair()
        with theirs:
            place = {"PMI_FD": theirs.fileno(), "PMI_RANK": rank, "PMI_SIZE": self.size,
                     "WEFTRUN_VIRTUAL_NODE": rank % self.nodes}
            self.jobs.append(Job(SCENARIO, scenario, pass_fds=[theirs.fileno()], env={
                **{name: str(value) for name, value in place.items()}, **env}))
        self.connections.append(ours)
        threading.Thread(target=self.serve, args=[rank, ours], daemon=True).start()

    def run(self, scenario="hello", **env):
        for rank in range(self.running):
            self.start(rank, scenario, env)
        if scenario == "started":
            for job in self.jobs:
                job.await_line("^(hello|failed) ")
            for connection in self.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        for job in self.jobs:
            with job:
                job.finish()
        return self.jobs
