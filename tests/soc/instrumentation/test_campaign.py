import pytest

from eccsoc.soc.instrumentation.campaign import run_batches


def test_exception_cancels_other_batches():
    def run_batch(batch, report_progress):
        while batch:
            report_progress(1)
        raise ValueError("batch 0")

    with pytest.raises(ValueError, match="batch 0"):
        list(run_batches(run_batch, range(100), 2, lambda _: None))
