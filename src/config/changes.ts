/** The `changes` part of the configuration file. */
import { z } from "zod";
import type { ChangeSettings } from "../changes/types.js";
import { issue, listOf, mapping, matching, secretPlace, text, timeout, webAddress } from "./values.js";
import { given } from "./variables.js";

const webhook = mapping({
  name: text.optional(),
  url: webAddress.optional(),
  ...secretPlace,
  format: matching("json or slack", (format) => /^(?:json|slack)$/i.test(format)).optional(),
  owners: listOf(text).optional(),
}).refine(
  ({ url, env, file }) => [url, env, file].filter(Boolean).length === 1,
  issue("a webhook needs one address", "Give one of url, env and file."),
);

export const CHANGES = mapping({
  senior_approvers: listOf(text).optional(),
  executor: listOf(z.string(issue("this is not one argument", "Put it in quotes."))).optional(),
  executor_timeout: timeout.optional(),
  s3_scheme: matching("s3, s3a or s3n", (scheme) => /^s3[an]?$/.test(scheme)).optional(),
  explorer_url: webAddress.optional(),
  webhooks: listOf(z.preprocess((value) => (typeof value === "string" ? { url: value } : value), webhook))
    .transform((all) => all.map((each, at) => ({ ...each, name: each.name ?? `webhook-${at + 1}` })))
    .refine(
      (all) => new Set(all.map(({ name }) => name)).size === all.length,
      issue("two webhooks have one name", "Give each its own."),
    )
    .optional(),
});

export function changeSettings(changes: z.output<typeof CHANGES>, resolved: (path: string) => string): ChangeSettings {
  return given({
    seniorApprovers: changes.senior_approvers,
    executor: changes.executor?.map((part, at) => (at === 0 && part.includes("/") ? resolved(part) : part)),
    executorTimeout: changes.executor_timeout,
    s3Scheme: changes.s3_scheme,
    explorerUrl: changes.explorer_url,
    webhooks: changes.webhooks?.map(({ file, format, ...rest }) =>
      given({
        ...rest,
        file: file && resolved(file),
        format: format?.toLowerCase() === "slack" ? ("slack" as const) : ("json" as const),
      }),
    ),
  });
}
