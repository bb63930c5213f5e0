"""A real Redis on loopback: the machine's own if it has one, otherwise the embedded run's.

`python -m tests.servers.redis [PORT]` runs one until Ctrl-C.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from streamproc.store.private import server_program
from tests.servers.ports import free_port, wait_for_port


class RedisServer:
    def __init__(self, folder, port=None, flags=()):
        self.folder, self.port, self._flags = Path(folder), port or free_port(), flags
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        program = shutil.which("redis-server") or server_program()
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder]
        keeping = ["--appendonly", "yes", "--save", "", *map(str, self._flags)]
        self.process = subprocess.Popen([program, *place, *keeping], stdout=subprocess.DEVNULL)
        wait_for_port(self.port, self.process)
        with Redis("127.0.0.1", self.port, retry=Retry(ConstantBackoff(0.05), 600)) as client:
            client.ping()  # tried again while the data loads

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()


@contextmanager
def redis_server(port=None, flags=()):
    with tempfile.TemporaryDirectory(prefix="redis-", ignore_cleanup_errors=True) as folder:
        server = RedisServer(folder, port, flags)
        try:
            server.start()
            yield server
        finally:
            server.stop()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), redis_server(int((sys.argv[1:] or [6379])[0])) as running:
        print(f"Redis is at {running.url}. Ctrl-C stops it and drops its data.", flush=True)
        signal.pause()
