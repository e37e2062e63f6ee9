<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS as ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST configures it, less the shared memory that
     this setting always enables. There is no multicast, and only 127.0.0.1 is announced to. A host
     that lists this one in ROS_STATIC_PEERS still connects, so there is no interface whitelist. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="udp_on_localhost" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>loopback</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin>
        <metatrafficUnicastLocatorList>
          <locator>
            <udpv4/>
          </locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator>
            <udpv4>
              <address>127.0.0.1</address>
            </udpv4>
          </locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
</profiles>
