<tileset name="set" tilewidth="16" tileheight="8" columns="4">
 <properties><property name="solid" type="int" value="3"/></properties>
 <tile id="1" type="solid"><properties><property name="flag0" type="bool" value="true"/></properties></tile>
 <tile id="2"><properties><property name="flags" type="int" value="129"/></properties></tile>
</tileset>
