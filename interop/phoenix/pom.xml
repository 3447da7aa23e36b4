<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>hfile</groupId>
  <artifactId>phoenix-vectors</artifactId>
  <version>1</version>
  <description>Jars only: ./record runs Vectors.java against them.</description>
  <dependencies>
    <dependency><groupId>org.apache.phoenix</groupId><artifactId>phoenix-core</artifactId><version>5.1.3</version></dependency>
    <dependency><groupId>org.apache.phoenix</groupId><artifactId>phoenix-hbase-compat-2.1.6</artifactId><version>5.1.3</version></dependency>
  </dependencies>
</project>
