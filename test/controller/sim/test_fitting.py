"""Recovering a simulated motor's parameters from its log."""

from dataclasses import replace

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_pid_controller.sim.fitting import LogOptions, MotorLog, fit_log, fit_motor
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters

TRUE_MOTOR = MotorParameters(deadband=0.2, delay=0.023, speed_noise=0.1)  # gain 37.5, 0.1 s
STEPS = np.repeat([0.0, 0.5, 1.0, 0.3, -0.6, -0.9, 0.0, 0.7], 80)


def record_log(parameters=TRUE_MOTOR, commands=STEPS, jitter=0.0):
    periods = 0.01 * (1.0 + np.random.default_rng(0).uniform(-jitter, jitter, len(commands)))
    motor = Motor(parameters)
    speeds = [0.0, *map(motor.step, commands.tolist(), periods.tolist())][:-1]
    times = np.cumsum(periods) - periods
    return MotorLog(times, commands, times, np.array(speeds))


def assert_true_parameters(fit):
    assert (fit.gain, fit.time_constant) == pytest.approx((37.5, 0.1), rel=0.01)
    assert fit.delay == pytest.approx(0.023, abs=0.001)
    assert fit.deadband == pytest.approx(0.2, abs=0.005)
    assert fit.bend == fit.offset == 0.0


def save_csv(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")
    return path


@pytest.mark.parametrize("jitter", [0.0, 0.8])
def test_the_true_parameters_are_recovered(jitter):
    log = record_log(jitter=jitter)
    fit = fit_motor(log)
    assert_true_parameters(fit)
    relative_error = np.linalg.norm(log.speed - fit.model_speed) / np.linalg.norm(
        log.speed - log.speed.mean()
    )
    assert fit.fit == pytest.approx(100.0 * (1.0 - relative_error))


@pytest.mark.parametrize("changes", [{"bend": 3.0}, {"load_torque": 0.3}, {"delay": 0.3}])
def test_the_fitted_motor_behaves_like_the_true_one(changes):
    true_motor = replace(TRUE_MOTOR, **changes)
    fitted = fit_motor(record_log(true_motor)).to_motor_parameters()
    other = np.repeat([0.8, 0.4, -0.5], 60)
    speeds = [record_log(replace(p, speed_noise=0.0), other).speed for p in (true_motor, fitted)]
    assert speeds[0] == pytest.approx(speeds[1], abs=0.3)


def test_a_constant_command_is_a_step_from_rest():
    fit = fit_motor(record_log(commands=np.ones(100)))
    assert (fit.gain, fit.time_constant, fit.delay) == pytest.approx((30, 0.1, 0.023), rel=0.05)
    assert fit.deadband == 0.0 and "cannot show a deadband" in fit.notes[0]


def test_an_outlier_is_left_out_and_a_reversed_encoder_is_named():
    log = record_log()
    log.speed[200] = 65535.0
    assert_true_parameters(fit_motor(log))
    fit = fit_motor(replace(log, speed=-log.speed))
    assert fit.gain < 0.0 and "reversed" in fit.notes[0]


def test_a_long_log_with_a_changing_command_is_fitted_whole():
    commands = np.resize(STEPS, 130_000) * np.random.default_rng(0).uniform(0.95, 1.0, 130_000)
    fit = fit_motor(record_log(commands=commands))
    assert_true_parameters(fit)
    assert len(fit.model_speed) == 130_000


@pytest.mark.parametrize(
    "make_log",
    [
        lambda: record_log(replace(TRUE_MOTOR, locked=True)),
        lambda: record_log(replace(TRUE_MOTOR, locked=True, speed_noise=0.0)),
        lambda: record_log(commands=np.zeros(300)),
        lambda: record_log(commands=np.ones(500)).select_interval(2.0, None),
        lambda: record_log(commands=np.linspace(0.3, 0.5, 3000)).select_interval(2.0, None),
        lambda: record_log(replace(TRUE_MOTOR, rotor_inertia=8.0), np.ones(300)),
        lambda: replace(
            record_log(commands=np.repeat([1.0, 0.0], [80, 640])).select_samples(80, 720),
            command_time=np.arange(640) / 100,
            command=STEPS,
        ),
    ],
    ids=["noise", "still", "no command", "steady", "slow ramp", "too short", "coasting"],
)
def test_too_little_excitation_gets_a_message(make_log):
    with pytest.raises(InputError, match="not enough excitation"):
        fit_motor(make_log())


@pytest.mark.parametrize(
    ("header", "scale", "options", "unit"),
    [
        ("t,u,y,r", 1, {}, None),
        ("Timestamp(ms),Commanded_PWM,Motor_Speed(RPM),Target RPM", 1e3, {}, "rpm"),
        ("micros,pwm_output,omega [deg/s],cmd_vel", 1e6, {}, "deg/s"),
        ("Time (mS),pwm,Speed (kRPM),r", 1e3, {}, None),
        ("time_uSec,pwm,eRPM,r", 1e6, {}, None),
        ("elapsedMilliSeconds,uVolts,wheelRPM,r", 1e3, {}, "rpm"),
        ("Zeit,Stellwert,Drehzahl,Soll", 1, {}, None),
        ("time,Stellwert,Drehzahl,Soll", 1, {}, None),
        ("", 1, {}, None),
        ("a,b,c,d", 1e3, {"time": "A", "command": "2", "speed": "c", "time_unit": "ms"}, None),
        ("n,duty,speed,r", 100, {"rate": 100.0, "speed_unit": "rev/s"}, "rev/s"),
    ],
)
def test_columns_and_units_are_found(tmp_path, header, scale, options, unit):
    log = record_log()
    path = save_csv(
        tmp_path / "log.csv", header, log.time * scale, log.command, log.speed, 0 * log.time
    )
    log, fit = fit_log(path, LogOptions(**options))
    assert_true_parameters(fit)
    assert log.speed_unit == unit


def test_shuffled_rows_are_sorted(tmp_path):
    log, rows = record_log(), np.random.default_rng(0).permutation(640)
    path = save_csv(
        tmp_path / "log.csv", "t_s,u,y", log.time[rows], log.command[rows], log.speed[rows]
    )
    assert_true_parameters(fit_log(path)[1])


def test_clock_times_and_signals_on_separate_rows(tmp_path):
    log, rows = record_log(), ["time,command,speed"]
    for time, command, speed in zip(log.time, log.command, log.speed, strict=True):
        rows += [f"12:00:{time:06.3f},,{speed}", f"12:00:{time:06.3f},{command},"]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    assert_true_parameters(fit_log(tmp_path / "log.csv")[1])


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("time,pwm,left_speed,right_speed", np.arange(640) / 100, "--speed from left_speed, right"),
        ("time,setpoint,speed,error", np.arange(640) / 100, "--command"),
        ("time,pwm,speed,x", np.arange(640) * 10, "--time-unit"),
        ("t_s,pwm,speed,x", np.arange(640) % 10 / 100, "time runs backwards"),
    ],
)
def test_an_ambiguous_log_is_not_guessed(tmp_path, header, times, message):
    log = record_log()
    with pytest.raises(InputError, match=message):
        fit_log(save_csv(tmp_path / "log.csv", header, times, log.command, log.speed, log.speed))


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_bags(tmp_path, storage):
    rosbag2 = pytest.importorskip("rosbags.rosbag2", reason="needs the `bags` extra")
    from rosbags.typesys import Stores, get_typestore

    store, log, path = get_typestore(Stores.ROS2_HUMBLE), record_log(), tmp_path / "bag"
    number, state = store.types["std_msgs/msg/Float64"], store.types["sensor_msgs/msg/JointState"]
    stamp = store.types["builtin_interfaces/msg/Time"](0, 0)
    header, none = store.types["std_msgs/msg/Header"](stamp, ""), np.empty(0)
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
        kinds = {"/command": number, "/joint_states": state, "/bp_pid_node/left/command": number}
        topics = [bag.add_connection(t, k.__msgtype__, typestore=store) for t, k in kinds.items()]
        bag.write(topics[2], 10**18 - 10**9, store.serialize_cdr(number(0.0), number.__msgtype__))
        for time, command, speed in zip(log.time, log.command, log.speed, strict=True):
            velocity, effort = np.array([0.0, speed]), np.array([0.0, command])
            wheels = state(header, ["right", "left"], none, velocity, effort)
            for topic, message in zip(topics, (number(command), wheels, number(0.0)), strict=True):
                data = store.serialize_cdr(message, topic.msgtype)
                bag.write(topic, 10**18 + round(time * 1e9), data)
        arm = store.serialize_cdr(state(header, ["arm"], none, none, none), state.__msgtype__)
        bag.write(topics[1], 10**18 + 7 * 10**9, arm)

    read, fit = fit_log(path, LogOptions(joint="left"))
    assert_true_parameters(fit)
    assert read.time[0] == 0.0
    with pytest.raises(InputError, match="no joint 'lfet'; it has right, left"):
        fit_log(path, LogOptions(joint="lfet"))
    one_topic = LogOptions(joint="left", command="/joint_states/effort[left]")
    assert_true_parameters(fit_log(path, one_topic)[1])
    (file,) = path.glob("bag*")
    options = LogOptions(command="command", speed="/joint_states/velocity[left]")
    assert_true_parameters(fit_log(file, options)[1])
    with pytest.raises(InputError, match=r"--speed from .*velocity\[right\]"):
        fit_log(path)
    file.write_bytes(file.read_bytes()[:3000])
    with pytest.raises(InputError, match="not a readable ROS 2 bag"):
        fit_log(path)


@pytest.mark.parametrize(
    ("name", "end", "time_constant", "min_fit"),
    [
        ("jga25_370/log_20260601161836.csv", None, 0.027, 92.5),
        ("jga25_370/log_20260601161623.csv", None, 0.027, 96),
        ("un_dcmotor_2026/DCmotor_prbs_open_exp.csv", None, 0.037, 94),
        ("un_dcmotor_2024/DCmotor_prbs_open_exp.csv", None, 0.46, 78),
        ("un_dcmotor_2024/DCmotor_step_open_exp.csv", None, 0.24, 93),
        ("pololu_37d/square_12v.csv", None, 0.111, 91),
        ("pololu_37d/step_12v.csv", 2.0, 0.089, 94),
        ("pololu_37d/step_12v.csv", None, 0.089, 87),  # the rest is the encoder's flicker
        ("bldc_axis/trapezoid_prbs.csv", None, 0.1, 92),
        ("bldc_axis/dataset.mat", None, 0.1, 92),
    ],
)
def test_measured_motors(test_data, name, end, time_constant, min_fit):
    _, fit = fit_log(test_data / "motor-logs" / name, LogOptions(end=end))
    assert fit.time_constant == pytest.approx(time_constant, rel=0.1)
    assert fit.fit >= min_fit


def test_the_measured_motor_that_never_turns(test_data):
    with pytest.raises(InputError, match="never turned"):
        fit_log(test_data / "motor-logs/jga25_370/log_20260601161801.csv")


def test_a_bag_of_positions(tmp_path):
    rosbag2 = pytest.importorskip("rosbags.rosbag2", reason="needs the `bags` extra")
    from rosbags.typesys import Stores, get_typestore

    store, log, kind = get_typestore(Stores.ROS2_HUMBLE), record_log(), "std_msgs/msg/Float64"
    signals = {"/command": log.command, "/angle_rad": (log.speed.cumsum() - log.speed / 2) * 0.01}
    with rosbag2.Writer(tmp_path / "bag", version=9) as bag:
        for name, values in signals.items():
            topic = bag.add_connection(name, kind, typestore=store)
            for time, value in zip(log.time, values, strict=True):
                data = store.serialize_cdr(store.types[kind](value), kind)
                bag.write(topic, round(time * 1e9), data)
    read, fit = fit_log(tmp_path / "bag")
    assert (fit.gain, fit.time_constant) == pytest.approx((37.5, 0.1), rel=0.03)
    assert read.speed_unit == "rad/s"
