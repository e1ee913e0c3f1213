import type { RegistryAddress } from "../core/access.js";
import type { OpenLineageExportOptions, OpenLineageExportSummary } from "../export/types.js";
import type { Read } from "../registry/snapshots/reader.js";

export interface OpenLineageExport {
  /** Delivers a run event for each commit that changed data, oldest first. */
  exportOpenLineage(options: OpenLineageExportOptions): Promise<OpenLineageExportSummary>;
}

export function openLineageExport(address: RegistryAddress, read: Read): OpenLineageExport {
  return {
    exportOpenLineage: async (options) =>
      (await import("../export/openlineage/deliver.js")).deliverEvents(address, read, options),
  };
}
