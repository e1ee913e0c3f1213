/** Reads the Glue Data Catalog. Only an import loads this, and with it the SDK's large client. */
import {
  GetDatabasesCommand,
  GetTableCommand,
  GetTablesCommand,
  GlueClient,
  type GlueClientConfig,
} from "@aws-sdk/client-glue";
import { loadSharedConfigFiles } from "@smithy/core/config";
import { variable } from "../../config/variables.js";
import { holdsCredentials, WHERE_KEYS_GO } from "../../core/access.js";
import { DeltaLineageError, type ErrorCode, systemCode } from "../../core/errors.js";
import { asObject, type JsonObject } from "../../core/json.js";
import { allPages, requestMillis } from "../../io/paging.js";
import { SET_CREDENTIALS } from "../../storage/s3/errors.js";
import type { GlueSource } from "./options.js";

const TRIES = 6;
const ignore = (): void => {};
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

export interface GlueDatabase {
  readonly CatalogId: string | undefined;
  readonly DatabaseName: string;
}

export class Glue {
  private constructor(
    private readonly client: GlueClient,
    readonly region: string,
    private readonly timeout: number,
  ) {}

  static async open(source: GlueSource): Promise<Glue> {
    process.env["AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED"] ??= "true";
    const timeout = requestMillis(source.timeout);
    const region = await regionOf(source);
    const config: GlueClientConfig = {
      region,
      profile: source.profile,
      endpoint: checkedEndpoint(source.endpoint),
      // The SDK tries throttling, timeouts and server errors again, with a backoff and jitter.
      maxAttempts: variable("AWS_MAX_ATTEMPTS") === undefined ? TRIES : undefined,
      logger,
      requestHandler: { connectionTimeout: timeout, requestTimeout: timeout, throwOnRequestTimeout: true, logger },
    };
    return new Glue(new GlueClient(config), region, timeout);
  }

  databases(CatalogId: string | undefined): Promise<JsonObject[]> {
    return allPages("Glue", async (NextToken) => {
      const page = await this.call("glue:GetDatabases", (options) =>
        this.client.send(new GetDatabasesCommand({ CatalogId, NextToken }), options),
      );
      return { items: listIn(page.DatabaseList), next: page.NextToken };
    });
  }

  tables(place: GlueDatabase): Promise<JsonObject[]> {
    return allPages("Glue", async (NextToken) => {
      const page = await this.call("glue:GetTables", (options) =>
        this.client.send(new GetTablesCommand({ ...place, NextToken }), options),
      );
      return { items: listIn(page.TableList ?? []), next: page.NextToken };
    });
  }

  async table(place: GlueDatabase, Name: string): Promise<JsonObject> {
    const { Table } = await this.call("glue:GetTable", (options) =>
      this.client.send(new GetTableCommand({ ...place, Name }), options),
    );
    return asObject(JSON.stringify(Table));
  }

  close(): void {
    this.client.destroy();
  }

  private async call<Result>(
    action: string,
    send: (options: { abortSignal: AbortSignal }) => Promise<Result>,
  ): Promise<Result> {
    try {
      // The handler's own limit ends with the headers, so this one bounds a body that stalls.
      return await send({ abortSignal: AbortSignal.timeout(TRIES * this.timeout + 30_000) });
    } catch (error) {
      throw explain(error, action);
    }
  }
}

function listIn(items: readonly object[] | undefined): JsonObject[] {
  if (items) return items.map((item) => asObject(JSON.stringify(item)));
  throw new DeltaLineageError("storage-failed", "The endpoint did not answer as Glue does.", "Check --endpoint.");
}

function checkedEndpoint(endpoint: string | undefined): string | undefined {
  if (endpoint === undefined) return undefined;
  if (holdsCredentials(endpoint))
    throw new DeltaLineageError("usage", "The endpoint holds credentials.", WHERE_KEYS_GO);
  if (/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)) return endpoint;
  throw new DeltaLineageError("usage", "The endpoint is no http:// or https:// URL.", "Write it as https://host:port.");
}

/** Each region has a catalog of its own, so there is no default. */
async function regionOf({ region, profile }: GlueSource): Promise<string> {
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true });
  // The SDK would go on to the machine's own role, and read the catalog as someone else.
  if (profile !== undefined && !Object.hasOwn({ ...configFile, ...credentialsFile }, profile)) {
    throw new DeltaLineageError(
      "bad-credentials",
      `There is no AWS profile named ${profile}.`,
      "Add it to ~/.aws/config, or check --profile.",
    );
  }
  const name = profile ?? variable("AWS_PROFILE") ?? "default";
  const own = configFile[name]?.["region"] ?? credentialsFile[name]?.["region"];
  const general = variable("AWS_REGION") ?? variable("AWS_DEFAULT_REGION");
  const found = region ?? (profile === undefined ? (general ?? own) : (own ?? general));
  if (found !== undefined && /^[a-z0-9-]+$/i.test(found)) return found.toLowerCase();
  const cause = found === undefined ? "No AWS region is set." : `"${found}" is no AWS region.`;
  throw new DeltaLineageError("usage", cause, "Give the catalog's region with --region, such as us-east-1.");
}

// Messages are left out: a provider's can hold the output of a credential_process, and a refusal's the signed request.
function explain(error: unknown, action: string): DeltaLineageError {
  const name = systemCode(error) ?? (error instanceof Error ? error.name : "an error");
  const as = (code: ErrorCode, cause: string, fix: string): DeltaLineageError =>
    new DeltaLineageError(code, cause, fix, error);
  if (name.endsWith("ProviderError"))
    return as("bad-credentials", "No usable AWS credentials were found.", SET_CREDENTIALS);
  if (/^(?:UnrecognizedClient|InvalidSignature|IncompleteSignature|InvalidClientTokenId|ExpiredToken)/.test(name))
    return as("bad-credentials", `Glue refused the credentials (${name}).`, SET_CREDENTIALS);
  if (/^(?:AccessDenied|GlueEncryption)/.test(name))
    return as("access-denied", `Glue denied access (${name}).`, `Allow ${action}, and DESCRIBE in Lake Formation.`);
  if (name.startsWith("EntityNotFound"))
    return as("not-found", "Glue does not find it.", "Check --catalog-id, and that it has not been dropped.");
  if (/^(?:InvalidInput|Validation|FederationSourceException)/.test(name))
    return as(
      "bad-input",
      `Glue refused ${action} (${name}).`,
      "Check --catalog-id, or choose others with --database.",
    );
  if (/Throttl|TooManyRequests/.test(name))
    return as("storage-failed", "Glue kept throttling the requests.", "Import again later, or raise AWS_MAX_ATTEMPTS.");
  return as("storage-failed", `${action} failed (${name}).`, "Check the network, --region, --endpoint and --timeout.");
}
