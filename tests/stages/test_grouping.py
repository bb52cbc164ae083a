from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hoirefine.errors import ConfigError
from hoirefine.stages.grouping import group_clips
from hoirefine.stages.holding_out import held_out
from hoirefine.stages.pages import PAGE_FRAMES, paged, sampled
from hoirefine.store.manifest import Entry


def clip(subject, take=0, source="omomo", frames=100, objects=("box",), **splits):
    return Entry(source, f"{subject}_{take}", subject, objects, frames, capture="file", **splits)


CLIPS = [clip("sub1"), clip("sub1", 1), clip("sub2"), clip("sub3", frames=400), clip("sub16", split="test")]


def test_each_subject_has_a_teacher_when_there_are_enough():
    assert list(group_clips(CLIPS, 4)) == list(group_clips(CLIPS, 17)) == [f"omomo/sub{n}" for n in (1, 16, 2, 3)]


def test_subjects_share_teachers_by_length_but_never_across_splits():
    assert list(group_clips(CLIPS, 3)) == ["omomo/sub1+sub2", "omomo/sub16", "omomo/sub3"]
    with pytest.raises(ConfigError, match="at least 2 teachers"):
        group_clips(CLIPS, 1)


def test_intermimics_test_subject_shares_no_teacher():
    clips = [clip(f"sub{number}", source="intermimic") for number in (1, 8, 14)]
    assert list(group_clips(clips, 2)) == ["intermimic/sub1+sub8", "intermimic/sub14"]


@given(st.lists(st.tuples(*map(st.sampled_from, ("abcdef", "xy", ("train", "test")))), min_size=1), st.integers(4, 30))
def test_every_clip_has_one_teacher_and_none_mixes_sources_or_splits(facts, teachers):
    clips = [clip(subject, take, source, split=split) for take, (subject, source, split) in enumerate(facts)]
    groups = group_clips(clips, teachers).values()
    assert len(groups) == min(teachers, len(set(facts)))
    assert sorted(entry.id for group in groups for entry in group) == sorted(entry.id for entry in clips)
    assert all(len({(entry.source, entry.split) for entry in group}) == 1 for group in groups)


def test_pages_stay_small_however_many_clips_there_are():
    clips = [clip("sub1", take, frames=200, objects=("box",) * (1 + take % 2)) for take in range(3000)]
    workspace = Mock(**{"capture.return_value.objects": [Mock(joint=None)] * 2})
    pages = paged(workspace, clips)
    assert sum(map(len, pages)) == 3000 and all(len({entry.objects for entry in page}) == 1 for page in pages)
    assert max(map(len, pages)) * 200 <= PAGE_FRAMES and sum(map(len, sampled(workspace, clips))) == 25


def test_test_clips_come_from_a_split_or_a_subject():
    clips = [*CLIPS, clip("sub14", split="train", paper_split="test"), clip("sub14", source="intermimic")]
    assert held_out(clips, "publisher", ()) == {"omomo/sub16_0"}
    assert held_out(clips, None, ()) == {"omomo/sub16_0", "omomo/sub14_0", "intermimic/sub14_0"}
    assert held_out(clips, None, "SUB1") == {"omomo/sub1_0", "omomo/sub1_1"}
    with pytest.raises(ConfigError, match="Subjects: sub1, "):
        held_out(clips, None, "sub99")


@pytest.mark.parametrize("text", ["sub2_0\nomomo/sub3_0", '\ufeff"SUB2_0",\r\n\r\n# tall\r\n sub3_0;\r\n'])
def test_a_list_of_test_clips_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "test.txt").write_bytes(text.encode())
    assert held_out(CLIPS, tmp_path / "test.txt", ()) == {"omomo/sub2_0", "omomo/sub3_0"}


@pytest.mark.parametrize(
    ("content", "message"), [(b"sub2_9", "no clip here"), (b"\xff\xfe", "UTF-8"), (b"\n", "no clips")]
)
def test_a_list_that_would_let_a_test_clip_through_is_refused(tmp_path, content, message):
    (tmp_path / "test.txt").write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        held_out(CLIPS, tmp_path / "test.txt", ())
