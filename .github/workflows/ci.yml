# This workflow has not been run. `.ci/run` has, but only on the rclpy wheels.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ros:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy, kilted, lyrical]
    container: ros:${{ matrix.distribution }}-ros-base
    steps:
      - uses: actions/checkout@v7
      - shell: bash
        run: source /opt/ros/${{ matrix.distribution }}/setup.bash && .ci/run

  without-ros:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: .ci/run

  newest-python:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install '.[bags,test]' && python -m pytest
