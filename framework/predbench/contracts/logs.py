"""Notes and warnings, which go to standard error."""

import logging
import sys


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr:  # looked up late, since progress bars replace it; None if it is closed
            print(record.getMessage(), file=sys.stderr)


log = logging.getLogger("predbench")
log.addHandler(_StandardError())
log.setLevel(logging.INFO)
log.propagate = False
