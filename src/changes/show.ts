/** A request with all that belongs to it. */
import { counted, oneOf } from "../core/words.js";
import { unknownReaders } from "../graph/blind-spots.js";
import type { Impact } from "../questions/impact/types.js";
import type { Reader } from "../registry/snapshots/read.js";
import { columnCalled, columnsToday } from "./columns.js";
import { type Ddl, ddlOf } from "./ddl.js";
import { obstacleTo } from "./obstacles.js";
import { ownersToTell } from "./outbox.js";
import { remainingReaders } from "./remaining-readers.js";
import { findRequest, lastEvent, reportOf, type StoredRequest } from "./requests.js";
import {
  type ChangeMessageRow,
  type ChangeRequest,
  type ChangeSettings,
  OPEN_STATES,
  obstacleText,
  sameName,
} from "./types.js";

export async function showRequest(reader: Reader, id: string, settings: ChangeSettings): Promise<ChangeRequest> {
  const request = await findRequest(reader, id);
  const { column_path, location, table_status, latest_version, events, ...row } = request;
  const isOpen = OPEN_STATES.includes(row.state);
  const [report, ddl] = [await reportOf(reader, request), await ddlOf(reader, request, settings)];
  const obstacle = isOpen ? await obstacleTo(reader, request) : null;
  const readers = row.state === "completed" ? await remainingReaders(reader, request, row.version) : null;
  const messages = await reader.rows<ChangeMessageRow>(
    "FROM change_messages WHERE request_id = $id ORDER BY queued_at, webhook",
    { id: row.id },
  );
  const waiting = messages.filter(({ delivered_at }) => delivered_at === null).length;
  return {
    ...row,
    ddl: isOpen ? ddl.text : (lastEvent(request, "started", "printed")?.ddl ?? ddl.text),
    obstacle,
    report,
    remaining_readers: readers,
    events: events.map(({ event_id, known_version, ...event }) => event),
    messages,
    caveats: [
      ...(obstacle === null ? [] : [obstacleText(obstacle)]),
      ...(isOpen && obstacle === null ? await aheadOfExecution(reader, request, ddl) : []),
      ...(isOpen && report ? await untold(reader, request, report, messages) : []),
      ...(row.state === "completed" && row.change === "drop-table" && table_status === "active"
        ? [`${row.table_name} was not dropped for good: a later crawl found it at ${location}.`]
        : []),
      ...(waiting > 0
        ? [
            `${counted(waiting, "message")} not yet delivered. Each crawl and step tries again, as does \`delta-lineage change notify\`.`,
          ]
        : []),
      ...(readers ? await unknownReaders(reader) : []),
    ],
  };
}

async function aheadOfExecution(reader: Reader, request: StoredRequest, ddl: Ddl): Promise<string[]> {
  if (ddl.text === null) return [`There is no DDL, because ${ddl.why}. The change must be made by hand.`];
  const needsMapping = request.change === "drop-column" || request.change === "rename-column";
  return needsMapping &&
    columnCalled(await columnsToday(reader, request.table_id), request.column_name)?.mapping_id === null
    ? ["The table has no column mapping (delta.columnMapping.mode), which Spark needs for this."]
    : [];
}

async function untold(
  reader: Reader,
  request: StoredRequest,
  report: Impact,
  messages: readonly ChangeMessageRow[],
): Promise<string[]> {
  const told = messages.flatMap(({ owners }) => owners);
  const missed = (await ownersToTell(reader, request, report.rows)).filter(
    (owner) => !told.some((each) => sameName(each, owner)),
  );
  const ownerless = report.rows.filter(({ owner }) => owner === null).length;
  return [
    ...(missed.length > 0 ? [`No webhook has been given a message for ${oneOf(missed, 5)}.`] : []),
    ...(ownerless > 0 ? [`No owner is on record for ${counted(ownerless, "affected object")}.`] : []),
  ];
}
