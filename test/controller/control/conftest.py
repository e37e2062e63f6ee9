import pytest

from bp_pid_controller.compilation import load_extension


@pytest.fixture
def execution_mode(request, monkeypatch):
    """The interpreter raises on division by zero, overflow and domain errors, where C does not."""
    if request.param == "interpreted":
        monkeypatch.setenv("BP_PID_INTERPRETED", "1")
    load_extension.cache_clear()
    if request.param == "compiled" and not load_extension():
        pytest.skip("the extension is not built from the present source")
    yield request.param
    load_extension.cache_clear()
