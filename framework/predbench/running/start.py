"""The script that a worker process runs. It imports nothing heavy before it is ready to.

Its arguments are the handles of its two pipes, and its standard input is the file of its pulse.
"""

import gc
import mmap
import os
import sys
from multiprocessing import current_process, resource_tracker

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

OBJECTS_A_COLLECTION = 50_000  # imports make many objects and no garbage


def main() -> None:
    gc.disable()
    orders, reports = (Connection(int(handle)) for handle in sys.argv[1:])
    pulse = mmap.mmap(os.dup(0), 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        sys.path[:], sys.argv, current_process().authkey, tracker = orders.recv()
    except EOFError:  # the run has ended already
        return
    resource_tracker._resource_tracker._fd = tracker  # type: ignore[attr-defined]  # as spawn does
    from predbench.running.worker import serve

    gc.freeze()
    gc.set_threshold(OBJECTS_A_COLLECTION)
    gc.enable()
    serve(orders, reports, pulse)
    gc.freeze()  # or leaving would search every object for garbage


if __name__ == "__main__":
    main()
