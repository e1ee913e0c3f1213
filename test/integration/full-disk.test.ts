import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openRegistry } from "../../src/index.js";
import { MAIN, run } from "../support/cli.js";
import { add, info, scratchFolder, testLake } from "../support/lake.js";

/** Runs commands with only so many bytes free in `folder`. Where mounting is refused, a file size limit stands in. */
function smallDisk() {
  const folder = scratchFolder();
  const isMounted =
    !process.env["NO_MOUNT"] && spawnSync("mount", ["-t", "tmpfs", "-o", "size=48m", "tmpfs", folder]).status === 0;
  if (isMounted) onTestFinished(() => void spawnSync("umount", ["--lazy", folder]));
  const withRoom = async (bytes: number, args: string[]) => {
    if (!isMounted)
      return run("bash", ["-c", `ulimit -f ${bytes >> 10}; exec "$@"`, "-", process.execPath, MAIN, ...args]);
    const { bavail, bsize } = statfsSync(folder);
    writeFileSync(join(folder, "filler"), Buffer.alloc(bavail * bsize - bytes));
    return run(process.execPath, [MAIN, ...args]).finally(() => rmSync(join(folder, "filler")));
  };
  return { folder, withRoom, kind: isMounted ? "a small tmpfs" : "a file size limit" };
}

test("a full disk gives one clear line, and leaves the registry as it was and nothing beside it", {
  timeout: 600_000,
}, async ({ annotate }) => {
  const lake = testLake();
  const table = lake.table("t").create();
  await lake.crawl();
  table.commit(1, info(1), ...Array.from({ length: 10_000 }, () => add(randomUUID() + randomUUID())));
  const { folder, withRoom, kind } = smallDisk();
  await annotate(`on ${kind}`);
  const db = join(folder, "lineage.duckdb");
  copyFileSync(lake.db, db);
  const before = readFileSync(db);

  // From no room for the lease, through the spool and the copy, to none for the last checkpoint.
  const steps = Number(process.env["FILL_LEVELS"] ?? 3);
  const levels = [0, 100_000, ...Array.from({ length: steps }, (_, step) => (2 * before.length * (step + 1)) / steps)];
  let failures = 0;
  for (const room of levels) {
    const { code, stdout, stderr } = await withRoom(Math.floor(room), ["crawl", lake.root, "--db", db]);
    if (code === 0) break;
    failures++;
    expect({ room, code, stdout, stderr }).toEqual({
      room,
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/^error: \S+lineage.duckdb is unchanged, because the disk is full[^\n]+\n$/),
    });
    expect(readFileSync(db).equals(before)).toBe(true);
    expect(readdirSync(folder)).toEqual(["lineage.duckdb"]);
  }
  expect(failures).toBeGreaterThan(2);
  await openRegistry(db).crawl(lake.root);
  expect((await openRegistry(db).sql("SELECT count(*) AS n FROM file_actions")).rows).toEqual([{ n: 10_001 }]);
});
