/** How to reach one part of S3. What is left out follows the AWS SDK's usual settings. It never holds a secret. */
export interface S3Access {
  readonly endpoint?: string;
  readonly region?: string;
  /** A profile in the shared AWS configuration. */
  readonly profile?: string;
  /** The ARN of a role to assume. */
  readonly role?: string;
  readonly requesterPays?: boolean;
}

/** Where a registry is published: a file's path, or an `s3://` URL. */
export interface RegistryPlace {
  readonly file: string;
  readonly access?: S3Access;
}

/** One attempt at one request to storage. */
export interface StorageCall {
  readonly storage: "disk" | "s3";
  readonly call: "LIST" | "GET";
  readonly location: string;
  /** `ok`, an HTTP status with its S3 code (`503 SlowDown`), or what else went wrong (`ECONNRESET`, `timeout`). */
  readonly status: string;
  /** Whether it failed and will be tried again. */
  readonly retried: boolean;
  readonly milliseconds: number;
  readonly bytes: number;
}
