{#
Stamps each dbt model's commit with its SQL. Copy this file into macros/, and add to dbt_project.yml:

models:
  +pre-hook: "{{ stamp() }}"
  +post-hook: "RESET spark.databricks.delta.commitInfo.userMetadata"

dbt-spark's session method shares one Spark session, so run it with one thread. A failed model skips its post-hook, and
the next pre-hook replaces the stamp.

It was run with dbt-core 1.10.23 and dbt-spark 1.9.3, with the session method and table models.
#}
{% macro stamp() %}
  {% if execute %}
    {% set fields = {"sql": model.compiled_code, "target": this | string, "jobId": model.unique_id,
                     "runId": invocation_id, "startedAt": run_started_at.isoformat()} %}
    SET spark.databricks.delta.commitInfo.userMetadata = {{ tojson(fields) | replace(";", "\\u003b") }}
  {% endif %}
{% endmacro %}
