<mujoco model="leg">
  <option timestep="0.004" gravity="0 0 -9.8"/>
  <default><joint damping="0.5" armature="0.01"/></default>
  <worldbody>
    <body name="Straße"><geom name="floor" type="plane" size="2 2 0.1" friction="0.8"/></body>
    <body name="hip" pos="0 0 0.6">
      <joint name="lift" type="slide" axis="0 0 1" ref="0.6"/>
      <joint name="swing" axis="0 1 0" range="-60 60" stiffness="2"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.25" size="0.04" condim="1"/>
      <body name="shin" pos="0 0 -0.25">
        <joint name="knee" axis="0 1 0" frictionloss="0.1"/>
        <geom type="box" pos="0 0 -0.12" size="0.03 0.03 0.12" rgba="1 0 0 1" contype="2"/>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="knee" joint2="swing" polycoef="0 -2"/></equality>
  <actuator><position joint="swing" kp="20" gear="2" ctrlrange="-1 1" forcerange="-9 9"/></actuator>
  <keyframe><key name="bent" qpos="0.5 0.3 -0.6" ctrl="0.6"/></keyframe>
</mujoco>
