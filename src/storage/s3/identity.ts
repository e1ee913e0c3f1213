import type { S3Client } from "@aws-sdk/client-s3";
import { DeltaLineageError } from "../../core/errors.js";
import { clientWith } from "./client.js";
import { SET_CREDENTIALS } from "./errors.js";
import type { HttpGet } from "./http.js";
import type { S3Request } from "./requests.js";
import type { S3Settings } from "./settings.js";

/** Where a bucket is, and what its requests are signed for. */
export interface Route {
  readonly url: URL;
  readonly region: string;
  readonly service: string;
}

const EMPTY_BODY_SHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/** One set of S3 settings. The SDK finds its credentials and its buckets' endpoints, and signs for it. */
export class S3Identity {
  /** Goes up each time that the credentials are thrown away. */
  generation = 0;
  /** How far S3's clock is ahead of this one. */
  clockOffset = 0;
  private client: Promise<S3Client>;
  private signer: ReturnType<S3Client["config"]["signer"]> | undefined;

  /** Fails the requests that are being signed, which may mean waiting for a slow source of credentials. */
  private readonly signing = new Set<(reason: unknown) => void>();

  constructor(readonly settings: S3Settings) {
    this.client = clientWith(settings, 4);
  }

  async route(bucket: string, region = this.settings.region): Promise<Route> {
    const { config } = await this.client;
    const { endpoint, pathStyle } = this.settings;
    const [UseFIPS, UseDualStack] = [await config.useFipsEndpoint(), await config.useDualstackEndpoint()];
    const { url, properties } = config.endpointProvider({
      Bucket: bucket,
      Region: region,
      Endpoint: endpoint,
      ForcePathStyle: pathStyle,
      DisableS3ExpressSessionAuth: true,
      ...(endpoint === undefined && { UseFIPS, UseDualStack }),
    });
    const scheme = properties?.authSchemes?.find(({ name }) => name === "sigv4");
    return { url, region: scheme?.signingRegion ?? region, service: scheme?.signingName ?? "s3" };
  }

  async sign({ url, region, service }: Route, request: S3Request<unknown>): Promise<HttpGet> {
    const { query = {} } = request;
    const path = `${url.pathname.replace(/\/$/, "")}/${escaped(request.key).replaceAll("%2F", "/")}`;
    const headers: Record<string, string> = {
      host: url.host,
      "x-amz-content-sha256": EMPTY_BODY_SHA256,
      ...(this.settings.requesterPays && { "x-amz-request-payer": "requester" }),
      ...request.headers?.(),
    };
    const signer = await (this.signer ??= this.client.then(({ config }) => config.signer()));
    const signed = await new Promise<{ headers: Record<string, string> }>((resolve, reject) => {
      this.signing.add(reject);
      signer
        .sign(
          { method: "GET", protocol: url.protocol, hostname: url.hostname, path, query, headers },
          { signingRegion: region, signingService: service, signingDate: new Date(Date.now() + this.clockOffset) },
        )
        .finally(() => this.signing.delete(reject))
        .then(resolve, (error: unknown) => reject(this.noCredentials(error)));
    });
    const search = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
    return {
      url,
      path: search.length > 0 ? `${path}?${search.join("&")}` : path,
      headers: { ...signed.headers, "user-agent": "delta-lineage" },
    };
  }

  /** Starts again from the source of the credentials, once for all the requests that were refused with the same ones. */
  renew(generation: number): void {
    if (generation !== this.generation) return;
    this.generation++;
    this.signer = undefined;
    this.client = clientWith(this.settings, 4, true);
  }

  close(reason: unknown): void {
    for (const reject of this.signing) reject(reason);
    const end = (client: S3Client): void => {
      // STS shares the handler, and its retries would keep the process alive.
      client.config.requestHandler.handle = () => Promise.reject(new Error("closed"));
      client.destroy();
    };
    this.client.then(end, () => {});
  }

  // A provider's own message is left out: it can hold the output of a credential_process.
  private noCredentials(error: unknown): DeltaLineageError {
    const { role, profile } = this.settings;
    const name = error instanceof Error ? ("code" in error ? String(error.code) : error.name) : "";
    const isSearch = name === "CredentialsProviderError" || name === "TokenProviderError";
    if (role !== undefined && !isSearch) {
      const fix = "Check the role's ARN, its trust policy and external_id, and that STS can be reached.";
      return new DeltaLineageError("bad-credentials", `The role ${role} could not be assumed (${name}).`, fix, error);
    }
    const cause = `No usable AWS credentials were found${profile ? ` in the profile ${profile}` : ""}${isSearch ? "" : ` (${name})`}.`;
    return new DeltaLineageError("bad-credentials", cause, SET_CREDENTIALS, error);
  }
}

/** Signature Version 4 leaves only letters, digits and `-._~` as they are. */
function escaped(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
