"""Validation of the Python API's `timeout` parameters."""

#: About 30 years. The operating system's timers overflow not far above it.
MAX_TIMEOUT_SECONDS = 10**9


def check_timeout(timeout: float | None) -> None:
    """Raise `ValueError` if `timeout`, in seconds, is NaN, infinite or beyond `MAX_TIMEOUT_SECONDS`."""
    if timeout is not None and not abs(timeout) <= MAX_TIMEOUT_SECONDS:
        raise ValueError(
            f"timeout must be a finite number of seconds, up to {MAX_TIMEOUT_SECONDS:,}, not {timeout}"
        )
