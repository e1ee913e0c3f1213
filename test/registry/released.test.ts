import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/cli.js";

// Registries that have run one of these never run it again, so a change belongs in a new file. List that here at its release.
const RELEASED = {
  "001-raw.sql": "14a1814aff13c7fb",
  "002-decisions.sql": "a41377ac638b6146",
  "003-derived.sql": "e2393d47f7f8809d",
  "004-views.sql": "73455d392b18d63e",
  "005-macros.sql": "0d8e9356f52fa712",
  "006-comments.sql": "4ed05a6891793660",
  "007-changes.sql": "62dd7d8603d43dcd",
};

test("no released migration is edited", () => {
  const folder = join(ROOT, "src/registry/migrations");
  const digestOf = (name: string) =>
    createHash("sha256")
      .update(readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n"))
      .digest("hex")
      .slice(0, 16);
  const first = readdirSync(folder).sort().slice(0, Object.keys(RELEASED).length);
  expect(Object.fromEntries(first.map((name) => [name, digestOf(name)]))).toEqual(RELEASED);
});
