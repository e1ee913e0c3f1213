import { DeltaLineageError, type ErrorCode, messageOf, systemCode } from "../model/errors.js";

const REFUSED_CREDENTIALS = new Set([
  "InvalidAccessKeyId",
  "SignatureDoesNotMatch",
  "ExpiredToken",
  "InvalidToken",
  "InvalidTokenId",
  "TokenRefreshRequired",
]);
const SET_CREDENTIALS = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, to valid ones.";

export function explainS3Error(error: unknown, location: string): DeltaLineageError {
  const name = error instanceof Error ? error.name : "";
  const as = (code: ErrorCode, cause: string, fix: string): DeltaLineageError =>
    new DeltaLineageError(code, cause, fix, error);

  if (name === "CredentialsProviderError" || name === "TokenProviderError") {
    return as("bad-credentials", `No usable AWS credentials were found for ${location}.`, SET_CREDENTIALS);
  }
  if (REFUSED_CREDENTIALS.has(name)) {
    return as("bad-credentials", `S3 refused the credentials for ${location} (${name}).`, SET_CREDENTIALS);
  }
  switch (name) {
    case "NoSuchKey":
      return as("not-found", `${location} does not exist.`, "Check the key.");
    case "NoSuchBucket":
    case "InvalidBucketName":
      return as("storage-failed", `The bucket of ${location} does not exist.`, "Check its name, and AWS_ENDPOINT_URL.");
    case "AccessDenied":
    case "AllAccessDisabled":
    case "Forbidden":
      return as(
        "access-denied",
        `Access to ${location} was denied.`,
        "Allow s3:ListBucket and s3:GetObject there, or leave it out with --exclude.",
      );
    case "PermanentRedirect":
    case "AuthorizationHeaderMalformed":
      return as("storage-failed", `${location} is in another region.`, "Set AWS_REGION to the bucket's region.");
    default: {
      const detail = messageOf(error).split("\n")[0]?.replace(/\.$/, "") || systemCode(error) || name;
      return as(
        "storage-failed",
        `${location} could not be read: ${detail}.`,
        "Check the network and AWS_ENDPOINT_URL, then crawl again.",
      );
    }
  }
}
