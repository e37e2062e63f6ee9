import sys
import sysconfig

import pytest

from bp_core.errors import InputError
from bp_core.extras import format_install_hint, import_extra


@pytest.mark.parametrize(
    ("is_managed", "is_in_venv"), [(False, False), (True, True), (True, False)]
)
def test_pip_never_targets_an_externally_managed_python(
    tmp_path, monkeypatch, is_managed, is_in_venv
):
    if is_managed:
        (tmp_path / "EXTERNALLY-MANAGED").touch()
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    monkeypatch.setattr(sys, "base_prefix", "/usr" if is_in_venv else sys.prefix)
    hint, needs_venv = format_install_hint("rosbags"), is_managed and not is_in_venv
    assert "pip install rosbags" in hint
    assert ("--system-site-packages" in hint) == ("-m pip" not in hint) == needs_venv


def test_a_missing_package_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(InputError, match=r"the robot needs mujoco .*pip install mujoco"):
        import_extra("mujoco", "the robot")
