"""Which edits of a file count as edits of one metric in it."""

import textwrap

import pytest

from predbench.caching.packages import installed_packages
from predbench.caching.statements import statements

FILE = """
    from dataclasses import dataclass
    from functools import cache

    import numpy as np
    from numpy import mean as average
    from scipy import stats

    HERE = "/ann"
    LAW = stats.t(3)

    @dataclass
    class Cap:
        height: float

        def __call__(self, value):
            return min(value, self.height)

    capped = Cap(1000)
    halved = np.vectorize(lambda value: value / 2)

    @cache
    def weight():
        return 7

    def metric(fit, data, power=5):
        # a remark
        error = halved(np.median(fit) - data.beta)
        return weight() * capped(average(error)) ** power + LAW.cdf(0.25) + len(open(HERE).read())

    unused = 0
"""


def digest_of(text):
    namespace = {"__name__": "__main__"}
    exec(textwrap.dedent(text), namespace)
    return statements(namespace["metric"], installed_packages())


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [
        ("/ann", "/bo/work", False),
        ("# a remark", "'A docstring.'", False),
        ("error", "gap", False),
        ("unused = 0", "beta = median = 1", False),
        ("0.25", "0.5", True),
        ("power=5", "power=6", True),
        ("t(3)", "t(4)", True),
        ("Cap(1000)", "Cap(2)", True),
        ("min(value", "max(value", True),
        ("value / 2", "value / 3", True),
        ("return 7", "return 8", True),
        ("mean as", "median as", True),
    ],
)
def test_only_edits_of_what_a_metric_uses_count(old, new, is_edit):
    assert (digest_of(FILE.replace(old, new)) != digest_of(FILE)) == is_edit
