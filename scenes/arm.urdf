<?xml version="1.0"?>
<!-- A desk arm with four joints, held out level. Nothing drives it, so it falls and swings. -->
<robot name="arm">
  <material name="steel"><color rgba="0.36 0.40 0.46 1"/></material>
  <material name="orange"><color rgba="0.95 0.55 0.16 1"/></material>
  <material name="cream"><color rgba="0.90 0.88 0.82 1"/></material>

  <link name="base">
    <visual>
      <origin xyz="0 0 0.015"/>
      <geometry><cylinder radius="0.14" length="0.03"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.365"/>
      <geometry><cylinder radius="0.045" length="0.67"/></geometry>
      <material name="cream"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.35"/>
      <geometry><cylinder radius="0.045" length="0.7"/></geometry>
    </collision>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turret"/>
    <origin xyz="0 0 0.7"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="40" velocity="4"/>
    <dynamics damping="0.1"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.06"/>
      <mass value="2"/>
      <inertia ixx="0.0044" iyy="0.0044" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.11 0.11 0.12"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><box size="0.11 0.11 0.12"/></geometry>
    </collision>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 -0.085 0.07"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3" upper="3" effort="40" velocity="4"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.0011" iyy="0.0186" izz="0.0183" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.38 0.055 0.075"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.38 0.055 0.075"/></geometry>
    </collision>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.3 -0.052 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" effort="20" velocity="5"/>
    <dynamics damping="0.02"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.125 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.00034" iyy="0.0066" izz="0.0065" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.11 0 0"/>
      <geometry><box size="0.28 0.045 0.055"/></geometry>
      <material name="cream"/>
    </visual>
    <collision>
      <origin xyz="0.11 0 0"/>
      <geometry><box size="0.28 0.045 0.055"/></geometry>
    </collision>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.25 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="8" velocity="6"/>
    <dynamics damping="0.005"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.3"/>
      <inertia ixx="0.00012" iyy="0.00028" izz="0.00034" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.034" length="0.06"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.08 0 0"/>
      <geometry><box size="0.09 0.05 0.03"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0.06 0 0"/>
      <geometry><box size="0.13 0.05 0.03"/></geometry>
    </collision>
  </link>
</robot>
