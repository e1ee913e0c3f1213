import { z } from "zod";
import { DOCTOR_OPTIONS } from "../../questions/doctor/options.js";
import { STATUS_OPTIONS } from "../../questions/status/options.js";
import { pageOf, pageOfLists } from "../paging.js";
import { PAGING, parameters, type Route, route } from "../route.js";
import { pageSchema } from "../schemas/common.js";
import { DIAGNOSIS, PROBLEM, SEVERITY, STATUS } from "../schemas/health.js";
import { LINEAGE_ROUTES } from "./lineage.js";
import { VERSION_ROUTES } from "./versions.js";

export const QUESTION_ROUTES: readonly Route[] = [
  ...VERSION_ROUTES,
  ...LINEAGE_ROUTES,
  route({
    path: "/api/v1/problems",
    summary: "What could not be read, or limits answers",
    query: z.strictObject({ severity: SEVERITY.optional().describe("Only errors, or only warnings."), ...PAGING }),
    response: pageSchema(PROBLEM),
    async run({ registry, query }) {
      const { rows, caveats } = await registry.problems();
      return pageOf({ rows: rows.filter((row) => row.severity === (query.severity ?? row.severity)), caveats }, query);
    },
  }),
  route({
    path: "/api/v1/status",
    summary: "How fresh and how complete the registry is",
    query: z.strictObject(parameters({ max_age: STATUS_OPTIONS.maxAge })),
    response: STATUS,
    run: ({ registry, query }) => registry.status({ maxAge: query.max_age }),
  }),
  route({
    path: "/api/v1/doctor",
    summary: "How much of the lake's history is explained, and what would help most",
    query: z.strictObject({ ...parameters(DOCTOR_OPTIONS), ...PAGING }),
    response: DIAGNOSIS,
    run: async ({ registry, query }) =>
      pageOfLists(
        await registry.doctor({ interval: query.interval }),
        ["by_writer", "by_table", "expiring", "names"],
        query,
      ),
  }),
];
