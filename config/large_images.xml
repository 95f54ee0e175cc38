<?xml version="1.0" encoding="UTF-8"?>
<!-- A Fast DDS profile for programs that send images. The default shared memory is smaller than one frame. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>room_for_images</transport_id>
      <type>SHM</type>
      <segment_size>25165824</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <!-- The built-in transports stay, so other hosts are reached as before. -->
      <userTransports><transport_id>room_for_images</transport_id></userTransports>
    </rtps>
  </participant>
</profiles>
