<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-veripack">
    <comment>Review pack</comment>
    <icon name="veri-desktop"/>
    <glob pattern="*.veripack" weight="80"/>
  </mime-type>
</mime-info>
