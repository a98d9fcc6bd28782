"""Keep apart the different methods that runs hold under one label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

from ..contracts.logs import log
from ..store.editions import same_code
from ..store.manifest import Version
from .parts import Part


def new_labels(
    parts: Sequence[Part], versions: Mapping[str, Version]
) -> dict[tuple[str, str, str], str]:
    """By task, input and label. Where the methods differ, the new label names the input."""
    holders: dict[tuple[str, str], dict[str, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        for label in part.labels:
            holders[part.record.view.task, label][part.run].append(part)
    found = {}
    for (task, label), by_run in holders.items():
        variants: list[list[str]] = []  # the inputs that hold each
        for run, own in by_run.items():
            for variant in variants:
                others = [part for each in variant for part in by_run[each]]
                if _is_one_method(label, own, others, versions):
                    variant.append(run)
                    break
            else:
                variants.append([run])
        for variant in variants:
            for run in variant:
                found[task, run, label] = f"{label} ({variant[0]})" if len(variants) > 1 else label
        if len(variants) > 1:
            names = " and ".join(found[task, variant[0], label] for variant in variants)
            log.info("the runs hold different versions of %s: %s", label, names)
    return found


def _is_one_method(
    label: str, parts: list[Part], others: list[Part], versions: Mapping[str, Version]
) -> bool:
    """No values may differ. And the code must be the same, or be predbench's with equal values."""
    paired = [(one, other) for one, other in product(parts, others) if other in one.differing]
    for one, other in paired:
        first = one.record.methods[label]
        second = other.record.methods[label]
        if label in one.differing[other] or (first.name, first.options) != (
            second.name,
            second.options,
        ):
            return False
    ids = [each.id(each.record.methods[label].version) for each in (parts[0], others[0])]
    if same_code(ids[0], ids[1], versions):
        return True
    known = [versions[each] for each in ids if each in versions and versions[each].definition]
    return bool(paired) and not (len(known) == 2 and any(each.third_party for each in known))
