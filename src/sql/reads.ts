/** Fills in the versions and times of a script's reads from the literals of one statement. */
import type { SqlRead } from "../core/sql-lineage.js";
import { literalValue, type Shape } from "./shape.js";
import type { Point, TableRead } from "./syntax/ast.js";

function versionAt(point: Point | null, shape: Shape): number | null {
  if (point?.kind !== "version") return null;
  const digits = /^(\d+)[lL]?$/.exec(literalValue(shape.slots[point.slot] ?? ""))?.[1];
  return digits !== undefined && Number.isSafeInteger(Number(digits)) ? Number(digits) : null;
}

function timestampAt(point: Point | null, shape: Shape): string | null {
  if (point?.kind !== "timestamp") return null;
  const text = literalValue(shape.slots[point.slot] ?? "");
  if (/[{}]/.test(text)) return null;
  // `t@20240101120000000` is the one form that no date parser reads.
  return text.replace(/^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})$/, "$1-$2-$3 $4:$5:$6.$7");
}

export function readIn(shape: Shape, { dataset, point, changesFrom }: TableRead): SqlRead {
  const version = versionAt(point, shape);
  const timestamp = timestampAt(point, shape);
  const unknownPoint = point !== null && version === null && timestamp === null;
  return { dataset, version, timestamp, unknownPoint, changesFrom: versionAt(changesFrom, shape) };
}
