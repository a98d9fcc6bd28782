"""Sizes beyond which input is refused at once, and the default bounds on a run."""

MAX_SCENARIO_BYTES = 1_000_000
MAX_NESTING = 20  # of tables and lists in a scenario file
MAX_DIGITS = 100  # of a whole number there
MAX_CASES = 10_000
MAX_REPLICATIONS = 10_000_000
MAX_EVALUATIONS = 100_000_000  # cases × methods × replications, in one scenario
MAX_CELLS = 200_000_000  # n × p of one dataset

DEFAULT_REPLICATIONS = 100
DEFAULT_TIMEOUT = 600.0  # seconds, for one evaluation
DEFAULT_CAP = 10_000  # replications, for --target-se
