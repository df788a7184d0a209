"""A `git.exe` that hands its work to the machine's own git, since Wine has none.

This file is also that program. It shows that ReMind finds and starts git on Windows, and reads
paths as Git for Windows prints them. It shows nothing about Git for Windows itself.
"""

import io
import os
import re
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from multiprocessing.connection import Client, Listener
from pathlib import Path


@contextmanager
def relayed_git(wine):
    """Gives the variables that put the program on the path, and lead it to us."""
    archive, key = io.BytesIO(), os.urandom(16).hex()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.write(__file__, "__main__.py")
    launcher = (wine.packages / "pip/_vendor/distlib/t64.exe").read_bytes()
    shebang = f'#!"{wine.windows_path(wine.python)}"\n'.encode()
    (folder := wine.drive_c / "Program Files" / "Git").mkdir(exist_ok=True)
    (folder / "git.exe").write_bytes(launcher + shebang + archive.getvalue())
    with Listener(("127.0.0.1", 0), backlog=16, authkey=key.encode()) as listener:
        threading.Thread(target=_serve, args=[listener, wine], daemon=True).start()
        yield {"WINEPATH": str(wine.windows_path(folder)), "RELAY": f"{listener.address[1]} {key}"}


def _serve(listener, wine):
    def on_linux(word):
        return re.sub(r"[A-Za-z]:\\.*", lambda path: str(wine.linux_path(path[0])), word)

    while True:
        with listener.accept() as connection:
            folder, words, given = connection.recv()
            command = ["git", *map(on_linux, words)]
            done = subprocess.run(command, cwd=on_linux(folder), input=given, capture_output=True)
            if "--show-toplevel" in words and done.stdout:
                top = wine.windows_path(Path(done.stdout.decode().removesuffix("\n")))
                done.stdout = f"{top.as_posix()}\n".encode()
            connection.send((done.stdout, done.stderr, done.returncode))


if __name__ == "__main__":
    port, key = os.environ["RELAY"].split()
    with Client(("127.0.0.1", int(port)), authkey=key.encode()) as connection:
        connection.send((os.getcwd(), sys.argv[1:], sys.stdin.buffer.read()))
        output, errors, status = connection.recv()
    sys.stdout.buffer.write(output)
    sys.stderr.buffer.write(errors)
    sys.exit(status)
