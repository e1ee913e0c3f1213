import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, posix, relative, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BucketAlreadyOwnedByYou, CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { requireTool, tools } from "./tools.js";

const HOST = "127.0.0.1";
const REGION = "us-east-1";
const START_TIMEOUT_MS = 60_000;
const PARALLEL_UPLOADS = 16;

export type S3Env = {
  AWS_ENDPOINT_URL: string;
  AWS_ACCESS_KEY_ID: string;
  AWS_SECRET_ACCESS_KEY: string;
  AWS_SESSION_TOKEN?: string;
  AWS_REGION: string;
  AWS_EC2_METADATA_DISABLED: "true";
  /** deltalake refuses a plain HTTP endpoint without this. */
  AWS_ALLOW_HTTP: "true";
};

/** An IAM policy document. */
export interface Policy {
  Version: "2012-10-17";
  Statement: Record<string, unknown>[];
}

export interface Minio {
  endpoint: string;
  /** Settings that give a process full access to this server. */
  env: S3Env;
  client: S3Client;
  createBucket(this: void, bucket: string): Promise<void>;
  /** Copies every file under `localFolder` to `bucket/prefix`, creating the bucket when needed. */
  upload(this: void, localFolder: string, bucket: string, prefix?: string): Promise<void>;
  /** Like `env`, with temporary keys that MinIO holds to `policy`. */
  restrictedEnv(this: void, policy: Policy): Promise<S3Env>;
  stop(this: void): Promise<void>;
}

/** Allows everything but reading objects under `prefix` and, unless `allowListing`, listing from there. */
export function denyPrefix(bucket: string, prefix: string, { allowListing = false } = {}): Policy {
  const denyListing = {
    Effect: "Deny",
    Action: ["s3:ListBucket"],
    Resource: [`arn:aws:s3:::${bucket}`],
    Condition: { StringLike: { "s3:prefix": [`${prefix}*`] } },
  };
  return {
    Version: "2012-10-17",
    Statement: [
      { Effect: "Allow", Action: ["s3:*"], Resource: ["arn:aws:s3:::*"] },
      { Effect: "Deny", Action: ["s3:GetObject"], Resource: [`arn:aws:s3:::${bucket}/${prefix}*`] },
      ...(allowListing ? [] : [denyListing]),
    ],
  };
}

export function clientFor(env: S3Env): S3Client {
  return new S3Client({
    endpoint: env.AWS_ENDPOINT_URL,
    region: env.AWS_REGION,
    forcePathStyle: true,
    credentials: {
      accessKeyId: env.AWS_ACCESS_KEY_ID,
      secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
      sessionToken: env.AWS_SESSION_TOKEN,
    },
  });
}

/** Starts a real MinIO on loopback, with an empty data folder that `stop` removes. */
export async function startMinio(): Promise<Minio> {
  const program = requireTool(tools.minio);
  const address = `${HOST}:${await freePort()}`;
  const endpoint = `http://${address}`;
  const folder = await mkdtemp(join(tmpdir(), "delta-lineage-minio-"));
  const env: S3Env = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: "delta-lineage-test",
    AWS_SECRET_ACCESS_KEY: randomBytes(16).toString("hex"),
    AWS_REGION: REGION,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ALLOW_HTTP: "true",
  };

  const server = spawn(program, ["server", "--quiet", "--address", address, join(folder, "data")], {
    // Nothing is inherited, so a developer's own MinIO settings and certificates stay out.
    env: {
      HOME: folder,
      MINIO_ROOT_USER: env.AWS_ACCESS_KEY_ID,
      MINIO_ROOT_PASSWORD: env.AWS_SECRET_ACCESS_KEY,
      MINIO_SITE_REGION: REGION,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let log = "";
  for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk: Buffer) => (log += chunk.toString()));
  server.on("error", (error) => (log += error.message));
  const closed = new Promise((resolve) => server.once("close", resolve));
  // The data is thrown away, so there is nothing for a graceful shutdown to save.
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);

  const client = clientFor(env);
  async function stop(): Promise<void> {
    client.destroy();
    process.off("exit", kill);
    kill();
    await closed;
    await rm(folder, { recursive: true, force: true });
  }

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await isReady(endpoint))) {
    if (server.exitCode !== null || server.signalCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`MinIO did not start on ${address}.\n${log}`);
    }
    await sleep(50);
  }

  return {
    endpoint,
    env,
    client,
    createBucket: (bucket) => createBucket(client, bucket),
    upload: (localFolder, bucket, prefix = "") => upload(client, localFolder, bucket, prefix),
    restrictedEnv: (policy) => assumeRole(client, env, policy),
    stop,
  };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function isReady(endpoint: string): Promise<boolean> {
  try {
    // The `ready` and `live` checks pass before the server accepts writes.
    const signal = AbortSignal.timeout(2000);
    return (await fetch(`${endpoint}/minio/health/cluster`, { method: "HEAD", signal })).ok;
  } catch {
    return false;
  }
}

async function createBucket(client: S3Client, bucket: string): Promise<void> {
  try {
    await client.send(new CreateBucketCommand({ Bucket: bucket }));
  } catch (error) {
    if (!(error instanceof BucketAlreadyOwnedByYou)) throw error;
  }
}

async function upload(client: S3Client, localFolder: string, bucket: string, prefix: string): Promise<void> {
  await createBucket(client, bucket);
  const entries = await readdir(localFolder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  await pLimit(PARALLEL_UPLOADS).map(files, async (file) => {
    const key = posix.join(prefix, ...relative(localFolder, file).split(sep));
    await client.send(new PutObjectCommand({ Bucket: bucket, Key: key, Body: await readFile(file) }));
  });
}

/** Calls STS AssumeRole with a session policy. The S3 client's signer saves a dependency on the STS client. */
async function assumeRole(client: S3Client, env: S3Env, policy: Policy): Promise<S3Env> {
  const url = new URL(env.AWS_ENDPOINT_URL);
  const form = { Action: "AssumeRole", Version: "2011-06-15", Policy: JSON.stringify(policy) };
  const body = new URLSearchParams(form).toString();
  const signer = await client.config.signer();
  const { headers } = await signer.sign(
    {
      method: "POST",
      protocol: url.protocol,
      hostname: url.hostname,
      path: "/",
      headers: { host: url.host, "content-type": "application/x-www-form-urlencoded" },
      body,
    },
    { signingService: "sts" },
  );
  const xml = await (await fetch(url, { method: "POST", headers, body })).text();

  function element(name: string): string {
    const value = new RegExp(`<${name}>([^<]+)</${name}>`).exec(xml)?.[1];
    if (value === undefined) throw new Error(`MinIO gave no temporary keys: ${xml}`);
    return value;
  }
  return {
    ...env,
    AWS_ACCESS_KEY_ID: element("AccessKeyId"),
    AWS_SECRET_ACCESS_KEY: element("SecretAccessKey"),
    AWS_SESSION_TOKEN: element("SessionToken"),
  };
}
