import { z } from "zod";
import { OBJECT_TYPES } from "../../core/object-types.js";
import { BOOLEAN, choices, NUMBER, type Shape, STRING, timeOption } from "../../core/options.js";
import type { PathOptions, TraceOptions } from "./types.js";

export const SUBJECT = STRING.describe("`TABLE`, `TABLE@v2`, `TABLE.column`, or an object such as `report:Sales`.");

export const PATH_OPTIONS = {
  at: timeOption("The graph as it stood at this time"),
  directOnly: BOOLEAN.optional().describe("Follow a column only where its value flows, not where it filters or joins."),
} satisfies Shape<PathOptions>;

export const TRACE_OPTIONS = {
  column: STRING.optional().describe("For a name that could be either a table or a column."),
  depth: z.union([NUMBER, z.literal("all")], 'Give a whole number from 1, or "all".').optional(),
  ...PATH_OPTIONS,
  types: choices(OBJECT_TYPES).optional().describe("Only the steps that reach this type. It may be repeated."),
  ranges: BOOLEAN.optional().describe(
    "For a version: one row for the steps that differ only in their versions, with the ranges of those.",
  ),
} satisfies Shape<TraceOptions>;
