import type { Reader } from "../../../registry/snapshots/read.js";
import { unreadTables } from "../../newer-versions.js";
import type { RepairStep } from "../types.js";

/** A repair also undoes the commits after the newest that was read, and the plan cannot say what those did. */
export async function warnOfUnread(reader: Reader, plan: readonly RepairStep[]): Promise<void> {
  const steps = new Map(plan.map((step) => [step.table_id, step]));
  for (const { table_id, unread_version } of await unreadTables(reader, [...steps.keys()])) {
    const warning = `Its newest commits, up to v${unread_version}, have not been read, so what this repair would undo there is unknown.`;
    steps.get(table_id)?.warnings.push(warning);
  }
}
