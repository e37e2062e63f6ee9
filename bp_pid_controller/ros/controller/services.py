"""The controller's services."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bp_core.errors import InputError
from bp_pid_controller.ros.controller.learned_state import LearnedState
from bp_pid_controller.ros.controller.motor_group import MotorGroup

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode


def advertise_services(
    node: "DeclaredNode",
    group: MotorGroup,
    state: LearnedState | None,
    send_commands: Callable[[], None],
) -> None:
    def enable_motors() -> str:
        if joint := group.latched_joint:
            raise InputError(f"call reset_fault first. {joint.name}: {joint.fault}")
        group.set_enabled(True)
        return "enabled"

    def disable_motors() -> str:
        group.set_enabled(False)
        send_commands()
        return "disabled"

    def reset_fault() -> str:
        names = [f"'{joint.name}'" for joint in group.joints if joint.fault]
        group.reset_faults()
        return f"cleared the fault of {', '.join(names)}" if names else "there was no fault"

    def set_learning(is_learning: bool) -> str:
        for joint in group.joints:
            joint.pid.learning = is_learning
        return "learning" if is_learning else "learning is frozen"

    def forget_state() -> str:
        for joint in group.joints:
            joint.pid.forget()
        if state:
            state.save(group.joints)
        return "forgot what was learned"

    node.advertise_service("~/enable", enable_motors)
    node.advertise_service("~/disable", disable_motors)
    node.advertise_service("~/reset_fault", reset_fault)
    node.advertise_service("~/freeze_learning", lambda: set_learning(False))
    node.advertise_service("~/resume_learning", lambda: set_learning(True))
    node.advertise_service("~/forget", forget_state)
