"""Values for generated input."""

from hypothesis import strategies as st

from tests.support import SUBNET

WORDS = st.sampled_from(
    ["", "1", "-1", "25.11", "26.05", "demo", "compute", "jobs", "Gres", "gpu:1", "Name", "Sockets", "MaxTime", SUBNET]
)


ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | WORDS
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
