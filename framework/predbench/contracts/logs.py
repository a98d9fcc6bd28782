"""Notes and warnings, which go to standard error."""

import logging
import sys


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up late: progress bars replace it


log = logging.getLogger("predbench")
log.addHandler(_StandardError())
log.setLevel(logging.INFO)
log.propagate = False
