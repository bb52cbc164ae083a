import io
import pickle
from collections import OrderedDict, defaultdict

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from hoirefine.formats.pickles import ForbiddenError, Unpickler

ARRAYS = arrays.arrays(st.sampled_from(["f4", ">f8", "i8", "U6", "?"]), arrays.array_shapes(min_dims=0, min_side=0))


@given(ARRAYS, st.sampled_from([joblib.dump, pickle.dump]), st.integers(2, 5), st.booleans())
def test_arrays_come_back_from_joblib_and_from_every_protocol(array, dump, protocol, transposed):
    array, file = array.T if transposed else array, io.BytesIO()
    dump(defaultdict(dict, a=OrderedDict(b=array), c=np.float32(2), d=np.array([{"e": 1}])), file, protocol=protocol)
    file.seek(0)
    loaded = Unpickler(file).load()
    np.testing.assert_array_equal(loaded["a"]["b"], array)
    assert (loaded["a"]["b"].shape, loaded["c"], loaded["d"][0]) == (array.shape, 2, {"e": 1})


@pytest.mark.parametrize("thing", [print, np.load, io.FileIO], ids=lambda thing: thing.__name__)
def test_nothing_else_is_even_looked_up(thing):
    with pytest.raises(ForbiddenError, match=thing.__name__):
        Unpickler(io.BytesIO(pickle.dumps({"key": thing}))).load()
