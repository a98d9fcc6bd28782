"""The first thing that a worker process runs. It imports nothing heavy before it is ready to."""

import gc
from multiprocessing.connection import Connection

OBJECTS_A_COLLECTION = 50_000  # imports make many objects and no garbage


def start_worker(orders: Connection, reports: Connection, shared_pulse: bytes) -> None:
    gc.disable()
    from .worker import serve

    gc.freeze()
    gc.set_threshold(OBJECTS_A_COLLECTION)
    gc.enable()
    serve(orders, reports, shared_pulse)
