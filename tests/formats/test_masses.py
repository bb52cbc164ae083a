import pytest

from hoirefine.errors import ConfigError
from hoirefine.formats.masses import read_masses


def read(tmp_path, text):
    (tmp_path / "masses.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_masses(tmp_path / "masses.csv")


@pytest.mark.parametrize(
    "text",
    [
        "object,mass_kg\nbox,6.6\nchair,2\n",
        "\ufeffObject,Mass (kg)\r\nBox,6.6\r\nCHAIR,2.0",
        "sep=;\nobject;mass_kg\nbox;6,6\nchair;2\n",
        "object\tmass\nbox\t6.6\nchair\t2\n",
        'Object masses, March,\n,,\n"object", "mass_kg",\n\n box , "6,6",\n,,\nchair,2e0,\n',
        "note,weight,name\nheavy,6.6 kg,box\n,2000 g,chair\n",
        "object,mass_g\nbox,6600\nchair,2000\n",
        "object,mass\n,(g)\nbox,6600\nchair,2000\n",
        "# weighed in March\nbox,6.6\nchair,2\n",
        "object,mass_kg\nbox,6.6\nlamp,\nobject,mass_kg\nchair,2\nbox,6.6\n",
        "object,mass,unit\nbox,6600,g\nchair,2,\n",
        "object id,object_mass,subject name,object name\n1,6.6,anna,box\n2,2,anna,chair\n",
        'object,mass,note\nbox,6.6,"two\nlines"\nchair,2\n',
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text):
    assert read(tmp_path, text) == {"box": 6.6, "chair": 2}


@pytest.mark.parametrize(("unit", "kilograms"), [("pounds", 7.257), ("oz", 0.454), ("N", 1.632)])
def test_a_unit_in_the_header_is_not_taken_for_kilograms(tmp_path, unit, kilograms):
    assert read(tmp_path, f"object,weight ({unit})\nbox,16\n")["box"] == pytest.approx(kilograms, abs=0.001)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("object,mass_kg\nbox,6,6\n", "line 2 has more cells"),
        ("object,mass_kg\nbox;6.6\n", "line 2.*separator"),
        ("object,mass_kg\nbox,heavy\n", "line 2: 'heavy' is not a mass"),
        ("object,mass_kg\nbox,-1\n", "not a mass"),
        ("object,mass_kg\nbox,nan\n", "not a mass"),
        ("object,mass_kg\nbox,0\n", "outside"),
        ("object,mass_kg\n,2\n", "no object"),
        ("object,mass_kg\nbox,1\nBox,2\n", "line 3.*earlier line"),
        ("object;mass_g\nbox;6,600\n", "thousands"),
        ("object,mass_kg,mass_lb\nbox,1,2.2\n", "several mass columns"),
        ("object,mass,unit\nbox,1,stone\n", "'stone' is not a unit"),
        ("object,volume\nbox,1\n", "no columns"),
        ("", "no columns"),
        ("object,mass_kg\nbox,1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        read(tmp_path, text)
