import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { readConfiguration, registryIn } from "../../src/config/configuration.js";
import { withEnvironment } from "../../src/config/environment.js";
import { accessFinder, holdsCredentials } from "../../src/core/access.js";
import type { DeltaLineageError } from "../../src/core/errors.js";
import { cli } from "../support/cli.js";
import { scratchFolder, testLake } from "../support/lake.js";

afterEach(() => void vi.unstubAllEnvs());

function read(content: string | Uint8Array, folder = scratchFolder()) {
  writeFileSync(join(folder, "c.yaml"), content);
  return readConfiguration(join(folder, "c.yaml"));
}

function refusal(content: string): string {
  try {
    return `accepted as ${JSON.stringify(read(content))}`;
  } catch (error) {
    const { code, message, hint } = error as DeltaLineageError;
    expect(code).toBe("bad-input");
    return `${message} ${hint}`;
  }
}

test("every key is read, in any spelling", () => {
  const folder = scratchFolder();
  const content = `
db: {path: "s3://ops/lineage.duckdb", profile: 007}
roots:
  - lake
  - ~/lake
  - &partner
    path: s3a://partner/delta/
    role: arn:aws:iam::123456789012:role/reader
    external-id: 0123
    requesterPays: yes
  - {<<: *partner, path: "s3://partner2", timeout: 500ms}
checkpoints: {path: "s3://streams", endpoint: "http://127.0.0.1:9000", region: eu-west-1, path_style: false}
include:
concurrency: "8"
s3_timeout: 30
redact: True
require-existing: off
metricsFile: out/m.prom
LOG_FORMAT: json
watch_interval: 2s
idle_interval: 5 minutes
`;
  const partner = { role: "arn:aws:iam::123456789012:role/reader", externalId: "0123", requesterPays: true };
  expect(read(content, folder)).toEqual({
    registry: { file: "s3://ops/lineage.duckdb", access: { profile: "007", timeout: 30 } },
    roots: [join(folder, "lake"), join(homedir(), "lake"), "s3a://partner/delta/", "s3://partner2"],
    checkpoints: ["s3://streams"],
    access: {
      "s3://": { timeout: 30 },
      "s3://partner/delta": { ...partner, timeout: 30 },
      "s3://partner2": { ...partner, timeout: 0.5 },
      "s3://streams": { endpoint: "http://127.0.0.1:9000", region: "eu-west-1", pathStyle: false, timeout: 30 },
    },
    concurrency: 8,
    redact: true,
    requireExisting: false,
    metricsFile: join(folder, "out/m.prom"),
    logFormat: "json",
    watchInterval: 2,
    idleInterval: 300,
    lineage: { aliases: {}, mounts: {}, catalogs: {} },
  });
});

test("a file reads the same however it was saved", () => {
  const content = "roots:\n  - s3://lake/größe\nconcurrency: 2\n";
  const saved = [
    `\uFEFF${content.replaceAll("\n", "\r\n")}`,
    content.replaceAll("\n", "\r"),
    content.replaceAll(" ", "\u00a0"),
    Buffer.from(`\uFEFF${content}`, "utf16le"),
    Buffer.from(content, "latin1"),
    JSON.stringify({ roots: ["s3://lake/größe"], concurrency: 2, include: null }, null, "\t"),
  ];
  for (const bytes of saved) expect(read(bytes)).toEqual(read(content));
  for (const empty of ["", "# nothing yet\n", "---\n"]) expect(read(empty).roots).toEqual([]);
});

test.each(
  [
    ["roots: [a]\nalias:\n  a: b\n", /line 2, alias: there is no such key\. Did you mean aliases\?/],
    ["concurency: 4", /line 1, concurency: .* Did you mean concurrency\?/],
    ["colour: red", /The keys here are db, roots, /],
    ["region: eu-west-1", /belongs beside the `path`/],
    ["roots:\n  - path: s3://a\n    role_arn: x\n", /line 3, roots\.0\.role_arn: .* Did you mean role\?/],
    ["roots:\n  - a\n  - path: b\n    catalog: [5]\n", /line 4, roots\.1\.catalog: this is not one value/],
    ["roots:\n  - catalog: main\n", /line 2, roots\.0\.path: it is missing/],
    ["roots:\n  - path: lake\n    region: eu-west-1\n", /line 3, roots\.0\.region: the path is not in S3/],
    ["roots:\n  - path: s3://a\n    endpoint: minio:9000\n", /line 3, roots\.0\.endpoint: this is not an http/],
    ["db: {path: 's3://a/b', externalId: x}", /line 1, db\.externalId: there is no role/],
    ["roots:\n- {path: 's3://a', region: x}\n- {path: 's3a://a/', region: y}", /line 3, roots\.1: .*other S3 settings/],
    ["\nroots: gs://lake", /line 2, roots: this is neither on disk nor in S3/],
    ["db: ${HOME}/x.duckdb", /line 1, db: variables are not expanded/],
    ["\ndialect: klingon\n", /line 2, dialect: this is not a known dialect\. .*trino/],
    ["\n\nwatch-interval: soon", /line 3, watch-interval: this is not a length of time/],
    ["concurrency: 0", /from 1 to 1024/],
    ["log_format: json\nlogFormat: text", /line 2, logFormat: log_format is given twice/],
    ["roots: a\nroots: b", /line 2, roots: this key is given twice/],
    ["mounts:\n  lake: s3://lake", /line 2, mounts\.lake: .*dbfs:\/mnt\/lake/],
    ["\nexclude: [*_tmp]", /line 2: .* Put the value in quotes/],
    ["roots:\n\t- a", /line 2: .*tabs/],
    ["roots: [a\n", /line 2: this is not YAML/],
    ["roots: a\n---\nroots: b", /line 2: a second YAML document/],
    ["- a\n", /line 1: this is no set of keys/],
    [`roots: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, /nested too deeply/],
  ].map(([content, message]) => ({ content: content as string, message: message as RegExp })),
)("a wrong file names its line and key: $message", ({ content, message }) => expect(refusal(content)).toMatch(message));

test.each([
  "roots:\n  - path: s3://a\n    aws_secret_access_key: hunter2",
  "roots:\n  - {path: 's3://a', secretKey=hunter2}",
  "roots:\n  - path: s3://a\n    endpoint: https://admin:hunter2@127.0.0.1:9000",
  "roots: s3a://AKIA:hunter2/+x@bucket/lake",
  "db: s3://bucket/x.duckdb?secret_access_key=hunter2",
  "mounts:\n  s3a://AKIA:hunter2@bucket: s3://bucket",
  "credentials:\n  key: hunter2",
])("a secret is refused, and not repeated: %j", (content) => {
  expect(refusal(content)).toMatch(/line \d.*Put keys in an AWS profile/);
  expect(refusal(content)).not.toContain("hunter2");
});

test("an @ or a telling word alone is no secret", () => {
  const urls = ["s3://lake/a@b", "abfss://lake@account.dfs.core.windows.net/t", "http://[::1]:9000/a@b", "/a:b@c"];
  expect(urls.filter(holdsCredentials)).toEqual([]);
  expect(read("aliases:\n  auth.tokens: tokens").lineage?.aliases).toEqual({ "auth.tokens": "tokens" });
});

test("the longest prefix gives a location its settings, and the registry its own", () => {
  const configuration = read(`
s3_timeout: 5s
db: {path: "s3://ops/a.duckdb", profile: ops}
roots: [{path: "s3://lake/eu", region: eu}, {path: "s3://lake", region: us}, "s3://lake/eu/plain"]`);
  const locations = ["s3://lake/eu/plain/t", "s3://lake/europe", "s3://lake", "s3://lakehouse"];
  expect(locations.map((location) => accessFinder(configuration.access)(location))).toEqual([
    { region: "eu", timeout: 5 },
    { region: "us", timeout: 5 },
    { region: "us", timeout: 5 },
    { timeout: 5 },
  ]);
  const chosen = [undefined, "s3://ops/b.duckdb", "s3://lake/eu/c.duckdb", "d.duckdb"];
  expect(chosen.map((file) => registryIn(configuration, file))).toEqual([
    { file: "s3://ops/a.duckdb", access: { profile: "ops", timeout: 5 } },
    { file: "s3://ops/b.duckdb", access: { profile: "ops", timeout: 5 } },
    { file: "s3://lake/eu/c.duckdb", access: { region: "eu", timeout: 5 } },
    { file: "d.duckdb" },
  ]);
});

test("the environment wins over the file, unless it is empty", () => {
  const variables = { CONCURRENCY: "3", DIALECT: "trino", REDACT: "false", LOG_FORMAT: "", S3_TIMEOUT: "1" };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`DELTA_LINEAGE_${name}`, value);
  const file = read("concurrency: 9\ndialect: spark\nredact: true\nlog_format: json\ns3_timeout: 9\naliases: {a: b}");
  expect(withEnvironment(file)).toEqual({
    roots: [],
    access: {},
    concurrency: 3,
    redact: false,
    logFormat: "json",
    lineage: { dialect: "trino", aliases: { a: "b" }, mounts: {}, catalogs: {} },
  });
  vi.stubEnv("DELTA_LINEAGE_IDLE_INTERVAL", "often");
  expect(() => withEnvironment(file)).toThrow('DELTA_LINEAGE_IDLE_INTERVAL cannot be "often"');
});

test("every command finds the configured registry, and a variable and a flag win in turn", async () => {
  const lake = testLake();
  lake.table("t").create();
  const [config, cwd] = [join(lake.folder, "c.yaml"), join(lake.folder, "elsewhere")];
  mkdirSync(cwd);
  writeFileSync(config, "db: configured.duckdb\nroots: lake\n");
  const env = { DELTA_LINEAGE_CONFIG: config, DELTA_LINEAGE_DB: "variable.duckdb" };
  expect(await cli(["crawl", "--config", config], { cwd })).toMatchObject({ code: 0 });
  expect(existsSync(join(lake.folder, "configured.duckdb"))).toBe(true);
  const [configured, variable, flag, secret] = await Promise.all([
    cli(["alias", "list"], { cwd, env: { ...env, DELTA_LINEAGE_DB: "" } }),
    cli(["tables"], { cwd, env }),
    cli(["tables", "--db", "flag.duckdb"], { cwd, env }),
    cli(["tables", "--db", "ftp://AKIA:hunter2@bucket/x"], { cwd }),
  ]);
  expect(configured).toMatchObject({ code: 0, stderr: "" });
  expect(variable.stderr).toContain("variable.duckdb");
  expect(flag.stderr).toContain("flag.duckdb");
  expect(secret).toMatchObject({ code: 2, stderr: expect.not.stringContaining("hunter2") });
});
