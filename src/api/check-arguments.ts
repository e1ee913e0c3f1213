import type { z } from "zod";
import { DeltaLineageError } from "../core/errors.js";

/** A function's arguments by name, in their order. */
export type Signature = Readonly<Record<string, z.ZodType>>;

/** Surplus arguments pass, since `ids.map(registry.change)` gives some. */
export function checkArguments(method: string, signature: Signature, given: readonly unknown[]): void {
  for (const [at, [name, schema]] of Object.entries(signature).entries()) {
    const [first] = schema.safeParse(given[at], { reportInput: true }).error?.issues ?? [];
    if (!first) continue;
    const issue = innermost(first);
    const path = issue.path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
    throw new DeltaLineageError("usage", `In ${method}(), ${name}${path.join("")} ${faultOf(issue)}.`, issue.message);
  }
}

/** Where a value has the form of one of a union's members, the fault inside it says more. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  const inner = issue.code === "invalid_union" ? issue.errors.flat().find(({ path }) => path.length > 0) : undefined;
  return inner ? innermost({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

/** A string is quoted only in place of a fixed word, since any other may be a secret. */
function faultOf(issue: z.core.$ZodIssue): string {
  const { input } = issue;
  if (issue.code === "invalid_type" && issue.expected === "undefined") return "is not a known key";
  if (input === undefined) return "is missing";
  if (issue.code === "invalid_value" && typeof input === "string") return `cannot be "${input}"`;
  if (input === null || typeof input === "number" || typeof input === "boolean") return `cannot be ${input}`;
  if (input instanceof Date) return Number.isNaN(input.getTime()) ? "is an invalid Date" : "cannot be a Date";
  const type = Object.prototype.toString.call(input).slice("[object ".length, -1);
  return `cannot be this ${/^(?:String|Array|Object|Function)$/.test(type) ? type.toLowerCase() : type}`;
}
