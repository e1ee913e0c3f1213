import { isIP } from "node:net";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { variable } from "../../config/variables.js";
import type { S3Access } from "../../core/access.js";
import { isTimeout, secondsIn } from "../../core/duration.js";
import { DeltaLineageError } from "../../core/errors.js";

/** What `S3Access`, the environment and the shared AWS files come to. */
export interface S3Settings extends S3Access {
  readonly region: string;
  readonly pathStyle: boolean;
  /** Where `role` is assumed, if not at AWS. */
  readonly roleEndpoint?: string;
  /** The same for the `role_arn` of a profile that was named for this location. */
  readonly profileRoleEndpoint?: string;
}

type Section = Readonly<Record<string, string | undefined>>;

/** The SDK would put AWS_REGION above a client's own profile, and would not read that profile's endpoint at all. */
export async function settingsOf(access: S3Access): Promise<S3Settings> {
  const { configFile, credentialsFile } = await loadSharedConfigFiles();
  const name = access.profile ?? variable("AWS_PROFILE") ?? "default";
  // The SDK would go on to the machine's own role, and read the lake as someone else.
  if (access.profile !== undefined && !Object.hasOwn({ ...configFile, ...credentialsFile }, name)) {
    throw new DeltaLineageError(
      "bad-credentials",
      `There is no AWS profile named ${name}.`,
      "Add it to ~/.aws/config, or check `profile` in the configuration.",
    );
  }
  const profile: Section = { ...credentialsFile[name], ...configFile[name] };
  const either = (general: string | undefined, ofProfile: string | undefined): string | undefined =>
    access.profile === undefined ? (general ?? ofProfile) : (ofProfile ?? general);

  const ignored = variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") ?? profile["ignore_configured_endpoint_urls"];
  const configured = either(
    variable("AWS_ENDPOINT_URL_S3") ?? variable("AWS_ENDPOINT_URL"),
    configFile[`services.${profile["services"]}`]?.["s3.endpoint_url"] ?? profile["endpoint_url"],
  );
  const url = endpointUrl(access.endpoint ?? (ignored === "true" ? undefined : configured));
  const endpoint = url && url.origin + url.pathname.replace(/\/+$/, "");
  const isAws = url === undefined || /\.(?:amazonaws\.com(?:\.cn)?|api\.aws)$/.test(url.hostname);
  const style = profile["s3.addressing_style"];
  const roleEndpoint = isAws || (!access.endpoint && variable("AWS_ENDPOINT_URL_STS")) ? undefined : endpoint;
  const hasOwnServer = access.profile !== undefined && (access.endpoint ?? profile["endpoint_url"]) !== undefined;
  return {
    ...access,
    endpoint,
    // With no region set, any will do: S3 names the bucket's own.
    region:
      access.region ??
      either(variable("AWS_REGION"), profile["region"]) ??
      variable("AWS_DEFAULT_REGION") ??
      "us-east-1",
    pathStyle:
      access.pathStyle ?? (style === "path" || (style !== "virtual" && url !== undefined && needsPathStyle(url))),
    roleEndpoint,
    profileRoleEndpoint: hasOwnServer && profile["role_arn"] ? roleEndpoint : undefined,
    timeout: timeoutOf(access),
  };
}

function endpointUrl(text: string | undefined): URL | undefined {
  if (text === undefined) return undefined;
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  // Not shown, as it may hold a password.
  throw new DeltaLineageError(
    "usage",
    "The S3 endpoint is no http:// or https:// URL.",
    "Write it as https://host:port in AWS_ENDPOINT_URL, the AWS profile or the configuration.",
  );
}

/** A bucket's name cannot go in front of an address, and a private server seldom has a DNS name for each bucket. */
function needsPathStyle({ hostname, port }: URL): boolean {
  return isIP(hostname) !== 0 || port !== "" || /^[^.]+$|\.(?:local|localhost|internal|svc)$/.test(hostname);
}

function timeoutOf({ timeout }: S3Access): number | undefined {
  const text = timeout === undefined ? variable("DELTA_LINEAGE_S3_TIMEOUT") : String(timeout);
  if (text === undefined) return undefined;
  const seconds = secondsIn(text);
  if (seconds !== null && isTimeout(seconds)) return seconds;
  const setting = timeout === undefined ? "DELTA_LINEAGE_S3_TIMEOUT" : "The S3 timeout";
  throw new DeltaLineageError("usage", `${setting} cannot be "${text}".`, "Write a time up to a day, such as 30s.");
}
