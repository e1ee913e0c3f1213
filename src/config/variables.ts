import type { ChangeSettings } from "../changes/types.js";
import type { RegistryAddress } from "../core/access.js";
import { secondsIn } from "../core/duration.js";
import type { CrawlOptions } from "../ingest/crawl/types.js";
import type { ServerSettings } from "../server/types.js";

/** What the configuration file and the environment say. A key that neither gives is absent. */
export interface Configuration extends CrawlOptions {
  readonly roots: readonly string[];
  readonly registry?: RegistryAddress;
  readonly metricsFile?: string;
  readonly logFormat?: "text" | "json";
  /** In seconds. */
  readonly watchInterval?: number;
  /** In seconds. */
  readonly idleInterval?: number;
  readonly server?: ServerSettings;
  readonly changes?: ChangeSettings;
}

/** A kind of value, read in the same way from the file and from the environment. */
export interface ValueKind<Value> {
  readonly expected: string;
  readonly read: (text: string) => Value | null;
}

export const SWITCH: ValueKind<boolean> = {
  expected: "true or false",
  read: (text) => (/^(?:true|yes|on|1)$/i.test(text) ? true : /^(?:false|no|off|0)$/i.test(text) ? false : null),
};

export const CONCURRENCY: ValueKind<number> = {
  expected: "a whole number from 1 to 1024",
  read: (text) => (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 1024 ? Number(text) : null),
};

export const PORT: ValueKind<number> = {
  expected: "a port from 0 to 65535",
  read: (text) => (/^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : null),
};

export const DURATION: ValueKind<number> = {
  expected: "a length of time above zero, such as 2s or 5m",
  read: (text) => secondsIn(text) || null,
};

export const LOG_FORMAT: ValueKind<"text" | "json"> = {
  expected: "text or json",
  read: (text) => (["text", "json"] as const).find((format) => format === text.toLowerCase()) ?? null,
};

/** An empty variable counts as not set, as templates leave them so. */
export function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** Drops the keys that are undefined, so that spreading the result hides nothing under it. */
export function given<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
