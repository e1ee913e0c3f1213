import { devNull } from "node:os";
import { vi } from "vitest";
import type { S3Env } from "./minio.js";

/** Gives this process `env`, without the developer's own AWS settings and files. */
export function useEnvironment(env: S3Env): void {
  const own = Object.keys(process.env).filter((name) => /^(?:AWS_(?!SDK_JS)|DELTA_LINEAGE_)/.test(name));
  for (const name of own) vi.stubEnv(name, undefined);
  const files = { AWS_CONFIG_FILE: devNull, AWS_SHARED_CREDENTIALS_FILE: devNull };
  for (const [name, value] of Object.entries({ ...files, ...env })) vi.stubEnv(name, value);
}
