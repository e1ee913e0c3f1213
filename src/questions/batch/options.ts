import { STRING } from "../options.js";

export const BATCH_ID = STRING.describe("The batch's or run's id.");
