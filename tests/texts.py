"""Text as a client can send it in JSON, with more than its share of awkward characters."""

import json

from hypothesis import strategies as st

AWKWARD = '\0\x1b\x7f\x85\u2028\ud83d\udc00\ufeff\ufffd\ufffe\uffff\U0001ffff\U0010ffff"\\{}$<&%'
ANY_TEXT = st.lists(st.sampled_from(AWKWARD) | st.characters()).map(
    lambda characters: json.loads(json.dumps("".join(characters)))  # Two halves may make a whole.
)
