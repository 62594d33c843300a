"""The command lanewise-bench, which starts the program of that name in the wheel.

It stands outside the package because `import lanewise` loads OpenMP, which under OMP_PROC_BIND
pins this thread to one CPU, and the program would inherit that.
"""

import os
import signal
import sys
from importlib.metadata import distribution


def main() -> None:
    program = str(distribution("lanewise").locate_file("lanewise/lanewise-bench"))
    if not os.path.exists(program):
        sys.exit("lanewise-bench: this wheel was built without the program, which needs Linux")
    # Python ignores this signal, and the program would inherit that too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["lanewise-bench", *sys.argv[1:]])
