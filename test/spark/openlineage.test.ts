import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run } from "../support/cli.js";
import { testLake } from "../support/lake.js";
import { expectListenerTruth, LISTENER_OUTCOMES } from "../support/openlineage.js";

test("the events that the Spark listener sends now agree with what the job read", { timeout: 1_800_000 }, async () => {
  const { folder: scratch, registry } = testLake();
  const folder = join(scratch, "spark");
  const script = join(ROOT, "fixtures/openlineage/make_events.py");
  const built = await run(join(ROOT, ".tools/spark-venv/bin/python"), [script, folder]);
  expect(built.code, built.stderr.slice(-4000)).toBe(0);
  await registry.crawl(join(folder, "lake"));
  const paths = [join(folder, "events.jsonl")];
  expect(await registry.import({ kind: "openlineage", paths })).toMatchObject({ rejected: 0 });
  expect(await expectListenerTruth(registry, folder)).toEqual(LISTENER_OUTCOMES);
});
