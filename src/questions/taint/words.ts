/** How the terminal and the explorer both word the answers. */
import type { RepairStep } from "./types.js";

export const RESTORE_WORDS: Readonly<Record<RepairStep["can_restore"], string>> = {
  yes: "can be restored",
  no: "cannot be restored",
  unknown: "may not be restorable",
};

export const NO_DATA_CHANGED = "That commit changed no data, so no version is known to hold any of it.";
export const NONE_STILL_AFFECTED = "No table's newest version is known to hold it.";
export const NO_CLEAN_VERSION = "no known version; rebuild the table";
export const UNNAMED_WRITES = "the writes that name no job";
