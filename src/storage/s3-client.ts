import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { isIP } from "node:net";
import { S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import type { S3Access } from "../model/access.js";

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 60_000;

export async function openS3Client(_access: S3Access, sockets: number): Promise<S3Client> {
  // The SDK's notice about future Node versions would land in the mail of every cron run.
  process.env["AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED"] ??= "true";
  const agent = { keepAlive: true, maxSockets: sockets };
  const config: S3ClientConfig = {
    followRegionRedirects: true,
    cacheMiddleware: true,
    responseChecksumValidation: "WHEN_REQUIRED",
    forcePathStyle: needsPathStyle(process.env["AWS_ENDPOINT_URL_S3"] ?? process.env["AWS_ENDPOINT_URL"]),
    requestHandler: {
      httpAgent: new HttpAgent(agent),
      httpsAgent: new HttpsAgent(agent),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      socketTimeout: SILENCE_TIMEOUT_MS,
    },
  };
  const client = new S3Client(config);
  const hasRegion = await client.config.region().then(Boolean, () => false);
  // With no region set, any will do: S3 redirects to the bucket's own.
  return hasRegion ? client : new S3Client({ ...config, region: "us-east-1" });
}

/** A bucket's name cannot go in front of an address or of a name with no domain, such as localhost. */
function needsPathStyle(endpoint: string | undefined): boolean {
  if (!endpoint || !URL.canParse(endpoint)) return false;
  const { hostname } = new URL(endpoint);
  return isIP(hostname) !== 0 || !hostname.includes(".");
}
