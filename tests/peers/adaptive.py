"""The adaptive methods' rows of `make peers`: `predictive` beside R's ashr.

R is found as `Rscript`, or as the environment variable RSCRIPT. Its time leaves out its start-up.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from predbench_prdes import predictive
from timing import in_turns, warmed

TARGETS = {1000: 10, 100_000: 300}
IN_R = """
x <- scan(commandArgs(TRUE)[1], quiet = TRUE)
fit <- function() ashr::get_pm(ashr::ash(x, 1, mixcompdist = "normal", output = c("PosteriorMean")))
for (warming in 1:3) means <- fit()
times <- as.integer(commandArgs(TRUE)[2])
seconds <- sum(system.time(for (i in seq_len(times)) fit())[1:2]) / times
cat(seconds, means[1:100])
"""


def vector(n):
    """5% of the means are from N(0, 16)."""
    rng = np.random.default_rng(0)
    return rng.standard_normal(n) + 4 * rng.standard_normal(n) * (np.arange(n) < n / 20)


def rscript():
    """The program, if it is there and has ashr."""
    program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if (
        program
        and not subprocess.run([program, "-e", "library(ashr)"], capture_output=True).returncode
    ):
        return program
    return None


def in_r(program, x):
    """CPU seconds for one fit with its posterior means, and the first of those means."""
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "ash.R"), Path(folder, "x.txt")
        script.write_text(IN_R)
        np.savetxt(data, x)
        words = [program, script, data, str(max(1, 20_000 // len(x)))]
        output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    seconds, *means = map(float, output.split())
    return seconds, means


def both_times(program, x):
    own = warmed([lambda: predictive(x, "ash").mean] * 200)
    return in_turns(own, lambda: in_r(program, x)[0])


def ash():
    program = rscript()
    for n, target in TARGETS.items():
        work = f"`predictive`, `ash`, fit and means, n = {n:,}"
        if not program:
            print(f"| {work} | R's ashr | Skipped: no R with ashr | | | {target}× |", flush=True)
            continue
        x = vector(n)
        _, means = in_r(program, x)
        if not np.allclose(predictive(x, "ash", guard=False).mean[:100], means, atol=0.01):
            sys.exit("ash and ashr disagree, so their times cannot be compared")
        yield work, "R's ashr", *both_times(program, x), target
