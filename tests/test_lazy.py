from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from picasso.lazy import cached_property


def test_threads_work_a_value_out_side_by_side_and_keep_the_same_one():
    both_inside = Barrier(2, timeout=10)

    class Thing:
        @cached_property
        def value(self):
            both_inside.wait()
            return object()

    thing = Thing()
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: thing.value, range(2))
    assert one is other is thing.value
