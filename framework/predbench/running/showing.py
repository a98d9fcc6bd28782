"""Choose what a folder shows: every stored result that is current and can be paired."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ..caching.packages import BUILT_IN
from ..contracts.logs import log
from ..store.editions import same_code
from ..store.manifest import CaseView, ScenarioRecord, Shown, View
from .at_hand import AtHand
from .booking import Booking, blocks_by_place
from .bridging import Stranded, agreeing, bridge
from .plan import SEED, Entrant, Plan

GENERATIONS = 3  # of a method's earlier blocks that are tried, for one case


def due_for_refresh(plan: Plan, record: ScenarioRecord | None, at_hand: AtHand) -> list[Entrant]:
    """Built-in methods on the scenario's boards that a new predbench has put out of date."""
    if record is None:
        return []
    versions = at_hand.versions
    task = versions.records.get(record.view.cases[0].context.task)
    is_upgrade = task is None or any(each.kind == BUILT_IN for each in versions.changed(task))
    own = {each.label: each for each in plan.scenario.methods or ()}
    due: list[Entrant] = []
    for label in shown_labels(record.view):
        if label in plan.labels or label not in record.methods:
            continue
        stored = record.methods[label]
        entrant = at_hand.entrant(record.view.task, stored)
        if not entrant or not entrant.method or not entrant.subject or entrant.subject.third_party:
            continue
        if is_upgrade or not versions.holds(stored.version, entrant.subject):
            installed = at_hand.registry.methods(record.view.task)[stored.name]
            plain = None if stored.options or (own and stored.listed) else installed.using(label)
            due += filter(None, [at_hand.entrant_of(own.get(label) or plain)])
    return due


def shown_labels(view: View) -> list[str]:
    return list(dict.fromkeys(label for case in view.cases for label in case.shown))


def show_booked(booking: Booking, at_hand: AtHand, with_rows: bool) -> None:
    """Make the folder's view of a scenario of this run. `with_rows` once the run's are stored."""
    record = booking.record
    view = booking.view
    current = _current_versions(record, at_hand, booking)
    previous = record.view
    same_metrics = _columns(previous) == _columns(view)
    earlier = {case.key: case for case in previous.cases}
    blocks = blocks_by_place(record)
    cases = []
    stranded: list[Stranded] = []
    for place, booked in enumerate(view.cases):
        case = replace(booked, shown=dict(booked.shown), left_off=list(booked.left_off))
        before = earlier.get(case.key)
        if before:
            case.left_off += [
                x for x in before.left_off if x in current and x not in booking.labels
            ]
        is_unchanged = before is not None and same_metrics and before.context == case.context
        for label, version in current.items():
            candidates = list(_eligible(record, blocks[case.key, label], version, at_hand))
            kept = before.shown.get(label) if before and is_unchanged else None
            if shown := _ready(record, case, view, candidates, kept, case.shown.get(label)):
                case.shown[label] = shown
            promising = [each for each in candidates if _adds(record, each, case, label, view)]
            replaced = booking.replaced.get((case.key, label))
            if replaced in candidates and record.blocks[replaced].method != version:
                promising.insert(0, replaced)  # to see whether a library has changed the method
            is_runnable = label in booking.labels or at_hand.can_run(
                view.task, record.methods[label]
            )
            tried = list(dict.fromkeys(promising))[:GENERATIONS]
            stranded += [Stranded(place, each, is_runnable) for each in tried]
        cases.append(case)
    if with_rows and stranded:
        _add_bridged(booking, cases, stranded)
    record.view = replace(view, cases=cases)


def _add_bridged(booking: Booking, cases: list[CaseView], stranded: list[Stranded]) -> None:
    record = booking.record
    valid = dict(bridge(booking, stranded))
    stacks: dict[tuple[int, str], list[Shown]] = {}
    for each in filter(valid.__contains__, stranded):
        label = record.blocks[each.block].label
        ready = cases[each.place].shown.get(label)
        stack = stacks.setdefault((each.place, label), [])
        if ready and not stack:
            stack += [Shown(layer.block, layer.metrics) for layer in ready.layers]
        same = [place for place, layer in enumerate(stack) if layer.block == each.block]
        if same:
            stack[same[0]] = Shown(each.block, valid[each].metrics | stack[same[0]].metrics)
        else:
            stack.append(valid[each])
    for (place, label), stack in zip(stacks, agreeing(booking, list(stacks.values())), strict=True):
        first, *others = stack
        useful = [x for x in others if _exceeds(record, x.block, x.metrics, [first])]
        cases[place].shown[label] = replace(first, earlier=useful)


def show_other(record: ScenarioRecord, at_hand: AtHand) -> None:
    """In a scenario that is not part of this run, show no method's earlier version."""
    current = _current_versions(record, at_hand, None)
    blocks = blocks_by_place(record)
    for case in record.view.cases:
        for label in record.methods:
            kept = case.shown.pop(label, None)
            if label in current:
                candidates = list(
                    _eligible(record, blocks[case.key, label], current[label], at_hand)
                )
                if shown := _ready(record, case, record.view, candidates, kept):
                    case.shown[label] = shown


def tell_of_leavers(name: str, before: list[str], record: ScenarioRecord) -> None:
    now = shown_labels(record.view)
    for label in before:
        if label not in now and label in record.methods:
            log.info("%s: %s leaves the leaderboard until it is run again", name, label)


def _current_versions(
    record: ScenarioRecord, at_hand: AtHand, booking: Booking | None
) -> dict[str, str]:
    """The id of each label's version that may be shown, if it has one."""
    versions = at_hand.versions
    own = {each.label: each for each in (booking and booking.plan.scenario.methods) or ()}
    found = {}
    for label, stored in record.methods.items():
        if booking and label in booking.labels:
            found[label] = stored.version
            continue
        entrant = at_hand.entrant(record.view.task, stored)
        if own and stored.listed:
            entrant = at_hand.entrant_of(own.get(label))
            if not entrant or entrant.options != stored.options_digest:
                continue
        subject = entrant.subject if entrant else None
        if subject and not subject.third_party and not booking:
            found[label] = stored.version  # an upgrade must not empty the other scenarios
            continue
        ids = [stored.version]
        if subject:  # an edit may have been undone
            own_blocks = (x for x in reversed(record.blocks.values()) if x.label == label)
            ids += [x.method for x in own_blocks if x.options == stored.options_digest]
        for each in dict.fromkeys(ids):
            is_known = each == stored.version or versions.records[each].definition
            if is_known and versions.holds(each, subject):
                found[label] = stored.version = each
                break
    return found


def _eligible(
    record: ScenarioRecord, blocks: list[str], version: str, at_hand: AtHand
) -> Iterator[str]:
    for each in blocks:
        block = record.blocks[each]
        same_options = block.options == record.methods[block.label].options_digest
        if same_options and same_code(block.method, version, at_hand.versions.records):
            yield each


def _ready(
    record: ScenarioRecord,
    case: CaseView,
    view: View,
    candidates: list[str],
    kept: Shown | None,
    booked: Shown | None = None,
) -> Shown | None:
    """What can be shown without a look at the rows: what was, or what is of this very context."""
    if kept and kept.block in candidates and (not booked or booked.block == kept.block):
        earlier = [each for each in kept.earlier if each.block in candidates]
        return Shown(kept.block, (booked or kept).metrics, earlier)
    if booked:
        return booked
    columns = _columns(view)
    for each in candidates:
        block = record.blocks[each]
        held = {name: column for name, column in columns.items() if column in block.metrics}
        if block.context == case.context and (held or not columns):
            return Shown(each, held)
    return None


def _columns(view: View) -> dict[str, str]:
    return {metric.name: metric.version for metric in view.metrics if metric.version}


def _adds(record: ScenarioRecord, found: str, case: CaseView, label: str, view: View) -> bool:
    """Whether a block would show more than is shown, if its rows prove to be current."""
    block = record.blocks[found]
    if block.context.data.get(SEED) != case.context.data.get(SEED):
        return False
    if label not in case.shown:
        return True
    names = _columns(view).keys() & set(block.metrics.values())
    return _exceeds(record, found, names, case.shown[label].layers)


def _exceeds(record: ScenarioRecord, found: str, names: Iterable[str], layers: list[Shown]) -> bool:
    """Whether a block has more replications of any of those metrics than the layers do."""
    for name in names:
        held = [_extent(record, each.block, name) for each in layers if name in each.metrics]
        if _extent(record, found, name) > max(held, default=0):
            return True
    return False


def _extent(record: ScenarioRecord, found: str, metric: str) -> int:
    block = record.blocks[found]
    counts = [
        block.extents.get(x, block.replications)
        for x in block.metrics
        if block.metrics[x] == metric
    ]
    return counts[-1]
