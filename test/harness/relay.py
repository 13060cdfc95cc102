"""Passes bytes between Belfry and the real MariaDB, and can hold one answer back."""

import contextlib
import re
import socket
import threading


class Relay:
    def __init__(self, path, upstream):
        self.upstream = upstream
        self.pattern = None
        self.holding = threading.Event()
        self.released = threading.Event()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    @contextlib.contextmanager
    def holding_answer_to(self, pattern):
        """
        The next statement that matches runs, but its answer waits for the end of the block. Yields
        an event that is set once the server has answered.
        """
        self.holding.clear()
        self.released.clear()
        self.pattern = re.compile(pattern.encode())
        try:
            yield self.holding
        finally:
            self.pattern = None
            self.released.set()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        chosen = threading.Event()

        def on_statement(data):
            pattern = self.pattern
            if pattern and pattern.search(data):
                self.pattern = None
                chosen.set()

        def on_answer(_):
            if chosen.is_set():
                chosen.clear()
                self.holding.set()
                self.released.wait(60)

        with contextlib.suppress(OSError), client, socket.socket(socket.AF_UNIX) as server:
            server.connect(self.upstream)
            back = threading.Thread(target=pump, args=(server, client, on_answer), daemon=True)
            back.start()
            pump(client, server, on_statement)
            back.join()


def pump(source, target, inspect):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            inspect(data)
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
