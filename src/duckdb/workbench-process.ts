/** The other end of workbench.ts. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.js";
import { Database } from "./database.js";
import { limitedTo } from "./memory-limit.js";
import type { Reply, Request } from "./workbench.js";

const [, , folder] = process.argv;
if (folder === undefined || !process.send) throw new Error("This program is started by an export.");

let database: Database | undefined;
let stream: AsyncGenerator<unknown[]> | undefined;

const answer = async (request: Request): Promise<unknown[] | null> => {
  if (request.call === "open") {
    const limits = limitedTo(request.megabytes, join(folder, "spill"));
    database = await Database.open(request.file, { access_mode: "READ_ONLY", ...limits });
    return database.rows("SET GLOBAL TimeZone = 'UTC'");
  }
  if (!database) throw new Error("no file is open");
  if (request.call === "rows") return database.rows(request.sql, request.parameters);
  if (request.call === "start") stream = database.batches(request.sql, request.parameters);
  const next = await stream?.next();
  return next && !next.done ? next.value : null;
};

const reply = (message: Reply): unknown => process.send?.(message, () => {});
process.on("message", (request: Request) => {
  answer(request).then(
    (rows) => reply({ rows }),
    (error: unknown) => reply({ error: messageOf(error) }),
  );
});

// A signal to the whole process group is the parent's to act on. Once that is gone, nothing is left behind.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
process.on("disconnect", () => {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    // An exit would wait for the running query.
    process.kill(process.pid, "SIGKILL");
  }
});
