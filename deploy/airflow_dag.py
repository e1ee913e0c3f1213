"""Crawls every 15 minutes. It has not been run in Airflow.

Exit 75, which means that another crawl is running, skips the task. Exit 3 fails it until someone mends or acknowledges
the problem.
"""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("delta_lineage", schedule="*/15 * * * *", catchup=False, max_active_runs=1):
    BashOperator(
        task_id="crawl",
        bash_command="delta-lineage crawl --config /srv/lineage/delta-lineage.yaml --require-existing",
        skip_on_exit_code=75,
    )
