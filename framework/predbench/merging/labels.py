"""Keep apart the different methods that runs hold under one label."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ..contracts.logs import log
from ..store.editions import same_code
from ..store.manifest import Version
from .parts import Part


class _Held(NamedTuple):
    """One input's method."""

    run: str
    label: str  # there, where an earlier merge may have changed it


def new_labels(
    parts: Sequence[Part], versions: Mapping[str, Version]
) -> dict[tuple[str, str, str], str]:
    """By task, input and label. Where the methods differ, the new label names the input."""
    holders: dict[tuple[str, str], dict[_Held, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        for label in part.labels:
            first_label = part.record.methods[label].first_label or label
            holders[part.record.view.task, first_label][_Held(part.run, label)].append(part)
    found: dict[tuple[str, str, str], str] = {}
    for (task, first_label), held in holders.items():
        variants = _variants(held, versions)
        names: list[str] = []
        for variant in variants:
            name = next((x.label for x in variant if x.label != first_label), first_label)
            while name in names or (name == first_label and len(variants) > 1):
                name += f" ({variant[0].run})"
            names.append(name)
            found |= {(task, each.run, each.label): name for each in variant}
        if len(variants) > 1:
            log.info("the runs hold different versions of %s: %s", first_label, " and ".join(names))
    return found


def _variants(
    held: Mapping[_Held, list[Part]], versions: Mapping[str, Version]
) -> list[list[_Held]]:
    """In groups that are each one method."""
    variants: list[list[_Held]] = []
    for each, own in held.items():
        for variant in variants:
            others = [(part, other.label) for other in variant for part in held[other]]
            is_new_run = all(other.run != each.run for other in variant)
            if is_new_run and _is_one_method(each.label, own, others, versions):
                variant.append(each)
                break
        else:
            variants.append([each])
    return variants


def _is_one_method(
    label: str, parts: list[Part], others: list[tuple[Part, str]], versions: Mapping[str, Version]
) -> bool:
    """No values may differ. And the code must be the same, or be predbench's with equal values.

    `others` are the parts of other inputs, each with its label there.
    """
    is_witnessed = False
    for one, (other, other_label) in product(parts, others):
        if other not in one.differing:
            continue
        first = one.record.methods[label]
        second = other.record.methods[other_label]
        if (first.name, first.options) != (second.name, second.options):
            return False
        if label == other_label:
            if label in one.differing[other]:
                return False
            is_witnessed = True
    ids = [x.id(x.record.methods[name].version) for x, name in ((parts[0], label), others[0])]
    if same_code(ids[0], ids[1], versions):
        return True
    known = [versions[each] for each in ids if each in versions and versions[each].definition]
    return is_witnessed and not (len(known) == 2 and any(each.third_party for each in known))
