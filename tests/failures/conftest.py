import pytest


@pytest.fixture
def logging(tenant):
    """A tenant whose failure log is on."""
    tenant.change_settings(log_failures=True)
    return tenant
