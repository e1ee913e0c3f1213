-- The views of change requests.

CREATE OR REPLACE VIEW change_events AS
SELECT request_id, sequence, event, state, actor, actor_source, occurred_at, reason, level, version, ddl, output,
  report::JSON AS report, readers::JSON AS readers
FROM _decisions.change_events;

-- Where merged registries disagree, what the log showed wins, then a rejection, and then the step that came furthest.
CREATE OR REPLACE VIEW change_requests AS
WITH newest AS (
  SELECT * EXCLUDE (report, readers, output) FROM _decisions.change_events
  QUALIFY row_number() OVER (PARTITION BY request_id, event ORDER BY sequence DESC, occurred_at DESC, event_id) = 1),
standing AS (
  SELECT *, max(occurred_at) OVER (PARTITION BY request_id) AS updated_at FROM newest
  QUALIFY row_number() OVER (PARTITION BY request_id
    ORDER BY event = 'completed' DESC, event = 'rejected' DESC, event IN ('printed', 'ended'), sequence DESC, occurred_at DESC, event_id) = 1)
SELECT r.request_id AS id, s.state, r.table_id, t.table_name, r.change, r.column_name, r.new_name, r.data_type, r.description,
  created.actor AS requested_by, created.occurred_at AS requested_at, analyzed.level, analyzed.affected,
  approved.actor AS approved_by, approved.occurred_at AS approved_at, s.version, s.updated_at, s.reason
FROM _decisions.change_requests r
JOIN _derived.tables t ON t.table_id = r.table_id
JOIN standing s ON s.request_id = r.request_id
JOIN newest created ON created.request_id = r.request_id AND created.event = 'created'
LEFT JOIN newest analyzed ON analyzed.request_id = r.request_id AND analyzed.event = 'analyzed'
LEFT JOIN (FROM newest WHERE event = 'approved') approved
  ON approved.request_id = CASE WHEN s.state IN ('approved', 'executing', 'completed', 'failed') THEN r.request_id END;

CREATE OR REPLACE VIEW change_deliveries AS
SELECT e.request_id, e.event, d.webhook, d.attempted_at, d.http_status, d.error
FROM _decisions.change_deliveries d JOIN _decisions.change_events e USING (event_id);

CREATE OR REPLACE VIEW _derived.change_outbox AS
SELECT e.request_id, e.event, m.webhook, m.owners::JSON::VARCHAR[] AS owners, e.occurred_at AS queued_at,
  coalesce(d.attempts, 0) AS attempts, d.delivered_at, CASE WHEN d.delivered_at IS NULL THEN d.error END AS error, e.event_id, e.sequence, d.tried_at
FROM _decisions.change_messages m
JOIN _decisions.change_events e USING (event_id)
LEFT JOIN (
  SELECT event_id, webhook, count(*) AS attempts, max(attempted_at) AS tried_at, min(attempted_at) FILTER (WHERE error IS NULL) AS delivered_at,
    first(error ORDER BY attempted_at DESC) AS error
  FROM _decisions.change_deliveries GROUP BY 1, 2) d USING (event_id, webhook);

CREATE OR REPLACE VIEW change_messages AS SELECT * EXCLUDE (event_id, sequence, tried_at) FROM _derived.change_outbox;

COMMENT ON VIEW change_requests IS 'One row per change request, in its present state.';
COMMENT ON COLUMN change_requests.id IS 'The request, such as cr-3fa91c07.';
COMMENT ON COLUMN change_requests.state IS 'pending-analysis, analyzed, approved, rejected, executing, completed or failed.';
COMMENT ON COLUMN change_requests.table_id IS 'The table to change.';
COMMENT ON COLUMN change_requests.table_name IS 'Its name today.';
COMMENT ON COLUMN change_requests.change IS 'add-column, drop-column, alter-column, rename-column, drop-table or truncate-table.';
COMMENT ON COLUMN change_requests.column_name IS 'The column, as it was called when the request was made.';
COMMENT ON COLUMN change_requests.new_name IS 'For a rename, the new name, if the request gives it.';
COMMENT ON COLUMN change_requests.data_type IS 'For an added or altered column, the type, if the request gives it.';
COMMENT ON COLUMN change_requests.description IS 'Why the change is wanted.';
COMMENT ON COLUMN change_requests.requested_by IS 'Who asked for it.';
COMMENT ON COLUMN change_requests.requested_at IS 'When.';
COMMENT ON COLUMN change_requests.level IS 'The impact level of the newest analysis.';
COMMENT ON COLUMN change_requests.affected IS 'How many objects that analysis found.';
COMMENT ON COLUMN change_requests.approved_by IS 'Who approved it, while that approval stands.';
COMMENT ON COLUMN change_requests.approved_at IS 'When.';
COMMENT ON COLUMN change_requests.version IS 'The version that made the change. NULL until then, and for a dropped table.';
COMMENT ON COLUMN change_requests.updated_at IS 'The time of its newest step.';
COMMENT ON COLUMN change_requests.reason IS 'The reason of the step that gave it its state.';

COMMENT ON VIEW change_events IS 'Every step of every change request. No row is ever changed or removed.';
COMMENT ON COLUMN change_events.request_id IS 'The request.';
COMMENT ON COLUMN change_events.sequence IS 'From 1. Steps that were taken in two registries and then merged can share a number.';
COMMENT ON COLUMN change_events.event IS 'created, analyzed, outdated, approved, rejected, printed, started, ended, completed or failed.';
COMMENT ON COLUMN change_events.state IS 'The state after the step.';
COMMENT ON COLUMN change_events.actor IS 'Who took it. NULL for a crawl.';
COMMENT ON COLUMN change_events.actor_source IS 'claimed (with --as), system (the system user), sign-in or crawl.';
COMMENT ON COLUMN change_events.occurred_at IS 'When.';
COMMENT ON COLUMN change_events.reason IS 'Why.';
COMMENT ON COLUMN change_events.level IS 'The impact level that an analysis or a new look found, or that was approved.';
COMMENT ON COLUMN change_events.version IS 'For completed, the version that made the change.';
COMMENT ON COLUMN change_events.ddl IS 'What was printed, or handed to the executor.';
COMMENT ON COLUMN change_events.output IS 'The end of what the executor wrote.';
COMMENT ON COLUMN change_events.report IS 'For analyzed, the impact report as it stood. For approved, the one that was approved.';
COMMENT ON COLUMN change_events.readers IS 'For completed, the readers that then still referred to what was removed.';

COMMENT ON VIEW change_messages IS 'One row per step and webhook that is to hear of it.';
COMMENT ON COLUMN change_messages.request_id IS 'The request.';
COMMENT ON COLUMN change_messages.event IS 'analyzed, approved or completed.';
COMMENT ON COLUMN change_messages.webhook IS 'Its name in the configuration.';
COMMENT ON COLUMN change_messages.owners IS 'The owners whom it tells.';
COMMENT ON COLUMN change_messages.queued_at IS 'The time of the step.';
COMMENT ON COLUMN change_messages.attempts IS 'Tries so far.';
COMMENT ON COLUMN change_messages.delivered_at IS 'NULL while the message waits.';
COMMENT ON COLUMN change_messages.error IS 'Why the newest try failed, while the message waits.';

COMMENT ON VIEW change_deliveries IS 'One row per try at delivering a message.';
COMMENT ON COLUMN change_deliveries.request_id IS 'The request.';
COMMENT ON COLUMN change_deliveries.event IS 'The step that the message tells of.';
COMMENT ON COLUMN change_deliveries.webhook IS 'Its name in the configuration.';
COMMENT ON COLUMN change_deliveries.attempted_at IS 'When.';
COMMENT ON COLUMN change_deliveries.http_status IS 'NULL where there was no answer.';
COMMENT ON COLUMN change_deliveries.error IS 'NULL where it was delivered.';
