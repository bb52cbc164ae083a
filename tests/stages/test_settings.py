import pytest

from hoirefine.errors import ConfigError
from hoirefine.stages.settings import read_settings
from hoirefine.tracking.limits import Limits


def test_a_file_from_windows_sets_what_it_names(tmp_path):
    (tmp_path / "a.toml").write_bytes("\ufeff[filter]\r\ntorque = 300\r\n".encode())
    settings = read_settings(tmp_path / "a.toml")
    assert (settings.filter, settings.contacts) == (Limits(torque=300), None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[filter]\ntorq = 1", r"no setting 'torq'.*torque"),
        ("torque = 1", r"Put it under \[filter\]"),
        ("[filters]", r"The tables are \[contacts\]"),
        ("[filter]\ntorque = 'high'", "Expected `float`.*torque"),
        ("[filter]\ntorque = -1", "torque must be"),
        ("[filter]\ntorque = inf", "large number"),
        ("[refine]\neffort = 'heroic'", "not one of 'fast'"),
        ("[filter]\ntorque =\xa01", r"torque =\\xa01"),
        ("[filter]\ntorque = 1,5", "line 2"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(ConfigError, match=message):
        read_settings(tmp_path / "a.toml")
