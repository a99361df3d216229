<?xml version="1.0"?>
<robot name="gripper">
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>
  <link name="Straße">
    <visual><geometry><box size="0.1 0.2 0.05"/></geometry><material name="grey"/></visual>
  </link>
  <link name="left">
    <inertial>
      <origin xyz="0 0 0.05" rpy="0 0.2 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.001" ixy="0" ixz="0.0001" iyz="0"/>
    </inertial>
    <collision><geometry><cylinder radius="0.01" length="0.1"/></geometry></collision>
    <contact><lateral_friction value="0.9"/></contact>
  </link>
  <link name="right">
    <collision group="1" mask="3"><geometry><sphere radius="0.03"/></geometry></collision>
  </link>
  <joint name="close" type="revolute">
    <parent link="Straße"/><child link="left"/>
    <origin xyz="0 0.1 0" rpy="0.1 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-1" upper="1" effort="5" velocity="2"/>
    <dynamics damping="0.01" friction="0.002"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="Straße"/><child link="right"/>
    <limit lower="-0.1" upper="0.1" effort="5" velocity="2"/>
    <mimic joint="close" multiplier="-0.1" offset="0.02"/>
  </joint>
</robot>
