"""A gate's test, run over the pairs of its shards."""

from msgspec.structs import replace

from twentynine.results.stats.gate_tally import GateTally, Settlement
from twentynine.results.store.models import Shard
from twentynine.results.text.gate import fault_cause
from twentynine.tournaments.merge.pairs import MergedPairs


def merged_tally(pairs: MergedPairs) -> GateTally:
    """The test as the unbroken gate would have left it, or as it stands at the first gap."""
    gates = [source.gate for source in pairs.sources if source.gate]
    remarks = tuple(dict.fromkeys(remark for gate in gates for remark in gate.remarks))
    timed, info = any(gate.timed for gate in gates), pairs.sources[0].info
    settings = replace(gates[0], timed=timed, remarks=remarks, settlement=None, missing_shards=())
    tally = GateTally(settings, info.scoring, info.rules)
    while tally.stop is None and tally.played + 1 in pairs.held:
        tally.add(pairs.summary(tally.played + 1))

    # A check that failed on any machine has failed.
    settlements = [gate.settlement for gate in gates if gate.settlement]
    settled = min(settlements, key=lambda each: bool(each.passed_check), default=None)
    if settled and settled.reason != "baseline_faults":
        tally.settle(settled)
    elif settled and tally.stop == "baseline_faults":
        tally.settle(_with_cause(settled, tally))
    elif tally.stop is None:
        tally.settings = replace(settings, missing_shards=_missing(pairs, tally.played))
    return tally


def _with_cause(settled: Settlement, tally: GateTally) -> Settlement:
    return replace(settled, cause=fault_cause(tally)) if settled.passed_check else settled


def _missing(pairs: MergedPairs, gap: int) -> tuple[Shard, ...]:
    """The shards that weren't given, and the gap's own unless it may have run out of time."""

    def is_missing(shard: Shard) -> bool:
        players = pairs.players_of(shard)
        if gap % shard.count == shard.number - 1:
            return not any(source.gate and source.gate.timed for source in players)
        return not players

    return tuple(filter(is_missing, pairs.owed()))
