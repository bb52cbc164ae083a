import os

import numpy as np
import pytest
import torch

from hoirefine.errors import ClipError, ConfigError
from hoirefine.formats.intermimic import find, read_capture
from hoirefine.motion.body import human
from hoirefine.motion.rotations import rotate


def failure(path, mesh):
    with pytest.raises(ClipError) as caught:
        read_capture(path, mesh)
    return caught.value


def test_columns_and_quaternion_order(tensors):
    rows = tensors.rows()
    rows[:, 321:325] = 0.6, 0, 0, 0.8
    rows[3, 331 + 17] = 1
    capture = read_capture(tensors.add("sub3_box_007", rows), tensors.mesh, 1.5)
    (box,) = capture.objects
    assert (capture.name, capture.subject, capture.frames, capture.notes) == ("sub3_box_007", "sub3", 12, ())
    assert (box.name, box.mass, box.mass_assumed) == ("box", 1.5, False)
    assert box.rotations[5] == pytest.approx([0.8, 0.6, 0, 0])
    assert box.positions[5] == pytest.approx([2, 0, 0.1])
    assert np.argwhere(capture.source_labels == 1).tolist() == [[3, 17, 0]]


def test_bones_are_the_subjects_own_whichever_way_they_face(tensors):
    rows, turn = tensors.rows(), np.array([0.6, 0, 0, 0.8])
    rows[:, 162:318] = 1.1 * rotate(turn, rows[:, 162:318].reshape(-1, 52, 3)).reshape(12, -1)
    rows[:, 383:] = np.tile([0, 0, 0.8, 0.6], 52)
    capture = read_capture(tensors.add("sub1_box_000", rows), tensors.mesh)
    assert capture.human.offsets[1:] == pytest.approx(1.1 * human().offsets[1:], abs=1e-5)


def test_a_stray_finger_is_rebuilt_and_noted(tensors):
    rows, finger = tensors.rows(), human().links.index("L_Index1")
    sound = rows[:, 162:318].reshape(-1, 52, 3).copy()
    rows[:, 162 + 3 * finger] += np.linspace(0.3, 0.7, 12)
    capture = read_capture(tensors.add("sub1_box_000", rows), tensors.mesh)
    assert capture.human.positions == pytest.approx(sound, abs=1e-5)
    assert len(capture.notes) == 1 and "L_Wrist" in capture.notes[0]


def test_an_empty_first_row_is_filled_and_noted(tensors):
    rows = tensors.rows()
    rows[0] = 0
    capture = read_capture(tensors.add("sub1_box_000", rows), tensors.mesh)
    assert (capture.human.positions[0] == capture.human.positions[1]).all()
    assert "first row" in capture.notes[0]


def test_a_missing_mass_is_estimated_from_the_hulls_area(tensors):
    (box,) = read_capture(tensors.add("sub1_box_000"), tensors.mesh).objects
    assert (box.mass, box.mass_assumed) == (pytest.approx(2 * 6 * 0.2**2), True)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN rows"), (np.inf, "NaN rows"), (0, "invalid rotations")])
def test_bad_rows_are_named_with_their_frames(tensors, value, cause):
    rows = tensors.rows()
    rows[4:7] = value
    error = failure(tensors.add("sub1_box_000", rows), tensors.mesh)
    assert (error.cause, error.frames) == (cause, (4, 6))


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_cut_file_is_called_truncated(tensors, zipped, share):
    path = tensors.add("sub1_box_000", _use_new_zipfile_serialization=zipped)
    os.truncate(path, int(path.stat().st_size * share))
    assert failure(path, tensors.mesh).cause == "truncated file"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (torch.zeros(12, 331), "wrong layout"),
        ({"motion": torch.zeros(12, 591)}, "wrong layout"),
        (torch.zeros(2, 591), "too short"),
        (torch.zeros(1, 591).expand(10**9, 591), "too long"),
    ],
    ids=["narrow", "dict", "short", "huge"],
)
def test_other_content_is_refused(tensors, content, cause):
    torch.save(content, tensors.raw / "sub1_box_000.pt")
    assert failure(tensors.raw / "sub1_box_000.pt", tensors.mesh).cause == cause


def test_a_pickle_does_not_get_to_run_code(tensors, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(MakesAFolder(), tensors.raw / "sub1_box_000.pt")
    assert "run code" in str(failure(tensors.raw / "sub1_box_000.pt", tensors.mesh))
    assert not (tmp_path / "ran").exists()


def test_millimetres_are_refused(tensors):
    assert "metres" in str(failure(tensors.add("sub1_box_000"), tensors.add_mesh("big", 200)))
    rows = tensors.rows()
    rows[:, 162:321] *= 1000
    assert "metres" in str(failure(tensors.add("sub1_box_001", rows), tensors.mesh))


def test_a_tensor_with_y_up_is_refused(tensors):
    rows = tensors.rows()
    rows[:, 162:318] = rows[:, 162:318].reshape(-1, 52, 3)[..., [1, 2, 0]].reshape(12, -1)
    assert failure(tensors.add("sub1_box_000", rows), tensors.mesh).cause == "not upright"


def test_clips_find_their_meshes_and_masses_in_any_letter_case(tensors, tmp_path):
    tensors.add_mesh("Small_Box")
    for name in ("sub1_box_000", "sub1_small_box_000", "sub2_BOX_000_copy", "._sub1_box_000"):
        tensors.add(name)
    (tmp_path / "masses.csv").write_text("object,mass_kg\nBox,3\nsmall_box,1\n")
    read = [recording.read().objects[0] for recording in find(tensors.raw, masses=tmp_path / "masses.csv")]
    assert [(moving.name, moving.mass) for moving in read] == [("box", 3), ("Small_Box", 1), ("box", 3)]


def test_a_missing_mesh_costs_only_its_clip(tensors):
    tensors.add("sub1_box_000")
    tensors.add("sub1_chair_000")
    box, chair = find(tensors.raw)
    assert box.read().frames == 12
    with pytest.raises(ClipError, match=r"no chair\.obj"):
        chair.read()


def test_the_wrong_folder_gets_a_pointer_to_the_right_one(tensors):
    tensors.add("sub1_box_000")
    with pytest.raises(ClipError, match=r"These folders do: .*raw"):
        find(tensors.raw.parent)
    with pytest.raises(ConfigError, match="no folder"):
        find(tensors.raw / "nowhere")


def test_real_clips_end_up_with_fingers_on_their_hands(shared):
    data = shared / "data" / "omomo"
    for folder, clip, notes in (("raw", "sub8_largebox_000", 2), ("teacher", "sub2_largetable_000", 1)):
        (recording,) = find(data / folder / f"{clip}.pt", data / "objects")
        capture = recording.read()
        hand = capture.human.positions[:, human().subtree("R_Wrist")]
        assert np.linalg.norm(hand - hand[:, :1], axis=-1).max() < 0.2
        assert len(capture.notes) == notes


@pytest.mark.filterwarnings("error")
def test_a_flat_mesh_gets_the_mass_of_both_its_sides(tensors):
    tensors.mesh.write_text("v 0 0 0\nv 0.5 0 0\nv 0.5 0.4 0\nv 0 0.4 0\nf 1 2 3\nf 1 3 4\n")
    (sheet,) = read_capture(tensors.add("sub1_box_000"), tensors.mesh).objects
    assert sheet.mass == pytest.approx(2 * 2 * 0.5 * 0.4)
