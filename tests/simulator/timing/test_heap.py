import heapq

import numpy as np
import pytest

from linefill.simulator.timing.heap import NEVER, SPARE_PLACES, pop, push


@pytest.mark.parametrize("room", [1, 2, 5, 6, 7, 22, 70])
def test_it_gives_the_least_item_and_keeps_to_its_part_of_the_array(room):
    random, start, reference = np.random.default_rng(room), 3, []
    heaps = np.full(start + room + SPARE_PLACES, NEVER)
    for key in random.permutation(600).tolist():
        while len(reference) == room or (reference and random.random() < 0.35):
            assert pop(heaps, start, len(reference)) == heapq.heappop(reference)
        push(heaps, start, len(reference), key)
        heapq.heappush(reference, key)
    assert sorted(heaps[heaps != NEVER]) == sorted(heaps[start:][: len(reference)]) == sorted(reference)
