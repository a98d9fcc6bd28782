"""How an evaluation can end, and the names that every task's results share."""

SECONDS = "seconds"  # recorded for every evaluation, in every task
COLUMNS = ("scenario", "method", "replication", "status", "message", "metric", "value")
STATUSES = ("ok", "skipped", "invalid", "error", "timeout", "crash")
OK, SKIPPED, INVALID, ERROR, TIMEOUT, CRASH = range(len(STATUSES))
MISSING = -1  # not evaluated; never stored
GIVEN_UP = "given up"  # how the message starts on rows skipped after repeated hangs or crashes
PROBES = 5  # a case's first replications, which are evaluated singly and carry signatures
