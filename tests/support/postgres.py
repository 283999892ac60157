"""A real PostgreSQL on loopback that lasts for one test run."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, port):
        self.address = f"postgresql://postgres@127.0.0.1:{port}"
        self.numbers = itertools.count()

    def new_database(self):
        import psycopg

        name = f"test_{next(self.numbers)}"
        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"


@contextmanager
def throwaway_cluster(options="-c fsync=off -c deadlock_timeout=50ms"):
    pg_ctl = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    assert pg_ctl, "These tests need PostgreSQL's server: install the postgresql package."
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [pg_ctl, "-s", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        port = free_port()
        control("initdb", "-o", "-U postgres -A trust -E UTF8 --locale=C --no-sync")
        listen = f"-p {port} -h 127.0.0.1 -k {folder} {options}"
        control("start", "-l", f"{folder}/log", "-o", listen)
        try:
            yield Cluster(port)
        finally:
            control("stop", "-m", "immediate")
