import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { webhookReceiver } from "./changes.js";
import { cli } from "./cli.js";

/** Takes orders.code, which by_code reads, from request to completion by the command line. Returns the request. */
export async function dropColumnWith(executor: string[], folder: string, env: Record<string, string> = {}) {
  const { url, taken } = await webhookReceiver();
  const webhooks = [
    { url, owners: "finance" },
    { url: `${url}/slack`, format: "slack" },
  ];
  writeFileSync(join(folder, "delta-lineage.yaml"), JSON.stringify({ roots: "lake", changes: { executor, webhooks } }));
  const succeed = async (...args: string[]) => {
    const { code, stdout, stderr } = await cli([...args, "--format", "json"], { cwd: folder, env });
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  await succeed("crawl");
  await succeed("owner", "by_code", "finance");
  const [{ id }] = await succeed(
    "change",
    "create",
    "orders",
    "--change",
    "drop-column",
    "--column",
    "code",
    "--description",
    "Unused",
  );
  expect(await succeed("change", "analyze", id)).toMatchObject([{ level: "low" }]);
  await succeed("change", "approve", id, "--as", "steward");
  const [request] = await succeed("change", "execute", id);

  expect(request).toMatchObject({ state: "completed", remaining_readers: [{ name: "by_code", owner: "finance" }] });
  expect(await succeed("who", `orders@v${request.version}`)).toMatchObject([
    { schema_changes: [{ change: "drop", column_name: "code" }] },
  ]);
  expect(taken.filter(({ path }) => path === "/").map(({ event }) => event)).toEqual([
    "analyzed",
    "approved",
    "completed",
  ]);
  expect(taken.findLast(({ path }) => path === "/slack").text).toContain("by_code: still refers to it");
  expect(await succeed("change", "unapproved", "--fail-on", "none")).toEqual([]);
  return request;
}
