// Runs a statement, and stamps its commit with the SQL and the job. It was run in spark-shell 4.2.0.
//   stamped("INSERT INTO copy SELECT * FROM orders", "load")
//
// A new session keeps the stamp from other threads. It starts without your temporary views, USE and SET.
//
// For a DataFrame, pass the JSON as .option("userMetadata", …), with "sources" in place of "sql". Delta 4.4.1 drops that
// option when saveAsTable creates the table in a mode other than overwrite, and in writeTo's create and replace. Use the
// session's setting for those.
def stamped(statement: String, job: String) = {
  val stamp = new com.fasterxml.jackson.databind.ObjectMapper().createObjectNode()
    .put("sql", statement).put("jobId", job).put("startedAt", java.time.Instant.now.toString)
  val session = spark.newSession()
  session.conf.set("spark.databricks.delta.commitInfo.userMetadata", stamp.toString)
  session.sql(statement)
}
