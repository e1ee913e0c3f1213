import { z } from "zod";
import { INTEGER, STRING } from "./common.js";

export const EVENT = z.looseObject({ eventTime: STRING }).meta({
  id: "OpenLineageEvent",
  description: "A run, job or dataset event, as the OpenLineage specification defines it.",
});

export const ACCEPTED = z
  .object({ accepted: INTEGER.describe("How many events were stored.") })
  .meta({ id: "Accepted" });
