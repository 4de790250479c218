"""--calls gives the stacks that follow from a program's source, by every way through the code."""

import pytest
from call_stacks import WAYS, promised, shape_of, trace_calls, tree_of
from harness import TESTDATA, build

EXACT = sorted(path.name for path in (TESTDATA / "calls/exact").glob("*.S"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", EXACT)
def test_exact_counts(name, way, tmp_path):
    source = f"calls/exact/{name}"
    assert tree_of(trace_calls(way, tmp_path, build(source))) == promised(source)
