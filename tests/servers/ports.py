import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress


@contextmanager
def closed_port():
    """A port that refuses connections, and that no one else can take meanwhile."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def free_port():
    with closed_port() as port:
        return port


def wait_for_port(port, process, seconds=30):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args[0]} did not open port {port}; status {process.poll()}")


@contextmanager
def forwarding(port, to_port):
    """Passes connections on, as an address does that follows whichever server is the primary."""

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

        def finish_request(self, client, _):
            with suppress(OSError), socket.create_connection(("127.0.0.1", to_port)) as server:
                other = {client: server, server: client}
                while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)

    with Server(("127.0.0.1", port), None) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield
        server.shutdown()
