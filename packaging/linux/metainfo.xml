<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.mads_studio.Studio</id>
  <name>MADS Studio</name>
  <summary>Run and inspect a MADS network</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT OR Apache-2.0</project_license>
  <description>
    <p>
      MADS Studio is the broker of a MADS network, with a window. It serves the settings file as you
      edit it, plots any number in any message, and shows which subscriptions match a topic.
      MADS agents connect to it as they are.
    </p>
  </description>
  <launchable type="desktop-id">mads-studio.desktop</launchable>
  <provides>
    <binary>mads-studio</binary>
    <binary>mads-studio-broker</binary>
    <binary>mads-inspect</binary>
    <mediatype>application/x-mads-bag</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="@VERSION@" date="@DATE@"/>
  </releases>
</component>
