"""Build with colcon or pip. Name, version and maintainer come from package.xml."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

sys.path.insert(0, str(Path(__file__).resolve().parent))  # pip runs this file from elsewhere
from build_support.extension import EXTENSION, BuildExtension

MANIFEST = ElementTree.parse("package.xml")
NAME = MANIFEST.findtext("name")
PACKAGES = find_packages(include=["bp_*"])


def shared_files(pattern):
    """Install what matches under share/, keeping its directories."""
    return [(f"share/{NAME}/{path.parent}", [str(path)]) for path in sorted(Path().glob(pattern))]


def node_scripts():
    """Every *_node.py module under a ros/ directory is an executable of the same name."""
    modules = sorted(Path().glob("bp_*/ros/**/*_node.py"))
    return [f"{path.stem} = bp_core.executables:{path.stem}" for path in modules]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    packages=PACKAGES,
    ext_modules=[EXTENSION],
    cmdclass={"build_ext": BuildExtension},
    package_data={"": ["*.npz", "*.json", "*.yaml", "*.md", "*.txt", "*.xml", "*.urdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files("launch/*.launch.py"),
        *shared_files("config/**/*.*"),
    ],
    python_requires=">=3.10",  # a node runs on the Python of its ROS 2, and this is Humble's
    # colcon installs none of these: package.xml repeats them as rosdep keys.
    install_requires=[
        "matplotlib>=3.5",
        "numpy>=1.21",
        "openpyxl>=3.0",
        "pyserial>=3.5",
        "PyYAML>=5.4",
        "scipy>=1.8",
        "soundfile>=0.10",
        "soundfile<0.14; python_version<'3.11'",  # 0.14 fails to import on numpy 1.21
        "tqdm>=4.57",
    ],
    extras_require={
        # Community builds of ROS 2 Kilted, for x86-64 Linux. Never install them over a real ROS.
        "ros": [
            "ros-rclpy[fastrtps]==9.1.2",
            "ros-diagnostic-msgs==5.5.1",
            "ros-geometry-msgs==5.5.1",
            "ros-nav-msgs==5.5.1",
            "ros-sensor-msgs==5.5.1",
            "ros-std-msgs==5.5.1",
            "ros-std-srvs==5.5.1",
        ],
        "bags": ["rosbags"],
        "m4a": ["av"],
        "microphone": ["pyaudio"],
        "robot": ["mujoco"],
        "benchmarks": [
            "gym-electric-motor",
            "numba",
            "pocketsphinx",
            "pyopen-wakeword",
            "scikit-learn",
            "simple-pid",
        ],
        "synthesis": ["huggingface_hub", "piper-tts"],  # to rebuild the shipped speech model
        "test": ["hypothesis", "pytest"],
        "lint": ["mypy==2.5.0", "ruff==0.17.8"],
    },
    entry_points={
        "console_scripts": [
            "bp-pid = bp_pid_controller.cli:main",
            "bp-classifier = bp_classifier.cli:main",
            *node_scripts(),
        ]
    },
)
