import pytest


@pytest.fixture
def serial_link(connect_device):
    return connect_device("scripted_node")


@pytest.fixture
def host(serial_link):
    return serial_link.create_host()


@pytest.fixture
def channel(host):
    return host.pair()
