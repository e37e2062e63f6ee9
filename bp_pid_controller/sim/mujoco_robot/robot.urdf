<?xml version="1.0"?>
<!-- A 6 kg differential-drive robot. base_link is midway between the wheels, with x forward. -->
<robot name="bp_robot">
  <material name="blue"><color rgba="0.2 0.4 0.8 1"/></material>
  <material name="black"><color rgba="0.1 0.1 0.1 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.04 0 0.02"/>
      <mass value="5.6"/>
      <inertia ixx="0.03" iyy="0.045" izz="0.068" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.07 0 0.025"/>
      <geometry><box size="0.3 0.24 0.08"/></geometry>
      <material name="blue"/>
    </visual>
    <collision name="chassis">
      <origin xyz="-0.07 0 0.025"/>
      <geometry><box size="0.3 0.24 0.08"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.19 0 -0.03"/>
      <geometry><sphere radius="0.02"/></geometry>
      <material name="black"/>
    </visual>
    <collision name="caster">
      <origin xyz="-0.19 0 -0.03"/>
      <geometry><sphere radius="0.02"/></geometry>
    </collision>
  </link>

  <joint name="left_wheel" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel_link"/>
    <origin xyz="0 0.15 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="left_wheel_link">
    <inertial>
      <mass value="0.2"/>
      <inertia ixx="0.00014" iyy="0.00025" izz="0.00014" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
      <material name="black"/>
    </visual>
    <!-- A sphere has one contact point, like a crowned tyre. -->
    <collision><geometry><sphere radius="0.05"/></geometry></collision>
  </link>

  <joint name="right_wheel" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel_link"/>
    <origin xyz="0 -0.15 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel_link">
    <inertial>
      <mass value="0.2"/>
      <inertia ixx="0.00014" iyy="0.00025" izz="0.00014" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.05" length="0.025"/></geometry>
      <material name="black"/>
    </visual>
    <!-- A sphere has one contact point, like a crowned tyre. -->
    <collision><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
</robot>
