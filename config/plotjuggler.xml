<?xml version="1.0" encoding="UTF-8"?>
<root>
 <!-- The topics of bp_pid_node for the joint "motor". For another, replace /motor/ throughout. -->
 <tabbed_widget name="Main Window" parent="main_window">
  <Tab tab_name="Speed" containers="1">
   <Container>
    <DockSplitter orientation="-" count="3" sizes="0.333;0.333;0.333">
     <DockArea name="Speed (rad/s)">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/speed/data" color="#1f77b4"/>
       <curve name="/bp_pid_node/motor/setpoint/data" color="#ff7f0e"/>
      </plot>
     </DockArea>
     <DockArea name="Error (rad/s)">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/error/data" color="#1f77b4"/>
      </plot>
     </DockArea>
     <DockArea name="Command">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/command/data" color="#1f77b4"/>
      </plot>
     </DockArea>
    </DockSplitter>
   </Container>
  </Tab>
  <Tab tab_name="Gains" containers="1">
   <Container>
    <DockSplitter orientation="-" count="3" sizes="0.333;0.333;0.333">
     <DockArea name="kp">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/kp/data" color="#1f77b4"/>
      </plot>
     </DockArea>
     <DockArea name="ki">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/ki/data" color="#1f77b4"/>
      </plot>
     </DockArea>
     <DockArea name="kd">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/kd/data" color="#1f77b4"/>
      </plot>
     </DockArea>
    </DockSplitter>
   </Container>
  </Tab>
  <Tab tab_name="Model" containers="1">
   <Container>
    <DockSplitter orientation="-" count="5" sizes="0.2;0.2;0.2;0.2;0.2">
     <DockArea name="Acceleration for each unit of command (rad/s2)">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/model/acceleration/data" color="#1f77b4"/>
      </plot>
     </DockArea>
     <DockArea name="Times (s)">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/model/time_constant/data" color="#1f77b4"/>
       <curve name="/bp_pid_node/motor/model/delay/data" color="#ff7f0e"/>
      </plot>
     </DockArea>
     <DockArea name="Command that is lost">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/model/load/data" color="#1f77b4"/>
       <curve name="/bp_pid_node/motor/model/friction/data" color="#ff7f0e"/>
       <curve name="/bp_pid_node/motor/model/deadband/data" color="#2ca02c"/>
      </plot>
     </DockArea>
     <DockArea name="Noise (rad/s)">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/model/noise/data" color="#1f77b4"/>
      </plot>
     </DockArea>
     <DockArea name="Confidence">
      <plot mode="TimeSeries" style="Lines" flip_x="false" flip_y="false">
       <limitY/>
       <curve name="/bp_pid_node/motor/model/confidence/data" color="#1f77b4"/>
      </plot>
     </DockArea>
    </DockSplitter>
   </Container>
  </Tab>
  <currentTabIndex index="0"/>
 </tabbed_widget>
 <use_relative_time_offset enabled="1"/>
 <previouslyLoaded_Streamer name="ROS2 Topic Subscriber"/>
</root>
