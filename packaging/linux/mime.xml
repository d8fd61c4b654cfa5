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
</mime-info>
