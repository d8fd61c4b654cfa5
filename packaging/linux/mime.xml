<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mads-bag">
    <comment>MADS recording</comment>
    <icon name="mads-studio"/>
    <glob pattern="*.bag"/>
    <!-- ROS uses the same extension. -->
    <magic priority="60">
      <match type="string" offset="0" value="MBAG"/>
    </magic>
  </mime-type>
  <!-- Older systems do not know these. A low weight leaves another program's name for them in force. -->
  <mime-type type="application/x-mcap">
    <comment>MCAP recording</comment>
    <glob pattern="*.mcap" weight="10"/>
  </mime-type>
  <mime-type type="application/vnd.apache.parquet">
    <comment>Parquet table</comment>
    <glob pattern="*.parquet" weight="10"/>
  </mime-type>
</mime-info>
