import time

import pytest

from swaywatch.consumers.base.threads import in_threads


def test_jobs_that_use_threads_themselves_give_their_results_in_order():
    table = in_threads(lambda row: in_threads(lambda cell: (row, cell), range(20)), range(20))
    assert table == [[(row, cell) for cell in range(20)] for row in range(20)]


def test_after_a_failure_the_jobs_that_wait_are_not_run():
    begun = []

    def work(number):
        begun.append(1 / number)
        time.sleep(0.01)

    with pytest.raises(ZeroDivisionError):
        in_threads(work, range(2000))
    in_threads(time.sleep, [0.1, 0])
    settled = len(begun)
    time.sleep(0.1)
    assert len(begun) == settled < 1000
