"""Selects the compiled or the interpreted form of the per-sample classes.

The build translates `MODULES` into one extension (build_support/translation.py). It is used only
if it was built from the present source, so an edit in a development install takes effect at once.
`BP_PID_INTERPRETED=1` disables it, for a debugger.
"""

import os
import zlib
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

_CONTROL_MODULES = """
    parameters filters measurement report
    model.states model.input_nonlinearity model.history model.jacobian model.process_model
    estimation.estimate model.linearization
    estimation.noise estimation.prior estimation.adaptation_gate estimation.ekf
    estimation.filter_bank estimation.inertia_drop
    estimation.estimator outlier_gate
    laws.control_law laws.fixed laws.classic laws.standstill laws.setpoint_classifier
    laws.reference_model laws.feedback
    scheduling.features scheduling.gain_limiter scheduling.gain_scheduler
    learning.gain_learner learning.period_search learning.load_network laws.model_based
    safety.limits safety.response safety.correlation safety.open_loop safety.prediction
    safety.movement safety.rise safety.speed_bound safety.evidence safety.envelope
    safety.test_effect safety.test_signal safety.test_scheduler
    safety.oscillation safety.degradation
    safety.detectors safety.checkpoint safety.supervisor controller
"""
# In dependency order.
MODULES = (
    "bp_core.network.online",
    *(f"bp_pid_controller.control.{name}" for name in _CONTROL_MODULES.split()),
    "bp_pid_controller.sim.motor_dynamics",
    "bp_pid_controller.sim.sensor",
    "bp_pid_controller.sim.chassis_dynamics",
)
# Those whose members are used from outside `MODULES`. Each costs build time.
EXPORTED_CLASSES = """
    Controller Supervisor FaultDetectors Limits Reporter Report Estimate LearnedModel Checkpoint
    ControlLaw FixedLaw ModelBasedLaw IncrementalLaw TextbookLaw NeuronLaw GainLearner LoadNetwork
    OnlineNetwork MotorDynamics SpeedSensor ChassisDynamics
"""
T = TypeVar("T")


def get_source_paths() -> dict[str, Path]:
    root = Path(__file__).parents[1]
    return {name: root / f"{name.replace('.', '/')}.py" for name in MODULES}


def compute_source_checksum() -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in get_source_paths().values()))


@cache
def load_extension() -> ModuleType | None:
    if os.environ.get("BP_PID_INTERPRETED"):
        return None
    try:
        extension = import_module("bp_pid_controller._compiled")
    except ImportError:
        return None
    return extension if compute_source_checksum() == extension.SOURCE_CHECKSUM else None


def is_compiled() -> bool:
    return load_extension() is not None


def select_class(interpreted: type[T]) -> type[T]:
    """Return the compiled form of a class of `MODULES`, or else the class itself."""
    return getattr(load_extension(), interpreted.__name__, interpreted)


def convert_dataclass(value: T) -> T:
    """Return a frozen dataclass of `MODULES` in the form that `select_class` classes accept."""
    compiled = getattr(load_extension(), type(value).__name__, None)
    return compiled(value) if compiled else value
