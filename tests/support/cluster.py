"""A real Dask scheduler and workers on loopback, which share no bot folder with the coordinator."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from support.bots import eventually

DASK = str(Path(sys.executable).with_name("dask"))
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, *flags, env=None):
        self.folder = folder
        self.workers = []
        self._env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)} | (env or {})
        folder.mkdir(exist_ok=True)
        about = folder / "scheduler.json"
        about.unlink(missing_ok=True)
        self.scheduler = self._start(
            "scheduler", ["scheduler", "--port", "0", "--scheduler-file", about, *flags], {}
        )

        def address():
            assert self.scheduler.poll() is None, (folder / "scheduler.log").read_text()
            with suppress(OSError, ValueError):
                return json.loads(about.read_text())["address"]

        self.address = eventually(address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (*self.workers, self.scheduler):
            self.kill(process)

    def add_workers(self, *machines, threads=1, env=None, under=()):
        """Workers that name the same machine share its cache. `under` starts their command."""
        names = []
        for machine in machines:
            names.append(name := f"worker-{len(self.workers)}")
            words = ["worker", self.address, "--no-nanny", "--nthreads", threads, "--name", name]
            own = {"XDG_CACHE_HOME": str(self.folder / machine), "MACHINE": machine, **(env or {})}
            self.workers.append(self._start(name, words, own, under))
        for name in names:
            log = self.folder / f"{name}.log"
            eventually(lambda log=log: "Registered to" in log.read_text())
        return self.workers[-len(machines) :]

    def kill(self, process):
        if process.poll() is None:
            process.send_signal(signal.SIGKILL)
        process.wait()

    def descendants(self):
        """What the workers have running for runs."""
        alive = [psutil.Process(worker.pid) for worker in self.workers if worker.poll() is None]
        return [child for worker in alive for child in worker.children(recursive=True)]

    def _start(self, name, words, env, under=()):
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(
                [*under, DASK, *map(str, words), *_LOOPBACK],
                cwd=self.folder,
                env=self._env | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
