import pytest

from hoirefine.errors import ConfigError
from hoirefine.stages.planning import share_cores
from hoirefine.stages.selection import named, select, spread
from hoirefine.store.manifest import Entry

ENTRIES = [Entry("omomo", "monitor"), Entry("behave", "monitor"), Entry("behave", "box[1]")]


def test_globs_match_names_or_ids_and_must_match_something():
    assert select(ENTRIES, "mon*") == ENTRIES[:2]
    assert select(ENTRIES, ["omomo/*", "box[1]"]) == ENTRIES[::2]
    with pytest.raises(ConfigError, match="'chair'"):
        select(ENTRIES, ["mon*", "chair"])


def test_a_bare_name_serves_where_it_is_unique():
    entries = {entry.id: entry for entry in ENTRIES}
    assert (named(entries, "box[1]"), named(entries, "behave/monitor")) == (ENTRIES[2], ENTRIES[1])
    with pytest.raises(ConfigError, match="omomo/monitor or behave/monitor"):
        named(entries, "monitor")


def test_a_sample_spreads_over_the_objects():
    entries = [Entry("s", str(take), objects=("abc"[take % 3],), capture="x") for take in range(9)]
    assert [entry.objects for entry in spread(entries, 3)] == [("a",), ("b",), ("c",)]
    assert len(spread(entries, 99)) == 9


@pytest.mark.parametrize(("cores", "clips", "threads"), [(2, 3, [1, 1, 1]), (8, 1, [8]), (8, 3, [3, 3, 2]), (2, 0, [])])
def test_spare_cores_go_to_the_longest_clips(cores, clips, threads):
    assert share_cores(cores, clips) == threads
