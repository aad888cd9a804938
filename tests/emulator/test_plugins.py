import collections
import re
from pathlib import Path

import sfnlab.emulator

PLUGINS = Path(sfnlab.emulator.__file__).parent / "plugins"


def test_no_function_is_patched_twice_so_the_order_of_loading_does_not_matter():
    source = "".join(path.read_text() for path in PLUGINS.rglob("*.py"))
    patched = collections.Counter(re.findall(r"\bpatch\(\s*([\w.]+)", source))
    assert max(patched.values()) == 1, patched.most_common(3)
