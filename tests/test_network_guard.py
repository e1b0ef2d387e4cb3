"""The guard of conftest.py, shown Python's audit events with no socket behind them."""

import sys

import pytest


@pytest.mark.parametrize(
    "event",
    [
        ("socket.getaddrinfo", "elsewhere.invalid", 443, 0, 0, 0),
        ("socket.connect", None, ("elsewhere.invalid", 443)),
        ("socket.sendto", None, ("elsewhere.invalid", 53)),
    ],
)
def test_only_loopback_is_in_reach(event):
    sys.audit("socket.connect", None, ("127.0.0.1", 80))
    with pytest.raises(pytest.fail.Exception, match="only loopback"):
        sys.audit(*event)
