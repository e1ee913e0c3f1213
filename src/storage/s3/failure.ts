import type { IncomingMessage } from "node:http";
import { element } from "./xml.js";

/** How many tries of one request may end in each kind of failure. */
export const TRIES = {
  passing: 10,
  throttled: 10,
  unreachable: 10,
  stalled: 3,
  /** The keys are fetched anew between tries. */
  credentials: 3,
  /** The answer named the right region or time. */
  misdirected: 3,
  /** Something that is not S3 answered. */
  foreign: 3,
  untrusted: 1,
  /** S3 understood, and said no. */
  refused: 1,
} as const;

export type FailureKind = keyof typeof TRIES;

/** Why one try failed. As in the SDK's errors, `name` is S3's code. */
export class S3Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    /** As in `StorageCall`. */
    readonly status: string,
    message: string,
    override readonly name = "S3Failure",
    readonly correction: { readonly region?: string; readonly clockOffset?: number } = {},
  ) {
    super(message);
  }
}

export const EXPIRED_CREDENTIALS = new Set(["ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired"]);
export const REFUSED_CREDENTIALS = new Set([
  "InvalidAccessKeyId",
  "SignatureDoesNotMatch",
  "InvalidToken",
  "InvalidTokenId",
]);
const THROTTLED = /^(?:SlowDown|Throttl|RequestLimitExceeded|TooManyRequests|RequestThrottled)/;

/** Only the code is taken from the body, because S3 repeats keys and tokens in the rest. */
export function failureOf({ statusCode = 0, headers }: IncomingMessage, body: string, signedFor: string): S3Failure {
  const code = /^[\w.]{1,64}$/.exec(element(body, "Code") ?? "")?.[0] ?? (statusCode === 403 ? "Forbidden" : "");
  const status = `${statusCode} ${code}`.trim();
  const as = (kind: FailureKind, correction?: S3Failure["correction"]): S3Failure =>
    new S3Failure(kind, status, `the server answered ${status}`, code, correction);

  const region = String(headers["x-amz-bucket-region"] ?? element(body, "Region") ?? "");
  if ([301, 307, 400].includes(statusCode) && region !== signedFor && /^[a-z\d][a-z\d-]{0,62}$/i.test(region)) {
    return as("misdirected", { region });
  }
  const clockOffset = Date.parse(headers.date ?? "") - Date.now();
  if (code === "RequestTimeTooSkewed" && Number.isFinite(clockOffset)) return as("misdirected", { clockOffset });
  if (EXPIRED_CREDENTIALS.has(code) || REFUSED_CREDENTIALS.has(code)) return as("credentials");
  if (statusCode === 503 || statusCode === 429 || THROTTLED.test(code)) return as("throttled");
  if ((statusCode >= 500 && statusCode !== 501) || statusCode === 408 || code === "RequestTimeout")
    return as("passing");
  return as(code === "" && statusCode !== 412 ? "foreign" : "refused");
}
