"""The command lanewise-bench, which starts the program of that name in the wheel.

It stands outside the package so as not to import NumPy, whose libraries may pin this thread to one
CPU. The program would inherit that.
"""

import os
import signal
import subprocess
import sys
from importlib.metadata import distribution


def main() -> None:
    name = "lanewise-bench.exe" if sys.platform == "win32" else "lanewise-bench"
    program = str(distribution("lanewise").locate_file(f"lanewise/{name}"))
    if not os.path.exists(program):
        sys.exit("lanewise-bench: this package was built without it, as with LANEWISE_BENCH=OFF")
    if sys.platform == "win32":
        # No process can become another here. Ctrl-C reaches both, and the program handles it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    # Python ignores this signal, and the program would inherit that too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [name, *sys.argv[1:]])
