import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { takeLease } from "../../src/registry/locks/lease.js";
import { takeLock } from "../../src/registry/locks/lock.js";
import { listTickets } from "../../src/registry/locks/ticket.js";
import { ROOT, run } from "../support/cli.js";
import { scratchFolder } from "../support/lake.js";
import { otherProcess } from "../support/other-process.js";

const patient = { wait: Infinity, busy: (holder: string) => new Error(holder) };

describe("the lock", () => {
  test("lets one in at a time, across processes and within them", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "count"), "0");
    const script = `import { readFile, writeFile } from "node:fs/promises";
      import { takeLock } from "${ROOT}dist/registry/locks/lock.js";
      await Promise.all([1, 2].map(async () => {
        for (let round = 0; round < ${Number(process.env["PROPERTY_RUNS"] ?? 4)}; round++) {
          const lock = await takeLock("queue", { wait: Infinity });
          const count = Number(await readFile("count", "utf8"));
          await new Promise((resolve) => setTimeout(resolve, 10));
          await writeFile("count", String(count + 1));
          lock.release();
        }
      }));`;
    const runs = [1, 2, 3].map(() => run(process.execPath, ["--input-type=module", "-e", script], { cwd: folder }));
    for (const result of await Promise.all(runs)) expect(result).toMatchObject({ code: 0, stderr: "" });
    expect(Number(readFileSync(join(folder, "count"), "utf8"))).toBe(6 * Number(process.env["PROPERTY_RUNS"] ?? 4));
    expect(readdirSync(folder)).toEqual(["count"]);
  });

  test("serves in order of arrival, so one who comes straight back goes last", async () => {
    const queue = join(scratchFolder(), "queue");
    const order: string[] = [];
    const pass = async (name: string) => {
      const lock = await takeLock(queue, patient);
      order.push(name);
      lock.release();
    };
    const first = await takeLock(queue, patient);
    const waiting: Promise<void>[] = [];
    for (const name of ["b", "c", "d"]) {
      waiting.push(pass(name));
      await vi.waitUntil(() => listTickets(queue).at(-1)?.number === waiting.length + 1, { timeout: 30_000 });
    }
    first.release();
    await Promise.all([pass("a"), ...waiting]);
    expect(order).toEqual(["b", "c", "d", "a"]);
  });

  test("clears tickets that were never finished, even under this process's id", async () => {
    const queue = join(scratchFolder(), "queue");
    mkdirSync(queue);
    writeFileSync(join(queue, `0_0123456789ab_${process.pid}_pod`), "");
    writeFileSync(join(queue, "1_0123456789ab_1_pod"), Buffer.alloc(12_288));
    (await takeLock(queue, { ...patient, wait: 0 })).release();
    expect(existsSync(queue)).toBe(false);
  });
});

describe("the lease", () => {
  const newPlace = () => ({ file: join(scratchFolder(), "lineage.duckdb") });

  test("names its holder, and passes with a cleared folder to the one who waits when the holder dies", async () => {
    const place = newPlace();
    const holder = await otherProcess(`import { writeFileSync } from "node:fs";
      import { takeLease } from "./dist/registry/locks/lease.js";
      globalThis.kept = await takeLease(${JSON.stringify(place)});
      writeFileSync(kept.folder + "/spool", "x"); await hold();`);
    await expect(takeLease(place)).rejects.toMatchObject({
      code: "registry-busy",
      message: expect.stringContaining(`PID ${holder.pid}`),
    });
    const lease = await takeLease(place, { wait: Infinity, onNotice: () => void holder.kill() });
    expect(lease.folder.startsWith(place.file)).toBe(true);
    expect(readdirSync(dirname(place.file), { recursive: true }).join()).not.toContain("spool");
    lease.release();
    expect(readdirSync(dirname(place.file))).toEqual([]);
  });

  test("is waited for until a limit or a signal, and stays held against other processes", async () => {
    const place = newPlace();
    const lease = await takeLease(place);
    await expect(takeLease(place, { wait: 0.1 })).rejects.toMatchObject({ code: "registry-busy" });
    const stop = new AbortController();
    void sleep(100).then(() => stop.abort());
    await expect(takeLease(place, { wait: Infinity, signal: stop.signal })).rejects.toMatchObject({
      code: "registry-busy",
    });
    const script = `import { takeLease } from "${ROOT}dist/registry/locks/lease.js"; await takeLease(${JSON.stringify(place)});`;
    expect((await run(process.execPath, ["--input-type=module", "-e", script])).stderr).toContain(`PID ${process.pid}`);
    lease.release();
  });

  test("goes to exactly one of several who ask at once", async () => {
    const place = newPlace();
    const asked = await Promise.allSettled([1, 2, 3, 4].map(() => takeLease(place)));
    const leases = asked.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    for (const lease of leases) lease.release();
    expect(leases).toHaveLength(1);
  });

  test("is refused in a missing folder, and beside a file that is no registry", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "notes"), "mine");
    await expect(takeLease({ file: join(folder, "no/db") })).rejects.toThrow("folder of");
    await expect(takeLease({ file: join(folder, "notes") })).rejects.toMatchObject({ code: "not-a-registry" });
    await expect(takeLease({ file: join(folder, "notes/db") })).rejects.toMatchObject({ code: "registry-failed" });
    expect(readdirSync(folder)).toEqual(["notes"]);
  });
});
