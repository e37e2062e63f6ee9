# With a sourced ROS 2, these use its Python. Without one, they make .venv and install the rclpy
# wheels in it. `make test PYTHON=path/to/python` uses an environment of your own, as it is.

VENV ?= .venv
# The newest Python that the rclpy wheels are built for. An older python3 serves as well.
NEWEST := $(shell cat .python-version)
BASE_PYTHON := $(if $(shell command -v python$(NEWEST)),python$(NEWEST),python3)
NO_WHEELS := The rclpy wheels need x86-64 Linux and Python 3.10 to $(NEWEST). \
  Install python$(NEWEST), or source a ROS 2.

ifneq ($(origin PYTHON),command line)
  ifeq ($(ROS_VERSION),2)
    PYTHON := python3
  else
    PYTHON := $(VENV)/bin/python
    INSTALLED := $(VENV)/installed
    LINTERS := $(VENV)/linters
  endif
endif

.PHONY: demo test lint reference

demo: $(INSTALLED)
	$(PYTHON) -m bp_pid_controller.cli demo $(ARGS)

test: $(INSTALLED)
	$(PYTHON) -m pytest $(ARGS)

lint: $(LINTERS)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

reference: $(INSTALLED)
	$(PYTHON) -m docs.make_reference

# pip compiles the per-sample path, so a change to it needs another install.
COMPILED_SOURCES := bp_core/network/online.py bp_pid_controller/compilation.py \
  $(wildcard build_support/*.py bp_pid_controller/control/*.py bp_pid_controller/control/*/*.py) \
  $(wildcard bp_pid_controller/sim/*_dynamics.py) bp_pid_controller/sim/sensor.py

$(VENV)/installed: setup.py package.xml $(COMPILED_SOURCES)
	@$(BASE_PYTHON) -c 'import sys; sys.version_info.minor > $(NEWEST:3.%=%) and sys.exit("$(NO_WHEELS)")'
	$(BASE_PYTHON) -m venv $(VENV)
	@$(PYTHON) -m pip install --quiet --editable '.[ros,bags,m4a,robot,test]' || { echo "$(NO_WHEELS)"; exit 1; }
	touch $@

$(VENV)/linters: $(INSTALLED)
	$(PYTHON) -m pip install --quiet --editable '.[lint]'
	touch $@
