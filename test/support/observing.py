"""What the tests ask of a running bp_pid_node."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger


class Diagnostics:
    def __init__(self, probe):
        self.recording = probe.record("/diagnostics", DiagnosticArray)

    def wait_for(self, name, text):
        """Wait for a new status of the joint `name` that contains `text`, and return it."""

        def find_status(array):
            matches = (each for each in array.status if each.hardware_id == name)
            return next((each for each in matches if text in each.message), None)

        return find_status(
            self.recording.wait_for(find_status, since=max(len(self.recording) - 1, 0))
        )


def call_service(probe, service):
    return probe.call(f"/bp_pid_node/{service}", Trigger)


def set_parameters_atomically(probe, values):
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    request = SetParametersAtomically.Request(parameters=parameters)
    service = "/bp_pid_node/set_parameters_atomically"
    return probe.call(service, SetParametersAtomically, request).result
