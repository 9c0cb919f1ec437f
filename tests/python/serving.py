import contextlib
import subprocess
import sys
from types import SimpleNamespace


@contextlib.contextmanager
def servers():
    """Gives a function that starts `edgeloam serve` on loopback, until the block ends."""
    processes = []

    def start(path, *flags):
        listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
        command = [sys.executable, "-m", "edgeloam", "serve", path, *listen, *flags]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        processes.append(process)
        line = process.stdout.readline()
        assert line.startswith("Listening on "), process.stderr.read()
        return SimpleNamespace(process=process, address=line.split()[-1])

    try:
        yield start
    finally:
        for process in processes:
            process.kill()
            process.communicate()
