/** A route is declared once, and that gives its validation, its handler and its part of the OpenAPI document. */
import { z } from "zod";
import type { Facades } from "../api/served.js";
import type { Components } from "./components.js";
import type { Caller } from "./types.js";

export interface Call<Query, Body> extends Facades {
  readonly query: Query;
  readonly body: Body;
  readonly caller: Caller;
}

export interface Route<Query = unknown, Result = unknown, Body = unknown> {
  /** Under `/api/v1/` it is a promise to users. Under `/page/` it serves the explorer alone, and may change. */
  readonly path: `/api/v1/${string}` | `/page/${string}`;
  readonly summary: string;
  readonly query: z.ZodType<Query>;
  /** A route with a body is a POST, and needs a caller who may write. */
  readonly body?: z.ZodType<Body>;
  /** Every route under `/api/v1/` has one. */
  readonly response?: keyof Components;
  /** It answers 409 where the state of things forbids it. */
  readonly mayConflict?: boolean;
  run(call: Call<Query, Body>): Promise<Result>;
}

type Answer<Name> = Name extends keyof Components ? Components[Name] : unknown;

export function route<Query, Name extends keyof Components | undefined = undefined, Body = undefined>(
  definition: Route<Query, NoInfer<Answer<Name>>, Body> & { readonly response?: Name },
): Route {
  return definition;
}

export const MAX_DEPTH = 20;
const MAX_PAGE = 1000;

/** Query parameters, which arrive as text. */
export const TEXT = z.string().min(1).max(2000);
export const WHOLE = z.coerce.number().int().min(0);
export const DEPTH = WHOLE.min(1).max(MAX_DEPTH);
export const SWITCH = z.stringbool();
export const PAGING = {
  limit: WHOLE.min(1).max(MAX_PAGE).default(100).describe("How many rows to give."),
  offset: WHOLE.default(0).describe("How many rows to skip: the `next_offset` of the page before."),
};
export const TURNING = { ...PAGING, start: TEXT.optional() };

/** A parameter that may be repeated. */
export function repeated<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess((value): unknown => [value ?? []].flat(), z.array(item).max(200));
}

/** The library's schemas as query parameters, with their descriptions. A version, time or duration is left as text. */
export function parameters<Fields extends Record<string, z.ZodType>>(
  fields: Fields,
): { [Name in keyof Fields]: z.ZodType<z.output<Fields[Name]>> } {
  const entries = Object.entries(fields).map(([name, field]) => [name, parameter(field)]);
  return Object.fromEntries(entries) as never;
}

function parameter(field: z.core.$ZodType): z.ZodType {
  return fromText(field).meta({ ...z.globalRegistry.get(field) });
}

function fromText(field: z.core.$ZodType): z.ZodType {
  if (field instanceof z.ZodOptional) return parameter(field.unwrap()).optional();
  if (field instanceof z.ZodArray) return repeated(parameter(field.element));
  if (field instanceof z.ZodEnum) return z.enum(field.enum);
  return field instanceof z.ZodBoolean ? SWITCH : TEXT;
}
