// Installs real Spark into .tools/: PySpark and delta-spark in spark-venv, Delta's jars in spark-jars,
// and the OpenLineage listener in openlineage-jar.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensure, ensureVenv, output, run, scripts } from "./installer.mjs";

const DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const LISTENER = "1.53.0";
const REQUIREMENTS = "requirements-spark.txt";
const pins = readFileSync(join(scripts, REQUIREMENTS), "utf8");
const spark = /^pyspark\S*==(\d+\.\d+)/m.exec(pins)[1];
const delta = /^delta-spark==(\S+)/m.exec(pins)[1];
const artifact = `delta-spark_${spark}_2.13`;

const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId>
  <artifactId>spark-jars</artifactId>
  <version>0</version>
  <dependencies>
    <dependency><groupId>io.delta</groupId><artifactId>${artifact}</artifactId><version>${delta}</version></dependency>
  </dependencies>
</project>
`;

if (output("mvn", ["--version"]) === undefined) {
  console.error("Spark needs Java 17 or 21, and Delta's jars come through Maven. Put java and mvn on PATH.");
  process.exit(1);
}

ensure({
  name: "spark-jars",
  program: `${artifact}-${delta}.jar`,
  spec: pom,
  install(folder) {
    mkdirSync(folder);
    writeFileSync(join(folder, "pom.xml"), pom);
    run("mvn", [
      "--batch-mode",
      "--quiet",
      `--file=${join(folder, "pom.xml")}`,
      `${DEPENDENCY_PLUGIN}:copy-dependencies`,
      // PySpark ships the other libraries, and a second version of one on the class path breaks it.
      "-DincludeGroupIds=io.delta,io.unitycatalog",
      `-DoutputDirectory=${folder}`,
    ]);
  },
});
ensure({
  name: "openlineage-jar",
  program: `openlineage-spark_2.13-${LISTENER}.jar`,
  spec: LISTENER,
  install(folder) {
    run("mvn", [
      "--batch-mode",
      "--quiet",
      `${DEPENDENCY_PLUGIN}:copy`,
      `-Dartifact=io.openlineage:openlineage-spark_2.13:${LISTENER}`,
      `-DoutputDirectory=${folder}`,
    ]);
  },
});
// PySpark is published as source only.
ensureVenv("spark-venv", REQUIREMENTS, ["--prefer-binary"]);
