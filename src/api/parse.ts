/** `parse` is the one question that needs no registry. */
export { parseSql } from "../questions/parse/query.js";
