import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { S3Client, type S3ClientConfig } from "@aws-sdk/client-s3";
import type { S3Access } from "../../core/access.js";
import { type S3Settings, settingsOf } from "./settings.js";

export const DEFAULT_TIMEOUT_SECONDS = 10;

// The SDK would write its warnings to the console, between lines of JSON.
const ignore = (): void => {};
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** The SDK's client, with its own retries. */
export async function openS3Client(access: S3Access, sockets: number): Promise<S3Client> {
  return clientWith(await settingsOf(access), sockets);
}

/** With `renewed`, the shared AWS files are read again, in case something has put new keys there. */
export async function clientWith(settings: S3Settings, sockets: number, renewed = false): Promise<S3Client> {
  // The SDK's notice about future Node versions would land in the mail of every cron run.
  process.env["AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED"] ??= "true";
  const agent = { keepAlive: true, maxSockets: sockets };
  const timeout = Math.ceil((settings.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000);
  const client = new S3Client({
    region: settings.region,
    endpoint: settings.endpoint,
    ignoreConfiguredEndpointUrls: true,
    profile: settings.profile,
    forcePathStyle: settings.pathStyle,
    credentials:
      settings.role || settings.profileRoleEndpoint || renewed ? await credentialsOf(settings, renewed) : undefined,
    logger,
    followRegionRedirects: true,
    cacheMiddleware: true,
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: {
      httpAgent: new HttpAgent(agent),
      httpsAgent: new HttpsAgent(agent),
      connectionTimeout: timeout,
      socketTimeout: timeout,
      logger,
    },
  });
  if (settings.requesterPays) {
    client.middlewareStack.add(
      (next) => (args) => {
        (args.request as { headers: Record<string, string> }).headers["x-amz-request-payer"] = "requester";
        return next(args);
      },
      { step: "build" },
    );
  }
  return client;
}

async function credentialsOf(settings: S3Settings, ignoreCache: boolean): Promise<S3ClientConfig["credentials"]> {
  const { fromNodeProviderChain, fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
  const { profile, profileRoleEndpoint: endpoint } = settings;
  const own = fromNodeProviderChain({ profile, ignoreCache, logger, ...(endpoint && { clientConfig: { endpoint } }) });
  if (settings.role === undefined) return own;
  return fromTemporaryCredentials({
    masterCredentials: own,
    params: { RoleArn: settings.role, ExternalId: settings.externalId, RoleSessionName: "delta-lineage" },
    clientConfig: { region: settings.region, endpoint: settings.roleEndpoint },
    logger,
  });
}
